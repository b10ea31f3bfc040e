"""The options of the racing task, in SI units unless a name says otherwise."""

from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from rlexp.core.settings import (
    Count,
    NonNegative,
    Number,
    Positive,
    Settings,
    Share,
    Whole,
    absolute,
)
from rlexp.envs.racing.tracks.sets import is_named

STEP_S = 0.04
LONGEST_DELAY_S = 0.6

Delay = Annotated[NonNegative, Field(le=LONGEST_DELAY_S)]
Spread = Annotated[NonNegative, Field(lt=1)]


class Tyres(Settings):
    """Pacejka's formula: force = friction * load * sin(C atan(B a - E (B a - atan(B a))))."""

    stiffness: Positive = 9.63
    """B, per radian of slip angle a."""
    shape: Positive = 1.39
    """C."""
    curvature: Annotated[Number, Field(le=1)] = 1.0
    """E."""


class Car(Settings):
    model: Literal["grip", "reference", "dynamic"] = "grip"
    """grip: kinematic, within its friction circle. reference: the study's. dynamic: with tyres."""
    mass_kg: Positive = 250.0
    """With the driver or its computer."""
    front_axle_m: Positive = 0.775
    """From the centre of mass to the front axle."""
    rear_axle_m: Positive = 0.775
    """From the centre of mass to the rear axle."""
    friction: Positive = 1.5
    """The tyres' friction coefficient, mu."""
    drive_n: Positive = 3000.0
    """Force at full throttle."""
    brake_n: Positive = 4500.0
    """Force at full brake."""
    drag_kg_per_m: NonNegative = 5.0
    """Drag force over speed squared."""
    top_speed_mps: Annotated[Positive, Field(le=40)] = 28.0
    """The speed limiter."""
    lock_rad: Annotated[Positive, Field(le=1)] = 0.4
    """Road-wheel angle at full steering."""
    steering_rate_radps: Positive = 1.5
    """How fast the road wheels can turn."""
    pedal_delay_s: Delay = 0.0
    """From a throttle or brake command to its force."""
    yaw_inertia_kgm2: Positive = 111.0
    """Dynamic model only."""
    downforce_kg_per_m: NonNegative = 0.0
    """Downforce over speed squared. Dynamic model only."""
    rolling_n: NonNegative = 0.0
    """Rolling resistance. Dynamic model only."""
    tyres: Tyres = Tyres()
    """Dynamic model only."""

    @model_validator(mode="after")
    def _uses_all_that_it_is_given(self) -> Self:
        for key in ("yaw_inertia_kgm2", "downforce_kg_per_m", "rolling_n", "tyres"):
            if self.model != "dynamic" and getattr(self, key) != Car.model_fields[key].default:
                raise ValueError(f"the {self.model} model has no {key}. Give it `model: dynamic`")
        return self


class Sensor(Settings):
    range_m: Annotated[Positive, Field(le=100)] = 15.0
    """From the car's centre."""
    field_of_view_deg: Annotated[Positive, Field(le=360)] = 180.0
    """The whole angle: 180 is 90 degrees to each side."""
    noise: bool = True
    """Off also means that no cone in view is missed."""
    detection_probability: Share = 0.95
    """Of each cone in view, in each scan."""
    range_noise_m: NonNegative = 0.2
    """Standard deviation."""
    bearing_noise_rad: Annotated[NonNegative, Field(le=0.2)] = 0.007
    """Standard deviation."""
    sees_knocked_cones: bool = False
    """Whether a cone stays visible after it is hit."""


def _rising(knots: tuple[float, ...]) -> tuple[float, ...]:
    if any(after <= before for before, after in pairwise(knots)):
        raise ValueError("Input should be in rising order")
    return knots


Knots = Annotated[
    tuple[Annotated[Number, Field(ge=-100, le=100)], ...],
    Field(min_length=2, max_length=64),
    AfterValidator(_rising),
]


class Observation(Settings):
    kind: Literal["grid", "nearest"] = "grid"
    """grid: every cone, spread on a grid per colour. nearest: the study's three per colour."""
    memory_s: NonNegative = 1.5
    """The longest that an unseen cone is tracked by dead reckoning; 0 keeps the last scan only."""
    ahead_m: Knots = (-1.7, 0.3, 1.8, 3.5, 6.0, 9.5, 15.0)
    """The grid's lines along the car."""
    aside_m: Knots = (-10.0, -4.5, -2.2, -1.1, 0.0, 1.1, 2.2, 4.5, 10.0)
    """The grid's lines across the car, left positive."""
    orange: bool = True
    """Whether `nearest` includes orange cones: 24 entries with them, 18 without."""


class Randomisation(Settings):
    """Drawn evenly at the start of each episode, in training and evaluation alike."""

    enabled: bool = True
    """Off gives the nominal car and an exact start. The sensor's noise has its own switch."""
    mass: Spread = 0.15
    """Largest share by which mass differs from the car's."""
    friction: Spread = 0.2
    """Largest share by which friction differs from the car's."""
    drag: Spread = 0.1
    """Largest share by which drag differs from the car's."""
    start_offset_m: NonNegative = 0.6
    """Largest sideways offset at the start; never onto a cone."""
    start_speed_mps: NonNegative = 3.0
    """Largest speed at the start."""


class Training(Settings):
    """How training episodes differ from scored laps."""

    max_steps: Count = 1500
    """The time limit."""
    start_anywhere: bool = True
    """Start at a random point of a closed circuit."""
    retries: Whole = 6
    """Short episodes that drive up again to where the car last hit a cone or failed."""
    finish_is_final: bool = False
    """Treat the finish as the end of all reward. The car cannot see it coming, so this is off."""
    end_on_cone: bool = False
    """End at the first cone, as the study does."""
    end_on_stall: bool = True
    """End when 12 s gain less than 2 m."""
    edge_half_widths: Positive | None = None
    """End, as `lost`, this far from the centreline, in place of both off-course rules."""


def _anchored(source: str | tuple[str, ...]) -> str | tuple[str, ...]:
    if isinstance(source, str):
        return source if is_named(source) else absolute(source)
    if not source:
        raise ValueError("Input should name at least one track")
    return tuple(item if is_named(item) else absolute(item) for item in source)


TrackSource = Annotated[str | tuple[str, ...], AfterValidator(_anchored)]


class Tracks(Settings):
    """Each is a set's name, a file, a folder, or a list of them."""

    train: TrackSource = "generated"
    """One is drawn for each training episode."""
    validation: TrackSource = "generated_validation"
    """These pick the best checkpoint."""
    test: TrackSource = "builtin"
    """These are only reported."""
