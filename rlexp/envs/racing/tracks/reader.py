"""Reads a file into a track that can be driven, or says why it cannot."""

import math
import re
from pathlib import Path

import numpy as np

from rlexp.core.errors import InputError
from rlexp.envs.racing.tracks import geometry
from rlexp.envs.racing.tracks.formats.csv_table import read_table
from rlexp.envs.racing.tracks.formats.pcd import read_pcd
from rlexp.envs.racing.tracks.formats.yaml_json import read_json, read_yaml
from rlexp.envs.racing.tracks.gates import RUN_UP_M, default_start_m, find_finish_m, find_gate_m
from rlexp.envs.racing.tracks.geometry import Points
from rlexp.envs.racing.tracks.lane import ON_EDGE_M, Lane
from rlexp.envs.racing.tracks.lane_search import find_lane
from rlexp.envs.racing.tracks.layout import MAX_FILE_BYTES, Kind, Layout, as_text
from rlexp.envs.racing.tracks.outliers import without_repeats
from rlexp.envs.racing.tracks.scale import CHECK_SCALE, scale_advice
from rlexp.envs.racing.tracks.track import SPACING_M, Track, hits_cone

_TEXT_READERS = {".yaml": read_yaml, ".yml": read_yaml, ".json": read_json}
_CONES = (Kind.BLUE, Kind.YELLOW, Kind.BIG_ORANGE, Kind.SMALL_ORANGE)
_BESIDE_M = 3.0  # orange cones may stand this far outside the edges
_MIN_LENGTH_M = 8.0
_ABOUT_COLOURS = re.compile("blue|colour")


def read_track(path: Path) -> Track:
    try:
        return build_track(path.stem, _read_layout(path))
    except InputError as error:
        raise InputError(f"Cannot use the track {path}: {error}") from error
    except OSError as error:
        raise InputError(f"Cannot read the track {path}: {error.strerror}.") from error


