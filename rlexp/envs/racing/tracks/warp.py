"""Bent and stretched copies of tracks, so that a policy cannot memorise a few circuits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rlexp.envs.racing.tracks import geometry
from rlexp.envs.racing.tracks.geometry import Floats
from rlexp.envs.racing.tracks.track import SPACING_M, Track

_WAVES, _WAVELENGTHS_M = 3, (15.0, 60.0)
_LENGTH_OF_ALL_COPIES_M, _COPIES = 250_000, (2, 200)


def with_warped_copies(tracks: Sequence[Track], share: float, strain: float) -> list[Track]:
    """Each track equally often: warped in `share` of its copies, by up to `strain`."""
    copies = int(np.clip(_LENGTH_OF_ALL_COPIES_M / sum(t.length_m for t in tracks), *_COPIES))
    rng, warped_copies = np.random.default_rng(0), round(share * copies)
    return [
        warped(track, strain * rng.random() ** 0.5, rng) if copy < warped_copies else track
        for track in tracks
        for copy in range(copies)
    ]


def warped(track: Track, strain: float, rng: np.random.Generator) -> Track:
    """Displaced by a sum of sine waves; no distance changes by more than the fraction `strain`."""
    wavenumbers = 2 * np.pi / rng.uniform(*_WAVELENGTHS_M, _WAVES)
    across, along, phases = np.exp(2j * np.pi * rng.random((3, _WAVES)))
    amplitudes_m = strain / _WAVES / wavenumbers * along

    def moved(xy: Floats) -> Floats:
        points = geometry.from_xy(xy)
        waves = (phases * np.exp(1j * wavenumbers * (points[:, None] * across).real)).imag
        return geometry.to_xy(points + waves @ amplitudes_m)

    line = geometry.resampled(geometry.from_xy(moved(track.centreline)), SPACING_M, track.closed)
    x, y, yaw = track.start
    start, ahead = geometry.from_xy(moved(np.array([[x, y], [x + np.cos(yaw), y + np.sin(yaw)]])))
    places = np.linspace(0, len(track.widths_m) - 1, len(line))
    return replace(
        track,
        left=moved(track.left),
        right=moved(track.right),
        orange=moved(track.orange),
        centreline=geometry.to_xy(line),
        widths_m=track.widths_m[places.round().astype(int)],
        start=(start.real, start.imag, float(np.angle(ahead - start))),
    )
