"""From detected cones and the car's own motion to an observation.

The simulator and the exported driver both call `perceive`, and it reads nothing else: no map,
no true pose and no friction.
"""

import math
from typing import NamedTuple

import numpy as np

from rlexp.core.jit import Record, subroutine
from rlexp.envs.racing.cars.car import GRAVITY_MPS2, Car
from rlexp.envs.racing.compilation import allow_in_kernels
from rlexp.envs.racing.maths import clip, cos_sin
from rlexp.envs.racing.odometry import correct_speed, correct_yaw_rate
from rlexp.envs.racing.settings import RacingSettings

allow_in_kernels(clip, cos_sin)

# Rows of a table of cones in the car's frame. A colour is a number, so that sightings average.
X, Y, COLOUR, SIGHTINGS, LIFE_S = range(5)
YELLOW, ORANGE, BLUE = 0.0, 0.5, 1.0
MAX_REMEMBERED_CONES, PADDING = 256, 8
MOTION_ENTRIES = 9

_SAME_CONE_M = 0.8  # four standard deviations of the default range noise
_LIFE_PER_SIGHTING_S = 0.25  # so a false cone, seen once, is soon forgotten
_MAX_SIGHTINGS = 6.0  # averaged into a position; more would preserve dead reckoning's drift
_FORGOTTEN_BEHIND_M = 2.0
_TABLE_STEPS_PER_M = 50.0
_FIRST_COLOUR_WEIGHT = 0.7  # against sightings from too far away to show a colour
_MOVES_KEPT = 24  # for the oldest scan, at the shortest step
_DURATION = 4  # the last column of a move
f32 = np.float32

CONE_MEMORY = np.dtype(
    [
        ("cones", "f4", (5, MAX_REMEMBERED_CONES)),
        ("count", "i8"),
        ("steps", "i8"),
        ("peak_mps2", "f8"),  # the largest acceleration so far: the car's only hint of its grip
        ("recent_mps2", "f8", (2,)),
        ("since_scan_s", "f8"),
        ("since_cones_s", "f8"),  # since a scan that was not empty
        ("unmatched_share", "f8"),  # of recent detections, if the odometry is being calibrated
        ("velocity", "f8", (3,)),  # forward, leftward and yaw, at the step before
        # Each step's forward and leftward travel, cos and sin of its turn, and duration.
        ("moves", "f4", (_MOVES_KEPT, 5)),
        ("spare", "f8"),  # makes a record a whole number of cache lines
    ]
)


class ObservationSpec(NamedTuple):
    """`settings.Observation`, as kernels read it."""

    is_grid: bool
    calibrates: bool  # the odometry, against the cones; exact odometry can do without
    cone_noise_m: float
    memory_s: float
    range_m: float
    behind_m: float
    columns: int
    first_row_m: float
    first_column_m: float
    row_of: np.ndarray  # fractional grid line, by distance from the first
    column_of: np.ndarray
    matches: np.ndarray  # scratch space


def spec_of(task: RacingSettings, *, calibrates: bool) -> ObservationSpec:
    def line_table(lines_m: tuple[float, ...]) -> np.ndarray:
        steps = np.arange(round((lines_m[-1] - lines_m[0]) * _TABLE_STEPS_PER_M))
        middles_m = lines_m[0] + (steps + 0.5) / _TABLE_STEPS_PER_M
        return np.interp(middles_m, lines_m, np.arange(len(lines_m))).astype(f32)

    obs, range_m = task.obs, task.shown_range_m
    is_grid = obs.kind == "grid"
    return ObservationSpec(
        is_grid=is_grid,
        calibrates=calibrates,
        cone_noise_m=task.sensor.range_noise_m + 0.06,  # no real sensor is exact
        memory_s=obs.memory_s,
        range_m=range_m,
        behind_m=max(_FORGOTTEN_BEHIND_M, -obs.ahead_m[0]) if is_grid else range_m,
        columns=len(obs.aside_m),
        first_row_m=obs.ahead_m[0],
        first_column_m=obs.aside_m[0],
        row_of=line_table(obs.ahead_m),
        column_of=line_table(obs.aside_m),
        matches=np.zeros(MAX_REMEMBERED_CONES, np.int32),
    )


