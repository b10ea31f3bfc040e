"""The racing task's batched environment."""

from collections.abc import Mapping
from typing import Any

import numba
import numpy as np

from rlexp.core.batched import BatchedEnv
from rlexp.core.errors import InputError
from rlexp.core.plugins import describe
from rlexp.core.prefetch import LINE_BYTES, aligned_zeros
from rlexp.core.task import Augmentation, Columns, Policy, Setup
from rlexp.envs.racing import simulator
from rlexp.envs.racing.cars.car import STEP_S, Car
from rlexp.envs.racing.compilation import as_struct, bind
from rlexp.envs.racing.cones import IS_STANDING
from rlexp.envs.racing.event_tracks import event_tracks
from rlexp.envs.racing.events import EVENTS
from rlexp.envs.racing.integrator import integrator
from rlexp.envs.racing.mismatch import MISMATCH, Mismatch
from rlexp.envs.racing.odometry import ODOMETRY
from rlexp.envs.racing.packed_tracks import pack
from rlexp.envs.racing.perception import COLOUR, CONE_MEMORY, spec_of
from rlexp.envs.racing.results import episode_columns
from rlexp.envs.racing.rewards import BUILT_IN_TERMS, RewardTerm, StepOutcome
from rlexp.envs.racing.rules import TERMS, Rules, scoring_rules
from rlexp.envs.racing.settings import MAX_FALSE_CONES, PROBES, RacingSettings, Sensor
from rlexp.envs.racing.state import car_dtype
from rlexp.envs.racing.supervised_cars import supervise_cars
from rlexp.envs.racing.supervisor import STATUS, supervision_of
from rlexp.envs.racing.tracks.background import generate_during
from rlexp.envs.racing.tracks.warp import with_warped_copies

_NO_NOISE = {"detection_probability": 1.0, "range_noise_m": 0.0, "bearing_noise_rad": 0.0}


class RacingEnv(BatchedEnv):
    """Actions are steering (left positive) and pedal (braking negative), each in [-1, 1]."""

    task: RacingSettings
    action_names = ("steering", "pedal")
    step_s = STEP_S

    def __init__(self, task: RacingSettings, setup: Setup) -> None:
        super().__init__(task, setup)
        suite, count = setup.suite, setup.num_envs
        options: Mapping[str, Any] = suite.options if suite else {"tracks": task.tracks.train}
        event_name = options.get("event", "lap")
        if setup.cores > 1 and not suite:  # on a first run, a small batch compiles the kernels
            generate_during(
                task.tracks.train,
                lambda: RacingEnv(task, Setup(1, {}, suite=task.validation_suite())),
            )
        self.tracks = event_tracks(event_name, options["tracks"])
        if suite and "changes" not in options:
            self.tracks = self.tracks[: len(suite.cases)]
        if warp := setup.aug.get("warp"):
            self.tracks = with_warped_copies(self.tracks, warp.probability, warp.level)
        self.randomisation, event = _randomisation(task, setup), EVENTS[event_name]
        is_for_a_car = event.laps > 0 or "changes" in options or task.is_for_a_car
        self.plan = supervision_of(task, event, is_guarded=bool(suite)) if is_for_a_car else None
        self.knows_map = False
        sensor = task.sensor if task.sensor.noise else task.sensor.model_copy(update=_NO_NOISE)
        sensor = sensor.model_copy(update={"range_m": min(sensor.range_m, task.reach_m)})
        training = Rules(**task.training.model_dump(exclude_none=True))
        self.world = simulator.World(
            tracks=pack(self.tracks),
            model=as_struct(task.car, Car),
            sensor=as_struct(sensor, Sensor),
            spec=spec_of(task, calibrates=is_for_a_car),
            rules=as_struct(scoring_rules(event) if suite else training, Rules),
            event=event,
        )
        max_cones = _whole_lines(int(self.world.tracks.headers["cones"].max()))
        self.cars = np.zeros(count, car_dtype())
        self.cone_memories = aligned_zeros((count,), CONE_MEMORY)
        self.odometries = np.zeros(count, ODOMETRY)
        self.statuses = np.zeros(count, STATUS)
        self.has_signalled = np.zeros(count, bool)
        self.crashes = np.zeros(count, simulator.CRASH)
        self.cone_status = np.zeros((count, max_cones), np.uint8)
        self.nearby = aligned_zeros((count, IS_STANDING + 1, max_cones), np.float32)
        local = aligned_zeros(
            (COLOUR + 1, _whole_lines(max_cones + MAX_FALSE_CONES + 1)), np.float32
        )
        # The same memory as `self.terms`, unless a user's own terms make its rows longer.
        terms = np.ascontiguousarray(self.terms[:, : len(BUILT_IN_TERMS)]).view(TERMS)[:, 0]
        numbers = self.cars[:, None].view(float)
        self.batch = simulator.Batch(
            self.cars, numbers, self.cone_memories, self.odometries, self.has_signalled,
            self.crashes, self.cone_status, self.nearby, local, self.streams, self.frame, terms,
            self.terminated, self.truncated, self.success,
        )  # fmt: skip
        self._move_cars = integrator(task.car, self.cars)
        fixed = (self.cases, self.randomisation, self.world, self.batch)
        self._update = bind(simulator.update, fixed, numba.intp[::1], numba.boolean)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is built anew, since the kernels are bound to this environment's arrays."""
        return type(self), (self.task, self.setup), (self.state(), self.autoreset, self._seeded)

    def __setstate__(self, saved: tuple[Any, ...]) -> None:
        state, self.autoreset, self._seeded = saved
        self.load_state(state)

    def reset(self, **arguments: Any) -> tuple[np.ndarray, dict[str, Any]]:
        self.crashes["retries"][(arguments.get("options") or {}).get("reset_mask", ...)] = 0
        return super().reset(**arguments)

    def _begin(self, slots: np.ndarray) -> None:
        for records in (self.cars, self.odometries, *[self.statuses] * bool(self.plan)):
            records.view(np.uint8).reshape(self.num_envs, -1)[slots] = 0
        self._update(np.ascontiguousarray(slots), True)
        self.is_retry[:] = self.cars["is_retry"]

    def _advance(self, actions: np.ndarray) -> None:
        if self.plan:
            actions = actions.copy()
            cars = (self.live, self.statuses, self.batch)
            supervise_cars(*cars, self.plan, self.world.model, self.knows_map, actions)
        slots = self.live.nonzero()[0]
        self._move_cars(slots, actions)
        self._update(slots, False)
        if self.task.extra_rewards:
            step, built_in = self._step_outcome(), self.batch.terms[:, None].view(float)
            extra = [_value(*named, step) for named in self.task.extra_rewards.items()]
            np.copyto(self.terms, np.column_stack([built_in, *extra]), where=self.live[:, None])

    def _step_outcome(self) -> StepOutcome:
        cars = self.cars
        derived = {
            "time_s": cars["steps"] * STEP_S,
            "half_width_m": self.world.tracks.headers["half_width_m"][cars["track"]],
            "heading_error_rad": np.arctan2(cars["heading_sin"], cars["heading_cos"]),
            "finished": self.success.copy(),
            "failed": self.terminated & ~self.success,
        }
        stored = {name: cars[name].copy() for name in StepOutcome._fields if name not in derived}
        return StepOutcome(**stored, **derived)

    def episode_metrics(self) -> Columns:
        end = self.snapshot()
        columns = episode_columns(self.cars, self.world, self.success)
        columns |= {"end_x": end["x"].round(2), "end_y": end["y"].round(2)}
        if len(self.randomisation.probes) > 1:  # the cases are changes, and not tracks
            names = np.array([track.name for track in self.tracks], object)
            columns["track"] = names[self.cars["track"]]
        return columns

    def snapshot(self) -> Columns:
        cars = self.cars
        headers = self.world.tracks.headers[cars["track"]]
        return {
            "x": cars["x_m"] + headers["origin_x_m"],
            "y": cars["y_m"] + headers["origin_y_m"] * cars["handedness"],
            "yaw": cars["yaw_rad"],
            "speed": cars["speed_mps"],
            "mu": cars["friction"],
            "steering_angle": cars["steering_rad"],
            "steering_command": cars["steering_command"] * self.world.model.lock_rad,
            "progress": cars["progress_m"],
            "cones": cars["cones"],
        }

    def baseline(self, name: str) -> Policy:
        from rlexp.envs.racing.pursuit import Pursuit

        lag_s = self.plan.smoothing_s if self.plan else 0.0
        if self.plan and self.setup.suite:  # it needs no filter, but as a teacher it shares one
            self.plan, lag_s = self.plan._replace(smoothing_s=0.0, deadband_rad=0.0), 0.0
            self.knows_map = True
        return Pursuit(
            self.tracks, self.world.tracks.headers, self.cars, self.task.car, 0.7 * lag_s
        )


