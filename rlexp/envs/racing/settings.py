"""The options of the racing task, in SI units unless a name says otherwise."""

import math
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, SerializeAsAny, model_validator
from typing_extensions import Self

from rlexp.core.errors import InputError, suggest
from rlexp.core.plugins import load_class
from rlexp.core.settings import Count, NonNegative, Number, Positive, Settings, Share, Whole
from rlexp.core.task import Task
from rlexp.core.validation import validate
from rlexp.envs.racing.cars.car import STEP_S, Car, Delay
from rlexp.envs.racing.cars.dynamic import Dynamic
from rlexp.envs.racing.cars.grip import Grip
from rlexp.envs.racing.cars.reference import Reference
from rlexp.envs.racing.events import EventName
from rlexp.envs.racing.mismatch import Mismatch, MismatchRanges, why_no_effect
from rlexp.envs.racing.rewards import BUILT_IN_TERMS, RewardTerm
from rlexp.envs.racing.tracks.sets import TrackSource

BUILT_IN_CARS: dict[str, type[Car]] = {"grip": Grip, "reference": Reference, "dynamic": Dynamic}
MAX_FALSE_CONES = 50
_GRID_KEYS = ["ahead_m", "aside_m"]
ALL_ROUND = -4.0  # a `Sensor.edge_cosine` that every bearing passes
PROBES = {  # an augmentation's name -> the key whose level it varies
    "dropout": "missing_cones",
    "flicker": "flicker",
    "wrong_colours": "wrong_colours",
    "false_cones": "false_cones",
    "sensor_rate": "sensor_rate_hz",
    "sensor_delay": "sensor_delay_s",
    "steering_delay": "steering_delay_s",
    "low_grip": "low_grip",
}

S = TypeVar("S", bound=Settings)
Spread = Annotated[NonNegative, Field(lt=1)]


class Sensor(Settings):
    synonyms: ClassVar = {key: f"Use env.sensor_{key}." for key in ("rate_hz", "delay_s")}

    range_m: Annotated[Positive, Field(le=100)] = 15.0
    """Range of the cone sensor."""
    ahead_m: Annotated[Number, Field(ge=-5, le=5)] = 0.0
    """Distance from the centre of mass forward to the sensor."""
    colour_range_m: Annotated[NonNegative, Field(le=100)] = 100.0
    """Range beyond which the sensor detects a cone but not its colour."""
    field_of_view_deg: Annotated[Positive, Field(le=360)] = 180.0
    """Field of view of the cone sensor: 180 means 90 degrees to each side."""
    noise: bool = True
    """Whether the sensor has noise and misses cones; false gives exact detections."""
    detection_probability: Share = 0.95
    """Probability that a scan detects a cone that is in view."""
    range_noise_m: NonNegative = 0.2
    """Standard deviation of the noise in a detection's range."""
    bearing_noise_rad: Annotated[NonNegative, Field(le=0.2)] = 0.007
    """Standard deviation of the noise in a detection's bearing."""
    sees_knocked_cones: bool = False
    """Whether a cone stays visible after it is hit."""

    @property
    def half_view_rad(self) -> float:
        return math.radians(self.field_of_view_deg / 2)

    @property
    def edge_cosine(self) -> float:
        """The cosine of `half_view_rad`, squared but with its sign."""
        cosine = math.cos(self.half_view_rad)
        return cosine * abs(cosine) if self.field_of_view_deg < 360 else ALL_ROUND


def _rising(lines_m: tuple[float, ...]) -> tuple[float, ...]:
    if any(after <= before for before, after in pairwise(lines_m)):
        raise ValueError("Input should be in rising order")
    return lines_m


GridLines = Annotated[
    tuple[Annotated[Number, Field(ge=-100, le=100)], ...],
    Field(min_length=2, max_length=64),
    AfterValidator(_rising),
]


