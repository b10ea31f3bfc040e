"""Formula Student cone racing: drive one lap from what a cone detector sees."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from gymnasium.spaces import Box
from pydantic import Field, TypeAdapter, ValidationError

from rlexp.core.commands import Command
from rlexp.core.errors import InputError
from rlexp.core.settings import NonNegative, Positive, Share
from rlexp.core.task import (
    Augmentation,
    Columns,
    Feature,
    Interface,
    Metric,
    Policy,
    Setup,
    Suite,
    Task,
)
from rlexp.envs.racing.settings import (
    STEP_S,
    Car,
    Delay,
    Observation,
    Randomisation,
    Sensor,
    Spread,
    Tracks,
    TrackSource,
    Training,
)
from rlexp.envs.racing.tracks.sets import competition_installed, fingerprints, load_tracks

if TYPE_CHECKING:
    from rlexp.core.batched import BatchedEnv
    from rlexp.core.drawing import Scene
    from rlexp.core.sketches import Sketch

MOST_FALSE_CONES = 50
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
_TEST_EPISODES = 40
_VALIDATION_EPISODES = 256  # over all tracks


class Racing(Task):
    family = "fsracing"
    heavy_modules = ("rlexp.envs.racing.env",)
    reward_terms = (
        "progress", "alignment", "smoothness", "steering", "lateral", "lateral_squared", "outside",
        "time", "clearance", "cone", "orange_cone", "off_course", "cone_limit", "lost",
        "off_too_long", "lap", "lap_cones", "wrong_way", "standstill", "crawl", "stall",
    )  # fmt: skip
    augmentations = ("mirror", "warp", *PROBES)
    commands: ClassVar = {
        "tracks": Command(
            "rlexp.envs.racing.tracks.command", "fetch, show, generate or convert racing tracks"
        )
    }
    baselines: ClassVar = {"pursuit": "knows the map, its true pose and the friction"}
    metrics: ClassVar = {
        "success": Metric("Laps", "higher", percent=True),
        "cones": Metric("Cones", "lower"),
        "speed_kmh": Metric("Speed (km/h)", "higher"),
        "lap_time_s": Metric("Lap (s)", "lower"),
        "penalised_time_s": Metric("Lap + 2 s a cone (s)", "lower"),
    }
    score_label = "Penalised speed (km/h)"
    sketched_suites = ("test", "competition")
    test_settings = ("tracks.test",)
    path_settings = ("tracks.train", "tracks.validation")

    car: Car = Car()
    obs: Observation = Observation()
    tracks: Tracks = Tracks()
    sensor: Sensor = Sensor()
    randomisation: Randomisation = Randomisation()
    training: Training = Training()

    missing_cones: Share = 0.0
    """The share of blue and yellow cones removed, afresh each episode."""
    flicker: Share = 0.0
    """The share of detections lost, beyond the sensor's own misses."""
    wrong_colours: Share = 0.0
    """The share of detections with blue and yellow swapped."""
    false_cones: Annotated[NonNegative, Field(le=MOST_FALSE_CONES)] = 0.0
    """The mean number of detections in each scan that are no cone."""
    sensor_rate_hz: Annotated[Positive, Field(le=1 / STEP_S)] = 1 / STEP_S
    """Scans a second."""
    sensor_delay_s: Delay = 0.0
    """The age of a scan when it arrives, rounded to steps of 0.04 s."""
    steering_delay_s: Delay = 0.0
    """From a steering command to the first movement of the wheels."""
    low_grip: Spread = 0.0
    """The share of friction lost, as in the wet."""

    def frame_interface(self) -> Interface:
        motion = ["speed", "lateral_speed", "yaw_rate", "steering_angle", "forward_acceleration",
                  "lateral_acceleration"]  # fmt: skip
        if self.obs.kind == "grid":
            motion += ["last_steering", "last_pedal", "peak_acceleration"]
            features = [Feature(name, -8, 8) for name in motion]
            grid_size = 2 * len(self.obs.ahead_m) * len(self.obs.aside_m)
            features.append(Feature("cone_grid", 0, 256, grid_size))
        else:
            colours = ("blue", "yellow", "orange") if self.obs.orange else ("blue", "yellow")
            features = [Feature(name, -2, 2) for name in motion]
            features += [Feature(f"{colour}_cones", -2, 2, 6) for colour in colours]
        return Interface(tuple(features), Box(-1, 1, (2,), np.float32))

    def tuning(self) -> str:
        return f"{self.name}_nearest" if self.obs.kind == "nearest" else self.name

    def make_env(self, setup: Setup) -> BatchedEnv:
        from rlexp.envs.racing.env import RacingEnv

        return RacingEnv(self, setup)

    def validation_suite(self) -> Suite:
        source = self.tracks.validation
        episodes = min(_TEST_EPISODES, -(-_VALIDATION_EPISODES // len(fingerprints(source))))
        return self._suite("validation", source, episodes)

    def test_suites(self) -> list[Suite]:
        suites = self._three_suites(self.tracks.test, "test", "")
        if competition_installed():
            real = self._three_suites("competition", "competition", "competition_")
            suites += [] if real[0].trained_on else real
        return suites

    def score(self, episodes: Columns) -> np.ndarray:
        """Speed with the cone penalty, and 0 without a lap: no reward weight can bend it."""
        slowed = episodes["lap_time_s"] / episodes["penalised_time_s"]
        return np.nan_to_num(episodes["speed_kmh"] * slowed)

    def check(self, aug: Mapping[str, Augmentation]) -> None:
        if "warp" in aug and aug["warp"].level >= 1:
            raise InputError("aug.warp.level must be below 1, or the track folds over itself.")
        for name in aug.keys() & PROBES.keys():
            option: Any = Racing.model_fields[PROBES[name]].rebuild_annotation()
            try:
                TypeAdapter(option).validate_python(aug[name].level)
            except ValidationError as error:
                problem = error.errors()[0]["msg"].removeprefix("Input ")
                raise InputError(f"aug.{name}.level={aug[name].level}: it {problem}.") from error

    def data_digests(self) -> list[str]:
        return [*fingerprints(self.tracks.train), "|", *fingerprints(self.tracks.validation)]

    def hints(self) -> list[str]:
        if competition_installed():
            return []
        return ["To score on 14 real circuits too, run: python -m rlexp tracks fetch"]

    def scene(self, env: Any) -> Scene:
        from rlexp.envs.racing.drawing import RacingScene

        return RacingScene(env)

    def sketches(self, suite: Suite, steps: Columns, policy: Policy) -> list[Sketch]:
        from rlexp.envs.racing.sketches import track_maps

        return track_maps(suite, steps)

    def _three_suites(self, source: TrackSource, name: str, prefix: str) -> list[Suite]:
        return [
            self._suite(name, source, _TEST_EPISODES),
            self._suite(f"{prefix}mirrored", source, _TEST_EPISODES, mirror=1.0),
            self._suite(f"{prefix}missing10", source, _TEST_EPISODES, missing_cones=0.1),
        ]

    def _suite(self, name: str, source: TrackSource, episodes: int, **options: float) -> Suite:
        trained: set[str] = set()
        with suppress(InputError):  # a saved agent can be scored without its training tracks
            trained = set(self.data_digests())
        cases, digests = tuple(track.name for track in load_tracks(source)), fingerprints(source)
        trained_on = tuple(case for case, d in zip(cases, digests, strict=True) if d in trained)
        definition = {"tracks": source, "digests": digests, **options}
        return Suite(name, cases, episodes, trained_on, definition)
