"""Seeded circuits, as tight and uneven as those of the competitions.

Each is built around a spine that the car can follow, and no cone stands in the way of a car that
follows it. The edges wander about the spine, so the lane's own corners may be tighter still.
"""

import math

import numpy as np
from numpy.random import Generator

from rlexp.envs.racing.tracks import curves
from rlexp.envs.racing.tracks.curves import Floats, Points
from rlexp.envs.racing.tracks.spine import random_spine
from rlexp.envs.racing.tracks.track import HIT_HALF_WIDTH_M, SPACING_M, Track

WIDTH_RANGE_M = (2.8, 5.6)
_GAP_RANGE_M = (2.2, 5.4)  # between cones on a straight
_MARGIN_M = 0.2  # the least room between a cone and the hit box of a car on the spine
_SWING_M2 = 2.2  # times the curvature: how far the car's nose swings out in a corner
_SPAWN_M = 2.0  # into the first straight
_GATE_M = (5.5, 6.5)  # from the spawn to the pairs of orange cones


def generate(seed: int, name: str) -> Track:
    """Even seeds run counter-clockwise, odd ones clockwise."""
    track, _ = generate_with_spine(seed, name)
    return track


def generate_with_spine(seed: int, name: str) -> tuple[Track, Points]:
    """The circuit, and a path round it that a car can take without touching a cone."""
    rng = np.random.default_rng(seed)
    usual_width_m = rng.triangular(2.9, 3.2, 5.3)
    width_spread_m = rng.uniform(0.1, 0.6)
    widest_m = min(usual_width_m + 2 * width_spread_m, WIDTH_RANGE_M[1])

    spine, curvatures = random_spine(rng, clearance_m=widest_m + 0.6)
    spawn = round(_SPAWN_M / SPACING_M)
    spine, curvatures = np.roll(spine - spine[spawn], -spawn), np.roll(curvatures, -spawn)
    normals = 1j * curves.tangents(spine, closed=True)

    widths_m = usual_width_m + width_spread_m * _noise(rng, len(spine), scale_m=6.0)
    widths_m = np.clip(widths_m, WIDTH_RANGE_M[0], widest_m)
    lean_m = rng.uniform(0.03, 0.2) * _noise(rng, len(spine), scale_m=3.0)
    lean_m -= rng.uniform(0, 9) * _apexes_per_m(curvatures)
    # The lane shifts, at the same width, to where the car has room on both sides.
    room_left_m, room_right_m = _room_m(-curvatures), _room_m(curvatures)
    lean_m = np.clip(lean_m, room_left_m - widths_m / 2, widths_m / 2 - room_right_m)

    gap_m, jitter_m = rng.uniform(2.6, 5.2), rng.uniform(0.02, 0.15)
    has_gate = rng.random() < 0.4
    gate = [round(ahead_m / SPACING_M) for ahead_m in _GATE_M] if has_gate else []
    edges, orange = [], []
    for side, room_m in ((1, room_left_m), (-1, room_right_m)):
        reach_m = widths_m / 2 + side * lean_m
        edge = spine + side * reach_m * normals
        orange.append(edge[gate])
        places = _cone_places(rng, edge, curvatures, gap_m)
        if gate:
            places = places[(places < gate[0] - 2) | (places > gate[-1] + 2)]
        jittered_m = _at(places, reach_m) + jitter_m * rng.normal(size=len(places)).clip(-2, 2)
        offsets_m = side * np.maximum(jittered_m, _at(places, room_m))
        edges.append(_at(places, spine) + offsets_m * _at(places, normals))

    middle = spine + curves.smoothed(lean_m, 2.0, closed=True) * normals
    along_m = curves.stations_m(middle, closed=True)
    even_m = curves.even_stations_m(along_m[-1], SPACING_M, closed=True)
    places = np.interp(even_m, along_m, np.arange(len(along_m)))
    centreline = _at(places, middle)
    track = Track(
        name=name,
        left=curves.to_xy(edges[0]),
        right=curves.to_xy(edges[1]),
        orange=curves.to_xy(np.concatenate(orange)),
        closed=True,
        centreline=curves.to_xy(centreline),
        widths_m=_at(places, widths_m),
        start=(0.0, 0.0, float(np.angle(centreline[1] - centreline[-1]))),
    )
    return (track.mirrored(), spine.conj()) if seed % 2 else (track, spine)


def _at(places: Floats, values: np.ndarray) -> np.ndarray:
    """Values round the lap, at fractional indices."""
    return np.interp(places, np.arange(len(values) + 1), curves.looped(values, closed=True))


def _noise(rng: Generator, count: int, scale_m: float) -> Floats:
    """Smooth round the lap, with unit variance."""
    noise = curves.smoothed(rng.normal(size=count), scale_m / SPACING_M, closed=True)
    return (noise - noise.mean()) / noise.std()


def _apexes_per_m(curvatures: Floats) -> Floats:
    """Peaks mid-corner. A lane pushed out there is sharper, and must be taken on a racing line."""
    near, far = (curves.smoothed(curvatures, m / SPACING_M, closed=True) for m in (1.5, 3.5))
    return near - far


def _room_m(curvatures_away: Floats) -> Floats:
    """How far cones on one side must keep from the spine, given how it bends away from them."""
    # The nose is still swung out for some metres after the corner ends.
    nearby = np.arange(len(curvatures_away)) + np.arange(-8, 3)[:, None]
    bend = curvatures_away.take(nearby, mode="wrap").max(axis=0).clip(min=0)
    return HIT_HALF_WIDTH_M + _MARGIN_M + 0.08 + _SWING_M2 * bend


def _cone_places(rng: Generator, edge: Points, curvatures: Floats, gap_m: float) -> Floats:
    """Fractional indices into `edge`: unevenly spaced, closer in corners, now and then doubled."""
    bend = curves.smoothed(np.abs(curvatures), 3.0, closed=True)
    crowding = 1 + rng.uniform(0.3, 3.0) * bend
    along = np.append(0.0, np.cumsum(np.abs(np.roll(edge, -1) - edge) * crowding))

    gaps = gap_m * rng.lognormal(0, rng.uniform(0.05, 0.3), math.ceil(along[-1] / _GAP_RANGE_M[0]))
    marks = np.cumsum(gaps.clip(*_GAP_RANGE_M))
    marks = marks[: np.searchsorted(marks, along[-1]) + 1]
    marks *= along[-1] / marks[-1]
    doubled = marks[rng.random(len(marks)) < rng.choice([0.0, 0.01, 0.05], p=[0.5, 0.4, 0.1])]
    marks = np.append(marks, doubled + rng.uniform(0.15, 0.7, len(doubled)))
    marks = np.sort((marks + rng.uniform(0, gap_m)) % along[-1])
    return np.interp(marks, along, np.arange(len(along)))
