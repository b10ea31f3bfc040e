"""The cones around a car: which it hits, and what its sensor reports of them."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np
from numba.cpython.unsafe import numbers

from rlexp.core.jit import Record, subroutine
from rlexp.core.streams import draw_bits, draw_chance, draw_uniform
from rlexp.envs.racing.packed_tracks import PackedTracks
from rlexp.envs.racing.perception import BLUE, COLOUR, ORANGE, YELLOW, X, Y, f32, padded
from rlexp.envs.racing.settings import ALL_ROUND, Sensor

CLEARANCE_M = 0.4  # the `clearance` reward term counts cones this close to the hit box
STANDING, KNOCKED, REMOVED = range(3)
INDEX, IS_STANDING = 3, 4  # rows, after X, Y and COLOUR, of a car's table of nearby cones

_REGATHER_M = 3.5
trailing_zeros: Any = numbers.trailing_zeros

_CHUNK = 32  # cones tested at once, with one bit for each
_QUANTILES = np.array([NormalDist().inv_cdf((k + 0.5) / 4096) for k in range(4096)], f32)


@subroutine
def normal(bits: np.int64) -> f32:
    """A standard normal variate, from the lowest 12 of some random bits."""
    return _QUANTILES[bits & 4095]


@subroutine
def reset(
    car: Record, tracks: PackedTracks, status: np.ndarray, streams: np.ndarray, i: int
) -> None:
    """Stand every cone up, then remove the episode's fraction of the blue and yellow ones."""
    track = tracks.headers[car.track]
    candidates = track.edge_cones
    to_remove = round(car.missing_cones * candidates)
    for k in range(track.cones):
        status[k] = STANDING
        if to_remove > 0 and tracks.cones[COLOUR, track.first_cone + k] != ORANGE:
            if draw_chance(streams, i, to_remove / candidates):
                status[k] = REMOVED
                to_remove -= 1
            candidates -= 1


@subroutine
def is_stale(car: Record) -> bool:
    return (car.x_m - car.gathered_x_m) ** 2 + (car.y_m - car.gathered_y_m) ** 2 > _REGATHER_M**2


@subroutine
def _within(
    cones: np.ndarray, first: int, count: int, x_m: f32, y_m: f32, radius_m: f32, edge_cosine: f32,
) -> int:  # fmt: skip
    """A bit for each of up to _CHUNK cones that lies in a sector about the x axis."""
    bits = np.uint32(0)
    for k in range(padded(count)):
        x, y = cones[X, np.uint64(first + k)] - x_m, cones[Y, np.uint64(first + k)] - y_m
        squared = x * x + y * y
        is_inside = (squared <= radius_m * radius_m) & (x * abs(x) >= edge_cosine * squared)
        bits = np.uint32(bits | np.uint32(np.uint32(is_inside) << np.uint32(k)))
    return int(np.int64(bits) & ((1 << count) - 1))


@subroutine
def gather(
    car: Record, tracks: PackedTracks, status: np.ndarray, sensor: Sensor, nearby: np.ndarray
) -> None:
    """List the cones that the car can see or hit until the list `is_stale`."""
    track, cones = tracks.headers[car.track], tracks.cones
    radius_m = f32(car.reach_m + _REGATHER_M)
    x_m, y_m, handedness = f32(car.x_m), f32(car.y_m), f32(car.handedness)
    start, end = track.first_cone, track.first_cone + track.cones
    first, after = start, end
    while after - first > _CHUNK:  # bisect for the strip of cones within reach along x
        middle = (first + after) // 2
        if cones[X, middle] < x_m - radius_m:
            first = middle + 1
        else:
            after = middle
    count, shown = 0, KNOCKED if sensor.sees_knocked_cones else STANDING
    while first < end and cones[X, first] <= x_m + radius_m:
        chunk = min(_CHUNK, end - first)
        in_reach = _within(cones, first, chunk, x_m, y_m * handedness, radius_m, f32(ALL_ROUND))
        while in_reach:
            at, in_reach = np.uint64(first + trailing_zeros(in_reach)), in_reach & (in_reach - 1)
            k, slot, colour = at - np.uint64(start), np.uint64(count), cones[COLOUR, at]
            if status[k] <= shown:
                nearby[X, slot], nearby[Y, slot] = cones[X, at], cones[Y, at] * handedness
                nearby[COLOUR, slot] = colour if handedness > 0 else f32(BLUE + YELLOW) - colour
                nearby[INDEX, slot], nearby[IS_STANDING, slot] = k, status[k] == STANDING
                count += 1
        first += _CHUNK
    for spare in range(count, padded(count)):
        nearby[X, spare] = nearby[Y, spare] = nearby[IS_STANDING, spare] = 0.0
    car.nearby, car.gathered_x_m, car.gathered_y_m = count, car.x_m, car.y_m