@subroutine
def padded(count: int) -> int:
    """Rounded up to whole SIMD vectors, since a scalar remainder loop costs more than padding."""
    return (count + PADDING - 1) & -PADDING


@subroutine
def perceive(
    memory: Record, motion: Record, scan: np.ndarray, detected: int, age_s: float, dt_s: float,
    spec: ObservationSpec, model: Car, obs: np.ndarray,
) -> None:  # fmt: skip
    """Write the observation, `dt_s` after the last. `motion` is a record of `ODOMETRY`.

    `scan` holds `detected` cones as they lay `age_s` ago; -1 means that no scan arrived.
    """
    detected = min(detected, MAX_REMEMBERED_CONES)
    memory.since_scan_s += dt_s
    memory.since_cones_s = 0.0 if detected > 0 else memory.since_cones_s + dt_s
    _dead_reckon(memory, motion, model, dt_s)
    if spec.memory_s > 0:
        _shift(memory.cones, padded(memory.count), memory.moves[last_move(memory)], f32(1))
        if detected > 0 and age_s > 0:
            _bring_up_to_date(memory, scan, detected, age_s)
        for d in range(detected):  # a loop of its own, so that no search waits for an update
            spec.matches[d] = _match(memory.cones, memory.count, scan[X, d], scan[Y, d])
        if spec.calibrates and detected > 0:
            _calibrate(memory, motion, scan, detected, spec)
        _merge(memory, scan, detected, dt_s, spec)
    elif detected >= 0:
        memory.count = detected
        for row in range(COLOUR + 1):
            for k in range(detected):
                memory.cones[row, k] = scan[row, k]
    if detected >= 0:
        memory.since_scan_s = 0.0

    for k in range(len(obs)):
        obs[k] = 0.0
    if spec.is_grid:
        _write_motion(memory, motion, model, obs)
        _write_grid(memory.cones, memory.count, spec, obs)
    else:
        _write_reference_motion(motion, model, obs)
        _write_nearest(memory.cones, memory.count, spec, obs)


@subroutine
def last_move(memory: Record) -> int:
    """Its row in `memory.moves`."""
    return (memory.steps - 1) % _MOVES_KEPT


@subroutine
def _dead_reckon(memory: Record, motion: Record, model: Car, dt_s: float) -> None:
    """Record the car's move over the last step."""
    cos_slip, sin_slip = cos_sin(motion.slip_rad)
    forward, leftward = motion.speed_mps * cos_slip, motion.speed_mps * sin_slip
    before, move = memory.velocity, memory.moves[memory.steps % _MOVES_KEPT]
    # Each tick moves at its final velocity, so the mean is weighted towards the later one.
    late = 0.5 + 0.5 / model.ticks_per_step
    ahead_m = (before[0] + late * (forward - before[0])) * dt_s
    aside_m = (before[1] + late * (leftward - before[1])) * dt_s
    turn_rad = (before[2] + late * (motion.yaw_rate_radps - before[2])) * dt_s
    move[0], move[1] = ahead_m - aside_m * late * turn_rad, aside_m + ahead_m * late * turn_rad
    move[2], move[3] = cos_sin(turn_rad)
    move[_DURATION] = dt_s
    before[0], before[1], before[2] = forward, leftward, motion.yaw_rate_radps
    memory.steps += 1


@subroutine
def _bring_up_to_date(memory: Record, scan: np.ndarray, detected: int, age_s: float) -> None:
    """Shift a scan by the car's moves since it was taken, which was partway through the first."""
    first, share = memory.steps, 1.0
    while age_s > 1e-6 and first > max(1, memory.steps - _MOVES_KEPT):
        first -= 1
        duration_s = memory.moves[first % _MOVES_KEPT, _DURATION]
        share, age_s = age_s / max(duration_s, age_s), age_s - duration_s
    for step in range(first, memory.steps):
        _shift(scan, detected, memory.moves[step % _MOVES_KEPT], f32(share if step == first else 1))


@subroutine
def _shift(cones: np.ndarray, count: int, move: np.ndarray, share: f32) -> None:
    ahead_m, aside_m, sin = share * move[0], share * move[1], share * move[3]
    cos = f32(1) - share * share * (f32(1) - move[2])
    for k in range(count):
        x, y = cones[X, k] - ahead_m, cones[Y, k] - aside_m
        cones[X, k], cones[Y, k] = x * cos + y * sin, y * cos - x * sin


