"""Cones that would mislead the search for a lane: repeats, and those on the wrong edge."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from rlexp.envs.racing.tracks import geometry
from rlexp.envs.racing.tracks.geometry import Floats, Points

_REPEAT_M = 0.05  # a cone's base is 0.23 m wide, so nothing this near is a second cone
_NEAR_OTHER_EDGE_M = 2.2  # real lanes narrow to 2.3 m
_NEIGHBOURS = 8
_SHORT_CUT_M = 2.0  # what a short cut adds to a misfit


def nearest(targets: Points, points: Points) -> tuple[Floats, np.ndarray]:
    """For each point, the distance to the nearest target and that target's index."""
    return KDTree(geometry.to_xy(targets)).query(geometry.to_xy(points))


def nearest_other(points: Points) -> Points:
    """For each of two or more points, the nearest of the rest."""
    xy = geometry.to_xy(points)
    return points[KDTree(xy).query(xy, k=[2])[1][:, 0]]


def without_repeats(cones: Points) -> Points:
    """Sorted, so that nothing made from them depends on the order of the file."""
    cones = np.unique(cones)
    tree = KDTree(geometry.to_xy(cones))
    keep = np.ones(len(cones), dtype=bool)
    gaps_m, _ = tree.query(tree.data, k=[2])
    for index in np.flatnonzero(gaps_m < _REPEAT_M):
        if keep[index]:
            keep[tree.query_ball_point(tree.data[index], _REPEAT_M)] = False
            keep[index] = True
    return cones[keep]


class _Row(NamedTuple):
    """Cones of one colour, each with the two neighbours that it best lines up between."""

    cones: Points
    before: Points
    after: Points
    misfit_m: Floats


def without_outliers(blue: Points, yellow: Points, width_m: float) -> tuple[Points, Points]:
    """Leaves out each cone that stands by the other colour's edge and out of line with its own."""
    rows = _row(blue), _row(yellow)
    kept = []
    for own, other in (rows, rows[::-1]):
        _, opposite = nearest(other.cones, own.cones)
        to_edge_m = np.minimum(
            _to_segment_m(own.cones, other.cones[opposite], other.before[opposite]),
            _to_segment_m(own.cones, other.cones[opposite], other.after[opposite]),
        )
        is_near_other = to_edge_m < min(_NEAR_OTHER_EDGE_M, 0.65 * width_m)
        kept.append(own.cones[~(is_near_other & (own.misfit_m > other.misfit_m[opposite] + 0.2))])
    return kept[0], kept[1]


def _row(cones: Points) -> _Row:
    xy = geometry.to_xy(cones)
    count = min(_NEIGHBOURS, len(cones) - 1)
    gaps_m, neighbours = KDTree(xy).query(xy, k=range(2, count + 2))
    first, second = np.triu_indices(count, 1)
    before, after = cones[neighbours[:, first]], cones[neighbours[:, second]]
    via_m = gaps_m[:, first] + gaps_m[:, second]
    # The detour that the cone causes, and a little for distance so that near pairs win.
    misfits_m = via_m - np.abs(after - before) + 0.1 * via_m
    # A link that passes other cones of the row by is a short cut, not a piece of the edge.
    to_link_middle_m, _ = nearest(cones, ((cones[:, None] + cones[neighbours]) / 2).ravel())
    cuts_short = to_link_middle_m.reshape(gaps_m.shape) < 0.35 * gaps_m
    misfits_m += _SHORT_CUT_M * (cuts_short[:, first] | cuts_short[:, second])
    best = np.arange(len(cones)), misfits_m.argmin(axis=1)
    return _Row(cones, before[best], after[best], misfits_m[best])


def _to_segment_m(points: Points, starts: Points, ends: Points) -> Floats:
    shares = ((points - starts) / (ends - starts)).real.clip(0, 1)
    return np.abs(starts + shares * (ends - starts) - points)
