"""A line of least curvature for the rear axle, on which the whole body clears every cone."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.spatial import KDTree

from rlexp.envs.racing.cars.car import Car
from rlexp.envs.racing.tracks.geometry import to_xy
from rlexp.envs.racing.tracks.track import SPACING_M, Track

_STEP_M = 0.75
_NEIGHBOURS = 10  # cones that each point of the line must clear
_FADE_M = 0.5  # a cone this far ahead of or behind the body no longer counts
_PENALTY = 6.0  # the weight of a metre of constraint violation, against a curvature of 1/m
_SWEPT_M = 0.4  # by which each side of the hit box sweeps wider in a corner
_START_MARGIN_M, _START_M = 0.6, 15.0  # a car starts off the line, and needs room to join it


class RacingLine(NamedTuple):
    """Points are complex, and relative to the track's start."""

    points: np.ndarray
    headings: np.ndarray  # of unit length
    curvatures_per_m: np.ndarray  # left positive
    steps_m: np.ndarray  # to the next point


def racing_line(track: Track, model: Car, margin_m: float, iterations: int) -> RacingLine:
    problem = _Problem(track, model, margin_m)
    offsets_m = np.zeros(len(problem.centre))
    residuals, damping = problem.residuals(offsets_m), 1e-2
    identity = sparse.identity(len(offsets_m), format="csc")
    for _ in range(iterations):  # Levenberg-Marquardt; each step is one banded solve
        jacobian = problem.jacobian(offsets_m, residuals)
        normal, gradient = (jacobian.T @ jacobian).tocsc(), jacobian.T @ residuals.ravel()
        while damping < 1e4:
            tried_m = offsets_m - spsolve(normal + damping * identity, gradient)
            tried = problem.residuals(tried_m)
            if np.sum(tried**2) < np.sum(residuals**2):
                offsets_m, residuals, damping = tried_m, tried, damping / 4
                break
            damping *= 4
    return problem.line(offsets_m)


class _Problem:
    """The unknowns are the sideways offsets of points from the centreline."""

    def __init__(self, track: Track, model: Car, margin_m: float) -> None:
        self.closed, self.model = track.closed, model
        origin, stations = complex(*track.start[:2]), len(track.centreline)
        count = 3 * max(2, round(track.length_m / _STEP_M / 3))  # see `jacobian`
        at = np.linspace(0, stations - (not track.closed), count, endpoint=not track.closed)

        def sampled(values: np.ndarray) -> np.ndarray:
            return np.interp(at, np.arange(stations), values, period=stations)

        self.centre = sampled(track.centreline @ [1, 1j] - origin)
        self.room_m = np.minimum(sampled(track.widths_m) / 2, track.half_width_m + 0.5) - 0.6
        from_start_m = np.minimum(at, stations - at if track.closed else at) * SPACING_M
        narrowest_m = sampled(track.widths_m)[from_start_m < _START_M].min()
        spare_m = narrowest_m / 2 - model.hit_half_width_m - _SWEPT_M
        extra_m = np.clip(spare_m - margin_m, 0, _START_MARGIN_M)
        self.margin_m = margin_m + extra_m * (1 - from_start_m[:, None] / _START_M).clip(0)
        self.normals = 1j * self._shape(self.centre).headings
        cones = track.cones @ [1, 1j] - origin
        beside = KDTree(to_xy(self.centre)).query(to_xy(cones))[1]
        sides = np.sign(((cones - self.centre[beside]) / self.normals[beside]).real)
        near = KDTree(to_xy(cones)).query(to_xy(self.centre), min(_NEIGHBOURS, len(cones)))[1]
        # A cone of a neighbouring stretch is on whichever side it appears.
        apart = np.abs((beside[near] - np.arange(count)[:, None] + count // 2) % count - count // 2)
        seen_sides = np.sign(((cones[near] - self.centre[:, None]) / self.normals[:, None]).real)
        self.cones = cones[near]
        self.sides = np.where(apart * _STEP_M < 5, sides[near], seen_sides)

    def line(self, offsets_m: np.ndarray) -> RacingLine:
        return self._shape(self.centre + offsets_m * self.normals)

    def residuals(self, offsets_m: np.ndarray) -> np.ndarray:
        line, model = self.line(offsets_m), self.model
        body = line.points + model.rear_axle_m * line.headings
        cones = (self.cones - body[:, None]) / line.headings[:, None]
        alongside = 1 - (np.abs(cones.real) - model.hit_half_length_m - self.margin_m) / _FADE_M
        intrusion_m = (model.hit_half_width_m + self.margin_m - self.sides * cones.imag).clip(0)
        intrusion_m *= alongside.clip(0, 1)
        tightest_per_m = np.tan(model.lock_rad) / (model.front_axle_m + model.rear_axle_m)
        violations = [
            (intrusion_m * (self.sides > 0)).max(axis=1),
            (intrusion_m * (self.sides < 0)).max(axis=1),
            (np.abs(offsets_m) - self.room_m).clip(0),
            5 * (np.abs(line.curvatures_per_m) - 0.97 * tightest_per_m).clip(0),
        ]
        # The cost is the integral of curvature squared, plus a small multiple of the length.
        chords_m = np.abs(np.roll(line.points, -1) - np.roll(line.points, 1))
        weight = np.sqrt(chords_m.clip(0.1, 3) / 2)
        penalties = [_PENALTY * violation for violation in violations]
        return np.array([line.curvatures_per_m * weight, 0.03 * weight, *penalties])

    def jacobian(self, offsets_m: np.ndarray, residuals: np.ndarray) -> sparse.csr_matrix:
        """By finite differences. A residual depends on three offsets in a row, so three suffice."""
        count, delta_m = len(offsets_m), 1e-5
        points, rows = np.arange(count), np.arange(residuals.size)
        derivatives, columns = [], []
        for phase in range(3):
            perturbed = self.residuals(offsets_m + delta_m * (points % 3 == phase))
            derivatives.append((perturbed - residuals).ravel() / delta_m)
            columns.append(np.tile((points + (phase - points + 1) % 3 - 1) % count, len(residuals)))
        entries = (np.concatenate(derivatives), (np.tile(rows, 3), np.concatenate(columns)))
        return sparse.csr_matrix(entries, shape=(residuals.size, count))

    def _shape(self, points: np.ndarray) -> RacingLine:
        ahead = np.roll(points, -1) - points
        behind = np.roll(ahead, 1)
        if not self.closed:
            ahead[-1], behind[0] = behind[-1], ahead[0]
        curvatures_per_m = 2 * np.angle(ahead / behind) / (np.abs(ahead) + np.abs(behind))
        chords = ahead + behind
        return RacingLine(points, chords / np.abs(chords), curvatures_per_m, np.abs(ahead))
