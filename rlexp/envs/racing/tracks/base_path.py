"""Random closed paths of straights and arcs, around which the generator places its cones."""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from rlexp.envs.racing.tracks.arcs import close, passing_distances_m, trace
from rlexp.envs.racing.tracks.geometry import Floats, Points
from rlexp.envs.racing.tracks.track import SPACING_M

_MIN_RADIUS_M = 3.8  # the car's centre turns on 3.75 m at full lock
_LENGTH_RANGE_M = (122.0, 388.0)
_IN_VIEW_M = 11.0  # another stretch this near fills part of the sensor's view
_MAX_TURN_RAD = math.radians(215)
_MAX_DEVIATION_RAD = math.radians(140)  # of the heading from that of a plain circle

Piece = tuple[float, float]  # length in metres, curvature per metre


def random_path(rng: Generator, clearance_m: float) -> tuple[Points, Floats]:
    """Points and curvatures of a counter-clockwise loop that leaves the origin along +x.

    Stretches pass each other no nearer than `clearance_m`.
    """
    # Drawn once: long loops are rejected more often, and would otherwise be rare.
    length_m = rng.uniform(*_LENGTH_RANGE_M)
    crowded_share = 0.5 * rng.random() ** 2
    while True:
        crowded_share *= 0.99  # bounds the search for a long loop that is also compact
        lengths_m, curvatures = np.array(_random_pieces(rng, length_m)).T
        if close(lengths_m, curvatures) and _in_range(lengths_m, curvatures):
            coarse, _ = trace(lengths_m, curvatures, spacing_m=2.0)
            passing_m = passing_distances_m(coarse)
            if passing_m.min() > clearance_m and np.mean(passing_m < _IN_VIEW_M) >= crowded_share:
                return trace(lengths_m, curvatures, SPACING_M)


def _uniform(rng: Generator, low: float, high: float) -> float:
    return low + (high - low) * rng.random()  # several times faster than rng.uniform


def _radius_m(rng: Generator, max_radius_m: float) -> float:
    return _MIN_RADIUS_M * (max_radius_m / _MIN_RADIUS_M) ** rng.random()


def _arc(radius_m: float, turn_deg: float) -> Piece:
    return radius_m * math.radians(abs(turn_deg)), math.copysign(1 / radius_m, turn_deg)


def _straight(rng: Generator) -> list[Piece]:
    return [(_uniform(rng, 12, 55), 0.0)]


def _corner(rng: Generator) -> list[Piece]:
    radius_m = _radius_m(rng, 25)
    return [_arc(radius_m, _uniform(rng, 25, 130 if radius_m < 15 else 85))]


def _sweeper(rng: Generator) -> list[Piece]:
    return [(_uniform(rng, 12, 40), 1 / _uniform(rng, 18, 60))]


def _hairpin(rng: Generator) -> list[Piece]:
    """Two arcs, so that it may tighten or open, between two straights that run side by side."""
    turn_deg, share = _uniform(rng, 140, 200), _uniform(rng, 0.2, 0.8)
    radius_m = _radius_m(rng, 7)
    radii_m = [radius_m, radius_m * _uniform(rng, 1, 1.35) ** 2][:: 1 if rng.random() < 0.5 else -1]
    leg = (_uniform(rng, 1, 14), 0.0)
    return [leg, _arc(radii_m[0], share * turn_deg), _arc(radii_m[1], (1 - share) * turn_deg), leg]


def _chicane(rng: Generator) -> list[Piece]:
    return [_arc(_radius_m(rng, 12), side * _uniform(rng, 35, 120)) for side in (1, -1)]


def _slalom(rng: Generator) -> list[Piece]:
    radius_m, turn_deg = _radius_m(rng, 14), _uniform(rng, 40, 110)
    shares = [0.5, *[1.0] * int(_uniform(rng, 2, 5)), 0.5]
    return [_arc(radius_m, turn_deg * share * (-1) ** i) for i, share in enumerate(shares)]


# Each turns left first. Listed as often as it should be drawn.
_FEATURES: list[Callable[[Generator], list[Piece]]] = [
    *[_corner] * 7,
    *[_hairpin] * 4,
    *[_chicane] * 3,
    *[_straight, _sweeper] * 2,
    _slalom,
]


def _random_pieces(rng: Generator, length_m: float) -> list[Piece]:
    """Features end to end, which turn through about a full circle but do not yet meet."""
    pieces = [(_uniform(rng, 12, 30), 0.0)]
    covered_m, heading = pieces[0][0], _uniform(rng, -1, 1)
    while covered_m < length_m - 10:
        feature = _FEATURES[int(rng.random() * len(_FEATURES))](rng)
        if rng.random() < 0.5:
            feature.append((_uniform(rng, 1, 9), 0.0))
        turn = 0.0
        for piece_m, curvature in feature:
            covered_m, turn = covered_m + piece_m, turn + piece_m * curvature
        ahead = heading - math.tau * covered_m / length_m
        side = 1 if rng.random() < 0.5 else -1
        if abs(ahead + side * turn) > max(_MAX_DEVIATION_RAD, abs(ahead - side * turn)):
            side = -side
        heading += side * turn
        pieces += [(piece_m, side * curvature) for piece_m, curvature in feature]
    return pieces


def _in_range(lengths_m: Floats, curvatures: Floats) -> bool:
    shortest_m, longest_m = _LENGTH_RANGE_M
    widest_turn = float(np.abs(lengths_m * curvatures).max())
    fits_gate = lengths_m[0] > 10
    return (
        shortest_m < float(lengths_m.sum()) < longest_m
        and widest_turn < _MAX_TURN_RAD
        and fits_gate
    )