class Observation(Settings):
    kind: Literal["grid", "nearest"] = "grid"
    """How cones are encoded: grid (a grid for each colour) or nearest (three of each colour)."""
    memory_s: NonNegative = 1.5
    """Longest time that dead reckoning tracks an unseen cone; 0 keeps only the last scan."""
    range_m: Annotated[Positive, Field(le=100)] | None = None
    """Range beyond which the policy is shown no cone; null for that of the sensor in training."""
    ahead_m: GridLines = (-1.7, 0.3, 1.8, 3.5, 6.0, 9.5, 15.0)
    """Distances ahead of the car's centre at which the cone grid has its rows."""
    aside_m: GridLines = (-10.0, -4.5, -2.2, -1.1, 0.0, 1.1, 2.2, 4.5, 10.0)
    """Distances to the left of the car's centre at which the cone grid has its columns."""
    orange: bool = True
    """Whether the `nearest` observation includes orange cones: 24 entries with, 18 without."""

    def check(self) -> None:
        """Not a validator, since a stored run that has such a key must still open."""
        other, keys = ("nearest", ["orange"]) if self.kind == "grid" else ("grid", _GRID_KEYS)
        for key in keys:
            if getattr(self, key) != Observation.model_fields[key].default:
                raise InputError(
                    f"env.obs.{key} has no effect on the {self.kind} observation. Add "
                    f"env/obs={other}, or leave it out."
                )


class RandomisationRanges(Settings):
    """Values are drawn uniformly at the start of each episode, in training and evaluation alike."""

    enabled: bool = True
    """Whether the car and its start vary between episodes. Sensor noise has its own switch."""
    mass: Spread = 0.15
    """Largest fraction by which an episode's mass differs from the nominal one."""
    friction: Spread = 0.2
    """Largest fraction by which an episode's friction differs from the nominal one."""
    drag: Spread = 0.1
    """Largest fraction by which an episode's drag differs from the nominal one."""
    start_offset_m: NonNegative = 0.6
    """Largest lateral offset of the car at the start; it never starts on a cone."""
    start_speed_mps: NonNegative = 3.0
    """Largest speed of the car at the start."""


class Training(Settings):
    """How training episodes differ from scored laps."""

    max_steps: Count = 1500
    """Time limit of a training episode, in steps of 0.04 s."""
    start_anywhere: bool = True
    """Whether training episodes start at a random point of a closed circuit."""
    retries: Whole = 6
    """Number of short training episodes that start just before the place of the last crash."""
    finish_is_final: bool = False
    """Whether the finish terminates a training episode; false truncates it, so values bootstrap."""
    end_on_cone: bool = False
    """Whether a training episode ends at the first cone hit, as in the reference study."""
    end_on_stall: bool = True
    """Whether a training episode ends when the car gains less than 2 m in 12 s."""
    edge_half_widths: Positive | None = None
    """Offset, in half track widths, that ends a training episode; null for the usual rules."""


class DriverSettings(Settings):
    """What stands between the policy and the car, in the simulator and in an export alike."""

    smoothing_s: Annotated[NonNegative, Field(le=1)] | None = None
    """Time constant of the steering's low-pass filter; null for 0.04 s, or none in plain laps."""
    deadband_rad: Annotated[NonNegative, Field(le=0.05)] = 0.024
    """How far the filtered steering must turn back before the command follows it."""
    speed_cap_mps: Annotated[Number, Field(ge=1)] | None = None
    """Speed that the driver stays below; null for no cap."""


class Tracks(Settings):
    train: TrackSource = "generated"
    """Training tracks: a set's name, a file, a folder or a list. Each episode draws one."""
    validation: TrackSource = "generated_validation"
    """Validation tracks, on which the best checkpoint is chosen."""
    test: TrackSource = "builtin"
    """Test tracks, on which the best checkpoint is scored after training."""


