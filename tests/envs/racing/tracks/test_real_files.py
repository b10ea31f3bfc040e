"""Against other people's files, and figures worked out from them independently."""

import csv

import numpy as np
import pytest
import yaml

from rlexp.core.errors import InputError
from rlexp.envs.racing.tracks.measurements import measurements
from rlexp.envs.racing.tracks.reader import read_track

REFUSED = {
    "eufs_sim/skidpad.csv": "env.event=skidpad",
    "pacsim/skidpad.yaml": "env.event=skidpad",
    "eufs_sim/track_created.csv": r"between 1\.7 m \(the car\)",
    "pacsim/gripMap.yaml": "not a track file",
}


def test_samples_agree_with_their_expected_figures(shared_tracks):
    with (shared_tracks / "samples" / "expected.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["path"] not in REFUSED]
    assert len(rows) > 10
    for row in rows:
        track = read_track(shared_tracks / "samples" / row["path"])
        assert track.closed == (row["closed_or_open"] == "closed"), row
        length_m = track.length_m if track.closed else float(measurements(track)["edges_m"])
        assert length_m == pytest.approx(float(row["centreline_length_m"]), rel=0.03), row
        if in_file := sum(int(row[colour]) for colour in ("blue", "yellow", "orange")):
            repeats = in_file - len(track.left) - len(track.right) - len(track.orange)
            assert track.notes == ((f"repeated cones dropped: {repeats}",) if repeats else ()), row


@pytest.mark.parametrize("name", REFUSED)
def test_undrivable_samples_are_refused(shared_tracks, name):
    with pytest.raises(InputError, match=REFUSED[name]):
        read_track(shared_tracks / "samples" / name)


@pytest.mark.parametrize("source", ["pacsim", "fssim"])
def test_acceleration_ends_at_its_timing_line(shared_tracks, source):
    track = read_track(shared_tracks / "samples" / source / "acceleration.yaml")
    assert track.centreline[[0, -1]] == pytest.approx(np.array([[-2, 0], [75, 0]]), abs=0.03)


def test_the_centreline_stays_between_the_edges_as_listed(
    shared_tracks, real_circuits, distances_to_loop
):
    assert len(real_circuits) == 14
    for track in real_circuits:
        text = (shared_tracks / "pacsim" / f"{track.name}.yaml").read_text()
        listed = yaml.load(text, yaml.CSafeLoader)["track"]
        distances_m = []
        for side, cones in (("left", track.left), ("right", track.right)):
            edge = np.array([cone["position"][:2] for cone in listed[side]])
            distances_m.append(distances_to_loop(track.centreline, edge))
            assert len(cones) == sum("orange" not in cone["class"] for cone in listed[side])
        assert abs(distances_m[0] - distances_m[1]).max() / 2 < 0.35, track.name
        assert np.hypot(*np.diff(track.centreline, axis=0).T) == pytest.approx(0.5, abs=0.01)


def test_real_circuits_start_at_the_origin_clear_of_cones(real_circuits):
    for track in real_circuits:
        x, y, yaw = track.start
        cones = np.vstack([track.left, track.right, track.orange]) @ [1, 1j] * np.exp(-1j * yaw)
        assert (x, y) == (0, 0)
        assert not np.any((abs(cones.real) < 1.65) & (abs(cones.imag) < 0.85)), track.name
    turn_left = [t.name for t in real_circuits if measurements(t)["direction"] != "clockwise"]
    assert turn_left == ["FSO20", "FSS22_V1", "FSS22_V2"]
