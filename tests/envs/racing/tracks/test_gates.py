import json
import math

import numpy as np
import pytest
import yaml

from rlexp.envs.racing.tracks.formats.writers import write_track
from rlexp.envs.racing.tracks.reader import read_track


def gate_on_ring(along_m):
    angle = along_m / 20
    return [("big_orange", r * math.sin(angle), 20 - r * math.cos(angle)) for r in (17.7, 22.3)]


@pytest.mark.parametrize(
    ("gates_m", "expected_m"), [([], 6), ([9, 10], 9.5), ([70, 30], 30), ([-2], 0), ([-25], 100.7)]
)
def test_the_gate_is_the_first_ahead_of_the_car(read, ring, gates_m, expected_m):
    track = read(ring + [cone for along_m in gates_m for cone in gate_on_ring(along_m)])
    assert track.gate_m == pytest.approx(expected_m, abs=0.3)


def test_an_open_tracks_finish_is_not_its_start_gate(read):
    lane = [(c, x, y) for c, y in (("blue", 2), ("yellow", -2)) for x in range(0, 61, 5)]
    finish, start = ([("timekeeping", x, y) for y in (4, -4)] for x in (58, 3))
    assert read(lane + finish).gate_m == 6
    assert read(lane + finish + start).gate_m == pytest.approx(3, abs=0.01)
    skewed = [("timekeeping", 10, -2), ("timekeeping", 14, 6)]
    assert read(lane + finish + skewed).gate_m == pytest.approx(11, abs=0.01)


def test_layout_json_gives_its_timing_line(read, ring):
    colours, xs, ys = zip(*ring, strict=True)
    text = json.dumps({"x": xs, "y": ys, "color": colours, "timing_line_position": [20, 20]})
    assert read(text, "a.json").gate_m == pytest.approx(math.tau * 20 / 4, abs=0.2)


def test_a_written_track_keeps_its_gate(read, ring, tmp_path):
    write_track(read(ring + gate_on_ring(30)), tmp_path / "copy.yaml")
    assert read_track(tmp_path / "copy.yaml").gate_m == pytest.approx(30, abs=0.3)


def test_real_gates_lie_on_the_line_between_their_posts(shared_tracks, real_circuits):
    for track in real_circuits:
        text = (shared_tracks / "pacsim" / f"{track.name}.yaml").read_text()
        posts = yaml.load(text, yaml.CSafeLoader)["track"]["time_keeping"]
        first, second = (complex(*post["position"][:2]) for post in posts)
        line = track.centreline[:40] @ [1, 1j]
        gate = np.interp(track.gate_m, np.arange(40) * abs(line[1] - line[0]), line)
        assert abs(((gate - first) / np.sign(second - first)).imag) < 0.05, track.name
    acceleration = read_track(shared_tracks / "samples/pacsim/acceleration.yaml")
    assert acceleration.gate_m == pytest.approx(2, abs=0.05)