def _whole_lines(count: int) -> int:
    """The length of a row of float32 that fills its cache lines, and so its SIMD vectors too."""
    return count + -count % (LINE_BYTES // 4)


def _value(name: str, term: RewardTerm, step: StepOutcome) -> np.ndarray:
    try:
        values = np.asarray(term.value(step), float)
    except Exception as error:  # whatever a user's code raises
        raise InputError(
            f"The reward term {name} failed: {describe(error)}. Each field of its `step` is an "
            f"array with an entry for each car: {', '.join(step._fields)}."
        ) from error
    if values.shape != step.time_s.shape:
        raise InputError(
            f"The reward term {name} must return an array with one number for each car, of "
            f"shape {step.time_s.shape}, and it returned shape {values.shape}."
        )
    return values


def _randomisation(task: RacingSettings, setup: Setup) -> simulator.Randomisation:
    options = setup.suite.options if setup.suite else {}
    never = Augmentation(probability=0.0)
    changes = list(options.get("changes", {"": {}}).values())
    probes = np.zeros(len(changes), simulator.PROBE_LEVELS)
    mismatches = np.zeros(len(changes), MISMATCH)
    for row, change in enumerate(changes):
        for name, key in PROBES.items():
            aug, level = setup.aug.get(name, never), options.get(key, getattr(task, key))
            probes[row][key] = (max(level, change.get(key, 0)), aug.probability, aug.level)
        mismatches[row] = tuple(value + change.get(key, 0) for key, value in task.mismatch)
    keys, trained = list(Mismatch.model_fields), {} if setup.suite else task.training_mismatch
    ranges = sorted((keys.index(key), *ends) for key, ends in trained.items())
    spreads = task.randomisation.model_dump(exclude={"enabled"})
    if "event" in options:
        spreads["start_speed_mps"] = 0.0
    return simulator.Randomisation(
        mirror_probability=float(options.get("mirror", setup.aug.get("mirror", never).probability)),
        probes=probes,
        mismatches=mismatches[:, None].view(float),
        mismatch_ranges=np.array(ranges, float).reshape(-1, 3),
        **{name: spread * task.randomisation.enabled for name, spread in spreads.items()},
    )
