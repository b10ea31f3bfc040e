"""The cones around a car: which it hits, and what its sensor reports of them."""

import math
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe import numbers

from rlexp.core.jit import Record, inner
from rlexp.core.streams import draw_bits, draw_chance, draw_uniform
from rlexp.envs.racing.course import Courses
from rlexp.envs.racing.perception import BLUE, COLOUR, MOST_CONES, ORANGE, YELLOW, X, Y, f32, padded
from rlexp.envs.racing.settings import Sensor
from rlexp.envs.racing.tracks.track import HIT_HALF_LENGTH_M, HIT_HALF_WIDTH_M

CLEARANCE_M = 0.4  # the `clearance` reward term counts cones this close to the hit box
STANDING, KNOCKED, REMOVED = range(3)
INDEX, SOLID = 3, 4  # further rows of a car's table of nearby cones

_REGATHER_M = 3.5
trailing_zeros: Any = numbers.trailing_zeros

_ALL_ROUND = f32(-4)  # an `edge_cosine` that every bearing passes
_CHUNK = 32  # cones whose test fits the bits of one word
_NORMAL = np.array([NormalDist().inv_cdf((k + 0.5) / 4096) for k in range(4096)], f32)

NEARBY_FIELDS = [
    ("nearby", "i8"),
    ("gathered_x_m", "f8"),
    ("gathered_y_m", "f8"),
    ("reach_m", "f8"),  # within which cones can be seen or hit
]


class Scanner(NamedTuple):
    """`settings.Sensor`, as kernels read it."""

    range_m: float
    half_view_rad: float
    edge_cosine: float  # of the half view, squared but with its sign
    detection_probability: float
    range_noise_m: float
    bearing_noise_rad: float
    sees_knocked: bool


def scanner_of(sensor: Sensor) -> Scanner:
    half_view_rad = math.radians(sensor.field_of_view_deg / 2)
    cosine = math.cos(half_view_rad)
    return Scanner(
        range_m=sensor.range_m,
        half_view_rad=half_view_rad,
        edge_cosine=cosine * abs(cosine) if sensor.field_of_view_deg < 360 else float(_ALL_ROUND),
        detection_probability=sensor.detection_probability if sensor.noise else 1.0,
        range_noise_m=sensor.range_noise_m * sensor.noise,
        bearing_noise_rad=sensor.bearing_noise_rad * sensor.noise,
        sees_knocked=sensor.sees_knocked_cones,
    )


@inner
def stand_cones(
    car: Record, courses: Courses, status: np.ndarray, streams: np.ndarray, i: int
) -> None:
    """Stand every cone up, then take away the episode's share of the blue and yellow ones."""
    layout = courses.layouts[car.track]
    candidates = layout.edge_cones
    to_remove = round(car.missing_cones * candidates)
    for k in range(layout.cones):
        status[k] = STANDING
        if to_remove > 0 and courses.cones[COLOUR, layout.first_cone + k] != ORANGE:
            if draw_chance(streams, i, to_remove / candidates):
                status[k] = REMOVED
                to_remove -= 1
            candidates -= 1


@inner
def has_moved_on(car: Record) -> bool:
    return (car.x_m - car.gathered_x_m) ** 2 + (car.y_m - car.gathered_y_m) ** 2 > _REGATHER_M**2


@inner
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


@inner
def gather(
    car: Record, courses: Courses, status: np.ndarray, scanner: Scanner, nearby: np.ndarray
) -> None:
    """List the cones that can matter until the car `has_moved_on`."""
    layout, cones = courses.layouts[car.track], courses.cones
    radius_m = f32(car.reach_m + _REGATHER_M)
    x_m, y_m, handedness = f32(car.x_m), f32(car.y_m), f32(car.handedness)
    start, end = layout.first_cone, layout.first_cone + layout.cones
    first, after = start, end
    while after - first > _CHUNK:  # bisect for the strip of cones within reach along x
        middle = (first + after) // 2
        if cones[X, middle] < x_m - radius_m:
            first = middle + 1
        else:
            after = middle
    count, shown = 0, KNOCKED if scanner.sees_knocked else STANDING
    while first < end and cones[X, first] <= x_m + radius_m:
        chunk = min(_CHUNK, end - first)
        in_reach = _within(cones, first, chunk, x_m, y_m * handedness, radius_m, _ALL_ROUND)
        while in_reach:
            at, in_reach = np.uint64(first + trailing_zeros(in_reach)), in_reach & (in_reach - 1)
            k, slot, colour = at - np.uint64(start), np.uint64(count), cones[COLOUR, at]
            if status[k] <= shown:
                nearby[X, slot], nearby[Y, slot] = cones[X, at], cones[Y, at] * handedness
                nearby[COLOUR, slot] = colour if handedness > 0 else f32(BLUE + YELLOW) - colour
                nearby[INDEX, slot], nearby[SOLID, slot] = k, status[k] == STANDING
                count += 1
        first += _CHUNK
    for spare in range(count, padded(count)):
        nearby[X, spare] = nearby[Y, spare] = nearby[SOLID, spare] = 0.0
    car.nearby, car.gathered_x_m, car.gathered_y_m = count, car.x_m, car.y_m


