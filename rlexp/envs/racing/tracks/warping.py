"""Bent and stretched copies of tracks, so that a policy cannot learn a few circuits by heart."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rlexp.envs.racing.tracks import curves
from rlexp.envs.racing.tracks.curves import Floats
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
    """Waves move the ground, so that no distance changes by more than the share `strain`."""
    wavenumbers = 2 * np.pi / rng.uniform(*_WAVELENGTHS_M, _WAVES)
    across, along, phases = np.exp(2j * np.pi * rng.random((3, _WAVES)))
    amplitudes_m = strain / _WAVES / wavenumbers * along

    def moved(xy: Floats) -> Floats:
        points = curves.from_xy(xy)
        waves = (phases * np.exp(1j * wavenumbers * (points[:, None] * across).real)).imag
        return curves.to_xy(points + waves @ amplitudes_m)

    line = curves.resampled(curves.from_xy(moved(track.centreline)), SPACING_M, track.closed)
    x, y, yaw = track.start
    start, ahead = curves.from_xy(moved(np.array([[x, y], [x + np.cos(yaw), y + np.sin(yaw)]])))
    places = np.linspace(0, len(track.widths_m) - 1, len(line))
    return replace(
        track,
        left=moved(track.left),
        right=moved(track.right),
        orange=moved(track.orange),
        centreline=curves.to_xy(line),
        widths_m=track.widths_m[places.round().astype(int)],
        start=(start.real, start.imag, float(np.angle(ahead - start))),
    )
