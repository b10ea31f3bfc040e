"""Tracks as PacSim YAML or EUFS CSV, to the millimetre."""

from pathlib import Path
from typing import Any

import numpy as np
import yaml

from rlexp.core.errors import InputError
from rlexp.core.outputs import write_output
from rlexp.envs.racing.tracks import geometry
from rlexp.envs.racing.tracks.geometry import Floats
from rlexp.envs.racing.tracks.track import SPACING_M, Track


def write_track(track: Track, path: Path) -> None:
    """The suffix chooses the format."""
    writers = {".yaml": _pacsim_yaml, ".yml": _pacsim_yaml, ".csv": _eufs_csv}
    if path.suffix.lower() not in writers:
        raise InputError(f"Cannot write {path}: end its name in .yaml (PacSim) or .csv (EUFS).")
    with write_output(path) as file:
        file.write(writers[path.suffix.lower()](track).encode())


def _eufs_csv(track: Track) -> str:
    x, y, yaw = track.start
    big, small = track.orange_by_size()
    lines = ["tag,x,y,direction,x_variance,y_variance,xy_covariance"]
    lines.append(f"car_start,{x:z.3f},{y:z.3f},{yaw:z.4f},0.0,0.0,0.0")
    cones = {"blue": track.left, "yellow": track.right, "big_orange": big, "orange": small}
    for tag, positions in cones.items():
        lines += [f"{tag},{x:z.3f},{y:z.3f},0.0,0.01,0.01,0.0" for x, y in positions]
    return "\n".join(lines) + "\n"


def _pacsim_yaml(track: Track) -> str:
    x, y, yaw = track.start
    big, small = track.orange_by_size()
    gates = _gate_indices(track)
    posts = np.concatenate([_either_side(track, index, beyond_m=2.0) for index in gates])
    body = {
        "version": 1.0,
        "lanesFirstWithLastConnected": track.closed,
        "start": {"position": _position(x, y), "orientation": [0.0, 0.0, round(yaw, 4) + 0.0]},
        "earthToTrack": {"position": _position(0, 0), "orientation": [0.0, 0.0, 0.0]},
        "left": _edge(track, track.left, "blue", side=0),
        "right": _edge(track, track.right, "yellow", side=1),
        "time_keeping": _marks(posts, "timekeeping"),
        "unknown": _marks(big, "big-orange") + _marks(small, "small-orange"),
    }
    return yaml.safe_dump({"track": body}, sort_keys=False, default_flow_style=None)


def _gate_indices(track: Track) -> list[int]:
    """The centreline points of the timing lines."""
    if track.closed:
        count = len(track.centreline)
        return [round(track.gate_m / track.length_m * count) % count]
    # Any nearer the finish, and the two lines would be read back as one.
    return [round(min(track.gate_m, track.length_m / 3) / SPACING_M), -1]


def _edge(track: Track, cones: Floats, colour: str, side: int) -> list[dict[str, Any]]:
    """PacSim's lane ends with its edges, so invisible points carry them to start and finish."""

    def guide(end: int) -> list[dict[str, Any]]:
        point = _either_side(track, end, beyond_m=0.0)[side]
        needed = not track.closed and np.hypot(*(cones - point).T).min() > 3.0
        return _marks(point[None], "invisible") if needed else []

    return guide(0) + _marks(cones, colour) + guide(-1)


def _either_side(track: Track, index: int, beyond_m: float) -> Floats:
    """The points left and right of a centreline point, `beyond_m` outside the edges."""
    line = geometry.from_xy(track.centreline)
    left = 1j * geometry.tangents(line, track.closed)[index]
    reach = left * (track.widths_m[index] / 2 + beyond_m)
    return geometry.to_xy(line[index] + np.array([reach, -reach]))


def _marks(positions: Floats, label: str) -> list[dict[str, Any]]:
    return [{"position": _position(x, y), "class": label} for x, y in positions]


def _position(x: float, y: float) -> list[float]:
    return [round(float(x), 3) + 0.0, round(float(y), 3) + 0.0, 0.0]  # adding 0.0 clears -0.0
