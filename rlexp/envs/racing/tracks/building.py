"""Makes a drivable track of a layout, or says why it cannot."""

import numpy as np

from rlexp.core.errors import InputError
from rlexp.envs.racing.tracks import curves
from rlexp.envs.racing.tracks.centreline import Lane
from rlexp.envs.racing.tracks.course import find_finish_m, find_spawn
from rlexp.envs.racing.tracks.curves import Points
from rlexp.envs.racing.tracks.layout import Kind, Layout, place
from rlexp.envs.racing.tracks.limits import FARTHEST_M, MOST_CONES
from rlexp.envs.racing.tracks.ordering import NO_LANE, find_edges
from rlexp.envs.racing.tracks.strays import nearest, without_intruders, without_repeats
from rlexp.envs.racing.tracks.track import HIT_HALF_WIDTH_M, SPACING_M, Track

_CONES = (Kind.BLUE, Kind.YELLOW, Kind.BIG_ORANGE, Kind.SMALL_ORANGE)
_CAR_WIDTH_M = 2 * HIT_HALF_WIDTH_M
_WIDEST_M = 50.0
_ON_EDGE_M = 1.0  # a cone this near an edge is part of it
_BESIDE_M = 3.0  # orange cones may stand this far outside the edges
_SHORTEST_M = 8.0


def build_track(name: str, layout: Layout) -> Track:
    _require_sane_numbers(layout)
    distinct = [without_repeats(layout.points(kind)) for kind in _CONES]
    blue, yellow, big, small = distinct
    _refuse_skidpad(np.concatenate([blue, yellow]))
    width_m = _usual_width_m(blue, yellow)
    blue, yellow = without_intruders(blue, yellow, width_m)
    stand_ins = without_repeats(layout.points(Kind.BIG_ORANGE, Kind.SMALL_ORANGE, Kind.GUIDE))
    lane = _find_lane(blue, yellow, stand_ins, width_m)
    _require_drivable(lane, layout.closed)

    blue = blue[lane.edge_distances_m(blue)[0] < _ON_EDGE_M]
    yellow = yellow[lane.edge_distances_m(yellow)[1] < _ON_EDGE_M]
    big, small = _beside(lane, big), _beside(lane, small)
    cones = np.concatenate([blue, yellow, big, small])
    notes = _losses(len(layout.points(*_CONES)), np.concatenate(distinct), cones)
    if lane.closed and layout.closed is False:
        notes.append("the file calls the track open, but its cones join up into a circuit")

    spawn, spawn_m = find_spawn(layout, lane, cones, notes)
    length_m = find_finish_m(layout, lane, np.concatenate([blue, yellow]), spawn_m) - spawn_m
    if length_m < _SHORTEST_M:
        raise InputError(f"the track ends {length_m:.1f} m after its start. Add more cones.")
    stations_m = spawn_m + curves.even_stations_m(length_m, SPACING_M, lane.closed)

    def in_driving_order(*groups: Points) -> curves.Floats:
        ordered = []
        for group in groups:
            ahead_m = lane.locate(group)[0] - spawn_m
            ordered.append(group[np.argsort(ahead_m % length_m if lane.closed else ahead_m)])
        return curves.to_xy(np.concatenate(ordered))

    return Track(
        name=name,
        left=in_driving_order(blue),
        right=in_driving_order(yellow),
        orange=in_driving_order(big, small),
        closed=lane.closed,
        centreline=curves.to_xy(lane.points_at(stations_m)),
        widths_m=lane.widths_at(stations_m),
        start=(spawn.real, spawn.imag, float(np.angle(lane.tangents_at(stations_m[:1])[0]))),
        small_orange_count=len(small),
        notes=tuple(notes),
    )


