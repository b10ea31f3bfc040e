"""Where a file's timing lines and big orange cones put the start gate and the finish."""

import numpy as np

from rlexp.envs.racing.tracks.geometry import Floats, Points
from rlexp.envs.racing.tracks.lane import Lane
from rlexp.envs.racing.tracks.layout import Kind, Layout
from rlexp.envs.racing.tracks.outliers import nearest_other, without_repeats
from rlexp.envs.racing.tracks.track import SPAWN_TO_GATE_M

RUN_UP_M = 15.0  # how far before an open lane's first cones a car may start
GATE_DEPTH_M = 5.0  # marks within this distance along the lane make one gate
_BESIDE_M = 6.0  # a gate's marks may stand this far outside the edges


def find_gate_m(layout: Layout, lane: Lane, spawn_m: float, length_m: float) -> float:
    """From the spawn to the first gate; 0 if the car stands in it, or just past it."""
    for marks in (_timing_points(layout, lane), layout.points(Kind.BIG_ORANGE)):
        ahead_m = _stations_m(marks, lane) - spawn_m
        if lane.closed:
            ahead_m = (ahead_m + GATE_DEPTH_M) % length_m - GATE_DEPTH_M
        else:  # a gate in the second half is the finish
            ahead_m = ahead_m[(ahead_m > -GATE_DEPTH_M) & (ahead_m < length_m / 2)]
        if len(ahead_m):
            return max(0.0, float(ahead_m[ahead_m < ahead_m.min() + GATE_DEPTH_M].mean()))
    return SPAWN_TO_GATE_M


def find_finish_m(layout: Layout, lane: Lane, cones: Points, spawn_m: float) -> float:
    """A lap on from the spawn or, on an open lane, its last gate or else its last `cones`."""
    if lane.closed:
        return spawn_m + lane.length_m
    last_cone_m = min(float(lane.locate(cones)[0].max()), lane.length_m)
    for kind in (Kind.TIMING, Kind.BIG_ORANGE):
        marks_m = _stations_m(layout.points(kind), lane)
        if len(marks_m) and marks_m.max() > (spawn_m + last_cone_m) / 2:
            return float(marks_m[marks_m > marks_m.max() - GATE_DEPTH_M].mean())
    return last_cone_m


def default_start_m(layout: Layout, lane: Lane, nearest_m: float) -> float:
    if not lane.closed:
        return 0.0
    gate_m = _stations_m(np.sort(layout.points(Kind.BIG_ORANGE)), lane)
    if not len(gate_m):
        return nearest_m
    half_lap_m = lane.length_m / 2
    apart_m = (gate_m - gate_m[0] + half_lap_m) % lane.length_m - half_lap_m
    return float(gate_m[0] + apart_m[np.abs(apart_m) < GATE_DEPTH_M].mean() - SPAWN_TO_GATE_M)


def _timing_points(layout: Layout, lane: Lane) -> Points:
    """Where each timing line meets the centreline. A post itself may be nearer another stretch."""
    if layout.timing_point is not None:
        return np.array([layout.timing_point])
    posts = without_repeats(layout.points(Kind.TIMING))
    if len(posts) < 2:
        return posts
    spans = nearest_other(posts) - posts
    middles = posts + spans / 2
    stations_m, offsets_m = lane.locate(middles)
    across_m = (spans / lane.tangents_at(stations_m)).imag
    meets = np.abs(offsets_m) < np.abs(across_m) / 2
    return middles[meets] - spans[meets] * offsets_m[meets] / across_m[meets]


def _stations_m(marks: Points, lane: Lane) -> Floats:
    """Of those marks that stand by the lane."""
    stations_m, offsets_m = lane.locate(marks)
    beside = np.abs(offsets_m) < lane.widths_at(stations_m) / 2 + _BESIDE_M
    return stations_m[beside & (stations_m < lane.length_m + RUN_UP_M)]
