"""Orders blue and yellow cones into the lane's two edges, and fills the gaps in them.

In a Delaunay triangulation of the cones, a triangle with both colours has exactly two sides that
join blue to yellow, like the rungs of a ladder. Such triangles link up at their rungs into strips
that never branch, and the lane is the strip with the most cones. Where two stretches nearly touch,
their facing edges have the same colour, so the strip cannot jump between them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial import Delaunay

from rlexp.core.errors import InputError
from rlexp.envs.racing.tracks import geometry
from rlexp.envs.racing.tracks.geometry import Points
from rlexp.envs.racing.tracks.layout import as_text
from rlexp.envs.racing.tracks.outliers import nearest

_EMPTY_RADIUS_M = 10.0  # an empty circle this large ends the lane
_MAX_GAP_M = 22.0  # between two cones of an edge
_LONG_GAP_M = 7.5  # complete recordings have gaps of up to 7.2 m
_MAX_STEP_M = 11.25  # along an edge that alone closes a circuit
_MIN_SPACING_M = 1.5  # from a point that fills a gap to the next point on its edge
_MAX_JOIN_RAD = np.radians(80)  # the ends of a U-shaped open lane join at right angles
_DOUBLED_M = 0.7  # cones nearer each other than this mark one point of the edge
_NO_LANE = "its blue and yellow cones do not line a lane. Check their positions and colours."


class Edges(NamedTuple):
    left: Points
    right: Points
    closed: bool


class _Strip(NamedTuple):
    rungs: Points  # (n, 2): the blue end and the yellow end, in driving order
    closed: bool


def find_edges(blue: Points, yellow: Points, width_m: float) -> Edges:
    """The cones that line the lane, in the order that has blue on the left."""

    def fits_width(strip: _Strip) -> np.ndarray:
        return np.abs(strip.rungs[:, 0] - strip.rungs[:, 1]) < 1.6 * width_m

    def size(strip: _Strip) -> int:
        return min(len(np.unique(side)) for side in strip.rungs[fits_width(strip)].T)

    if min(len(blue), len(yellow)) < 3:
        raise InputError(_NO_LANE)
    strips = sorted(_strips(blue, yellow, width_m), key=size, reverse=True)
    if not strips or size(strips[0]) < 3:
        raise InputError(_NO_LANE)
    lane = strips[0]
    if len(strips) > 1 and size(strips[1]) >= 5:  # clutter makes shorter strips by chance
        raise InputError(
            f"its cones form separate lanes, one from {as_text(lane.rungs[0].mean())} and one from "
            f"{as_text(strips[1].rungs[0].mean())}. Add the cones that join them, or delete one. "
            "A lane may not fork or cross itself."
        )
    rungs = lane.rungs
    if not lane.closed:  # at an open end, long rungs reach out to cones that lie elsewhere
        first, last = np.flatnonzero(fits_width(lane))[[0, -1]]
        rungs = rungs[first : last + 1]
    lengths_m = np.abs(rungs[:, 0] - rungs[:, 1])
    left, right = (_without_doubles(_edge(ends, lengths_m, lane.closed)) for ends in rungs.T)
    if min(len(left), len(right)) < 3:
        raise InputError(_NO_LANE)
    return Edges(left, right, lane.closed)


def _strips(blue: Points, yellow: Points, width_m: float) -> Iterator[_Strip]:
    cones = np.concatenate([blue, yellow])
    # Centred, for map coordinates in the millions; joggled (QJ), for cones in exact rows.
    mesh = Delaunay(geometry.to_xy(cones - cones.mean()), qhull_options="QJ")
    corners, is_blue = mesh.simplices, mesh.simplices < len(blue)

    # Corners run counter-clockwise, so a car with blue on its left enters across the side that
    # runs from blue to yellow, and leaves across the one from yellow to blue.
    every, next_is_blue = np.arange(len(corners)), np.roll(is_blue, -1, axis=1)
    entry, exit_ = (is_blue > next_is_blue).argmax(axis=1), (is_blue < next_is_blue).argmax(axis=1)
    entries = cones[corners[every[:, None], np.column_stack([entry, (entry + 1) % 3])]]
    exits = cones[corners[every[:, None], np.column_stack([(exit_ + 1) % 3, exit_])]]
    onward = mesh.neighbors[every, (exit_ + 2) % 3]
    in_lane = is_blue.any(axis=1) & ~is_blue.all(axis=1)
    in_lane[in_lane] = _spans_lane(entries[in_lane], exits[in_lane], width_m)

    following = dict(zip(every[in_lane].tolist(), onward[in_lane].tolist(), strict=True))
    open_ends = following.keys() - following.values()
    for first in [*sorted(open_ends), *following]:
        triangles, triangle = [], first
        while triangle in following:
            triangles.append(triangle)
            triangle = following.pop(triangle)
        if first in open_ends and triangles:
            yield _Strip(np.vstack([entries[triangles], exits[triangles[-1]]]), closed=False)
        elif triangles:
            yield _Strip(entries[triangles], closed=True)


def _spans_lane(entries: Points, exits: Points, width_m: float) -> np.ndarray:
    """Whether the triangles between these rungs could be road, rather than open ground."""
    entry, exit_ = entries[:, 1] - entries[:, 0], exits[:, 1] - exits[:, 0]
    twice_areas_m2 = np.abs((entry.conj() * exit_).imag)
    gaps_m = np.abs(exit_ - entry)  # between the two cones of one colour
    sides_m = np.array([np.abs(entry), np.abs(exit_), gaps_m])
    max_radius_m = max(_EMPTY_RADIUS_M, 2 * width_m)
    circumcircle_is_small = sides_m.prod(axis=0) < 2 * twice_areas_m2 * max_radius_m
    # Where several cones are missing the circle is large, but the edges are still a width apart.
    is_lane_high = np.abs(twice_areas_m2 / gaps_m / width_m - 1) < 0.5
    return circumcircle_is_small | (is_lane_high & (sides_m.max(axis=0) < _MAX_GAP_M))


def _edge(rung_ends: Points, rung_lengths_m: geometry.Floats, closed: bool) -> Points:
    """One side of a strip, without the cones of other stretches that its gaps expose."""
    is_new = rung_ends != np.roll(rung_ends, 1)
    is_new[0] |= not closed
    visits = np.flatnonzero(is_new)
    edge, reach_m = rung_ends[visits], np.minimum.reduceat(rung_lengths_m, visits)

    cones, cone = np.unique(edge, return_inverse=True)
    least_reach_m = np.full(len(cones), np.inf)
    np.minimum.at(least_reach_m, cone, reach_m)
    before, after = np.roll(edge, 1), np.roll(edge, -1)
    detours_m = np.abs(edge - before) + np.abs(after - edge) - np.abs(after - before)
    # A row that two stretches share lies in line with both, and stays in both.
    return edge[(reach_m == least_reach_m[cone]) | (detours_m < 0.05)]


def _without_doubles(edge: Points) -> Points:
    kept = [edge[0]]
    for cone in edge[1:]:
        if abs(cone - kept[-1]) > _DOUBLED_M:
            kept.append(cone)
    return np.array(kept)


def with_gaps_filled(edges: Edges, blue: Points, yellow: Points, width_m: float) -> Edges:
    """Closed, if either edge leads from its end to its beginning, and with long gaps filled."""
    left, right, closed = edges
    if not closed:
        (left_loop, left_joins), (right_loop, right_joins) = _loop(left, blue), _loop(right, yellow)
        if closed := left_joins or right_joins:
            left, right = left_loop, right_loop
    return Edges(
        _filled(left, right, 1j * width_m, closed),
        _filled(right, left, -1j * width_m, closed),
        closed,
    )


def _loop(edge: Points, cones: Points) -> tuple[Points, bool]:
    """The edge carried on through spare cones, and whether they lead to its first cone."""
    ahead, path = np.append(cones[nearest(edge, cones)[0] > _DOUBLED_M], edge[0]), list(edge)
    while True:
        steps = ahead - path[-1]
        fits = np.abs(np.angle(steps / (path[-1] - path[-2]))) < _MAX_JOIN_RAD
        fits &= (np.abs(steps) > _DOUBLED_M) & (np.abs(steps) < _MAX_STEP_M)
        fits &= np.abs(ahead - edge[0]) < abs(path[-1] - edge[0])
        if not fits.any():
            return np.array(path), False
        if (cone := ahead[fits][np.abs(steps[fits]).argmin()]) == edge[0]:
            turn_rad = abs(np.angle((path[1] - cone) / (cone - path[-1])))
            return np.array(path), bool(turn_rad < _MAX_JOIN_RAD)
        path.append(cone)
        ahead = ahead[ahead != cone]


def _filled(edge: Points, other: Points, across: complex, closed: bool) -> Points:
    """Fills long gaps from the `other` edge, moved by `across` (given for a heading along x)."""
    ends = geometry.looped(edge, closed)
    gaps_m = np.abs(np.diff(ends))
    long_m = max(_LONG_GAP_M, 1.5 * np.median(gaps_m), 1.3 * abs(across))
    units = np.sign(np.diff(geometry.looped(other, closed)))
    bisectors = units + np.roll(units, 1) if closed else np.append(units, 0) + np.append(0, units)
    projected = other + across * np.sign(bisectors)

    facing = nearest(projected, ends)[1]
    counts = np.diff(facing) % len(other) if closed else np.diff(facing)
    # Inside a hairpin a gap is short in a straight line, but faces many cones.
    is_suspect = (gaps_m > long_m) | (counts > 2)
    for gap in np.flatnonzero(is_suspect & (counts < len(other) / 2))[::-1]:
        before, after = ends[gap : gap + 2]
        path = [before]
        for point in projected.take(facing[gap] + np.arange(counts[gap] + 1), mode="wrap"):
            steps = np.array([point - path[-1], after - point])
            if np.all((np.abs(steps) > _MIN_SPACING_M) & ((steps / (after - before)).real > 0)):
                path.append(point)
        if np.abs(np.diff([*path, after])).sum() > long_m:
            edge = np.insert(edge, gap + 1, path[1:])
    return edge