def _read_layout(path: Path) -> Layout:
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise InputError(
            f"it takes {size / 1e6:.1f} MB, and the limit is {MAX_FILE_BYTES / 1e6:g} MB."
        )
    suffix = path.suffix.lower()
    if suffix == ".pcd":
        return read_pcd(path.read_bytes())
    # Only ASCII characters carry data, so an accent in a title may be in any encoding.
    text = path.read_text("utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError("it is not UTF-8 text. From a spreadsheet, save it as CSV UTF-8.")
    if not text.strip():
        raise InputError("it is empty.")
    return _TEXT_READERS.get(suffix, read_table)(text)


def build_track(name: str, layout: Layout) -> Track:
    try:
        return _build_track(name, layout)
    except InputError as error:
        if layout.colour_advice and _ABOUT_COLOURS.search(str(error)):
            raise InputError(f"{error} {layout.colour_advice}") from error
        if layout.centreline_width_m is None:
            raise
        # The usual advice is about cones, and this file has none.
        cause = str(error).partition(". ")[0]
        advice = scale_advice(layout.centreline_width_m) or (
            f"{CHECK_SCALE} The lane may not overlap itself, or turn more sharply than a car can."
        )
        raise InputError(f"with cones placed along its edges, {cause}. {advice}") from error


def _build_track(name: str, layout: Layout) -> Track:
    layout.require_plausible_numbers()
    distinct = [without_repeats(layout.points(kind)) for kind in _CONES]
    blue, yellow, big, small = distinct
    substitutes = without_repeats(layout.points(Kind.BIG_ORANGE, Kind.SMALL_ORANGE, Kind.GUIDE))
    lane = find_lane(blue, yellow, substitutes)
    notes = _closure_notes(lane, layout.closed)
    width_m = float(np.median(lane.widths_m))
    if advice := scale_advice(width_m):
        notes.append(f"the lane is only {width_m:.1f} m wide. {advice}")

    belongs = [
        lane.edge_distances_m(blue)[0] < ON_EDGE_M,
        lane.edge_distances_m(yellow)[1] < ON_EDGE_M,
        _is_beside_lane(lane, big),
        _is_beside_lane(lane, small),
    ]
    blue, yellow, big, small = (group[keep] for group, keep in zip(distinct, belongs, strict=True))
    cones = np.concatenate([blue, yellow, big, small])
    strays = np.sort(np.concatenate(distinct)[~np.concatenate(belongs)])
    notes += _dropped_cone_notes(len(layout.points(*_CONES)), len(cones), strays)

    spawn, spawn_m = _find_spawn(layout, lane, cones, notes)
    length_m = find_finish_m(layout, lane, np.concatenate([blue, yellow]), spawn_m) - spawn_m
    if length_m < _MIN_LENGTH_M:
        raise InputError(f"the track ends {length_m:.1f} m after its start. Add more cones.")
    stations_m = spawn_m + geometry.even_stations_m(length_m, SPACING_M, lane.closed)

    def in_driving_order(*groups: Points) -> geometry.Floats:
        ordered = []
        for group in groups:
            ahead_m = lane.locate(group)[0] - spawn_m
            ordered.append(group[np.argsort(ahead_m % length_m if lane.closed else ahead_m)])
        return geometry.to_xy(np.concatenate(ordered))

    return Track(
        name=name,
        left=in_driving_order(blue),
        right=in_driving_order(yellow),
        orange=in_driving_order(big, small),
        closed=lane.closed,
        centreline=geometry.to_xy(lane.points_at(stations_m)),
        widths_m=lane.widths_at(stations_m),
        start=(spawn.real, spawn.imag, float(np.angle(lane.tangents_at(stations_m[:1])[0]))),
        small_orange_count=len(small),
        notes=tuple(notes),
        gate_m=find_gate_m(layout, lane, spawn_m, length_m),
        strays=geometry.to_xy(strays),
    )


def _closure_notes(lane: Lane, stated_closed: bool | None) -> list[str]:
    """Notes for the user, if the cones and the file disagree on whether this is a circuit."""
    if lane.closed:
        disagree = stated_closed is False
        return ["the file calls it open, but its cones form a circuit"] if disagree else []
    gap = f"the lane breaks off at {as_text(lane.line[-1])} and resumes at {as_text(lane.line[0])}"
    if stated_closed:
        raise InputError(
            f"the file calls the track closed, but {gap}. Add the missing cones, or set "
            "lanesFirstWithLastConnected to false."
        )
    in_doubt = stated_closed is None and lane.nearly_closes
    return [f"{gap}, so it is driven as an open track"] if in_doubt else []


def _is_beside_lane(lane: Lane, cones: Points) -> np.ndarray:
    stations_m, offsets_m = lane.locate(cones)
    overshoots_m = np.abs(stations_m - np.clip(stations_m, 0, lane.length_m))
    is_near = np.abs(offsets_m) < lane.widths_at(stations_m) / 2 + _BESIDE_M
    return is_near & (overshoots_m < _BESIDE_M)


def _dropped_cone_notes(count_in_file: int, kept_count: int, strays: Points) -> list[str]:
    notes = []
    distinct_count = kept_count + len(strays)
    if repeats := count_in_file - distinct_count:
        notes.append(f"repeated cones dropped: {repeats}")
    if count := len(strays):
        where = ", ".join(map(as_text, strays[:3])) + (" and elsewhere" if count > 3 else "")
        if count > distinct_count / 3:
            raise InputError(
                f"{count} of its {distinct_count} cones stand off the lane, at {where}. Delete "
                "those that are clutter, and check the colours of the rest."
            )
        notes.append(f"stray cones set aside: {count}, at {where}")
    return notes


def _find_spawn(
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
        last_m = RUN_UP_M if layout.start is None else lane.length_m + RUN_UP_M
        on_lane &= -RUN_UP_M < station_m < last_m

    if on_lane and layout.start is not None:
        _check_heading(layout.start, layout.start_yaw, lane, station_m)
    if on_lane and not hits_cone(wanted, lane.tangents_at(stations_m)[0], cones):
        return wanted, station_m
    if not on_lane:
        station_m = default_start_m(layout, lane, nearest_m=station_m)

    ahead_m = station_m + np.arange(0, RUN_UP_M, SPACING_M)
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


def _check_heading(start: complex, yaw: float | None, lane: Lane, station_m: float) -> None:
    heading = float(np.angle(lane.tangents_at(np.array([station_m]))[0]))
    if yaw is not None and math.cos(yaw - heading) < 0:
        raise InputError(
            f"the start at {as_text(start)} faces {math.degrees(yaw):z.0f}°, which puts blue on "
            "the car's right. Swap blue and yellow, or turn the start round."
        )
    _require_start_at_beginning(lane, station_m)


def _require_start_at_beginning(lane: Lane, station_m: float) -> None:
    if not lane.closed and station_m > RUN_UP_M:
        raise InputError(
            f"the lane breaks off at {as_text(lane.line[-1])}, and {station_m:.0f} m of it, from "
            f"{as_text(lane.line[0])}, lie behind the start. Add the cones that close the circuit, "
            "or move the start to where the lane begins."
        )
