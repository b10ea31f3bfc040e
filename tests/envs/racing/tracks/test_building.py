import cmath
import math
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlexp.core.errors import InputError
from rlexp.envs.racing.tracks.generator import generate
from rlexp.envs.racing.tracks.geometry import from_xy
from rlexp.envs.racing.tracks.layout import Kind, Layout
from rlexp.envs.racing.tracks.reader import build_track

UTM = 691_000 + 5_335_000j
quick = settings(max_examples=15, derandomize=True, deadline=None, database=None)


def straight(xs):
    return [(colour, x, y) for colour, y in (("blue", 2), ("yellow", -2)) for x in xs]


def assert_survives_scrambling(track, seed):
    """Shuffled, turned, moved to map coordinates, with repeats and strays: still the same track."""
    rng = np.random.default_rng(seed)
    line, turn = from_xy(track.centreline), cmath.rect(1, rng.uniform(0, math.tau))
    around = rng.choice(line, 300) + from_xy(rng.normal(0, 15, (300, 2)))
    strays = around[abs(around[:, None] - line).min(axis=1) > 7][:8]
    layout = Layout(start=UTM, start_yaw=track.start[2] + cmath.phase(turn))
    for kind, cones in (
        (Kind.BLUE, [*from_xy(track.left), *from_xy(track.left[:3]), *strays[:4]]),
        (Kind.YELLOW, [*from_xy(track.right), *strays[4:]]),
        (Kind.BIG_ORANGE, from_xy(track.orange)),
    ):
        layout.marks[kind] = list(rng.permutation(cones) * turn + UTM)

    found = build_track("scrambled", layout)

    assert found.closed
    assert found.length_m == pytest.approx(track.length_m, rel=0.05)
    assert abs((from_xy(found.centreline)[:, None] - UTM) / turn - line).min(axis=1).max() < 1.2
    for cones, expected in ((found.left, track.left), (found.right, track.right)):
        assert len(cones) == len(expected)
        assert abs((from_xy(cones)[:, None] - UTM) / turn - from_xy(expected)).min(1).max() < 1e-6


@quick
@given(st.integers(0, 300))
def test_generated_circuits_survive_scrambling(seed):
    assert_survives_scrambling(generate(seed, "track"), seed)


def test_real_circuits_survive_scrambling(real_circuits):
    for seed, track in enumerate(real_circuits):
        assert_survives_scrambling(track, seed)


@mock.patch("rlexp.envs.racing.tracks.lane_search._MAX_TRIED_M", 1)  # one round of trial colours
@settings(quick, max_examples=70)
@given(st.lists(st.tuples(st.sampled_from(Kind), *[st.integers(-4, 4)] * 2), min_size=30))
def test_any_heap_of_cones_gives_a_track_or_a_message(marks):
    layout = Layout()
    for index, (kind, x, y) in enumerate(marks):
        by_side = Kind.BLUE if y > 0 else Kind.YELLOW
        layout.marks[by_side if index % 4 else kind].append(complex(3 * x, 3 * y))
    try:
        track = build_track("heap", layout)
    except InputError as error:
        assert str(error).endswith(".")
    else:
        assert np.isfinite(track.centreline).all()
        assert track.widths_m.min() >= 1.7


def test_a_ring_has_the_geometry_of_its_circle(read, ring):
    track = read(ring)
    assert abs(from_xy(track.centreline) - 20j) == pytest.approx(20, abs=0.08)
    assert track.length_m == pytest.approx(math.tau * 20, rel=0.005)
    assert track.half_width_m == pytest.approx(2, abs=0.03)
    assert track.start == pytest.approx((0, 0, 0), abs=0.01)
    assert track.centreline[0] == pytest.approx((0, 0), abs=0.08)
    assert track.notes == ()


def test_colours_give_the_direction_unless_a_start_contradicts_them(read, ring):
    swapped = [("yellow" if colour == "blue" else "blue", x, y) for colour, x, y in ring]
    assert math.cos(read(swapped).start[2]) == pytest.approx(-1, abs=1e-3)
    with pytest.raises(InputError, match=r"blue on the car's right\. Swap blue and yellow"):
        read([*swapped, ("car_start", 0, 0, 0)])


@pytest.mark.parametrize("stray", [("blue", 22.6, 22), ("yellow", 17.5, 21.5), ("blue", 0, 20)])
def test_a_stray_is_set_aside_and_named(read, ring, stray):
    track = read([*ring, stray])
    assert (len(track.left), len(track.right)) == (36, 36)
    assert track.strays.tolist() == [list(stray[1:])]
    assert track.notes == (f"stray cones set aside: 1, at ({stray[1]:.1f}, {stray[2]:.1f})",)


