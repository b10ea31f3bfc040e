"""Counts laps by dead reckoning, and by the cones that the car saw as it started.

Most circuits have no cones that mark the gate, so laps are counted from the starting place.
"""

import math

from rlexp.core.jit import Record, subroutine
from rlexp.envs.racing.perception import SIGHTINGS, X, Y, last_move

_MAX_START_CONES = 64
# The pose is in the frame of the start, or of a known layout; `yaw_rad` is not wrapped.
POSE_FIELDS = [("x_m", "f8"), ("y_m", "f8"), ("yaw_rad", "f8"), ("travelled_m", "f8")]
LAP_FIELDS = [
    ("laps", "i8"),
    ("lap_began_m", "f8"),  # the value of `travelled_m` at the starting place
    ("start_cones", "f8", (2, _MAX_START_CONES)),
    ("start_cone_count", "i8"),
    ("was_approaching", "i8"),
]

_MAPPED_M = 14.0  # the start's cones are those seen over this much driving
_COUNTED_AT_M = 4.0  # past the start, where the view overlaps those cones most
_APPROACH_M = 25.0
_MIN_LAP_M = 40.0
_TURN_TOLERANCE_RAD = 1.0
_DRIFT_M, _DRIFT_PER_M = 3.0, 0.05  # how far dead reckoning may be off after a lap
_SAME_CONE_M, _MIN_MATCHES = 0.6, 3.0
_YAW_STEP_RAD, _YAW_STEPS = 0.04, 9


@subroutine
def move_pose(status: Record, memory: Record, odometry: Record, dt_s: float) -> None:
    correction = odometry.yaw_rate_correction  # over a whole lap, even a slight one counts
    move = memory.moves[last_move(memory)]
    cos, sin = math.cos(status.yaw_rad), math.sin(status.yaw_rad)
    status.x_m += move[0] * cos - move[1] * sin
    status.y_m += move[0] * sin + move[1] * cos
    status.yaw_rad += math.atan2(move[3], move[2]) + (correction.value - correction.applied) * dt_s
    status.travelled_m += move[0]


@subroutine
def count_laps(status: Record, memory: Record) -> None:
    if status.travelled_m < _MAPPED_M:
        _map_start(status, memory)
    elif status.was_approaching and status.x_m >= _COUNTED_AT_M:
        status.yaw_rad -= math.copysign(2 * math.pi, status.yaw_rad)
        _relocalise(status, memory)
        status.laps += 1
        past_m = math.copysign(math.hypot(status.x_m, status.y_m), status.x_m)
        status.lap_began_m = status.travelled_m - past_m
    # A circuit does not cross itself, so a lap turns the car exactly once.
    has_turned_once = abs(abs(status.yaw_rad) - 2 * math.pi) < _TURN_TOLERANCE_RAD
    is_near = -_APPROACH_M < status.x_m < _COUNTED_AT_M and abs(status.y_m) < _drift_m(status)
    is_long = status.travelled_m - status.lap_began_m > _MIN_LAP_M
    status.was_approaching = has_turned_once and is_near and is_long


@subroutine
def past_finish_m(status: Record, laps: int) -> float:
    """How far the car is beyond the starting place after `laps`; very negative if far from it."""
    if status.laps >= laps:
        return status.travelled_m - status.lap_began_m
    return status.x_m if status.laps == laps - 1 and status.was_approaching else -1e6


@subroutine
def _drift_m(status: Record) -> float:
    return _DRIFT_M + _DRIFT_PER_M * (status.travelled_m - status.lap_began_m)


@subroutine
def _map_start(status: Record, memory: Record) -> None:
    cos, sin = math.cos(status.yaw_rad), math.sin(status.yaw_rad)
    for k in range(memory.count):
        x, y = memory.cones[X, k], memory.cones[Y, k]
        if memory.cones[SIGHTINGS, k] == 1:  # it may be a false one
            continue
        x, y = status.x_m + x * cos - y * sin, status.y_m + x * sin + y * cos
        nearest, squared_m2 = _nearest(status, x, y)
        if squared_m2 > (2 * _SAME_CONE_M) ** 2 and status.start_cone_count < _MAX_START_CONES:
            nearest, squared_m2 = status.start_cone_count, 0.0
            status.start_cone_count += 1
        if squared_m2 < _SAME_CONE_M**2:
            status.start_cones[X, nearest], status.start_cones[Y, nearest] = x, y


@subroutine
def _nearest(status: Record, x: float, y: float) -> tuple[int, float]:
    nearest, least_m2 = 0, 1e9
    for j in range(status.start_cone_count):
        squared_m2 = (status.start_cones[X, j] - x) ** 2 + (status.start_cones[Y, j] - y) ** 2
        if squared_m2 < least_m2:
            nearest, least_m2 = j, squared_m2
    return nearest, least_m2


@subroutine
def _relocalise(status: Record, memory: Record) -> None:
    """Try each pose that lays one cone in view on one of the start's, and keep the best.

    Without a match the car still knows that it is in the lane, so only its `x_m` is kept.
    """
    best, best_pose = -1e9, (status.x_m, 0.0, 0.0)
    drift_m = _drift_m(status)
    for turn in range(-_YAW_STEPS, _YAW_STEPS + 1):
        yaw_rad = status.yaw_rad + turn * _YAW_STEP_RAD
        cos, sin = math.cos(yaw_rad), math.sin(yaw_rad)
        for k in range(memory.count):
            x, y = memory.cones[X, k], memory.cones[Y, k]
            for j in range(status.start_cone_count):
                x_m = status.start_cones[X, j] - (x * cos - y * sin)
                y_m = status.start_cones[Y, j] - (x * sin + y * cos)
                moved = math.hypot(x_m - status.x_m, y_m - status.y_m) / drift_m
                if moved < 1 and abs(y_m) < 2 + abs(x_m) / 2:
                    matches = _matches(status, memory, x_m, y_m, cos, sin)
                    # Evenly spaced cones fit in several places, and the nearest is the likeliest.
                    score = matches - 8 * moved**2 - 2 * moved - abs(turn) / _YAW_STEPS
                    if matches >= _MIN_MATCHES and score > best:
                        best, best_pose = score, (x_m, y_m, yaw_rad)
    status.x_m, status.y_m, status.yaw_rad = best_pose


@subroutine
def _matches(
    status: Record, memory: Record, x_m: float, y_m: float, cos: float, sin: float
) -> float:
    total = 0.0
    for k in range(memory.count):
        x, y = memory.cones[X, k], memory.cones[Y, k]
        _, squared_m2 = _nearest(status, x_m + x * cos - y * sin, y_m + x * sin + y * cos)
        total += max(0.0, 1 - squared_m2 / _SAME_CONE_M**2)
    return total
