import math

import numpy as np
import pytest

from rlexp.envs.racing.tracks.reader import read_track


@pytest.fixture(autouse=True)
def empty_data_dir(tmp_path, monkeypatch):
    monkeypatch.setenv("RLEXP_DATA", str(tmp_path / "data"))


@pytest.fixture(scope="session")
def shared_tracks(shared):
    return shared / "tracks"


@pytest.fixture(scope="session")
def real_circuits(shared_tracks):
    return [read_track(path) for path in sorted(shared_tracks.glob("pacsim/*.yaml"))]


@pytest.fixture
def ring():
    """Rows of colour, x, y: a counter-clockwise lane of radius 20 m and width 4 m, from (0, 0)."""
    angles = np.linspace(0, 2 * np.pi, 36, endpoint=False)
    return [
        (colour, round(radius * math.sin(angle), 3), round(20 - radius * math.cos(angle), 3))
        for colour, radius in (("blue", 18), ("yellow", 22))
        for angle in angles.tolist()
    ]


@pytest.fixture
def read(tmp_path):
    """Reads text, bytes, or rows of colour, x, y and perhaps direction, as a track file."""

    def read(content, name="track.csv"):
        if isinstance(content, list):
            content = "tag,x,y,direction\n" + "\n".join(",".join(map(str, row)) for row in content)
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_track(path)

    return read


@pytest.fixture(scope="session")
def distances_to_loop():
    """From each point to a closed polyline, by brute force."""

    def distances(points, corners):
        sides = np.roll(corners, -1, axis=0) - corners
        offsets = points[:, None] - corners
        shares = ((offsets * sides).sum(axis=2) / (sides**2).sum(axis=1)).clip(0, 1)
        return np.linalg.norm(offsets - shares[..., None] * sides, axis=2).min(axis=1)

    return distances
