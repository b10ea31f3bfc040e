"""Overrules the colours of single cones, where that gives a likelier lane."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from rlexp.core.errors import InputError
from rlexp.envs.racing.tracks.centreline import ON_EDGE_M, Lane, lane_between
from rlexp.envs.racing.tracks.curves import Points
from rlexp.envs.racing.tracks.strays import nearest

_BLUE, _UNUSED, _YELLOW = 1, 0, -1
_SUSPECTS = 6  # the cones nearest an odd place, one of which may be its cause
_MOST_TRIED_M = 60_000  # of trial lanes in all, which bounds the time that a cluttered file takes
_SHARP_TURN_RAD = np.radians(70)  # of an edge at one cone
_ODD_WIDTH = 0.5  # the logarithm of its ratio to the median

# In the units of an edge's roughness: the sum of its squared turns, in radians.
_STRAY_COST = 1.5
_UNUSED_COST = 1.0  # on top, for a stray that shapes neither edge
_SUPPLIED_COST = 0.5  # for each point that fills a gap
_OPEN_COST = 6.0
_BLOCKED_COST = 3.0
_FAULT_COST = 0.5  # on top, for each centreline point that is blocked


class _Reading(NamedTuple):
    lane: Lane
    colours: np.ndarray
    cost: float
    odd_places: Points


def likeliest_lane(
    lane: Lane, blue: Points, yellow: Points, left_out: Points, width_m: float
) -> Lane:
    """Where `lane` looks odd, tries each cone nearby recoloured, left out or put back."""
    cones = np.append(blue, yellow)
    given = np.repeat([_BLUE, _YELLOW], [len(blue), len(yellow)])
    best = _judged(lane, np.where(np.isin(cones, left_out), _UNUSED, given), cones, given)
    visited: set[int] = set()
    tried_m = 0.0
    while tried_m < _MOST_TRIED_M:
        odd = next((i for i in nearest(cones, best.odd_places)[1] if i not in visited), None)
        if odd is None:
            break
        visited.add(odd)
        suspects = np.argsort(np.abs(cones - cones[odd]))[:_SUSPECTS]
        for colours in _alternatives(best, suspects, given):
            tried_m += best.lane.length_m
            left, right = (np.unique(cones[colours == colour]) for colour in (_BLUE, _YELLOW))
            with suppress(InputError):
                lane = lane_between(left, right, width_m)
                trial = _judged(lane, colours, cones, given)
                if trial.cost < best.cost and lane.closed >= best.lane.closed:
                    best = trial
    return best.lane


def _alternatives(reading: _Reading, suspects: np.ndarray, given: np.ndarray) -> np.ndarray:
    """A row of colours for each change to one of the suspects."""
    unused = suspects[reading.colours[suspects] == _UNUSED]
    changes = [(suspect, -given[suspect]) for suspect in suspects]
    if len(reading.lane.faults):
        changes += [(suspect, _UNUSED) for suspect in suspects]
    changes += [(suspect, given[suspect]) for suspect in unused[:1]]
    rows = np.tile(reading.colours, (len(changes), 1))
    rows[:, unused] = given[unused]  # a wrong cone makes its sound neighbours look like intruders
    for row, (suspect, colour) in zip(rows, changes, strict=True):
        row[suspect] = colour
    return rows


def _judged(lane: Lane, colours: np.ndarray, cones: Points, given: np.ndarray) -> _Reading:
    left_m, right_m = lane.edge_distances_m(cones)
    is_stray = (colours != given) | (np.where(given == _BLUE, left_m, right_m) > ON_EDGE_M)
    is_unused = (colours == _UNUSED) | (np.minimum(left_m, right_m) > ON_EDGE_M)
    misfits = np.log(lane.widths_m / np.median(lane.widths_m))
    cost = _STRAY_COST * is_stray.sum() + _UNUSED_COST * is_unused.sum() + np.sum(misfits**2)
    cost += _BLOCKED_COST * bool(len(lane.faults)) + _FAULT_COST * len(lane.faults)
    cost += _OPEN_COST * (not lane.closed)
    places = [lane.faults, cones[is_stray], lane.line[np.abs(misfits) > _ODD_WIDTH]]
    for edge in (lane.edges.left, lane.edges.right):
        turns_rad = np.abs(np.angle((np.roll(edge, -1) - edge) * (edge - np.roll(edge, 1)).conj()))
        if not lane.closed:
            turns_rad[[0, -1]] = 0
        cost += np.sum(turns_rad**2) + _SUPPLIED_COST * np.sum(~np.isin(edge, cones))
        places.append(edge[turns_rad > _SHARP_TURN_RAD])
    return _Reading(lane, colours, float(cost), np.concatenate(places))
