"""Pictures for reports: the driven line, traces beside `pursuit`, and where episodes failed."""

from dataclasses import replace
from typing import Any

import numpy as np

from rlexp.core.sketches import Layer, Sketch
from rlexp.core.task import Columns, Setup, Suite
from rlexp.envs.racing.env import RacingEnv
from rlexp.envs.racing.event_tracks import event_tracks
from rlexp.envs.racing.settings import RacingSettings, RandomisationRanges
from rlexp.envs.racing.tracks.track import Track

_MAX_MAPS, _MAX_FAILURE_MAPS = 24, 8
_MAX_TRACE_STEPS = 1500
_CAUSE_STYLES = {  # Okabe and Ito's colours
    "cones": ("#d55e00", "x"), "left_track": ("#000000", "s"), "off_course": ("#cc79a7", "^"),
    "wrong_way": ("#009e73", "v"), "stalled": ("#56b4e9", "o"), "time_limit": ("#777777", "D"),
    "no_stop": ("#882255", "P"), "stopped_early": ("#117733", "*"),
}  # fmt: skip


def track_maps(suite: Suite, steps: Columns) -> list[Sketch]:
    return [
        Sketch(
            figure=f"Tracks: {suite.name}",
            title=track.name,
            layers=_layers(track, _rows(steps, steps["case"] == track.name)),
            axis_unit="m",
        )
        for track in _tracks(suite)[:_MAX_MAPS]
    ]


def traces(task: RacingSettings, suite: Suite, steps: Columns) -> list[Sketch]:
    """The suite's first episode, beside `pursuit` on the same track with the same friction."""
    first = (steps["case"] == suite.cases[0]) & (steps["episode"] == 0)
    own = _rows(steps, np.flatnonzero(first)[:_MAX_TRACE_STEPS])
    reference, sketches = _pursuit(task, suite, own["mu"][0]), []
    quantities = (("speed", 3.6, "Speed (km/h)"), ("steering_angle", 180 / np.pi, "Steering (°)"))
    for key, factor, label in quantities:
        ours, theirs = (
            np.column_stack([lap["progress"], factor * lap[key]]).astype(np.float32)
            for lap in (own, reference)
        )
        layers = [
            Layer(kind="line", data=theirs, colour="#999999", label="pursuit"),
            Layer(kind="line", data=ours),
        ]
        figure, axis_labels = f"Traces: {suite.name}", ("Distance (m)", label)
        sketches.append(
            Sketch(figure=figure, title=suite.cases[0], layers=layers, axis_labels=axis_labels)
        )
    return sketches


def failure_maps(suite: Suite, episodes: Columns) -> list[Sketch]:
    """For the tracks on which most episodes fail."""
    names, causes = episodes.get("track", episodes["case"]), episodes["failure"]
    ends = np.column_stack([episodes["end_x"], episodes["end_y"]])
    failed = {track: (names == track.name) & (causes != "") for track in _tracks(suite)}
    sketches = []
    for track in sorted(failed, key=lambda track: -failed[track].sum())[:_MAX_FAILURE_MAPS]:
        layers = _cone_layers(track.mirrored() if suite.options.get("mirror") else track)
        for cause, (colour, marker) in _CAUSE_STYLES.items():
            at, label = ends[failed[track] & (causes == cause)], cause.replace("_", " ")
            layers.append(Layer(kind="points", data=at, colour=colour, marker=marker, label=label))
        if count := failed[track].sum():
            title = f"{track.name}: {count} of {(names == track.name).sum()}"
            figure = f"Failures: {suite.name}"
            sketches.append(Sketch(figure=figure, title=title, layers=layers, axis_unit="m"))
    return sketches


def _rows(steps: Columns, chosen: np.ndarray) -> Columns:
    return {name: column[chosen] for name, column in steps.items()}


def _tracks(suite: Suite) -> list[Track]:
    return event_tracks(suite.options.get("event", "lap"), suite.options["tracks"])


def _pursuit(task: RacingSettings, suite: Suite, friction: float) -> Columns:
    car = task.car.model_copy(update={"friction": float(friction) / (1 - task.low_grip)})
    task = task.model_copy(update={"car": car, "randomisation": RandomisationRanges(enabled=False)})
    env = RacingEnv(task, Setup(1, {}, suite=replace(suite, cases=suite.cases[:1])))
    env.reset(seed=0, options={"cases": 0})
    policy = env.baseline("pursuit")
    rows: list[Any] = []
    while env.live[0] and len(rows) < _MAX_TRACE_STEPS:
        rows.append(env.cars[["progress_m", "speed_mps", "steering_rad"]].item())
        env.play(policy(env.obs))
    return dict(zip(("progress", "speed", "steering_angle"), np.transpose(rows), strict=True))


def _cone_layers(track: Track) -> list[Layer]:
    groups = ((track.left, "#1f5fd6"), (track.right, "#e0b400"), (track.orange, "#f2711c"))
    return [Layer(kind="points", data=cones, colour=colour, marker=".") for cones, colour in groups]


def _layers(track: Track, steps: Columns) -> list[Layer]:
    position = np.column_stack([steps["x"], steps["y"]])
    first_lap = steps["episode"] == 0
    is_last = np.append(np.diff(steps["episode"]) != 0, True)
    ended_early = position[is_last & (steps["progress"] < track.length_m)]
    at_hits = position[np.diff(steps["cones"], prepend=0) > 0]
    hit = track.cones[np.linalg.norm(track.cones - at_hits[:, None], axis=2).argmin(axis=1)]
    speed_kmh = 3.6 * steps["speed"][first_lap].astype(np.float32)
    return [
        *_cone_layers(track),
        Layer(kind="line", data=position[first_lap], values=speed_kmh, label="Speed (km/h)"),
        Layer(kind="points", data=hit, colour="#d62728", marker="x", label="Cone hit"),
        Layer(kind="points", data=ended_early, colour="black", marker="s", label="Ended early"),
    ]
