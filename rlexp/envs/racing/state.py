"""The record that holds one car's state. A batch of cars is an array of these records."""

from collections.abc import Sequence

import numpy as np

from rlexp.envs.racing.cars.car import HISTORY
from rlexp.envs.racing.mismatch import MISMATCH

COMMANDS_KEPT = 2 * HISTORY
MAX_MODEL_STATES = 8

_FIELDS = [
    # Motion, which the car model writes.
    ("x_m", "f8"),
    ("y_m", "f8"),
    ("yaw_rad", "f8"),
    ("speed_mps", "f8"),
    ("slip_rad", "f8"),  # from the heading to the velocity
    ("yaw_rate_radps", "f8"),
    ("steering_rad", "f8"),
    ("forward_mps2", "f8"),
    ("lateral_mps2", "f8"),
    # Drawn for each episode.
    ("track", "i8"),
    ("handedness", "f8"),  # -1 on a mirrored track
    ("is_retry", "i8"),
    ("mass_kg", "f8"),
    ("friction", "f8"),
    ("drag_kg_per_m", "f8"),
    ("missing_cones", "f8"),
    ("flicker", "f8"),
    ("wrong_colours", "f8"),
    ("false_cones", "f8"),
    ("sensor_rate_hz", "f8"),
    ("sensor_delay_steps", "i8"),
    ("steering_delay_ticks", "i8"),
    ("pedal_delay_ticks", "i8"),
    ("hit_half_length_m", "f8"),
    ("hit_half_width_m", "f8"),
    ("spike_step", "i8"),
    # The latest step.
    ("steering_command", "f8"),
    ("pedal_command", "f8"),
    ("steering_change", "f8"),
    ("gained_m", "f8"),
    ("offset_m", "f8"),  # from the centreline, left positive
    ("heading_cos", "f8"),  # of the angle from the centreline's direction to the heading
    ("heading_sin", "f8"),
    ("cones_hit", "i8"),
    # The lap so far.
    ("steps", "i8"),
    ("cones", "i8"),
    ("station", "i8"),  # the index of the nearest centreline point
    ("along_m", "f8"),  # from station 0
    ("progress_m", "f8"),  # from the spawn
    ("furthest_m", "f8"),
    ("stall_mark_m", "f8"),
    ("off_course_steps", "i8"),
    ("lane_half_width_m", "f8"),  # beside the car
    ("is_outside", "i8"),  # with all four wheels
    ("excursions", "i8"),
    ("reversals", "i8"),
    ("steering_extreme", "f8"),  # of the command, since it last reversed
    ("steering_direction", "f8"),
    ("failure", "i8"),  # an index into rules.FAILURES
    # An event so far.
    ("gates", "i8"),  # crossed
    ("gate_s", "f8"),  # when the last one was
    ("timed_s", "f8"),
    ("has_overrun", "i8"),
    # The list of nearby cones: its length, and where it was made.
    ("nearby", "i8"),
    ("gathered_x_m", "f8"),
    ("gathered_y_m", "f8"),
    ("reach_m", "f8"),  # within which cones can be seen or hit
    ("mismatch", MISMATCH),
    # Ring buffers, for delays.
    ("commands", "f4", (COMMANDS_KEPT, 2)),
    ("poses", "f4", (HISTORY, 4)),
]
BYTES_BEFORE_HISTORY = np.dtype(_FIELDS[:-2]).itemsize
MISMATCH_COLUMN = (BYTES_BEFORE_HISTORY - MISMATCH.itemsize) // 8  # in a car as a row of numbers


def car_dtype(model_states: Sequence[str] = ()) -> np.dtype:
    """A model's own states take spare slots, so that only the integrator is compiled for it."""
    spare = ("spare", "f8", (MAX_MODEL_STATES - len(model_states),))
    return np.dtype([*_FIELDS, *((name, "f8") for name in model_states), spare])