@subroutine
def to_car_frame(nearby: np.ndarray, count: int, pose: np.ndarray, local: np.ndarray) -> None:
    """Write where the nearby cones lie in the frame of `pose`: x, y, and cos and sin of yaw."""
    x_m, y_m, cos, sin = pose[0], pose[1], pose[2], pose[3]
    for k in range(padded(count)):
        dx, dy = nearby[X, k] - x_m, nearby[Y, k] - y_m
        local[X, k], local[Y, k] = dx * cos + dy * sin, dy * cos - dx * sin


@subroutine
def _gap_m(car: Record, local: np.ndarray, k: int) -> float:
    """The distance from cone `k` to the hit box; negative inside it."""
    along_m = abs(local[X, k]) - f32(car.hit_half_length_m)
    return max(along_m, abs(local[Y, k]) - f32(car.hit_half_width_m))


@subroutine
def proximity(car: Record, nearby: np.ndarray, local: np.ndarray) -> float:
    """A sum over standing cones, of 0 beyond CLEARANCE_M, 1 at a touch, and more in the hit box."""
    total = f32(0)
    for k in range(padded(car.nearby)):
        closeness = max(f32(0), f32(1) - _gap_m(car, local, k) * f32(1 / CLEARANCE_M))
        total += closeness * closeness * nearby[IS_STANDING, k]
    return float(total)


@subroutine
def blocks_path(car: Record, local: np.ndarray, distance_m: float) -> bool:
    """Whether the car would hit a cone by going straight on for `distance_m`."""
    for k in range(car.nearby):
        is_ahead = 0 < local[X, k] < car.hit_half_length_m + distance_m
        if is_ahead and abs(local[Y, k]) < car.hit_half_width_m:
            return True
    return False


@subroutine
def knock_over(
    car: Record, nearby: np.ndarray, local: np.ndarray, status: np.ndarray
) -> tuple[int, int]:
    """Knock over the cones in the hit box. Returns how many were edge cones, and orange ones."""
    edge, orange = 0, 0
    for k in range(car.nearby):
        if nearby[IS_STANDING, k] and _gap_m(car, local, k) < 0:
            status[int(nearby[INDEX, k])] = KNOCKED
            orange += nearby[COLOUR, k] == ORANGE
            edge += nearby[COLOUR, k] != ORANGE
    return edge, orange


@subroutine
def scan(
    car: Record, nearby: np.ndarray, local: np.ndarray, sensor: Sensor, streams: np.ndarray, i: int
) -> int:
    """Turn the cones in `local` into noisy detections, and return how many there are."""
    # One draw per cone: 16 bits each for a miss and a wrong colour, 12 for each noise.
    detect_below = int(65536 * sensor.detection_probability * (1 - car.flicker))
    wrong_below = int(65536 * car.wrong_colours)
    detected = 0
    range_m, edge_cosine = f32(sensor.range_m), f32(sensor.edge_cosine)
    ahead_m = f32(sensor.ahead_m + car.mismatch.sensor_ahead_m)
    colour_range_m = min(sensor.colour_range_m, sensor.range_m) * (1 + car.mismatch.colour_range)
    for first in range(0, car.nearby, _CHUNK):
        chunk = min(_CHUNK, car.nearby - first)
        in_view = _within(local, first, chunk, ahead_m, f32(0), range_m, edge_cosine)
        while in_view:
            k, in_view = np.uint64(first + trailing_zeros(in_view)), in_view & (in_view - 1)
            bits = np.int64(draw_bits(streams, i) >> np.uint64(1))
            if (bits >> 40) & 65535 >= detect_below:
                continue
            x, y, colour = local[X, k] - ahead_m, local[Y, k], nearby[COLOUR, k]
            distance_m = f32(math.sqrt(x * x + y * y)) + f32(1e-6)
            stretch = f32(1) + f32(sensor.range_noise_m) * normal(bits) / distance_m
            turn_rad = f32(sensor.bearing_noise_rad) * normal(bits >> 12)
            if (bits >> 24) & 65535 < wrong_below:
                colour = f32(BLUE + YELLOW) - colour
            if distance_m > colour_range_m + 1e-3:
                colour = f32(ORANGE)
            slot = np.uint64(detected)
            local[X, slot] = stretch * (x - y * turn_rad) + ahead_m
            local[Y, slot] = stretch * (y + x * turn_rad)
            local[COLOUR, slot] = colour
            detected += 1

    if car.false_cones > 0:
        for _ in range(int(car.false_cones + draw_uniform(streams, i, 0.0, 1.0))):
            false_m = sensor.range_m * math.sqrt(draw_uniform(streams, i, 0.0, 1.0))
            bearing_rad = draw_uniform(streams, i, -sensor.half_view_rad, sensor.half_view_rad)
            local[X, detected] = false_m * math.cos(bearing_rad) + ahead_m
            local[Y, detected] = false_m * math.sin(bearing_rad)
            local[COLOUR, detected] = BLUE if draw_chance(streams, i, 0.5) else YELLOW
            detected += 1
    return detected