def test_orange_cones_that_fill_a_gap_shape_the_centreline(read, ring):
    gated = [("big_orange" if x > 5 and y < 13 else colour, x, y) for colour, x, y in ring]
    track = read(gated)
    assert len(track.orange) > 8
    assert abs(from_xy(track.centreline) - 20j) == pytest.approx(20, abs=0.8)


def test_a_start_on_a_cone_moves_to_the_centreline(read, ring):
    track = read([*ring, ("car_start", 0, 1.5, 0)])
    assert track.start[:2] == pytest.approx((0, 0), abs=0.08)
    assert "a start on a cone" in track.notes[0]


def test_without_a_start_the_car_stands_six_metres_before_the_gate(read, ring):
    moved = [(c, x + 500, y) for c, x, y in [*ring, ("big_orange", 0, 38), ("big_orange", 0, 42)]]
    expected = 500 + 20j + cmath.rect(20, math.pi / 2 - 6 / 20)
    assert complex(*read(moved).start[:2]) == pytest.approx(expected, abs=0.2)


def test_an_open_track_runs_from_the_start_to_its_last_gate_or_cones(read):
    lane = [*straight(range(5, 61, 5)), ("car_start", -3, 0, 0)]
    track = read(lane)
    assert not track.closed
    assert track.centreline[[0, -1]] == pytest.approx(np.array([[-3, 0], [60, 0]]), abs=0.01)
    gate = [("big_orange", 65, y) for y in (2, -2)]
    assert read(lane + gate).length_m == pytest.approx(68, abs=0.01)


def test_a_circuit_with_a_long_gap_is_not_passed_off_as_a_short_track(read, ring):
    broken = [row for row in ring if row[2] < 30]
    with pytest.raises(InputError, match=r"breaks off at .* Add the cones that close"):
        read([*broken, ("car_start", 0, 0, 0)])


def test_undrivable_layouts_are_refused_with_their_cause(read, ring):
    angles = np.linspace(0, math.tau, 70, endpoint=False)
    eight = 40 * np.sin(angles) + 20j * np.sin(2 * angles)
    left = 2j * np.sign(np.roll(eight, -1) - np.roll(eight, 1))
    edges = {"blue": eight + left, "yellow": eight - left}
    crossing = [(c, p.real, p.imag) for c in edges for p in edges[c] if abs(p) > 2.5]
    for rows, cause in (
        ([(c, 20 * x, 20 * y) for c, x, y in ring], "80.0 m apart.*in metres"),
        ([(c, 48 + x * 1e-5, 11 + y * 1e-5) for c, x, y in ring], "latitude"),
        ([(c, x / 4, y / 4) for c, x, y in ring], r"1\.0 m apart"),
        ([(c, x + 1e9, y) for c, x, y in ring], "1e.09 m out"),
        (ring[:36], "0 yellow"),
        (ring + [(c, x + 100, y) for c, x, y in ring], "separate lanes"),
        (crossing, "cross"),
        (straight(range(13_000)), "limit is 25,000"),
    ):
        with pytest.raises(InputError, match=cause):
            read(rows)


def oval(scale, width_m):
    """A centreline file with corners of 6 m radius, before its positions are scaled."""
    corner = 6 * np.exp(1j * np.linspace(-math.pi / 2, math.pi / 2, 19))
    half = np.concatenate([np.arange(100) - 6j, 100 + corner])
    rows = (
        f"{p.real},{p.imag},{width_m / 2},{width_m / 2}\n"
        for p in scale * np.append(half, 100 - half)
    )
    return "x,y,right_width,left_width\n" + "".join(rows)


@pytest.mark.parametrize(
    ("scale", "advice"), [(0.1, "1:10 scale"), (100, "centimetres"), (1000, "millimetres")]
)
def test_a_file_at_another_scale_is_told_the_conversion(read, ring, scale, advice):
    for content in ([(c, scale * x, scale * y) for c, x, y in ring], oval(scale, 4 * scale)):
        with pytest.raises(InputError, match=advice):
            read(content)


@pytest.mark.parametrize(("width_m", "advice"), [(2.2, "1:10 scale"), (4, "Check its scale")])
def test_a_model_centreline_as_wide_as_a_car_is_not_asked_for_colours(read, width_m, advice):
    with pytest.raises(InputError, match=advice) as refusal:
        read(oval(0.1, width_m))
    assert "colour" not in str(refusal.value).partition(": ")[2]


def test_a_drivable_lane_of_a_models_width_gets_a_note(read):
    assert "1:10 scale" in read(oval(1, 2.2)).notes[0]


def test_a_centreline_of_23_km_is_read(read):
    points = 23_000 / math.tau * np.exp(1j * np.linspace(0, math.tau, 4600))
    text = "x,y,right_width,left_width\n" + "".join(f"{p.real},{p.imag},6,6\n" for p in points)
    assert read(text).length_m == pytest.approx(23_000, rel=0.001)
