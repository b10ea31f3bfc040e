"""The sets that come from the generator, and their cache on disk."""

import hashlib
from functools import cache
from typing import Any

import numpy as np

from rlexp.core.archive import cached_tree
from rlexp.core.sources import code_digest
from rlexp.envs.racing.tracks.generator import generate
from rlexp.envs.racing.tracks.track import Track

# Far from the small seeds of `tracks generate`, and from those of the built-in circuits.
SEEDS = {
    "generated": range(1_000_000, 1_002_000),
    "generated_validation": range(2_000_000, 2_000_032),
}
_ARRAYS = ("left", "right", "orange", "centreline", "widths_m", "start")


@cache
def fingerprints(name: str) -> tuple[str, ...]:
    """A seed and the generator's code decide a track, so nothing need be generated."""
    code = code_digest(__name__)
    return tuple(hashlib.sha256(f"{code} {seed}".encode()).hexdigest() for seed in SEEDS[name])


@cache
def load(name: str) -> tuple[Track, ...]:
    seeds = {f"{name}_{index:03}": seed for index, seed in enumerate(SEEDS[name])}

    def generate_all() -> dict[str, Any]:
        """One array for each field of all tracks, since thousands of arrays load slowly."""
        tracks = [generate(seed, stem) for stem, seed in seeds.items()]
        fields = {key: [getattr(track, key) for track in tracks] for key in _ARRAYS}
        ends = {f"{key}_ends": np.cumsum(list(map(len, fields[key]))) for key in _ARRAYS}
        return ends | {key: np.concatenate(fields[key]) for key in _ARRAYS}

    saved = cached_tree(f"generated/{name}-{code_digest(__name__)[:16]}", generate_all)
    columns = [np.split(saved[key], saved[f"{key}_ends"][:-1]) for key in _ARRAYS]
    return tuple(
        Track(stem, left, right, orange, True, centreline, widths_m, tuple(start.tolist()))
        for stem, left, right, orange, centreline, widths_m, start in zip(
            seeds, *columns, strict=True
        )
    )
