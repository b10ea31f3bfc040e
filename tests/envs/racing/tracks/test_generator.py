import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlexp.envs.racing.tracks.generator import generate, generate_with_path

REAR_AXLE_M, TIGHTEST_TURN_M = 0.775, 3.75
any_seed = given(st.integers(0, 500))
quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)


@pytest.fixture(scope="module")
def tracks():
    return [generate(seed, "track") for seed in range(80)]


def as_complex(xy):
    return xy[:, 0] + 1j * xy[:, 1]


def radii_m(track):
    """Of the circles through points 2 m apart: the product of the sides over four areas."""
    b = as_complex(track.centreline)
    a, c = np.roll(b, 4), np.roll(b, -4)
    return abs((b - a) * (c - b) * (a - c)) / (2 * abs(((b - a).conj() * (c - a)).imag) + 1e-9)


@quick
@any_seed
def test_a_bicycle_laps_it_within_full_lock_and_touches_no_cone(seed):
    track, path = generate_with_path(seed, "track")
    cones = as_complex(np.vstack([track.left, track.right, track.orange]))
    yaw, yaws, slips = track.start[2], [], []
    for step in (np.roll(path, -1) - path).tolist():
        yaws.append(yaw)
        for _ in range(5):  # the centre follows the path, and the rear axle trails it
            slip = math.sin(math.atan2(step.imag, step.real) - yaw)
            yaw += slip * abs(step) / 5 / REAR_AXLE_M
            slips.append(slip)

    steering = np.reshape(slips, (-1, 5)).mean(axis=1)
    assert abs(steering).max() <= REAR_AXLE_M / TIGHTEST_TURN_M
    seen = (cones - path[:, None]) * np.exp(-1j * np.array(yaws))[:, None]
    assert not np.any((abs(seen.real) < 1.65 + 0.1) & (abs(seen.imag) < 0.85 + 0.1))


@quick
@any_seed
def test_it_is_an_even_closed_line_with_blue_on_its_left(seed):
    track = generate(seed, "track")
    line = as_complex(track.centreline)
    steps = np.roll(line, -1) - line
    assert abs(steps) == pytest.approx(0.5, abs=0.01)
    assert 120 <= track.length_m <= 400
    assert 2.8 <= track.widths_m.min() <= track.widths_m.max() <= 5.6
    for cones, side in ((track.left, 1), (track.right, -1)):
        near = abs(as_complex(cones)[:, None] - line).argmin(axis=1)
        leftwards_m = ((as_complex(cones) - line[near]) / np.sign(steps[near])).imag
        assert side * leftwards_m == pytest.approx(track.widths_m[near] / 2, abs=0.75)
    turns = np.angle(np.roll(steps, -1) / steps).sum() / math.tau
    assert turns == pytest.approx(-1 if seed % 2 else 1)


def test_a_seed_decides_the_track(tracks):
    assert np.array_equal(generate(7, "again").left, tracks[7].left)
    assert len({track.length_m for track in tracks}) == len(tracks)
    assert 0.2 < np.mean([len(track.orange) == 4 for track in tracks]) < 0.6


def test_it_covers_the_hard_end_of_the_real_training_circuits(tracks, real_circuits):
    held_out = {"FSG24", "FSI24", "FSCZ24", "FSE24", "FSS22_V2"}

    def hardness(tracks):
        radii = np.concatenate([radii_m(track) for track in tracks])
        widths = np.concatenate([track.widths_m for track in tracks])
        return np.mean([radii < 4, widths < 3.1, (radii < 6) & (widths < 3.3)], axis=1)

    real = hardness([track for track in real_circuits if track.name not in held_out])
    assert np.all(hardness(tracks) > real)


def test_mirroring_reflects_and_swaps_colours(tracks):
    track = tracks[0]
    mirrored = track.mirrored()
    assert np.array_equal(as_complex(mirrored.left), as_complex(track.right).conj())
    assert np.array_equal(as_complex(mirrored.centreline), as_complex(track.centreline).conj())
    assert mirrored.start[2] == -track.start[2]
    assert (mirrored.name, mirrored.length_m) == (track.name, track.length_m)
