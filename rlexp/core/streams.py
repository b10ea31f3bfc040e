"""Random streams for kernels: SplitMix64, whose whole state is one element of an array."""

import hashlib

import numpy as np

from rlexp.core.jit import inner

_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


def stream_key(*parts: object) -> int:
    """A 64-bit key that shares nothing with the key of any other `parts`."""
    return int.from_bytes(hashlib.sha256("\0".join(map(str, parts)).encode()).digest()[:8])


@inner
def draw_bits(streams: np.ndarray, i: int) -> np.uint64:
    """The next 64 random bits of stream `i`."""
    streams[i] += _GOLDEN_GAMMA
    bits = streams[i]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inner
def draw_uniform(streams: np.ndarray, i: int, low: float, high: float) -> float:
    """Uniform in [low, high)."""
    return low + (high - low) * (float(draw_bits(streams, i) >> np.uint64(11)) * 2.0**-53)


@inner
def draw_chance(streams: np.ndarray, i: int, probability: float) -> bool:
    return draw_uniform(streams, i, 0.0, 1.0) < probability


@inner
def draw_index(streams: np.ndarray, i: int, count: int) -> int:
    """Uniform in range(count)."""
    return min(int(draw_uniform(streams, i, 0.0, 1.0) * count), count - 1)
