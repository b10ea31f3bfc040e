"""A track's measurements, and where it breaks the usual Formula Student layout rules."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from rlexp.envs.racing.tracks import geometry
from rlexp.envs.racing.tracks.geometry import Floats, Points
from rlexp.envs.racing.tracks.layout import as_text
from rlexp.envs.racing.tracks.track import SPACING_M, Track

_MIN_WIDTH_M = 3.0
_MAX_GAP_M = 5.0
_MIN_OUTSIDE_DIAMETER_M = 9.0
_MAX_STRAIGHT_M = 80.0
_LAP_RANGE_M = (200.0, 500.0)
_STRAIGHT_RADIUS_M = 100.0


def measurements(track: Track) -> dict[str, str]:
    tightest_m = _radii_m(track).min()
    found = {
        "name": track.name,
        "closed": str(track.closed).lower(),
        "length_m": f"{track.length_m:.1f}",
        "gate_m": f"{track.gate_m:.1f}",
        "width_m": f"{2 * track.half_width_m:.2f}",
        "narrowest_m": f"{track.widths_m.min():.2f}",
        "tightest_radius_m": f"{tightest_m:.1f}" if tightest_m < 1000 else "none",
        "direction": _direction(track),
        "blue": str(len(track.left)),
        "yellow": str(len(track.right)),
        "orange": str(len(track.orange)),
    }
    if not track.closed:
        edges = (geometry.from_xy(track.left), geometry.from_xy(track.right))
        lengths_m = [geometry.stations_m(edge, closed=False)[-1] for edge in edges]
        found["edges_m"] = f"{np.mean(lengths_m):.1f}"
    return found


def breaches(track: Track) -> Iterator[str]:
    """The worst case of each rule that is broken. Such a track can still be driven."""
    line = geometry.from_xy(track.centreline)
    radii_m = _radii_m(track)
    for what, values_m, min_m in (
        ("the width", track.widths_m, _MIN_WIDTH_M),
        ("a corner's outside diameter", 2 * radii_m + track.widths_m, _MIN_OUTSIDE_DIAMETER_M),
    ):
        if (worst_m := round(values_m.min(), 1)) < min_m:
            yield f"{what} is {worst_m} m at {as_text(line[values_m.argmin()])}, under {min_m:g} m"

    for colour, edge in (("blue", track.left), ("yellow", track.right)):
        gap_m, middle = _widest_gap(track, geometry.from_xy(edge))
        if round(gap_m, 1) > _MAX_GAP_M:
            yield f"a {gap_m:.1f} m gap in {colour} at {as_text(middle)}, over {_MAX_GAP_M:g} m"

    if track.closed:
        bends = np.flatnonzero(radii_m < _STRAIGHT_RADIUS_M)
        straight_m = SPACING_M * np.diff(bends, append=bends[:1] + len(line)).max(initial=0)
        if straight_m > _MAX_STRAIGHT_M:
            yield f"a straight is {straight_m:.0f} m long, over {_MAX_STRAIGHT_M:g} m"
        shortest_m, longest_m = _LAP_RANGE_M
        if not shortest_m <= track.length_m <= longest_m:
            yield f"the lap is {track.length_m:.0f} m, outside {shortest_m:g} to {longest_m:g} m"


def _radii_m(track: Track) -> Floats:
    """Measured over 6 m of centreline, so that one misplaced cone does not make a corner."""
    curvatures = geometry.curvatures_per_m(geometry.from_xy(track.centreline), track.closed, span=6)
    return 1 / np.maximum(np.abs(curvatures), 1e-9)


def _direction(track: Track) -> str:
    if not track.closed:
        return "start to finish"
    turns_left = geometry.signed_area_m2(geometry.from_xy(track.centreline)) > 0
    return "counter-clockwise" if turns_left else "clockwise"


def _widest_gap(track: Track, edge: Points) -> tuple[float, complex]:
    """Its length and its middle. Orange cones that stand in a gap divide it."""
    cones = geometry.looped(edge, track.closed)
    gaps = []
    for before, after in pairwise(cones):
        marks = np.array([before, after])
        if abs(after - before) > _MAX_GAP_M:
            orange = (geometry.from_xy(track.orange) - before) / (after - before)
            aside_m = np.abs(orange.imag * (after - before))
            in_gap = (np.abs(orange.real - 0.5) < 0.5) & (aside_m < 1)
            marks = before + np.sort([0, *orange.real[in_gap], 1]) * (after - before)
        widest = np.abs(np.diff(marks)).argmax()
        gaps.append((abs(marks[widest + 1] - marks[widest]), marks[widest : widest + 2].mean()))
    return max(gaps, key=lambda gap: gap[0])
