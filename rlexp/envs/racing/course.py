"""Many tracks packed into flat arrays for the kernels, and a car's place along one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rlexp.core.jit import Record, inner
from rlexp.envs.racing.perception import BLUE, ORANGE, PADDING, YELLOW
from rlexp.envs.racing.tracks.track import Track

# Rows of `Courses.cones` are perception's X, Y and COLOUR; these are the columns of `stations`.
STATION_X, STATION_Y, TANGENT_X, TANGENT_Y = range(4)

_LAYOUT = np.dtype(
    [
        ("first_cone", "i8"),
        ("cones", "i8"),
        ("edge_cones", "i8"),
        ("first_station", "i8"),
        ("stations", "i8"),
        ("closed", "i8"),
        ("length_m", "f8"),
        ("spacing_m", "f8"),
        ("half_width_m", "f8"),
        ("start_yaw_rad", "f8"),
        ("origin_x_m", "f8"),
        ("origin_y_m", "f8"),
    ]
)

PLACE_FIELDS = [
    ("track", "i8"),
    ("handedness", "f8"),  # -1 on a mirrored track
    ("station", "i8"),
    ("along_m", "f8"),  # from station 0
    ("progress_m", "f8"),  # from the spawn
]


class Courses(NamedTuple):
    """Positions are relative to each track's start, so that single precision is enough."""

    layouts: np.ndarray
    cones: np.ndarray  # each track's are sorted by x; padded, so that loops may overrun
    stations: np.ndarray


def pack(tracks: Sequence[Track]) -> Courses:
    layouts, cones, stations = [], [], []
    first_cone = first_station = 0
    for track in tracks:
        origin, line = np.array(track.start[:2]), track.centreline
        groups = (track.left, track.right, track.orange)
        colours = np.repeat([BLUE, YELLOW, ORANGE], [len(group) for group in groups])
        table = np.vstack([(np.concatenate(groups) - origin).T, colours])
        cones.append(table[:, np.argsort(table[0], kind="stable")])
        if track.closed:
            tangents = np.roll(line, -1, axis=0) - np.roll(line, 1, axis=0)
        else:
            tangents = np.gradient(line, axis=0)
        tangents /= np.linalg.norm(tangents, axis=1, keepdims=True)
        stations.append(np.hstack([line - origin, tangents]))
        spacing_m = track.length_m / (len(line) if track.closed else len(line) - 1)
        layouts.append((
            first_cone, len(colours), len(track.left) + len(track.right), first_station, len(line),
            track.closed, track.length_m, spacing_m, track.half_width_m, track.start[2], *origin,
        ))  # fmt: skip
        first_cone, first_station = first_cone + len(colours), first_station + len(line)
    return Courses(
        np.array(layouts, _LAYOUT),
        np.ascontiguousarray(np.hstack([*cones, np.zeros((3, PADDING))]), np.float32),
        np.ascontiguousarray(np.vstack(stations), np.float32),
    )


@inner
def follow_centreline(car: Record, courses: Courses) -> tuple[float, float, float, float]:
    """Update the car's place. Returns metres gained, metres off the line, and its tangent.

    The search walks on from the last station, so cutting across to a neighbouring stretch
    gains nothing.
    """
    layout = courses.layouts[car.track]
    x_m, y_m = car.x_m, car.y_m * car.handedness
    station = car.station
    nearest = _distance_squared(courses, layout, station, x_m, y_m)
    for direction in (1, -1):
        while True:
            neighbour = station + direction
            if not 0 <= neighbour < layout.stations:
                if not layout.closed:
                    break
                neighbour -= direction * layout.stations
            distance = _distance_squared(courses, layout, neighbour, x_m, y_m)
            if not distance < nearest:
                break
            station, nearest = neighbour, distance
        if station != car.station:
            break

    point = courses.stations[layout.first_station + station]
    dx, dy = x_m - point[STATION_X], y_m - point[STATION_Y]
    tangent_x, tangent_y = point[TANGENT_X], point[TANGENT_Y]
    along_m = station * layout.spacing_m + dx * tangent_x + dy * tangent_y
    gained_m = along_m - car.along_m
    if layout.closed and abs(gained_m) > layout.length_m / 2:
        gained_m -= np.sign(gained_m) * layout.length_m
    car.station, car.along_m = station, along_m
    car.progress_m += gained_m
    return gained_m, abs(dy * tangent_x - dx * tangent_y), tangent_x, tangent_y * car.handedness


@inner
def _distance_squared(courses: Courses, layout: Record, station: int, x: float, y: float) -> float:
    point = courses.stations[layout.first_station + station]
    return (x - point[STATION_X]) ** 2 + (y - point[STATION_Y]) ** 2
