"""From cones of each colour to a lane that a car fits through."""

from contextlib import suppress

import numpy as np

from rlexp.core.errors import InputError
from rlexp.envs.racing.tracks import curves
from rlexp.envs.racing.tracks.centreline import Lane
from rlexp.envs.racing.tracks.curves import Floats, Points
from rlexp.envs.racing.tracks.layout import place
from rlexp.envs.racing.tracks.ordering import NO_LANE, find_edges
from rlexp.envs.racing.tracks.strays import nearest, without_intruders
from rlexp.envs.racing.tracks.track import HIT_HALF_WIDTH_M

ON_EDGE_M = 1.0  # a cone this near an edge is part of it
_CAR_WIDTH_M = 2 * HIT_HALF_WIDTH_M
_WIDEST_M = 50.0
_KINK_RADIUS_M = 1.8  # half what the car can turn on
_CROSSING_M = 60.0  # the most of a lane that a crossing is taken to interrupt
_MOST_ROUNDS = 8
_SUSPECTS = 6  # the cones nearest a fault, one of which may be its cause


def find_lane(blue: Points, yellow: Points, stand_ins: Points) -> Lane:
    """`stand_ins` are orange cones and other marks, which may take the place of edge cones."""
    _refuse_skidpad(np.concatenate([blue, yellow]))
    width_m = _usual_width_m(blue, yellow)
    blue, yellow = without_intruders(blue, yellow, width_m)
    lane = Lane(find_edges(blue, yellow, width_m))

    # The lane so far tells which side a stand-in is on, and each round reaches further into a gap.
    for _ in range(_MOST_ROUNDS):
        stations_m, offsets_m = lane.locate(stand_ins)
        on_edge = np.abs(np.abs(offsets_m) - lane.widths_at(stations_m) / 2) < ON_EDGE_M
        if not on_edge.any():
            break
        blue = np.union1d(blue, stand_ins[on_edge & (offsets_m > 0)])
        yellow = np.union1d(yellow, stand_ins[on_edge & (offsets_m < 0)])
        stand_ins = stand_ins[~on_edge]
        lane = Lane(find_edges(blue, yellow, width_m))

    _refuse_crossing(lane)
    for _ in range(_MOST_ROUNDS):
        if not len(_faults(lane)) or not (repair := _repair(lane, blue, yellow, width_m)):
            break
        lane, blue, yellow = repair
    if len(faults := _faults(lane)):
        raise InputError(
            f"no car fits through at {place(faults[0])}: the lane is under {_CAR_WIDTH_M} m wide "
            "there, doubles back or crosses itself. Check the cones' positions and colours."
        )
    return lane


def _refuse_skidpad(cones: Points) -> None:
    """The rules fix its shape: two rings of 7.6 m to 10.6 m radius, their centres 18.25 m apart."""
    centred = cones - cones.mean()
    long_axis = np.exp(0.5j * np.angle((centred**2).sum()))
    radii_m = np.abs(centred[:, None] - np.array([9.125, -9.125]) * long_axis).min(axis=1)
    if np.mean(np.abs(np.abs(radii_m - 9.125) - 1.5) < 0.6) > 0.9:
        raise InputError(
            "this is a skidpad, a figure of eight, and a lane that crosses itself has no single "
            "centreline. To drive one of its circles, keep that circle's cones alone."
        )


def _refuse_crossing(lane: Lane) -> None:
    """A figure of eight comes out as an open lane whose ends face each other across its middle."""
    gap = lane.line[0] - lane.line[-1]
    if lane.closed or abs(gap) > _CROSSING_M:
        return
    headings = lane.tangents_at(np.array([0, lane.length_m]))
    between = lane.line[-1] + gap * np.linspace(0, 1, 30)
    stations_m, offsets_m = lane.locate(between)
    is_mid_lane = np.abs(stations_m / lane.length_m - 0.5) < 0.4
    crossings = between[is_mid_lane & (np.abs(offsets_m) < 1)]
    if len(crossings) and np.all(np.abs(np.angle(gap / headings)) < np.pi / 4):
        raise InputError(
            f"the lane crosses itself at {place(crossings.mean())}, so it has no single "
            "centreline. Keep one of its loops, or lay it out without the crossing."
        )


def _usual_width_m(blue: Points, yellow: Points) -> float:
    """From a cone to the nearest of the other colour: a little over the lane's width."""
    if min(len(blue), len(yellow)) < 3:
        raise InputError(NO_LANE)
    width_m = float(np.median(np.append(nearest(blue, yellow)[0], nearest(yellow, blue)[0])))
    if not _CAR_WIDTH_M < width_m < _WIDEST_M:
        raise InputError(
            f"its blue and yellow cones stand about {width_m:.1f} m apart, and a lane must be "
            f"between {_CAR_WIDTH_M} m (the car) and {_WIDEST_M:.0f} m wide. Check that positions "
            "are in metres, or move the edges."
        )
    return width_m


def _bends_per_m(lane: Lane) -> Floats:
    return np.abs(curves.curvatures_per_m(lane.line, lane.closed, span=3))


def _faults(lane: Lane) -> Points:
    return lane.line[(lane.widths_m < _CAR_WIDTH_M) | (_bends_per_m(lane) > 1 / _KINK_RADIUS_M)]


def _repair(
    lane: Lane, blue: Points, yellow: Points, width_m: float
) -> tuple[Lane, Points, Points] | None:
    """The smoothest lane that is rid of the first fault at the cost of a single cone."""
    fault = _faults(lane)[0]
    cones = np.concatenate([blue, yellow])
    repairs = []
    for suspect in cones[np.argsort(np.abs(cones - fault))[:_SUSPECTS]]:
        left, right = blue[blue != suspect], yellow[yellow != suspect]
        with suppress(InputError):
            trial = Lane(find_edges(left, right, width_m))
            is_whole = trial.closed >= lane.closed and trial.length_m > 0.8 * lane.length_m
            if is_whole and np.all(np.abs(_faults(trial) - fault) > width_m):
                repairs.append((trial, left, right))
    return min(repairs, key=lambda repair: np.sum(_bends_per_m(repair[0]) ** 2), default=None)
