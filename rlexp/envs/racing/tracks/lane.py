"""A lane: two ordered edges, and the centreline midway between them."""

from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from rlexp.envs.racing.tracks import geometry
from rlexp.envs.racing.tracks.edges import Edges, find_edges, with_gaps_filled
from rlexp.envs.racing.tracks.geometry import Floats, Points
from rlexp.envs.racing.tracks.track import HIT_HALF_WIDTH_M, SPACING_M, require_length

ON_EDGE_M = 1.0  # a cone this near an edge is part of it
CAR_WIDTH_M = 2 * HIT_HALF_WIDTH_M
_KINK_RADIUS_M = 1.8  # half the car's turning radius
_SMOOTHING_M = 1.5  # about half the gap between cones, whose corners it must hide


class Lane:
    """The road between two edges. Stations are distances along `line`."""

    def __init__(self, edges: Edges) -> None:
        self.edges = edges
        self.closed = closed = edges.closed
        sides = [edges.left, edges.right]
        require_length(max(geometry.stations_m(side, closed)[-1] for side in sides))
        # Open edges are extended, so that the longer edge does not pull an open end aside.
        borders = sides if closed else [geometry.extended(side, 3.0) for side in sides]
        dense = (geometry.resampled(border, 0.2, closed) for border in borders)
        self._borders = [KDTree(geometry.to_xy(border)) for border in dense]

        left, right = (geometry.resampled(side, SPACING_M, closed) for side in sides)
        line = self._smoothed(_rung_middles(left, right, closed))
        for _ in range(3):
            left_m, right_m = self.edge_distances_m(line)
            leftwards = 1j * geometry.tangents(line, closed)
            line = self._smoothed(line + leftwards * (left_m - right_m) / 2)
        widths_m = np.add(*self.edge_distances_m(line))

        along_m = geometry.stations_m(line, closed)
        self.length_m = float(along_m[-1])
        self.line, self.widths_m, self._along_m = line, widths_m, along_m[: len(line)]
        self._tangents = geometry.tangents(line, closed)
        self._tree = KDTree(geometry.to_xy(line))

    @cached_property
    def blocked(self) -> Points:
        """The centreline points where the lane is too narrow or too sharp for any car."""
        curvatures_per_m = np.abs(geometry.curvatures_per_m(self.line, self.closed, span=3))
        return self.line[(self.widths_m < CAR_WIDTH_M) | (curvatures_per_m > 1 / _KINK_RADIUS_M)]

    @property
    def nearly_closes(self) -> bool:
        return bool(abs(self.line[-1] - self.line[0]) < self.length_m / 8)

    def edge_distances_m(self, points: Points) -> tuple[Floats, Floats]:
        """To the left edge, and to the right."""
        left_m, right_m = (border.query(geometry.to_xy(points))[0] for border in self._borders)
        return left_m, right_m

    def locate(self, points: Points) -> tuple[Floats, Floats]:
        """Each point's station, and how far it is to the left. Open ends run straight on."""
        distances_m, index = self._tree.query(geometry.to_xy(points))
        local = (points - self.line[index]) / self._tangents[index]
        at_end = np.isin(index, [] if self.closed else [0, len(self.line) - 1])
        offsets_m = np.where(at_end, local.imag, np.copysign(distances_m, local.imag))
        return self._along_m[index] + local.real, offsets_m

    def points_at(self, stations_m: Floats) -> Points:
        inside_m = stations_m if self.closed else np.clip(stations_m, 0, self.length_m)
        run_out = (stations_m - inside_m) * self.tangents_at(inside_m)
        return self._interpolated(self.line, inside_m) + run_out

    def tangents_at(self, stations_m: Floats) -> Points:
        return np.sign(self._interpolated(self._tangents, stations_m))

    def widths_at(self, stations_m: Floats) -> Floats:
        return self._interpolated(self.widths_m, stations_m)

    def _interpolated(self, values: np.ndarray, stations_m: Floats) -> np.ndarray:
        period_m = self.length_m if self.closed else None
        return np.interp(stations_m, self._along_m, values, period=period_m)

    def _smoothed(self, line: Points) -> Points:
        line = geometry.resampled(line, SPACING_M, self.closed)
        blurred = geometry.smoothed(line, _SMOOTHING_M / SPACING_M, self.closed)
        # A blur cuts corners; adding back the blurred residue undoes that (Tukey's twicing).
        line = blurred + geometry.smoothed(line - blurred, _SMOOTHING_M / SPACING_M, self.closed)
        return geometry.resampled(line, SPACING_M, self.closed)


def lane_between(blue: Points, yellow: Points, width_m: float) -> Lane:
    return Lane(with_gaps_filled(find_edges(blue, yellow, width_m), blue, yellow, width_m))


def _rung_middles(left: Points, right: Points, closed: bool) -> Points:
    """Walk both edges together, always stepping on the side that keeps the rung shorter."""
    if closed:
        right = np.roll(right, -np.abs(right - left[0]).argmin())
    lefts, rights = geometry.looped(left, closed).tolist(), geometry.looped(right, closed).tolist()
    i = j = 0
    middles = [(lefts[0] + rights[0]) / 2]
    while (left_goes_on := i + 1 < len(lefts)) | (right_goes_on := j + 1 < len(rights)):
        if left_goes_on and right_goes_on:
            left_goes_on = abs(lefts[i + 1] - rights[j]) < abs(lefts[i] - rights[j + 1])
        i, j = (i + 1, j) if left_goes_on else (i, j + 1)
        middles.append((lefts[i] + rights[j]) / 2)
    return np.array(middles[:-1] if closed else middles)
