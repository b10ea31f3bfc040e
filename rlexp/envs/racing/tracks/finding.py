"""From cones of each colour to a lane that a car fits through."""

import numpy as np

from rlexp.core.errors import InputError
from rlexp.envs.racing.tracks.centreline import CAR_WIDTH_M, ON_EDGE_M, Lane, lane_between
from rlexp.envs.racing.tracks.colours import likeliest_lane
from rlexp.envs.racing.tracks.curves import Points
from rlexp.envs.racing.tracks.layout import place
from rlexp.envs.racing.tracks.ordering import find_edges
from rlexp.envs.racing.tracks.strays import nearest, without_intruders

_WIDEST_M = 50.0
_CROSSING_M = 60.0  # the most of a lane that a crossing is taken to interrupt
_MOST_ROUNDS = 8
_NEARBY_WIDTHS = 1.5


def find_lane(blue: Points, yellow: Points, stand_ins: Points) -> Lane:
    """`stand_ins` are orange cones and other marks, which may take the place of edge cones."""
    _refuse_skidpad(np.concatenate([blue, yellow]))
    width_m = _usual_width_m(blue, yellow)
    trusted = without_intruders(blue, yellow, width_m)
    intruders = np.setdiff1d(np.append(blue, yellow), np.concatenate(trusted))
    lane = Lane(find_edges(*trusted, width_m))

    # The lane so far tells which side a stand-in is on, and each round reaches further into a gap.
    for _ in range(_MOST_ROUNDS):
        stations_m, offsets_m = lane.locate(stand_ins)
        on_edge = np.abs(np.abs(offsets_m) - lane.widths_at(stations_m) / 2) < ON_EDGE_M
        if not on_edge.any():
            break
        blue = np.union1d(blue, stand_ins[on_edge & (offsets_m > 0)])
        yellow = np.union1d(yellow, stand_ins[on_edge & (offsets_m < 0)])
        stand_ins = stand_ins[~on_edge]
        trusted = np.setdiff1d(blue, intruders), np.setdiff1d(yellow, intruders)
        lane = Lane(find_edges(*trusted, width_m))

    _refuse_crossing(lane)
    lane = likeliest_lane(lane_between(*trusted, width_m), blue, yellow, intruders, width_m)
    if len(faults := lane.faults):
        raise InputError(
            f"no car fits through at {place(faults[0])}: the lane is under {CAR_WIDTH_M} m wide "
            "there, doubles back or crosses itself. Check the cones' positions and colours."
        )
    _refuse_guesswork(lane, blue, yellow, width_m)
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


def _refuse_guesswork(lane: Lane, blue: Points, yellow: Points, width_m: float) -> None:
    """Strays beside a filled gap, or three together, may be an edge that the lane has missed."""
    cones = np.append(blue, yellow)
    supplied = np.setdiff1d(np.append(lane.edges.left, lane.edges.right), cones)
    to_edge_m = np.append(lane.edge_distances_m(blue)[0], lane.edge_distances_m(yellow)[1])
    reach_m = _NEARBY_WIDTHS * width_m
    strays = cones[to_edge_m > ON_EDGE_M]
    for stray in cones[(to_edge_m > ON_EDGE_M) & (to_edge_m < reach_m)]:
        if np.any(abs(supplied - stray) < reach_m) or np.sum(abs(strays - stray) < reach_m) >= 3:
            raise InputError(
                f"the lane is unclear near {place(stray)}, where cones stand out of line with "
                "their colour. Add any that are missing there, correct their colours, and delete "
                "clutter."
            )


def _usual_width_m(blue: Points, yellow: Points) -> float:
    """From a cone to the nearest of the other colour: a little over the lane's width."""
    width_m = float(np.median(np.append(nearest(blue, yellow)[0], nearest(yellow, blue)[0])))
    if not CAR_WIDTH_M < width_m < _WIDEST_M:
        raise InputError(
            f"its blue and yellow cones stand about {width_m:.1f} m apart, and a lane must be "
            f"between {CAR_WIDTH_M} m (the car) and {_WIDEST_M:.0f} m wide. Check that positions "
            "are in metres, or move the edges."
        )
    return width_m
