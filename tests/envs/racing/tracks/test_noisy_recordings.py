"""Generated circuits as a car might record them: shuffled, with cones missing or miscoloured."""

import numpy as np
import pytest

from rlexp.core.errors import InputError
from rlexp.envs.racing.tracks.generator import generate


def recording(track, rng, missing=0.0, miscoloured=0):
    cones = np.vstack([track.left, track.right])
    is_blue = np.arange(len(cones)) < len(track.left)
    kept = rng.permutation(len(cones))[round(missing * len(cones)) :]
    is_blue[kept[:miscoloured]] ^= True
    rows = [("blue" if is_blue[i] else "yellow", *cones[i]) for i in rng.permutation(kept)]
    return rows + [("big_orange", *cone) for cone in track.orange]


@pytest.mark.parametrize("noise", [{"missing": 0.1}, {"miscoloured": 2}], ids=str)
def test_a_noisy_recording_is_read_right_or_refused(read, distances_to_loop, noise):
    refusals = []
    for seed in range(30):
        track = generate(seed, "truth")
        try:
            found = read(recording(track, np.random.default_rng(seed), **noise))
        except InputError as error:
            refusals.append(str(error))
            continue
        assert found.closed, seed
        assert found.length_m == pytest.approx(track.length_m, rel=0.05), seed
        assert distances_to_loop(found.centreline, track.centreline).max() < 1.5, seed
        assert distances_to_loop(track.centreline, found.centreline).max() < 1.5, seed
    assert len(refusals) <= 2, refusals


def test_one_edge_carries_the_lane_round_a_long_gap_in_the_other(read, ring):
    track = read([row for row in ring if row[0] == "blue" or row[2] < 37])
    assert track.closed
    assert np.hypot(*(track.centreline - (0, 20)).T) == pytest.approx(20, abs=0.3)


def test_a_broken_circuit_without_a_start_is_not_read_as_an_open_track(read):
    angles = np.linspace(0.25, 2 * np.pi - 0.25, 90)
    edges = {"blue": 58, "yellow": 62}
    rows = [(c, r * np.sin(a), 60 + r * np.cos(a)) for c, r in edges.items() for a in angles]
    with pytest.raises(InputError, match=r"breaks off at .* Add the cones that close"):
        read(rows)


def test_a_u_shaped_lane_stays_open(read):
    rows = [("car_start", -30, -5, 0)]
    for colour, radius in (("blue", 3), ("yellow", 7)):
        bend = radius * np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, 6))
        rows += [(colour, point.real, point.imag) for point in bend]
        rows += [(colour, x, y) for x in range(-30, 0, 3) for y in (-radius, radius)]
    assert not read(rows).closed