@subroutine
def _calibrate(
    memory: Record, motion: Record, scan: np.ndarray, detected: int, spec: ObservationSpec
) -> None:
    """Errors of odometry show as cones that are not quite where dead reckoning has put them."""
    cones, matched = memory.cones, 0
    weight = x_sum = y_sum = squared_sum = dx_sum = dy_sum = cross_sum = 0.0
    for d in range(detected):
        k = spec.matches[d]
        if k >= 0:
            age_s = memory.since_scan_s * (cones[SIGHTINGS, k] + 1) / 2
            x, y, squared_s2 = cones[X, k], cones[Y, k], age_s * age_s
            dx, dy = age_s * (scan[X, d] - x), age_s * (scan[Y, d] - y)
            matched, weight = matched + 1, weight + squared_s2
            x_sum, y_sum = x_sum + squared_s2 * x, y_sum + squared_s2 * y
            squared_sum += squared_s2 * (x * x + y * y)
            dx_sum, dy_sum, cross_sum = dx_sum + dx, dy_sum + dy, cross_sum + x * dy - y * dx
    recent = min(memory.since_scan_s, 0.1) / 0.4
    memory.unmatched_share += recent * (1 - matched / detected - memory.unmatched_share)
    if matched >= 3 and weight > 0:
        spread = squared_sum - (x_sum * x_sum + y_sum * y_sum) / weight
        rotation = cross_sum - (x_sum * dy_sum - y_sum * dx_sum) / weight
        correct_speed(motion, weight, dx_sum)
        correct_yaw_rate(motion, spread, rotation, spec.cone_noise_m)


@subroutine
def _merge(
    memory: Record, scan: np.ndarray, detected: int, dt_s: float, spec: ObservationSpec
) -> None:
    """Average each detection into the remembered cone that it matches, or remember it anew."""
    cones, count = memory.cones, memory.count
    for d in range(detected):
        x, y, k = scan[X, d], scan[Y, d], spec.matches[d]
        if k >= 0:
            sightings = min(cones[SIGHTINGS, k] + f32(1), f32(_MAX_SIGHTINGS))
            weight = f32(1) / sightings
            cones[X, k] += weight * (x - cones[X, k])
            cones[Y, k] += weight * (y - cones[Y, k])
            if cones[COLOUR, k] == f32(ORANGE):
                weight = f32(_FIRST_COLOUR_WEIGHT)
            cones[COLOUR, k] += weight * (scan[COLOUR, d] - cones[COLOUR, k])
            cones[SIGHTINGS, k] = sightings
            cones[LIFE_S, k] += f32(_LIFE_PER_SIGHTING_S)
        elif count < MAX_REMEMBERED_CONES:
            cones[X, count], cones[Y, count], cones[COLOUR, count] = x, y, scan[COLOUR, d]
            cones[SIGHTINGS, count], cones[LIFE_S, count] = 1.0, _LIFE_PER_SIGHTING_S
            count += 1
    expired = np.int32(0)
    for k in range(padded(count)):
        life_s = min(cones[LIFE_S, k] - f32(dt_s), f32(spec.memory_s))
        cones[LIFE_S, k] = life_s = life_s if cones[X, k] >= f32(-spec.behind_m) else f32(0)
        expired += np.int32((life_s <= f32(0)) & (np.int32(k) < np.int32(count)))
    for k in range(count - 1 if expired else -1, -1, -1):
        if cones[LIFE_S, k] <= 0:
            count -= 1
            for row in range(LIFE_S + 1):
                cones[row, k] = cones[row, count]
    memory.count = count


@subroutine
def _match(cones: np.ndarray, count: int, x: float, y: float) -> int:
    """A remembered cone close enough to be the one at (x, y), or -1."""
    found = np.int32(-1)
    for k in range(padded(count)):
        dx, dy = cones[X, k] - x, cones[Y, k] - y
        is_same = (dx * dx + dy * dy < f32(_SAME_CONE_M**2)) & (np.int32(k) < np.int32(count))
        found = max(found, np.int32(k) if is_same else np.int32(-1))
    return int(found)


