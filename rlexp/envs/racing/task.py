"""Formula Student cone racing: drive one lap from what a cone detector sees."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from gymnasium.spaces import Box
from pydantic import TypeAdapter, ValidationError
from typing_extensions import Self

from rlexp.core.commands import Command
from rlexp.core.errors import InputError, NotFiniteError
from rlexp.core.mirror import Mirror, Reflection
from rlexp.core.plugins import describe
from rlexp.core.task import Augmentation, Columns, Feature, Interface, Metric, Policy, Setup, Suite
from rlexp.envs.racing.event_tracks import event_tracks
from rlexp.envs.racing.events import CIRCUIT, EVENTS
from rlexp.envs.racing.mismatch import OF_TYRES, ROBUSTNESS, why_no_effect
from rlexp.envs.racing.settings import BUILT_IN_CARS, PROBES, RacingSettings, Sensor
from rlexp.envs.racing.tracks.sets import TrackSource, competition_installed, fingerprints

if TYPE_CHECKING:
    from rlexp.core.batched import BatchedEnv
    from rlexp.core.scene import Scene
    from rlexp.core.sketches import Sketch

_TEST_EPISODES = 40
_VALIDATION_EPISODES = 256  # over all tracks
_ROBUSTNESS_EPISODES = 140  # of each change, over all tracks
_TRIAL_STEPS = 200
_MIN_SUCCESS_FOR_A_CAR = 0.9


class Racing(RacingSettings):
    family = "fsracing"
    heavy_modules = ("rlexp.envs.racing.env",)
    augmentations = ("mirror", "warp", *PROBES)
    baselines: ClassVar[Mapping[str, str]] = {
        "pursuit": "knows the map, its true pose and the friction"
    }
    score_label = "Penalised speed (km/h)"
    sketched_suites = ("test", "competition")
    test_settings = ("tracks.test", "event")
    training_settings = ("tracks.train", "training", "training_mismatch")
    path_settings = ("tracks.train", "tracks.validation")
    reward_settings = ("extra_rewards",)
    commands: ClassVar[Mapping[str, Command]] = {
        "tracks": Command(
            "rlexp.envs.racing.tracks.command", "fetch, show, generate or convert racing tracks"
        )
    }

    @property
    def metrics(self) -> dict[str, Metric]:  # type: ignore[override]
        is_lap = self.event == "lap"
        return {
            "success": Metric("Laps" if is_lap else "Valid runs", "higher", percent=True),
            "cones": Metric("Cones", "lower"),
            "speed_kmh": Metric("Speed (km/h)", "higher"),
            "lap_time_s": Metric("Lap (s)", "lower"),
            "penalised_time_s": Metric("With penalties (s)", "lower"),
            "clean": Metric("Clean", "higher", percent=True),
            "off_course": Metric("Off course", "lower"),
            "reversals_per_s": Metric("Reversals (1/s)", "lower"),
        }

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

    def mirror(self) -> Mirror | None:
        """Left for right, and blue for yellow. A user's own code may favour one side."""
        aside_m, columns = np.array(self.obs.aside_m), self.frame_interface().columns
        has_own_code = self.extra_rewards or self.car.model not in BUILT_IN_CARS
        offsets = self.training_mismatch.get("steering_offset_rad", (0, 0))
        if has_own_code or sum(offsets) or self.mismatch.steering_offset_rad:
            return None
        order = columns()
        negated = columns(["lateral_speed", "yaw_rate", "steering_angle", "lateral_acceleration"])
        if self.obs.kind == "nearest":
            blue, yellow = columns(["blue_cones"]), columns(["yellow_cones"])
            order[blue], order[yellow] = yellow, blue
            negated = np.r_[negated, blue[1] : len(order) : 2]  # each cone's distance to the left
        elif np.array_equal(aside_m, -aside_m[::-1]):
            grid = columns(["cone_grid"])
            order[grid] = grid.reshape(-1, 2 * len(aside_m))[:, ::-1].ravel()
            negated = np.r_[negated, columns(["last_steering"])]
        else:
            return None
        return Mirror(Reflection.of(order, negated.tolist()), Reflection.of([0, 1], negated=[0]))

    def tuning(self) -> str:
        if self.obs.kind == "nearest":
            return f"{self.name}_nearest"
        return f"{self.name}_onboard" if self.training_mismatch else self.name

    def make_env(self, setup: Setup) -> BatchedEnv:
        from rlexp.envs.racing.env import RacingEnv

        return RacingEnv(self, setup)

    def validation_suite(self) -> Suite:
        source = self.tracks.validation
        episodes = min(_TEST_EPISODES, -(-_VALIDATION_EPISODES // len(fingerprints(source))))
        return self._suite("validation", source, episodes)

    def test_suites(self) -> list[Suite]:
        if EVENTS[self.event].layout != CIRCUIT:
            return [self._suite("test", self.tracks.test, _TEST_EPISODES)]
        suites = self._three_suites(self.tracks.test, "test", "")
        if competition_installed():
            real = self._three_suites("competition", "competition", "competition_")
            suites += [] if real[0].trained_on else real
        return suites

    def optional_suites(self) -> dict[str, Callable[[], Suite]]:
        return super().optional_suites() | {"robustness": self._robustness_suite}

    def as_trained(self, settings: Mapping[str, Any]) -> Self:
        """A policy is shown no cones beyond the range that it learnt with, as in `Driver`."""
        trained_m = settings.get("sensor", {}).get("range_m", Sensor().range_m)
        if self.obs.range_m or self.sensor.range_m == trained_m:
            return self
        return self.model_copy(update={"obs": self.obs.model_copy(update={"range_m": trained_m})})

    def export_notes(self, suites: Mapping[str, Mapping[str, float | None]]) -> list[str]:
        if self.car.is_kinematic:
            return [
                f"This policy is not for a car: it learnt on the kinematic {self.car.model} model, "
                "and is unlikely to finish a lap on tyres. Train one with:\n"
                "  python -m rlexp +experiment=onboard"
            ]
        finished = suites.get("test", {}).get("success")
        if finished is not None and finished < _MIN_SUCCESS_FOR_A_CAR:
            return [
                f"This policy is not for a car: it finished only {finished:.0%} of its test "
                "episodes. Check the car's keys, or raise train.steps."
            ]
        return []

    def score(self, episodes: Columns) -> np.ndarray:
        """Speed with the cone penalty, or 0 without a lap. It does not depend on the reward."""
        slowed = episodes["lap_time_s"] / episodes["penalised_time_s"]
        return np.nan_to_num(episodes["speed_kmh"] * slowed)

    def check(self, aug: Mapping[str, Augmentation]) -> None:
        self.obs.check()
        self._check_units()
        for name, ends in self.training_mismatch.items():
            if name in OF_TYRES and any(ends) and self.car.is_kinematic:
                raise InputError(
                    f"env.training_mismatch.{name} needs tyres, which the {self.car.model} model "
                    "lacks. Use env/car=dynamic, or a model that extends it."
                )
        if "warp" in aug and aug["warp"].level >= 1:
            raise InputError("aug.warp.level must be below 1, or the track folds over itself.")
        for name in aug.keys() & PROBES.keys():
            option: Any = Racing.model_fields[PROBES[name]].rebuild_annotation()
            try:
                TypeAdapter(option).validate_python(aug[name].level)
            except ValidationError as error:
                problem = error.errors()[0]["msg"].removeprefix("Input ")
                raise InputError(f"aug.{name}.level={aug[name].level}: it {problem}.") from error
        if self.extra_rewards or self.car.model not in BUILT_IN_CARS:
            self._try_own_code()

    def modules(self) -> list[str]:
        parts = (self, self.car, *self.extra_rewards.values())
        return sorted({type(part).__module__ for part in parts})

    def data_digests(self) -> list[str]:
        return [*fingerprints(self.tracks.train), "|", *fingerprints(self.tracks.validation)]

    def hints(self) -> list[str]:
        if EVENTS[self.event].layout != CIRCUIT:
            return [
                f"The layout of {self.event} is known, so a path follower drives, not the agent."
            ]
        if competition_installed():
            return []
        return ["To score on 14 real circuits too, run: python -m rlexp tracks fetch"]

    def scene(self, env: Any) -> Scene:
        from rlexp.envs.racing.scene import RacingScene

        return RacingScene(env)

    def sketches(self, suite: Suite, steps: Columns, policy: Policy) -> list[Sketch]:
        from rlexp.envs.racing.sketches import traces, track_maps

        return [*track_maps(suite, steps), *traces(self, suite, steps)]

    def failure_sketches(self, suite: Suite, episodes: Columns) -> list[Sketch]:
        from rlexp.envs.racing.sketches import failure_maps

        return failure_maps(suite, episodes)

    def _check_units(self) -> None:
        """Values that pass their own range, but that only another unit explains."""
        car, view_deg = self.car, self.sensor.field_of_view_deg
        if (wheelbase_m := car.front_axle_m + car.rear_axle_m) > car.length_m:
            raise InputError(
                f"env.car.front_axle_m and rear_axle_m give a wheelbase of {wheelbase_m:g} m, "
                f"longer than env.car.length_m={car.length_m:g}. Give all three in metres."
            )
        if car.drive_n <= car.rolling_n:
            raise InputError(
                f"env.car.drive_n={car.drive_n:g} cannot overcome rolling_n={car.rolling_n:g}. "
                "Give the force of all wheels in newtons: their torque divided by their radius."
            )
        if view_deg <= 2 * np.pi:
            raise InputError(
                f"env.sensor.field_of_view_deg={view_deg:g} is too narrow to see a lane. Give it "
                "in degrees, and not in radians."
            )

    def _try_own_code(self) -> None:
        """A short random rollout finds most faults in a user's term or car before training."""
        try:
            list(islice(self._random_play(), _TRIAL_STEPS))
        except InputError:
            raise
        except Exception as error:  # whatever a user's code raises
            cause = str(error) if isinstance(error, NotFiniteError) else f"{describe(error)}."
            own = " and ".join(name for name in self.modules() if not name.startswith("rlexp."))
            raise InputError(f"A trial before training failed: {cause} Mend {own}.") from error

    def _robustness_suite(self) -> Suite:
        """Its cases are changes to the car, and each episode draws one of the test tracks."""
        suite = self._suite("robustness", self.tracks.test, _ROBUSTNESS_EPISODES)
        changes = {
            case: change
            for case, change in ROBUSTNESS.items()
            if not any(why_no_effect(name, value, self.car) for name, value in change.items())
        }
        cases, options = tuple(changes), {**suite.options, "changes": changes}
        trained_on = cases if suite.trained_on else ()
        return replace(suite, cases=cases, trained_on=trained_on, options=options, is_itemised=True)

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
        event = "lap" if name == "validation" else self.event
        cases = tuple(track.name for track in event_tracks(event, source))
        if source == "builtin" and EVENTS[event].layout != CIRCUIT:
            return Suite(name, cases, episodes, options={"tracks": source, "event": event})
        digests = fingerprints(source)
        trained_on = tuple(case for case, d in zip(cases, digests, strict=True) if d in trained)
        definition = {"tracks": source, "digests": digests, **options}
        if event != "lap":
            definition["event"] = event
        return Suite(name, cases, episodes, trained_on, definition)
