"""The racing task's batched environment."""

from typing import Any

import numpy as np

from rlexp.core.batched import BatchedEnv
from rlexp.core.task import Augmentation, Columns, Policy, Setup
from rlexp.envs.racing import simulator
from rlexp.envs.racing.car import chassis_of
from rlexp.envs.racing.cones import SOLID, scanner_of
from rlexp.envs.racing.course import pack
from rlexp.envs.racing.perception import COLOUR, MIND, PADDING, outlook_of
from rlexp.envs.racing.rules import Rules
from rlexp.envs.racing.settings import STEP_S
from rlexp.envs.racing.task import MOST_FALSE_CONES, PROBES, Racing
from rlexp.envs.racing.tracks.sets import load_tracks
from rlexp.envs.racing.tracks.warping import with_warped_copies

CONE_PENALTY_S = 2.0


class RacingEnv(BatchedEnv):
    """Actions are steering (left positive) and pedal (braking negative), each in [-1, 1]."""

    action_names = ("steering", "pedal")
    step_s = STEP_S

    def __init__(self, task: Racing, setup: Setup) -> None:
        super().__init__(task, setup)
        suite, count = setup.suite, setup.num_envs
        self.tracks = load_tracks(suite.options["tracks"] if suite else task.tracks.train)
        if warp := setup.aug.get("warp"):
            self.tracks = with_warped_copies(self.tracks, warp.probability, warp.level)
        self.variety = _variety(task, setup)
        self.world = simulator.World(
            courses=pack(self.tracks),
            chassis=chassis_of(task.car),
            scanner=scanner_of(task.sensor),
            outlook=outlook_of(task.obs, task.sensor),
            rules=Rules() if suite else _training_rules(task),
        )
        most_cones = int(self.world.courses.layouts["cones"].max()) + PADDING
        self.cars = np.zeros(count, simulator.CAR)
        self.minds = np.zeros(count, MIND)
        self.troubles = np.zeros(count, simulator.TROUBLE)
        self.cone_status = np.zeros((count, most_cones), np.uint8)
        self.nearby = np.zeros((count, SOLID + 1, most_cones), np.float32)
        seen = np.zeros((COLOUR + 1, most_cones + MOST_FALSE_CONES + 1), np.float32)
        self.fleet = simulator.Fleet(
            self.cars,
            self.minds,
            self.troubles,
            self.cone_status,
            self.nearby,
            seen,
            self.streams,
            self.frame,
        )

    def reset(self, **arguments: Any) -> tuple[np.ndarray, dict[str, Any]]:
        self.troubles["retries"] = 0
        return super().reset(**arguments)

    def _begin(self, slots: np.ndarray) -> None:
        self.cars.view(np.uint8).reshape(self.num_envs, -1)[slots] = 0
        simulator.begin(slots, self.cases, self.variety, self.world, self.fleet)
        self.is_drill[:] = self.cars["is_retry"]

    def _advance(self, actions: np.ndarray) -> None:
        simulator.advance(
            actions, self.live, self.world, self.fleet, self.terms,
            self.terminated, self.truncated, self.success,
        )  # fmt: skip

    def episode_metrics(self) -> Columns:
        lap_time_s = np.where(self.success, self.cars["steps"] * STEP_S, np.nan).round(6)
        length_m = self.world.courses.layouts["length_m"][self.cars["track"]]
        return {
            "cones": self.cars["cones"].copy(),
            "lap_time_s": lap_time_s,
            "speed_kmh": 3.6 * length_m / lap_time_s,
            "penalised_time_s": (lap_time_s + CONE_PENALTY_S * self.cars["cones"]).round(6),
        }

    def snapshot(self) -> Columns:
        cars = self.cars
        layouts = self.world.courses.layouts[cars["track"]]
        return {
            "x": cars["x_m"] + layouts["origin_x_m"],
            "y": cars["y_m"] + layouts["origin_y_m"] * cars["handedness"],
            "yaw": cars["yaw_rad"],
            "speed": cars["speed_mps"],
            "mu": cars["friction"],
            "steering_angle": cars["steering_rad"],
            "progress": cars["progress_m"],
            "cones": cars["cones"],
        }

    def baseline(self, name: str) -> Policy:
        from rlexp.envs.racing.pursuit import Pursuit

        return Pursuit(self.tracks, self.world.courses.layouts, self.cars, self.world.chassis)


def _training_rules(task: Racing) -> Rules:
    options = task.training.model_dump(exclude={"edge_half_widths"})
    return Rules(
        slowest_mps=0.0,
        clear_ahead_m=0.0,
        edge_half_widths=task.training.edge_half_widths or 0.0,
        **options,
    )


def _variety(task: Racing, setup: Setup) -> simulator.Variety:
    options = setup.suite.options if setup.suite else {}
    never = Augmentation(probability=0.0)
    probes: dict[str, Any] = {}
    for name, key in PROBES.items():
        aug = setup.aug.get(name, never)
        level = float(options.get(key, getattr(task, key)))
        probes[key] = simulator.Probe(level, aug.probability, aug.level)
    spreads = task.randomisation.model_dump(exclude={"enabled"})
    return simulator.Variety(
        mirror_probability=float(options.get("mirror", setup.aug.get("mirror", never).probability)),
        **{name: spread * task.randomisation.enabled for name, spread in spreads.items()},
        **probes,
    )
