"""A local search that corrects the colours of single cones, where that gives a likelier lane."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from rlexp.core.errors import InputError
from rlexp.envs.racing.tracks.geometry import Points
from rlexp.envs.racing.tracks.lane import ON_EDGE_M, Lane, lane_between
from rlexp.envs.racing.tracks.outliers import nearest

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


class _Hypothesis(NamedTuple):
    lane: Lane
    colours: np.ndarray
    cost: float
    anomalies: Points


def likeliest_lane(
    lane: Lane, blue: Points, yellow: Points, left_out: Points, width_m: float
) -> Lane:
    """Near each anomaly of `lane`, tries recolouring a cone, leaving it out or putting it back."""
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
