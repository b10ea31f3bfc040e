"""The sets that come from the generator, and their cache on disk."""

import hashlib
from contextlib import suppress
from functools import cache
from typing import Any
from zipfile import BadZipFile

import numpy as np

from rlexp.core.files import atomic_write, cache_dir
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
    return tuple(hashlib.sha256(f"{_digest()} {seed}".encode()).hexdigest() for seed in SEEDS[name])


@cache
def load(name: str) -> tuple[Track, ...]:
    seeds = {f"{name}_{index:03}": seed for index, seed in enumerate(SEEDS[name])}
    path = cache_dir() / "generated" / f"{name}-{_digest()[:16]}.npz"
    with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile), np.load(path) as saved:
        columns = [np.split(saved[key], saved[f"{key}_ends"][:-1]) for key in _ARRAYS]
        return tuple(
            Track(stem, left, right, orange, True, centreline, widths_m, tuple(start.tolist()))
            for stem, left, right, orange, centreline, widths_m, start in zip(
                seeds, *columns, strict=True
            )
        )

    tracks = tuple(generate(seed, stem) for stem, seed in seeds.items())
    arrays: dict[str, Any] = {}
    for key in _ARRAYS:
        parts = [getattr(track, key) for track in tracks]
        arrays[key] = np.concatenate(parts)
        arrays[f"{key}_ends"] = np.cumsum([len(part) for part in parts])
    with suppress(OSError), atomic_write(path) as file:  # without a cache it is only slower
        np.savez(file, **arrays)
    return tracks


@cache
def _digest() -> str:
    return code_digest(__name__)
