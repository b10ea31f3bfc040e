"""The line midway between two ordered edges."""

import numpy as np
from scipy.spatial import KDTree

from rlexp.envs.racing.tracks import curves
from rlexp.envs.racing.tracks.curves import Floats, Points
from rlexp.envs.racing.tracks.track import SPACING_M

_DOUBLED_M = 0.7  # cones nearer each other than this mark one point of the edge
_SMOOTHING_M = 1.5  # about half the gap between cones, whose corners it must hide


class Lane:
    """The road between two edges, both in driving order."""

    def __init__(self, left: Points, right: Points, closed: bool) -> None:
        self.closed = closed
        self._edges = [_without_doubles(left), _without_doubles(right)]
        dense = [curves.resampled(edge, 0.2, closed) for edge in self._edges]
        self._trees = [KDTree(curves.to_xy(edge)) for edge in dense]

    def distances_m(self, points: Points) -> tuple[Floats, Floats]:
        """To the left edge, and to the right."""
        left_m, right_m = (tree.query(curves.to_xy(points))[0] for tree in self._trees)
        return left_m, right_m

    def middle(self) -> Points:
        """Smooth, evenly spaced, and equally far from both edges."""
        left, right = (curves.resampled(edge, SPACING_M, self.closed) for edge in self._edges)
        line = self._relaxed(_rung_middles(left, right, self.closed))
        for _ in range(3):
            left_m, right_m = self.distances_m(line)
            leftwards = 1j * curves.tangents(line, self.closed)
            line = self._relaxed(line + leftwards * (left_m - right_m) / 2)
        return line

    def _relaxed(self, line: Points) -> Points:
        line = curves.resampled(line, SPACING_M, self.closed)
        blurred = curves.smoothed(line, _SMOOTHING_M / SPACING_M, self.closed)
        # A blur cuts corners; adding back the blurred residue undoes that (Tukey's twicing).
        line = blurred + curves.smoothed(line - blurred, _SMOOTHING_M / SPACING_M, self.closed)
        return curves.resampled(line, SPACING_M, self.closed)


def _without_doubles(edge: Points) -> Points:
    kept = [edge[0]]
    for cone in edge[1:]:
        if abs(cone - kept[-1]) > _DOUBLED_M:
            kept.append(cone)
    return np.array(kept)


def _rung_middles(left: Points, right: Points, closed: bool) -> Points:
    """Walk both edges together, always stepping on the side that keeps the rung shorter."""
    if closed:
        right = np.roll(right, -np.abs(right - left[0]).argmin())
    lefts, rights = curves.looped(left, closed).tolist(), curves.looped(right, closed).tolist()
    i = j = 0
    middles = [(lefts[0] + rights[0]) / 2]
    while (left_goes_on := i + 1 < len(lefts)) | (right_goes_on := j + 1 < len(rights)):
        if left_goes_on and right_goes_on:
            left_goes_on = abs(lefts[i + 1] - rights[j]) < abs(lefts[i] - rights[j + 1])
        i, j = (i + 1, j) if left_goes_on else (i, j + 1)
        middles.append((lefts[i] + rights[j]) / 2)
    return np.array(middles[:-1] if closed else middles)