@subroutine
def _write_motion(memory: Record, motion: Record, model: Car, obs: np.ndarray) -> None:
    total_mps2 = math.sqrt(motion.forward_mps2**2 + motion.lateral_mps2**2)
    recent = memory.recent_mps2  # only what lasts three steps counts, and so no bump or noise
    memory.peak_mps2 = max(memory.peak_mps2, min(total_mps2, recent[0], recent[1]))
    recent[0], recent[1] = total_mps2, recent[0]
    # Scaled so that each is of order one on a lap.
    obs[0] = motion.speed_mps / 10
    obs[1] = motion.speed_mps * motion.slip_rad / 2
    obs[2] = motion.yaw_rate_radps / 2
    obs[3] = motion.steering_rad / model.lock_rad
    obs[4] = motion.forward_mps2 / 12
    obs[5] = motion.lateral_mps2 / 12
    obs[6] = motion.steering_command
    obs[7] = motion.pedal_command
    obs[8] = (max(memory.peak_mps2, 10.0) - 14) / 3
    for k in range(MOTION_ENTRIES):
        obs[k] = clip(obs[k], -8.0, 8.0)


@subroutine
def _write_grid(cones: np.ndarray, count: int, spec: ObservationSpec, obs: np.ndarray) -> None:
    """Spread each cone bilinearly over four grid points, and between blue and yellow."""
    last_along, last_across = f32(len(spec.row_of) - 1), f32(len(spec.column_of) - 1)
    for k in range(count):
        along = (cones[X, k] - f32(spec.first_row_m)) * f32(_TABLE_STEPS_PER_M)
        across = (cones[Y, k] - f32(spec.first_column_m)) * f32(_TABLE_STEPS_PER_M)
        if not ((along >= 0) & (along <= last_along) & (across >= 0) & (across <= last_across)):
            continue
        row_line = spec.row_of[np.uint32(along)]
        column_line = spec.column_of[np.uint32(across)]
        row, column = np.int32(row_line), np.int32(column_line)
        far, left = row_line - f32(row), column_line - f32(column)
        blue, yellow = cones[COLOUR, k], f32(1) - cones[COLOUR, k]
        for step, row_share in ((0, f32(1) - far), (1, far)):
            at = np.uint64(MOTION_ENTRIES + 2 * ((row + step) * spec.columns + column))
            obs[at] += row_share * (f32(1) - left) * blue
            obs[at + np.uint64(1)] += row_share * (f32(1) - left) * yellow
            obs[at + np.uint64(2)] += row_share * left * blue
            obs[at + np.uint64(3)] += row_share * left * yellow


@subroutine
def _write_reference_motion(motion: Record, model: Car, obs: np.ndarray) -> None:
    turning = motion.yaw_rate_radps / model.top_speed_mps
    obs[0] = motion.speed_mps / model.top_speed_mps
    obs[1] = turning * model.rear_axle_m
    obs[2] = turning * (model.front_axle_m + model.rear_axle_m)
    obs[3] = motion.steering_rad / model.lock_rad
    obs[4] = motion.forward_mps2 / 12
    # The reference study divides by the episode's friction, which a car could not know.
    obs[5] = motion.lateral_mps2 / (model.friction * GRAVITY_MPS2)


@subroutine
def _write_nearest(cones: np.ndarray, count: int, spec: ObservationSpec, obs: np.ndarray) -> None:
    """The three nearest blue, yellow and orange cones, nearest first, after the motion."""
    for k in range(count):
        colour = cones[COLOUR, k]
        first = 6 if colour > 0.75 else 12 if colour < 0.25 else 18
        x, y = cones[X, k] / f32(spec.range_m), cones[Y, k] / f32(spec.range_m)
        for at in range(first, min(first + 6, len(obs)), 2):
            held = obs[at] ** 2 + obs[at + 1] ** 2
            if held == 0 or x**2 + y**2 < held:
                x, y, obs[at], obs[at + 1] = obs[at], obs[at + 1], x, y
                if held == 0:
                    break
    for k in range(len(obs)):
        obs[k] = clip(obs[k], -2.0, 2.0)
