"""Lines a bare centreline with cones, since cones are all that a car can see."""

import numpy as np

from rlexp.core.errors import InputError
from rlexp.envs.racing.tracks import curves
from rlexp.envs.racing.tracks.curves import Floats, Points
from rlexp.envs.racing.tracks.layout import Kind, Layout
from rlexp.envs.racing.tracks.limits import require_length
from rlexp.envs.racing.tracks.track import SPACING_M

_GAP_M = 3.0


def line_with_cones(line: Points, left_m: Floats, right_m: Floats) -> Layout:
    """`left_m` and `right_m` are the distances from each point to the edges."""
    if len(np.unique(line)) < 2:
        raise InputError("a centreline needs at least two points. Add a row for each.")
    if min(left_m.min(), right_m.min()) < 0:
        raise InputError("a width is negative. Give the distance to each edge without a sign.")
    steps_m = np.abs(np.diff(line))
    closed = bool(abs(line[-1] - line[0]) <= min(2 * steps_m.max(), steps_m.sum() / 3))
    along_m = curves.stations_m(line, closed)
    require_length(along_m[-1] + left_m.max() + right_m.max())

    even_m = curves.even_stations_m(along_m[-1], SPACING_M, closed)
    middle, left_m, right_m = (
        curves.smoothed(np.interp(even_m, along_m, curves.looped(values, closed)), 2.0, closed)
        for values in (line, left_m, right_m)
    )
    leftwards = 1j * curves.tangents(middle, closed)
    layout = Layout(start=complex(line[0]))
    for kind, offsets_m in ((Kind.BLUE, left_m), (Kind.YELLOW, -right_m)):
        edge = middle + offsets_m * leftwards
        require_length(curves.stations_m(edge, closed)[-1])
        layout.marks[kind] = curves.resampled(edge, _GAP_M, closed).tolist()
    return layout