def _require_sane_numbers(layout: Layout) -> None:
    points = np.append(layout.points(*Kind), layout.start or 0)
    if len(points) - 1 > MOST_CONES:
        raise InputError(f"it holds {len(points) - 1:,} points, and the limit is {MOST_CONES:,}.")
    if (farthest_m := np.abs(curves.to_xy(points)).max()) > FARTHEST_M:
        raise InputError(f"a position is {farthest_m:.3g} m out. Check that it is in metres.")
    blue, yellow = layout.points(Kind.BLUE), layout.points(Kind.YELLOW)
    if min(len(blue), len(yellow)) < 3:
        raise InputError(
            f"it holds {len(blue)} blue and {len(yellow)} yellow cones. A track needs at least "
            "three of each: blue on the left and yellow on the right."
        )
    if (span := np.abs(blue - blue[0]).max()) < 1:
        raise InputError(
            f"its blue cones all lie within {span:.2g} m. Give positions in metres, not in "
            "degrees of latitude and longitude."
        )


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


def _usual_width_m(blue: Points, yellow: Points) -> float:
    """From a cone to the nearest of the other colour: a little over the lane's width."""
    if min(len(blue), len(yellow)) < 3:
        raise InputError(NO_LANE)
    width_m = float(np.median(np.append(nearest(blue, yellow)[0], nearest(yellow, blue)[0])))
    if not _CAR_WIDTH_M < width_m < _WIDEST_M:
        raise InputError(
            f"the track is {width_m:.1f} m wide, and must be between {_CAR_WIDTH_M} m (the car) "
            f"and {_WIDEST_M:.0f} m. Check that positions are in metres, or move the edges."
        )
    return width_m


def _find_lane(blue: Points, yellow: Points, stand_ins: Points, width_m: float) -> Lane:
    """Orange cones often stand in for edge cones; a first look tells which side each is on."""
    lane = Lane(find_edges(blue, yellow, width_m))
    stations_m, offsets_m = lane.locate(stand_ins)
    on_edge = np.abs(np.abs(offsets_m) - lane.widths_at(stations_m) / 2) < _ON_EDGE_M
    if not on_edge.any():
        return lane
    left = np.union1d(blue, stand_ins[on_edge & (offsets_m > 0)])
    right = np.union1d(yellow, stand_ins[on_edge & (offsets_m < 0)])
    return Lane(find_edges(left, right, width_m))


def _require_drivable(lane: Lane, stated_closed: bool | None) -> None:
    if stated_closed and not lane.closed:
        raise InputError(
            f"the file calls the track closed, but its lane breaks off at {place(lane.line[-1])} "
            f"and resumes at {place(lane.line[0])}. Add the missing cones, or set "
            "lanesFirstWithLastConnected to false."
        )
    narrowest = lane.widths_m.argmin()
    if lane.widths_m[narrowest] < _CAR_WIDTH_M:
        raise InputError(
            f"the lane is {lane.widths_m[narrowest]:.1f} m wide at {place(lane.line[narrowest])}, "
            f"and the car needs {_CAR_WIDTH_M} m. Check the positions and colours of the cones "
            "there. A lane may not cross itself."
        )
    bends = np.abs(curves.curvatures_per_m(lane.line, lane.closed, span=3))
    if bends.max() > 1 / 1.5:
        raise InputError(
            f"the lane doubles back at {place(lane.line[bends.argmax()])}. Check the positions "
            "and colours of the cones there. A lane may not fork or cross itself."
        )


def _beside(lane: Lane, cones: Points) -> Points:
    stations_m, offsets_m = lane.locate(cones)
    overshoots_m = np.abs(stations_m - np.clip(stations_m, 0, lane.length_m))
    is_near = np.abs(offsets_m) < lane.widths_at(stations_m) / 2 + _BESIDE_M
    return cones[is_near & (overshoots_m < _BESIDE_M)]


def _losses(count_in_file: int, distinct: Points, kept: Points) -> list[str]:
    notes = []
    if repeats := count_in_file - len(distinct):
        notes.append(f"repeated cones dropped: {repeats}")
    if count := len(distinct) - len(kept):
        strays = np.setdiff1d(distinct, kept)
        where = ", ".join(map(place, strays[:3])) + (" and elsewhere" if count > 3 else "")
        if count > len(distinct) / 3:
            raise InputError(
                f"{count} of its {len(distinct)} cones stand off the lane, at {where}. Delete "
                "those that are clutter, and check the colours of the rest."
            )
        notes.append(f"stray cones set aside: {count}, at {where or 'the place of other cones'}")
    return notes
