"""Seeded circuits, as tight and uneven as those of the competitions, and the sets of them.

Each is built around a base path that a car can follow without touching a cone. The edges vary
at random about that path, so the lane's own corners may be tighter still.
"""

import hashlib
import math
from functools import cache
from typing import Any

import numpy as np
from numpy.random import Generator

from rlexp.core.archive import cached_tree
from rlexp.core.files import cache_dir
from rlexp.core.sources import code_digest
from rlexp.envs.racing.tracks import geometry
from rlexp.envs.racing.tracks.geometry import Floats, Points
from rlexp.envs.racing.tracks.track import HIT_HALF_WIDTH_M, SPACING_M, Track

_WIDTH_RANGE_M = (2.8, 5.6)
_GAP_RANGE_M = (2.2, 5.4)  # between cones on a straight
_MARGIN_M = 0.2  # the least room between a cone and the hit box of a car on the path
_SWING_M2 = 2.2  # times the curvature: how far the car's nose swings out in a corner
_SPAWN_M = 2.0  # into the first straight
_GATE_M = (5.5, 6.5)  # from the spawn to the pairs of orange cones

# Far from the small seeds of `tracks generate`, and from those of the built-in circuits.
SET_SEEDS = {
    "generated": range(1_000_000, 1_002_000),
    "generated_small": range(1_000_000, 1_000_160),
    "generated_validation": range(2_000_000, 2_000_032),
}
_ARRAYS = ("left", "right", "orange", "centreline", "widths_m", "start")


@cache
def set_fingerprints(name: str) -> tuple[str, ...]:
    """A seed and the generator's code decide a track, so nothing need be generated."""
    code = code_digest(__name__)
    return tuple(hashlib.sha256(f"{code} {seed}".encode()).hexdigest() for seed in SET_SEEDS[name])


@cache
def load_set(name: str) -> tuple[Track, ...]:
    """Generated once, and then read from the cache on disk."""
    seeds = {f"{name}_{index:03}": seed for index, seed in enumerate(SET_SEEDS[name])}

    def generate_all() -> dict[str, Any]:
        """One array for each field of all tracks, since thousands of arrays load slowly."""
        tracks = [generate(seed, stem) for stem, seed in seeds.items()]
        fields = {key: [getattr(track, key) for track in tracks] for key in _ARRAYS}
        ends = {f"{key}_ends": np.cumsum(list(map(len, fields[key]))) for key in _ARRAYS}
        return ends | {key: np.concatenate(fields[key]) for key in _ARRAYS}

    saved = cached_tree(_cache_key(name), generate_all)
    columns = [np.split(saved[key], saved[f"{key}_ends"][:-1]) for key in _ARRAYS]
    rows = zip(seeds, *columns, strict=True)
    return tuple(
        Track(stem, left, right, orange, True, centreline, widths_m, tuple(start.tolist()))
        for stem, left, right, orange, centreline, widths_m, start in rows
    )


def is_cached(name: str) -> bool:
    return (cache_dir() / f"{_cache_key(name)}.npz").is_file()


def _cache_key(name: str) -> str:
    return f"generated/{name}-{code_digest(__name__)[:16]}"


def generate(seed: int, name: str) -> Track:
    """Even seeds run counter-clockwise, odd ones clockwise."""
    track, _ = generate_with_path(seed, name)
    return track


