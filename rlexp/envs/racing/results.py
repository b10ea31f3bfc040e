"""The columns of episodes.csv, from the state in which each car ended."""

import numpy as np

from rlexp.core.task import Columns
from rlexp.envs.racing.cars.car import STEP_S
from rlexp.envs.racing.events import (
    FIGURE_OF_EIGHT,
    OFF_COURSE_PENALTY_S,
    OVERRUN_PENALTY_S,
    SKIDPAD_LAP_M,
    STRAIGHT,
)
from rlexp.envs.racing.rules import FAILURES
from rlexp.envs.racing.simulator import World


def episode_columns(cars: np.ndarray, world: World, success: np.ndarray) -> Columns:
    event, tracks = world.event, world.tracks.headers[cars["track"]]
    duration_s = cars["steps"] * STEP_S
    time_s = np.where(success, cars["timed_s"] if event.laps else duration_s, np.nan)
    lap_m, laps = tracks["length_m"] - tracks["gate_m"] * (event.layout == STRAIGHT), event.laps
    if event.layout == FIGURE_OF_EIGHT:  # its result is the mean of the two timed laps
        lap_m, laps, time_s = SKIDPAD_LAP_M, 1, time_s / 2
    lap_time_s = (time_s / max(laps, 1)).round(6)
    penalty_s = event.cone_penalty_s * cars["cones"] + OFF_COURSE_PENALTY_S * cars["excursions"]
    penalty_s += OVERRUN_PENALTY_S * cars["has_overrun"]
    return {
        "cones": cars["cones"].copy(),
        "lap_time_s": lap_time_s,
        "speed_kmh": 3.6 * lap_m / lap_time_s,
        "penalised_time_s": (time_s + penalty_s).round(6),
        "clean": (success & (penalty_s == 0)).astype(int),
        "off_course": cars["excursions"].copy(),
        "reversals_per_s": (cars["reversals"] / np.maximum(duration_s, STEP_S)).round(3),
        "failure": np.array(FAILURES, object)[cars["failure"]],
    }
