"""Searches the cones for a lane that a car fits through, correcting single cones' colours."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from rlexp.core.errors import InputError
from rlexp.envs.racing.tracks.edges import find_edges
from rlexp.envs.racing.tracks.geometry import Points
from rlexp.envs.racing.tracks.lane import CAR_WIDTH_M, ON_EDGE_M, Lane, lane_between
from rlexp.envs.racing.tracks.layout import as_text
from rlexp.envs.racing.tracks.outliers import nearest, without_outliers
from rlexp.envs.racing.tracks.scale import require_drivable_width, scale_advice

_CROSSING_M = 60.0  # the longest gap in a lane that is checked for a crossing
_MAX_ROUNDS = 8
_NEARBY_WIDTHS = 1.5

_BLUE, _UNUSED, _YELLOW = 1, 0, -1
_SUSPECTS = 6  # the cones nearest an anomaly, one of which may be its cause
_MAX_TRIED_M = 60_000  # of trial lanes in all, which bounds the time that a cluttered file takes
_SHARP_TURN_RAD = np.radians(70)  # of an edge at one cone
_MAX_LOG_WIDTH_RATIO = 0.5  # of a width to the median width; more is an anomaly

# In the units of an edge's roughness: the sum of its squared turns, in radians.
_STRAY_COST = 1.5
_UNUSED_COST = 1.0  # on top, for a stray that shapes neither edge
_FILLED_COST = 0.5  # for each point that fills a gap
_OPEN_COST = 6.0
_BLOCKED_COST = 3.0
_BLOCKED_POINT_COST = 0.5  # on top, for each centreline point that is blocked


def find_lane(blue: Points, yellow: Points, substitutes: Points) -> Lane:
    """`substitutes` are orange cones and other marks, which may take the place of edge cones."""
    _refuse_skidpad(np.concatenate([blue, yellow]))
    width_m = _median_width_m(blue, yellow)
    trusted = without_outliers(blue, yellow, width_m)
    outliers = np.setdiff1d(np.append(blue, yellow), np.concatenate(trusted))
    lane = Lane(find_edges(*trusted, width_m))

    # The lane so far tells each substitute's side, and each round reaches further into a gap.
    for _ in range(_MAX_ROUNDS):
        stations_m, offsets_m = lane.locate(substitutes)
        on_edge = np.abs(np.abs(offsets_m) - lane.widths_at(stations_m) / 2) < ON_EDGE_M
        if not on_edge.any():
            break
        blue = np.union1d(blue, substitutes[on_edge & (offsets_m > 0)])
        yellow = np.union1d(yellow, substitutes[on_edge & (offsets_m < 0)])
        substitutes = substitutes[~on_edge]
        trusted = np.setdiff1d(blue, outliers), np.setdiff1d(yellow, outliers)
        lane = Lane(find_edges(*trusted, width_m))

    _refuse_crossing(lane)
    lane = _likeliest_lane(lane_between(*trusted, width_m), blue, yellow, outliers, width_m)
    if len(blocked := lane.blocked):
        advice = scale_advice(width_m) or "Check the cones' positions and colours."
        raise InputError(
            f"no car fits through at {as_text(blocked[0])}: the lane is under {CAR_WIDTH_M} m wide "
            f"there, doubles back or crosses itself. {advice}"
        )
    _refuse_ambiguous(lane, blue, yellow, width_m)
    return lane


def _refuse_skidpad(cones: Points) -> None:
    """The rules fix its shape: two rings of 7.6 m to 10.6 m radius, their centres 18.25 m apart."""
    centred = cones - cones.mean()
    long_axis = np.exp(0.5j * np.angle((centred**2).sum()))
    radii_m = np.abs(centred[:, None] - np.array([9.125, -9.125]) * long_axis).min(axis=1)
    if np.mean(np.abs(np.abs(radii_m - 9.125) - 1.5) < 0.6) > 0.9:
        raise InputError(
            "this is a skidpad, a figure of eight, and a lane that crosses itself has no single "
            "centreline. Use env.event=skidpad, which has the layout built in and needs no file."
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
            f"the lane crosses itself at {as_text(crossings.mean())}, so it has no single "
            "centreline. Keep one of its loops, or lay it out without the crossing."
        )


def _refuse_ambiguous(lane: Lane, blue: Points, yellow: Points, width_m: float) -> None:
    """Strays beside a filled gap, or three together, may be an edge that the lane has missed."""
    cones = np.append(blue, yellow)
    filled = np.setdiff1d(np.append(lane.edges.left, lane.edges.right), cones)
    to_edge_m = np.append(lane.edge_distances_m(blue)[0], lane.edge_distances_m(yellow)[1])
    reach_m = _NEARBY_WIDTHS * width_m
    strays = cones[to_edge_m > ON_EDGE_M]
    for stray in cones[(to_edge_m > ON_EDGE_M) & (to_edge_m < reach_m)]:
        if np.any(abs(filled - stray) < reach_m) or np.sum(abs(strays - stray) < reach_m) >= 3:
            raise InputError(
                f"the lane is unclear near {as_text(stray)}, where cones stand out of line with "
                "their colour. Add any that are missing there, correct their colours, and delete "
                "clutter."
            )


def _median_width_m(blue: Points, yellow: Points) -> float:
    """From a cone to the nearest of the other colour: a little over the lane's width."""
    width_m = float(np.median(np.append(nearest(blue, yellow)[0], nearest(yellow, blue)[0])))
    require_drivable_width(width_m)
    return width_m


