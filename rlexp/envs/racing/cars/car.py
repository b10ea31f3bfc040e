"""What every car model has in common: the step, its options, and the method that moves it."""

import inspect
import sys
from abc import abstractmethod
from typing import Annotated, Any, ClassVar, Literal

from pydantic import ConfigDict, Field, model_validator
from typing_extensions import Self

from rlexp.core.settings import NonNegative, Number, Positive, Settings

GRAVITY_MPS2 = 9.81
STEP_S = 0.04  # from one action to the next
MAX_DELAY_S = 0.6
HISTORY = round(MAX_DELAY_S / STEP_S) + 1  # steps for which poses and commands are kept

CONE_RADIUS_M = 0.15  # at its base, with a little to spare

Delay = Annotated[NonNegative, Field(le=MAX_DELAY_S)]
CarState = Any  # a record with the fields of state.py


class Tyres(Settings):
    """Pacejka's formula: force = friction * load * sin(C atan(B a - E (B a - atan(B a))))."""

    stiffness: Positive = 9.63
    """Pacejka stiffness factor B, per radian of slip angle (dynamic model only)."""
    shape: Positive = 1.39
    """Pacejka shape factor C (dynamic model only)."""
    curvature: Annotated[Number, Field(le=1)] = 1.0
    """Pacejka curvature factor E (dynamic model only)."""


class Car(Settings):
    """A car model. A subclass writes `tick`, and may add options and states of its own."""

    model_config = ConfigDict(validate_default=True)  # a default of 200 must reach Numba as 200.0
    states: ClassVar[tuple[str, ...]] = ()  # extra numbers on `car`, 0 at an episode's start

    is_kinematic: ClassVar[bool] = False  # then it has no use for the dynamic model's options
    has_driven_axle: ClassVar[bool] = False  # whether `tick` honours `driven`
    synonyms: ClassVar[dict[str, str]] = {
        "_target_": "Name a car's class with `model: module.Class`.",
        "steering_delay_s": "Use env.steering_delay_s.",
        "wheelbase_m": "Give front_axle_m and rear_axle_m, each from the centre of mass.",
    }

    model: str = "grip"
    """Equations of motion: grip, reference, dynamic, or your own as module.Class."""
    mass_kg: Positive = 250.0
    """Mass of the car, with its driver or computer."""
    front_axle_m: Positive = 0.775
    """Distance from the centre of mass to the front axle."""
    rear_axle_m: Positive = 0.775
    """Distance from the centre of mass to the rear axle."""
    length_m: Annotated[Positive, Field(le=10)] = 3.0
    """Length of the body, which is centred on the centre of mass."""
    width_m: Annotated[Positive, Field(le=3)] = 1.4
    """Width of the body, over the tyres."""
    driven: Literal["all", "rear"] = "all"
    """The driven wheels. All four wheels brake."""
    friction: Positive = 1.5
    """Friction coefficient of the tyres, mu."""
    drive_n: Positive = 3000.0
    """Driving force at full throttle."""
    brake_n: Positive = 4500.0
    """Braking force at full brake."""
    drag_kg_per_m: NonNegative = 5.0
    """Aerodynamic drag force divided by speed squared."""
    top_speed_mps: Annotated[Positive, Field(le=40)] = 28.0
    """Speed at which the limiter cuts the driving force."""
    lock_rad: Annotated[Positive, Field(le=1)] = 0.4
    """Road-wheel angle at full steering."""
    steering_rate_radps: Positive = 1.5
    """Fastest rate at which the road wheels can steer."""
    pedal_delay_s: Delay = 0.0
    """Delay from a throttle or brake command to its force."""
    command: Literal["force", "speed"] = "force"
    """What the car's own controller is sent: a force, or a speed to reach."""
    speed_lag_s: Annotated[Number, Field(ge=0.05, le=2)] = 0.2
    """Time constant with which that controller approaches a commanded speed."""
    yaw_inertia_kgm2: Positive = 111.0
    """Moment of inertia about the vertical axis (dynamic model only)."""
    downforce_kg_per_m: NonNegative = 0.0
    """Downforce divided by speed squared (dynamic model only)."""
    centre_height_m: Annotated[NonNegative, Field(le=1)] = 0.0
    """Height of the centre of mass, by which braking moves load forward (dynamic model only)."""
    rolling_n: NonNegative = 0.0
    """Rolling resistance force (dynamic model only)."""
    tyres: Tyres = Tyres()

    @abstractmethod
    def tick(self, car: CarState, force_n: float) -> None:
        """Move `car` on by `self.tick_s`, under the pedal's force and at `car.steering_rad`.

        Numba compiles this, so `self` has the options and properties, but no methods.
        """

    @property
    def ticks_per_step(self) -> int:
        return 2

    @property
    def tick_s(self) -> float:
        return STEP_S / self.ticks_per_step

    @property
    def hit_half_length_m(self) -> float:
        """A cone is hit when its centre is this near the car's, along the car."""
        return self.length_m / 2 + CONE_RADIUS_M

    @property
    def hit_half_width_m(self) -> float:
        return self.width_m / 2 + CONE_RADIUS_M

    @property
    def rear_drive(self) -> float:
        """The fraction of the front axle's share of the drive that goes to the rear axle."""
        return float(self.driven == "rear")

    @property
    def driven_weight_share(self) -> float:
        return 1 - self.rear_drive * self.rear_axle_m / (self.front_axle_m + self.rear_axle_m)

    @property
    def takes_speed(self) -> bool:
        return self.command == "speed"

    def _reads(self, option: str) -> bool:
        """Whether a user's subclass may make use of the option, going by its module's text."""
        own = [k for k in type(self).__mro__ if issubclass(k, Car) and "rlexp." not in k.__module__]
        return any(option in inspect.getsource(sys.modules[kind.__module__]) for kind in own)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not isinstance(self.ticks_per_step, int) or self.ticks_per_step < 1:
            raise ValueError("its ticks_per_step must be a whole number, 1 or more")
        for key in (
            "yaw_inertia_kgm2",
            "downforce_kg_per_m",
            "centre_height_m",
            "rolling_n",
            "tyres",
        ):
            is_given = getattr(self, key) != Car.model_fields[key].default
            if is_given and self.is_kinematic and not self._reads(key):
                raise ValueError(f"the {self.model} model has no {key}. Give it `model: dynamic`")
        if self.driven == "rear" and not (self.has_driven_axle or self._reads("rear_drive")):
            raise ValueError(f"the {self.model} model has no driven axle. Read `self.rear_drive`")
        return self


def pedal_force_n(model: Car, pedal: float) -> float:
    return pedal * (model.drive_n if pedal >= 0 else model.brake_n)


def speed_command_mps(model: Car, speed_mps: float, pedal: float) -> float:
    """The speed to ask for, so that the car's own controller applies the pedal's force."""
    return max(0.0, speed_mps + pedal_force_n(model, pedal) / model.mass_kg * model.speed_lag_s)


def centre_height_m(model: Car, car: CarState) -> float:
    """`model.centre_height_m` in this episode."""
    return max(model.centre_height_m, car.mismatch.centre_height_m)


def rear_drive(model: Car, car: CarState) -> float:
    """`model.rear_drive` in this episode."""
    return max(model.rear_drive, car.mismatch.rear_drive)
