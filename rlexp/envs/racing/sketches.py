"""Track maps for reports: the line coloured by speed, the cones hit, and where laps ended."""

import numpy as np

from rlexp.core.sketches import Layer, Sketch
from rlexp.core.task import Columns, Suite
from rlexp.envs.racing.tracks.sets import load_tracks
from rlexp.envs.racing.tracks.track import Track

_MAX_MAPS = 24


def track_maps(suite: Suite, steps: Columns) -> list[Sketch]:
    tracks = load_tracks(suite.options["tracks"])[:_MAX_MAPS]
    return [
        Sketch(
            figure=f"Tracks: {suite.name}",
            title=track.name,
            layers=_layers(track, {k: v[steps["case"] == track.name] for k, v in steps.items()}),
            axis_unit="m",
        )
        for track in tracks
    ]


def _layers(track: Track, steps: Columns) -> list[Layer]:
    position = np.column_stack([steps["x"], steps["y"]])
    first_lap = steps["episode"] == 0
    is_last = np.append(np.diff(steps["episode"]) != 0, True)
    ended_early = position[is_last & (steps["progress"] < track.length_m)]
    at_hits = position[np.diff(steps["cones"], prepend=0) > 0]
    hit = track.cones[np.linalg.norm(track.cones - at_hits[:, None], axis=2).argmin(axis=1)]
    speed_kmh = 3.6 * steps["speed"][first_lap].astype(np.float32)
    return [
        Layer(kind="points", data=track.left, colour="#1f5fd6", marker="."),
        Layer(kind="points", data=track.right, colour="#e0b400", marker="."),
        Layer(kind="points", data=track.orange, colour="#f2711c", marker="."),
        Layer(kind="line", data=position[first_lap], values=speed_kmh, label="Speed (km/h)"),
        Layer(kind="points", data=hit, colour="#d62728", marker="x", label="Cone hit"),
        Layer(kind="points", data=ended_early, colour="black", marker="s", label="Ended early"),
    ]