class _Hypothesis(NamedTuple):
    lane: Lane
    colours: np.ndarray
    cost: float
    anomalies: Points


def _likeliest_lane(
    lane: Lane, blue: Points, yellow: Points, left_out: Points, width_m: float
) -> Lane:
    """A local search: near each anomaly, try recolouring a cone, leaving it out or restoring it."""
    cones = np.append(blue, yellow)
    given = np.repeat([_BLUE, _YELLOW], [len(blue), len(yellow)])
    best = _scored(lane, np.where(np.isin(cones, left_out), _UNUSED, given), cones, given)
    visited: set[int] = set()
    tried_m = 0.0
    while tried_m < _MAX_TRIED_M:
        centre = next((i for i in nearest(cones, best.anomalies)[1] if i not in visited), None)
        if centre is None:
            break
        visited.add(centre)
        suspects = np.argsort(np.abs(cones - cones[centre]))[:_SUSPECTS]
        for colours in _alternatives(best, suspects, given):
            tried_m += best.lane.length_m
            left, right = (np.unique(cones[colours == colour]) for colour in (_BLUE, _YELLOW))
            with suppress(InputError):
                lane = lane_between(left, right, width_m)
                trial = _scored(lane, colours, cones, given)
                if trial.cost < best.cost and lane.closed >= best.lane.closed:
                    best = trial
    return best.lane


def _alternatives(hypothesis: _Hypothesis, suspects: np.ndarray, given: np.ndarray) -> np.ndarray:
    """A row of colours for each change to one of the suspects."""
    unused = suspects[hypothesis.colours[suspects] == _UNUSED]
    changes = [(suspect, -given[suspect]) for suspect in suspects]
    if len(hypothesis.lane.blocked):
        changes += [(suspect, _UNUSED) for suspect in suspects]
    changes += [(suspect, given[suspect]) for suspect in unused[:1]]
    rows = np.tile(hypothesis.colours, (len(changes), 1))
    rows[:, unused] = given[unused]  # a wrong cone makes correct neighbours look like outliers
    for row, (suspect, colour) in zip(rows, changes, strict=True):
        row[suspect] = colour
    return rows


def _scored(lane: Lane, colours: np.ndarray, cones: Points, given: np.ndarray) -> _Hypothesis:
    left_m, right_m = lane.edge_distances_m(cones)
    is_stray = (colours != given) | (np.where(given == _BLUE, left_m, right_m) > ON_EDGE_M)
    is_unused = (colours == _UNUSED) | (np.minimum(left_m, right_m) > ON_EDGE_M)
    log_ratios = np.log(lane.widths_m / np.median(lane.widths_m))
    cost = _STRAY_COST * is_stray.sum() + _UNUSED_COST * is_unused.sum() + np.sum(log_ratios**2)
    cost += _BLOCKED_COST * bool(len(lane.blocked)) + _BLOCKED_POINT_COST * len(lane.blocked)
    cost += _OPEN_COST * (not lane.closed)
    anomalies = [
        lane.blocked,
        cones[is_stray],
        lane.line[np.abs(log_ratios) > _MAX_LOG_WIDTH_RATIO],
    ]
    for edge in (lane.edges.left, lane.edges.right):
        turns_rad = np.abs(np.angle((np.roll(edge, -1) - edge) * (edge - np.roll(edge, 1)).conj()))
        if not lane.closed:
            turns_rad[[0, -1]] = 0
        cost += np.sum(turns_rad**2) + _FILLED_COST * np.sum(~np.isin(edge, cones))
        anomalies.append(edge[turns_rad > _SHARP_TURN_RAD])
    return _Hypothesis(lane, colours, float(cost), np.concatenate(anomalies))
