"""Many tracks packed into flat arrays for the kernels, and a car's position along one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rlexp.core.jit import Record, subroutine
from rlexp.envs.racing.perception import BLUE, ORANGE, PADDING, YELLOW
from rlexp.envs.racing.tracks.track import Track

# The columns of `PackedTracks.stations`. The rows of its `cones` are X, Y and COLOUR.
STATION_X, STATION_Y, TANGENT_X, TANGENT_Y, HALF_WIDTH = range(5)

_HEADER = np.dtype(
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
        ("gate_m", "f8"),
        ("start_yaw_rad", "f8"),
        ("origin_x_m", "f8"),
        ("origin_y_m", "f8"),
    ]
)


class PackedTracks(NamedTuple):
    """Positions are relative to each track's start, so that single precision is enough."""

    headers: np.ndarray  # a record for each track
    cones: np.ndarray  # each track's are sorted by x; padded, so that loops may overrun
    stations: np.ndarray  # the centreline points


def pack(tracks: Sequence[Track]) -> PackedTracks:
    headers, cones, stations = [], [], []
    first_cone = first_station = 0
    for track in tracks:
        origin, line = np.array(track.start[:2]), track.centreline
        groups = (track.left, track.right, track.orange)
        colours = np.repeat([BLUE, YELLOW, ORANGE], [len(group) for group in groups])
        table = np.vstack([(track.cones - origin).T, colours])
        cones.append(table[:, np.argsort(table[0], kind="stable")])
        if track.closed:
            tangents = np.roll(line, -1, axis=0) - np.roll(line, 1, axis=0)
        else:
            tangents = np.gradient(line, axis=0)
        tangents /= np.linalg.norm(tangents, axis=1, keepdims=True)
        stations.append(np.column_stack([line - origin, tangents, track.widths_m / 2]))
        spacing_m = track.length_m / (len(line) if track.closed else len(line) - 1)
        headers.append((
            first_cone, len(colours), len(track.left) + len(track.right), first_station, len(line),
            track.closed, track.length_m, spacing_m, track.half_width_m, track.gate_m,
            track.start[2], *origin,
        ))  # fmt: skip
        first_cone, first_station = first_cone + len(colours), first_station + len(line)
    return PackedTracks(
        np.array(headers, _HEADER),
        np.ascontiguousarray(np.hstack([*cones, np.zeros((3, PADDING))]), np.float32),
        np.ascontiguousarray(np.vstack(stations), np.float32),
    )


@subroutine
def follow_centreline(car: Record, tracks: PackedTracks) -> tuple[float, float]:
    """Update the car's progress and offset, and return the centreline's tangent beside it.

    The search walks on from the last station, so cutting across to a neighbouring stretch
    gains nothing.
    """
    track = tracks.headers[car.track]
    x_m, y_m = car.x_m, car.y_m * car.handedness
    station = car.station
    nearest = _distance_squared(tracks.stations[track.first_station + station], x_m, y_m)
    for direction in (1, -1):
        while True:
            neighbour = station + direction
            if not 0 <= neighbour < track.stations:
                if not track.closed:
                    break
                neighbour -= direction * track.stations
            distance = _distance_squared(tracks.stations[track.first_station + neighbour], x_m, y_m)
            if not distance < nearest:
                break
            station, nearest = neighbour, distance
        if station != car.station:
            break

    point = tracks.stations[track.first_station + station]
    dx, dy = x_m - point[STATION_X], y_m - point[STATION_Y]
    tangent_x, tangent_y = point[TANGENT_X], point[TANGENT_Y]
    along_m = station * track.spacing_m + dx * tangent_x + dy * tangent_y
    gained_m = along_m - car.along_m
    if track.closed and abs(gained_m) > track.length_m / 2:
        gained_m -= np.sign(gained_m) * track.length_m
    car.station, car.along_m = station, along_m
    car.progress_m += gained_m
    car.lane_half_width_m = point[HALF_WIDTH]
    car.gained_m, car.offset_m = gained_m, (dy * tangent_x - dx * tangent_y) * car.handedness
    return tangent_x, tangent_y * car.handedness


@subroutine
def _distance_squared(point: np.ndarray, x_m: float, y_m: float) -> float:
    return (x_m - point[STATION_X]) ** 2 + (y_m - point[STATION_Y]) ** 2
