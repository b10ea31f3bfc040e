"""Where one edge lacks cones, the other still shows the way."""

import numpy as np

from rlexp.envs.racing.tracks import curves
from rlexp.envs.racing.tracks.curves import Points
from rlexp.envs.racing.tracks.ordering import DOUBLED_M, Edges
from rlexp.envs.racing.tracks.strays import nearest

_LONG_GAP_M = 7.5  # complete recordings have gaps of up to 7.2 m
_LONGEST_STEP_M = 11.25  # along an edge that alone closes a circuit
_APART_M = 1.5  # the least distance from a supplied point to the next on its edge
_SHARPEST_JOIN_RAD = np.radians(80)  # the ends of a U-shaped open lane join at right angles


def mended(edges: Edges, blue: Points, yellow: Points, width_m: float) -> Edges:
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
    ahead, path = np.append(cones[nearest(edge, cones)[0] > DOUBLED_M], edge[0]), list(edge)
    while True:
        steps = ahead - path[-1]
        fits = np.abs(np.angle(steps / (path[-1] - path[-2]))) < _SHARPEST_JOIN_RAD
        fits &= (np.abs(steps) > DOUBLED_M) & (np.abs(steps) < _LONGEST_STEP_M)
        fits &= np.abs(ahead - edge[0]) < abs(path[-1] - edge[0])
        if not fits.any():
            return np.array(path), False
        if (cone := ahead[fits][np.abs(steps[fits]).argmin()]) == edge[0]:
            turn_rad = abs(np.angle((path[1] - cone) / (cone - path[-1])))
            return np.array(path), bool(turn_rad < _SHARPEST_JOIN_RAD)
        path.append(cone)
        ahead = ahead[ahead != cone]


def _filled(edge: Points, other: Points, across: complex, closed: bool) -> Points:
    """`across` leads from the other edge to this one, for a car that heads along the x axis."""
    ends = curves.looped(edge, closed)
    gaps_m = np.abs(np.diff(ends))
    long_m = max(_LONG_GAP_M, 1.5 * np.median(gaps_m), 1.3 * abs(across))
    ways = np.sign(np.diff(curves.looped(other, closed)))
    bisectors = ways + np.roll(ways, 1) if closed else np.append(ways, 0) + np.append(0, ways)
    shadows = other + across * np.sign(bisectors)

    abreast = nearest(shadows, ends)[1]
    counts = np.diff(abreast) % len(other) if closed else np.diff(abreast)
    # Inside a hairpin a gap is short as the crow flies, but faces many cones.
    is_suspect = (gaps_m > long_m) | (counts > 2)
    for gap in np.flatnonzero(is_suspect & (counts < len(other) / 2))[::-1]:
        before, after = ends[gap : gap + 2]
        path = [before]
        for point in shadows.take(abreast[gap] + np.arange(counts[gap] + 1), mode="wrap"):
            steps = np.array([point - path[-1], after - point])
            if np.all((np.abs(steps) > _APART_M) & ((steps / (after - before)).real > 0)):
                path.append(point)
        if np.abs(np.diff([*path, after])).sum() > long_m:
            edge = np.insert(edge, gap + 1, path[1:])
    return edge