def generate_with_path(seed: int, name: str) -> tuple[Track, Points]:
    """The circuit, and a path round it that a car can take without touching a cone."""
    from rlexp.envs.racing.tracks.base_path import random_path  # imports Numba

    rng = np.random.default_rng(seed)
    mean_width_m = rng.triangular(2.9, 3.2, 5.3)
    width_spread_m = rng.uniform(0.1, 0.6)
    widest_m = min(mean_width_m + 2 * width_spread_m, _WIDTH_RANGE_M[1])

    path, curvatures = random_path(rng, clearance_m=widest_m + 0.6)
    spawn = round(_SPAWN_M / SPACING_M)
    path, curvatures = np.roll(path - path[spawn], -spawn), np.roll(curvatures, -spawn)
    normals = 1j * geometry.tangents(path, closed=True)

    widths_m = mean_width_m + width_spread_m * _noise(rng, len(path), scale_m=6.0)
    widths_m = np.clip(widths_m, _WIDTH_RANGE_M[0], widest_m)
    shift_m = rng.uniform(0.03, 0.2) * _noise(rng, len(path), scale_m=3.0)
    shift_m -= rng.uniform(0, 9) * _apexes_per_m(curvatures)
    # The lane shifts, at the same width, to where the car has room on both sides.
    left_clearance_m, right_clearance_m = _clearance_m(-curvatures), _clearance_m(curvatures)
    shift_m = np.clip(shift_m, left_clearance_m - widths_m / 2, widths_m / 2 - right_clearance_m)

    gap_m, jitter_m = rng.uniform(2.6, 5.2), rng.uniform(0.02, 0.15)
    has_gate = rng.random() < 0.4
    gate = [round(ahead_m / SPACING_M) for ahead_m in _GATE_M] if has_gate else []
    edges, orange = [], []
    for side, clearance_m in ((1, left_clearance_m), (-1, right_clearance_m)):
        reach_m = widths_m / 2 + side * shift_m
        edge = path + side * reach_m * normals
        orange.append(edge[gate])
        indices = _cone_indices(rng, edge, curvatures, gap_m)
        if gate:
            indices = indices[(indices < gate[0] - 2) | (indices > gate[-1] + 2)]
        jittered_m = _at(indices, reach_m) + jitter_m * rng.normal(size=len(indices)).clip(-2, 2)
        offsets_m = side * np.maximum(jittered_m, _at(indices, clearance_m))
        edges.append(_at(indices, path) + offsets_m * _at(indices, normals))

    middle = path + geometry.smoothed(shift_m, 2.0, closed=True) * normals
    along_m = geometry.stations_m(middle, closed=True)
    even_m = geometry.even_stations_m(along_m[-1], SPACING_M, closed=True)
    indices = np.interp(even_m, along_m, np.arange(len(along_m)))
    centreline = _at(indices, middle)
    track = Track(
        name=name,
        left=geometry.to_xy(edges[0]),
        right=geometry.to_xy(edges[1]),
        orange=geometry.to_xy(np.concatenate(orange)),
        closed=True,
        centreline=geometry.to_xy(centreline),
        widths_m=_at(indices, widths_m),
        start=(0.0, 0.0, float(np.angle(centreline[1] - centreline[-1]))),
    )
    return (track.mirrored(), path.conj()) if seed % 2 else (track, path)


def _at(indices: Floats, values: np.ndarray) -> np.ndarray:
    """Values round the lap, at fractional indices."""
    return np.interp(indices, np.arange(len(values) + 1), geometry.looped(values, closed=True))


def _noise(rng: Generator, count: int, scale_m: float) -> Floats:
    """Smooth round the lap, with unit variance."""
    noise = geometry.smoothed(rng.normal(size=count), scale_m / SPACING_M, closed=True)
    return (noise - noise.mean()) / noise.std()


def _apexes_per_m(curvatures: Floats) -> Floats:
    """Peaks mid-corner. A lane pushed out there is sharper, and must be taken on a racing line."""
    near, far = (geometry.smoothed(curvatures, m / SPACING_M, closed=True) for m in (1.5, 3.5))
    return near - far


def _clearance_m(curvatures_away: Floats) -> Floats:
    """How far cones on one side must keep from the path, given how it bends away from them."""
    # The nose is still swung out for some metres after the corner ends.
    nearby = np.arange(len(curvatures_away)) + np.arange(-8, 3)[:, None]
    curvature = curvatures_away.take(nearby, mode="wrap").max(axis=0).clip(min=0)
    return HIT_HALF_WIDTH_M + _MARGIN_M + 0.08 + _SWING_M2 * curvature


def _cone_indices(rng: Generator, edge: Points, curvatures: Floats, gap_m: float) -> Floats:
    """Fractional indices into `edge`: unevenly spaced, closer in corners, now and then doubled."""
    curvature = geometry.smoothed(np.abs(curvatures), 3.0, closed=True)
    density = 1 + rng.uniform(0.3, 3.0) * curvature
    along = np.append(0.0, np.cumsum(np.abs(np.roll(edge, -1) - edge) * density))

    gaps = gap_m * rng.lognormal(0, rng.uniform(0.05, 0.3), math.ceil(along[-1] / _GAP_RANGE_M[0]))
    marks = np.cumsum(gaps.clip(*_GAP_RANGE_M))
    marks = marks[: np.searchsorted(marks, along[-1]) + 1]
    marks *= along[-1] / marks[-1]
    doubled = marks[rng.random(len(marks)) < rng.choice([0.0, 0.01, 0.05], p=[0.5, 0.4, 0.1])]
    marks = np.append(marks, doubled + rng.uniform(0.15, 0.7, len(doubled)))
    marks = np.sort((marks + rng.uniform(0, gap_m)) % along[-1])
    return np.interp(marks, along, np.arange(len(along)))
