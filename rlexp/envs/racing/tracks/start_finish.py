"""Where on a lane the car starts and finishes."""

import math

import numpy as np

from rlexp.core.errors import InputError
from rlexp.envs.racing.tracks.geometry import Points
from rlexp.envs.racing.tracks.lane import Lane
from rlexp.envs.racing.tracks.layout import Kind, Layout, as_text
from rlexp.envs.racing.tracks.track import SPACING_M, SPAWN_TO_GATE_M, hits_cone

_RUN_UP_M = 15.0  # how far before an open lane's first cones a car may start
_GATE_DEPTH_M = 5.0  # marks within this distance along the lane make one gate


def find_spawn(
    layout: Layout, lane: Lane, cones: Points, notes: list[str]
) -> tuple[complex, float]:
    """The car's position and station: the file's own if that is on the lane and clear of cones."""
    # Formats without a start put the car at the origin.
    wanted = 0j if layout.start is None else layout.start
    stations_m, offsets_m = lane.locate(np.array([wanted]))
    station_m = float(stations_m[0])
    on_lane = abs(offsets_m[0]) < lane.widths_at(stations_m)[0] / 2
    if not lane.closed:
        if on_lane and layout.start is None and layout.closed is None and lane.nearly_closes:
            _require_start_at_beginning(lane, station_m)
        last_m = _RUN_UP_M if layout.start is None else lane.length_m + _RUN_UP_M
        on_lane &= -_RUN_UP_M < station_m < last_m

    if on_lane and layout.start is not None:
        _check_heading(layout.start, layout.start_yaw, lane, station_m)
    if on_lane and not hits_cone(wanted, lane.tangents_at(stations_m)[0], cones):
        return wanted, station_m
    if not on_lane:
        station_m = _default_start_m(layout, lane, nearest_m=station_m)

    ahead_m = station_m + np.arange(0, _RUN_UP_M, SPACING_M)
    poses = zip(ahead_m, lane.points_at(ahead_m), lane.tangents_at(ahead_m), strict=True)
    for station_m, spawn, tangent in poses:
        if not hits_cone(spawn, tangent, cones):
            problem = "on a cone" if on_lane else "off the track"
            cause = "no start" if layout.start is None else f"a start {problem}, {as_text(wanted)}"
            notes.append(f"the file gives {cause}, so the car starts at {as_text(spawn)}")
            return complex(spawn), station_m
    raise InputError(
        f"there is no room for a car near {as_text(spawn)}. Move the cones apart there."
    )


def find_finish_m(layout: Layout, lane: Lane, cones: Points, spawn_m: float) -> float:
    """A lap on from the spawn or, on an open lane, its last gate or else its last `cones`."""
    if lane.closed:
        return spawn_m + lane.length_m
    last_cone_m = min(float(lane.locate(cones)[0].max()), lane.length_m)
    for kind in (Kind.TIMING, Kind.BIG_ORANGE):
        marks_m = _gate_stations_m(layout.points(kind), lane)
        if len(marks_m) and marks_m.max() > (spawn_m + last_cone_m) / 2:
            return float(marks_m[marks_m > marks_m.max() - _GATE_DEPTH_M].mean())
    return last_cone_m


def _gate_stations_m(marks: Points, lane: Lane) -> np.ndarray:
    stations_m, offsets_m = lane.locate(marks)
    beside = np.abs(offsets_m) < lane.widths_at(stations_m) / 2 + 6.0
    return stations_m[beside & (stations_m < lane.length_m + _RUN_UP_M)]


def _default_start_m(layout: Layout, lane: Lane, nearest_m: float) -> float:
    if not lane.closed:
        return 0.0
    gate_m = _gate_stations_m(np.sort(layout.points(Kind.BIG_ORANGE)), lane)
    if not len(gate_m):
        return nearest_m
    half_lap_m = lane.length_m / 2
    apart_m = (gate_m - gate_m[0] + half_lap_m) % lane.length_m - half_lap_m
    return float(gate_m[0] + apart_m[np.abs(apart_m) < _GATE_DEPTH_M].mean() - SPAWN_TO_GATE_M)


def _check_heading(start: complex, yaw: float | None, lane: Lane, station_m: float) -> None:
    heading = float(np.angle(lane.tangents_at(np.array([station_m]))[0]))
    if yaw is not None and math.cos(yaw - heading) < 0:
        raise InputError(
            f"the start at {as_text(start)} faces {math.degrees(yaw):z.0f}°, which puts blue on "
            "the car's right. Swap blue and yellow, or turn the start round."
        )
    _require_start_at_beginning(lane, station_m)


def _require_start_at_beginning(lane: Lane, station_m: float) -> None:
    if not lane.closed and station_m > _RUN_UP_M:
        raise InputError(
            f"the lane breaks off at {as_text(lane.line[-1])}, and {station_m:.0f} m of it, from "
            f"{as_text(lane.line[0])}, lie behind the start. Add the cones that close the circuit, "
            "or move the start to where the lane begins."
        )