def _car(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    name = str(node.get("model", "grip"))
    if name not in BUILT_IN_CARS and "." not in name:
        advice = f"{suggest(name, BUILT_IN_CARS)} Name a model of your own as module.Class."
        raise InputError(f"env.car.model={name}: there is no such model. {advice}")
    kind = BUILT_IN_CARS.get(name) or _own_class(name, Car, "env.car.model")
    return validate(kind, node, "env.car", owner=f"The car model {name}")


def _reward_terms(nodes: Any) -> dict[str, RewardTerm]:
    terms = {}
    for name, node in nodes.items() if isinstance(nodes, dict) else [("NAME", None)]:
        key = f"env.extra_rewards.{name}"
        if name in BUILT_IN_TERMS or not str(name).isidentifier():
            raise InputError(f"{key}: choose a name of one word that no built-in term has.")
        if not isinstance(node, dict) or "_target_" not in node:
            raise InputError(f"{key} needs `_target_: module.Class`.")
        kind = _own_class(str(node["_target_"]), RewardTerm, f"{key}._target_")
        terms[name] = validate(kind, node, key, owner=f"The reward term {name}")
    return terms


def _own_class(target: str, base: type[S], key: str) -> type[S]:
    kind = load_class(target, base, key)
    if missing := sorted(kind.__abstractmethods__):
        raise InputError(f"{key}={target} must define {', '.join(missing)}.")
    return kind


RewardTerms = Annotated[dict[str, SerializeAsAny[RewardTerm]], BeforeValidator(_reward_terms)]


class RacingSettings(Task):
    """All that the simulator needs of the task."""

    synonyms: ClassVar = dict.fromkeys(("id", "kwargs"), "For a Gymnasium task, add env=gym.")

    car: Annotated[SerializeAsAny[Car], BeforeValidator(_car)] = Grip()
    obs: Observation = Observation()
    tracks: Tracks = Tracks()
    sensor: Sensor = Sensor()
    randomisation: RandomisationRanges = RandomisationRanges()
    training: Training = Training()
    driver: DriverSettings = DriverSettings()
    mismatch: Mismatch = Mismatch()

    event: EventName = "lap"
    """What the test suites drive. Training and validation always drive laps."""
    training_mismatch: MismatchRanges = Field(default={})
    """Keys of env.mismatch as KEY: [low, high]. Half the training episodes draw each."""
    extra_rewards: RewardTerms = Field(default={})
    """Reward terms of your own, as NAME: {_target_: module.Class}. reward.NAME is the weight."""
    missing_cones: Share = 0.0
    """Fraction of the blue and yellow cones that is removed, drawn anew for each episode."""
    flicker: Share = 0.0
    """Fraction of detections that is lost, on top of the sensor's own misses."""
    wrong_colours: Share = 0.0
    """Fraction of detections in which blue and yellow are swapped."""
    false_cones: Annotated[NonNegative, Field(le=MAX_FALSE_CONES)] = 0.0
    """Mean number of false detections in each scan."""
    sensor_rate_hz: Annotated[Positive, Field(le=1 / STEP_S)] = 1 / STEP_S
    """Number of scans that the cone sensor makes each second."""
    sensor_delay_s: Delay = 0.0
    """Age of a scan when it arrives, rounded to steps of 0.04 s."""
    steering_delay_s: Delay = 0.0
    """Delay from a steering command to the first movement of the wheels."""
    low_grip: Spread = 0.0
    """Fraction of the tyres' friction that is lost, as on a wet track."""

    @model_validator(mode="after")
    def _check_event(self) -> Self:
        if self.event in ("acceleration", "skidpad") and self.obs.memory_s == 0:
            raise InputError(
                f"env.event={self.event} needs cones to be remembered, and this policy has "
                "env.obs.memory_s=0. Use one that was trained with env/obs=grid."
            )
        return self

    @model_validator(mode="after")
    def _check_car(self) -> Self:
        car, usual_lag_s = self.car, Car.model_fields["speed_lag_s"].default
        if car.speed_lag_s != usual_lag_s and not (car.takes_speed or car._reads("speed_lag_s")):
            raise InputError(
                f"env.car.speed_lag_s={car.speed_lag_s:g} has no effect on a car that takes a "
                f"force. Add env.car.command=speed, or leave it at {usual_lag_s:g}."
            )
        for name, value in self.mismatch.model_dump(exclude_defaults=True).items():
            if cause := why_no_effect(name, value, car):
                raise InputError(f"env.mismatch.{name}={value:g} has no effect: {cause}.")
        return self

    @property
    def is_for_a_car(self) -> bool:
        """Whether even plain laps need the exported driver's filters and supervisor."""
        has_mismatch = bool(self.training_mismatch) or self.mismatch != Mismatch()
        return has_mismatch or self.driver != DriverSettings()

    @property
    def shown_range_m(self) -> float:
        return self.obs.range_m or self.sensor.range_m

    @property
    def reach_m(self) -> float:
        """Beyond this distance from the sensor a detection is dropped. It allows for noise."""
        return self.shown_range_m + 4 * self.sensor.range_noise_m

    @property
    def reward_terms(self) -> tuple[str, ...]:  # type: ignore[override]
        return (*BUILT_IN_TERMS, *self.extra_rewards)