@inner
def place(nearby: np.ndarray, count: int, pose: np.ndarray, seen: np.ndarray) -> None:
    """Write where the nearby cones lie in the frame of `pose`: x, y, and cos and sin of yaw."""
    x_m, y_m, cos, sin = pose[0], pose[1], pose[2], pose[3]
    for k in range(padded(count)):
        dx, dy = nearby[X, k] - x_m, nearby[Y, k] - y_m
        seen[X, k], seen[Y, k] = dx * cos + dy * sin, dy * cos - dx * sin


@inner
def _gap_m(seen: np.ndarray, k: int) -> float:
    """From cone `k` to the hit box; negative inside it."""
    return max(abs(seen[X, k]) - f32(HIT_HALF_LENGTH_M), abs(seen[Y, k]) - f32(HIT_HALF_WIDTH_M))


@inner
def crowding(nearby: np.ndarray, count: int, seen: np.ndarray) -> float:
    """Summed over standing cones: 0 from CLEARANCE_M away, rising to 1 at a touch, and beyond."""
    total = f32(0)
    for k in range(padded(count)):
        closeness = max(f32(0), f32(1) - _gap_m(seen, k) * f32(1 / CLEARANCE_M))
        total += closeness * closeness * nearby[SOLID, k]
    return float(total)


@inner
def blocks_the_way(count: int, seen: np.ndarray, distance_m: float) -> bool:
    """Whether the car would hit a cone by going straight on for `distance_m`."""
    for k in range(count):
        if 0 < seen[X, k] < HIT_HALF_LENGTH_M + distance_m and abs(seen[Y, k]) < HIT_HALF_WIDTH_M:
            return True
    return False


@inner
def knock(nearby: np.ndarray, count: int, seen: np.ndarray, status: np.ndarray) -> tuple[int, int]:
    """Knock over the cones in the hit box. Returns how many were edge cones, and orange ones."""
    edge, orange = 0, 0
    for k in range(count):
        if nearby[SOLID, k] and _gap_m(seen, k) < 0:
            status[int(nearby[INDEX, k])] = KNOCKED
            orange += nearby[COLOUR, k] == ORANGE
            edge += nearby[COLOUR, k] != ORANGE
    return edge, orange


@inner
def scan(
    car: Record, nearby: np.ndarray, seen: np.ndarray, scanner: Scanner,
    streams: np.ndarray, i: int,
) -> int:  # fmt: skip
    """Turn the placed cones in `seen` into noisy detections, and return how many there are."""
    # One draw per cone: 16 bits each for a miss and a wrong colour, 12 for each noise.
    seen_below = int(65536 * scanner.detection_probability * (1 - car.flicker))
    wrong_below = int(65536 * car.wrong_colours)
    detected = 0
    range_m, edge_cosine = f32(scanner.range_m), f32(scanner.edge_cosine)
    for first in range(0, car.nearby, _CHUNK):
        chunk = min(_CHUNK, car.nearby - first)
        in_view = _within(seen, first, chunk, f32(0), f32(0), range_m, edge_cosine)
        while in_view:
            k, in_view = np.uint64(first + trailing_zeros(in_view)), in_view & (in_view - 1)
            bits = np.int64(draw_bits(streams, i) >> np.uint64(1))
            if (bits >> 40) & 65535 >= seen_below:
                continue
            x, y, colour = seen[X, k], seen[Y, k], nearby[COLOUR, k]
            distance_m = f32(math.sqrt(x * x + y * y)) + f32(1e-6)
            stretch = f32(1) + f32(scanner.range_noise_m) * _NORMAL[bits & 4095] / distance_m
            turn_rad = f32(scanner.bearing_noise_rad) * _NORMAL[(bits >> 12) & 4095]
            if (bits >> 24) & 65535 < wrong_below:
                colour = f32(BLUE + YELLOW) - colour
            slot = np.uint64(detected)
            seen[X, slot] = stretch * (x - y * turn_rad)
            seen[Y, slot] = stretch * (y + x * turn_rad)
            seen[COLOUR, slot] = colour
            detected += 1

    if car.false_cones > 0:
        for _ in range(int(car.false_cones + draw_uniform(streams, i, 0.0, 1.0))):
            false_m = scanner.range_m * math.sqrt(draw_uniform(streams, i, 0.0, 1.0))
            bearing_rad = draw_uniform(streams, i, -scanner.half_view_rad, scanner.half_view_rad)
            seen[X, detected] = false_m * math.cos(bearing_rad)
            seen[Y, detected] = false_m * math.sin(bearing_rad)
            seen[COLOUR, detected] = BLUE if draw_chance(streams, i, 0.5) else YELLOW
            detected += 1
    return min(detected, MOST_CONES)
