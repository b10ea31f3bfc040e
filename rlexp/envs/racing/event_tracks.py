"""The layouts of acceleration and skidpad, with PacSim's dimensions, and each event's tracks."""

from collections.abc import Sequence

import numpy as np

from rlexp.core.errors import InputError
from rlexp.envs.racing.events import (
    ACCELERATION_M,
    SKIDPAD_HALF_WIDTH_M,
    SKIDPAD_LAP_M,
    SKIDPAD_RADIUS_M,
    SKIDPAD_START_M,
)
from rlexp.envs.racing.tracks.geometry import Points, from_xy, to_xy
from rlexp.envs.racing.tracks.sets import load_tracks
from rlexp.envs.racing.tracks.track import SPACING_M, Track

_STAGED_M = 2.0  # from the car's centre to the first gate of acceleration
_STRAIGHT_HALF_WIDTH_M = 1.9
_MAX_STAGED_M, _MAX_BEND_M = 8.0, 0.3
_EXIT_GATE_M = 10.2


def event_tracks(event: str, source: str | Sequence[str]) -> list[Track]:
    """The tracks of `source`, if they suit the event. `builtin` has a layout for each event."""
    if source == "builtin" and event in ("acceleration", "skidpad"):
        return [_acceleration() if event == "acceleration" else _skidpad()]
    if event == "skidpad":
        raise InputError("env.event=skidpad has a fixed layout. Leave env.tracks.test out.")
    tracks = load_tracks(source)
    for track in tracks:
        if event in ("autocross", "trackdrive") and not track.closed:
            raise InputError(
                f"env.event={event} needs a circuit, and {track.name} is open. Use env.event=lap."
            )
        if event == "acceleration" and not _is_drag_strip(track):
            raise InputError(
                f"env.event=acceleration needs a straight of at most {ACCELERATION_M:g} m from "
                f"gate to gate, which {track.name} is not. Leave env.tracks.test out."
            )
    return tracks


def _is_drag_strip(track: Track) -> bool:
    line = from_xy(track.centreline)
    is_straight = np.abs(((line - line[0]) / (line[-1] - line[0])).imag).max() * track.length_m
    is_short = track.length_m < ACCELERATION_M + _MAX_STAGED_M
    return not track.closed and is_short and is_straight < _MAX_BEND_M


def _acceleration() -> Track:
    edge = np.arange(5, ACCELERATION_M, 5) + 1j * _STRAIGHT_HALF_WIDTH_M
    gates = np.array([-0.3, 0.3, 74.7, 75.3]) + 1j * _STRAIGHT_HALF_WIDTH_M
    run_out = np.append(_both_sides(np.arange(80, 151, 5) + 1j * _STRAIGHT_HALF_WIDTH_M), 150)
    line = np.arange(-_STAGED_M, ACCELERATION_M + 0.01, SPACING_M) + 0j
    widths_m = np.full(len(line), 2 * _STRAIGHT_HALF_WIDTH_M)
    orange = np.append(_both_sides(gates), run_out)
    return Track(
        "acceleration", to_xy(edge), to_xy(edge.conj()), to_xy(orange), False, to_xy(line),
        widths_m, (-_STAGED_M, 0.0, 0.0), len(run_out), gate_m=_STAGED_M,
    )  # fmt: skip


def _skidpad() -> Track:
    """The centreline goes twice round the right circle, and then twice round the left."""
    around = -1j * np.exp(2j * np.pi * np.arange(16) / 16)  # from the gate, on the left circle
    inner = 1j * SKIDPAD_RADIUS_M + (SKIDPAD_RADIUS_M - SKIDPAD_HALF_WIDTH_M) * around
    outer = 1j * SKIDPAD_RADIUS_M + (SKIDPAD_RADIUS_M + SKIDPAD_HALF_WIDTH_M) * around[3:14]
    outer = np.append(outer, np.array([-7.76, 7.76]) + 1j * SKIDPAD_HALF_WIDTH_M)
    gate = _both_sides(np.array([-1.3 + 2j, 1.3 + 2j]))
    lanes = np.append(_both_sides(np.array([-15, -11.25, 11, 16, 21]) + 1.65j), 21)

    end_m = 4 * SKIDPAD_LAP_M + _EXIT_GATE_M
    along_m = np.linspace(SKIDPAD_START_M, end_m, round((end_m - SKIDPAD_START_M) / SPACING_M))
    on_circles_m = along_m.clip(0, 4 * SKIDPAD_LAP_M)
    left = 1j * SKIDPAD_RADIUS_M * (1 - np.exp(1j * on_circles_m / SKIDPAD_RADIUS_M))
    line = np.where(along_m < 2 * SKIDPAD_LAP_M, left.conj(), left) + along_m - on_circles_m
    blue, yellow = np.append(inner, outer.conj()), np.append(outer, inner.conj())
    return Track(
        "skidpad", to_xy(blue), to_xy(yellow), to_xy(np.append(gate, lanes)), False, to_xy(line),
        np.full(len(line), 2 * SKIDPAD_HALF_WIDTH_M), (SKIDPAD_START_M, 0.0, 0.0), len(lanes),
        gate_m=-SKIDPAD_START_M,
    )  # fmt: skip


def _both_sides(left: np.ndarray) -> Points:
    return np.append(left, left.conj())
