"""The geometry of a loop of arcs. It is compiled, since the generator rejects 14 loops in 15."""

import math

import numpy as np

from rlexp.core.jit import outer, subroutine
from rlexp.envs.racing.tracks.geometry import Floats, Points, even_stations_m


def close(lengths_m: Floats, curvatures: Floats) -> bool:
    """Stretch the arcs in place, as little as will do, until the ends meet (Gauss-Newton).

    Curvatures stay as drawn, so no corner becomes too tight.
    """
    return _close(lengths_m, curvatures, np.empty((len(lengths_m), 3)))


def trace(lengths_m: Floats, curvatures: Floats, spacing_m: float) -> tuple[Points, Floats]:
    """Evenly spaced points from the origin along +x, and the curvature at each."""
    along_m = even_stations_m(lengths_m.sum(), spacing_m, closed=True)
    points, curvatures_there = np.empty(len(along_m), complex), np.empty(len(along_m))
    _trace(lengths_m, curvatures, along_m, points, curvatures_there)
    return points, curvatures_there


def passing_distances_m(points: Points) -> Floats:
    """From each of these points, 2 m apart, to the nearest one over 12 m away along the loop."""
    squared_m2 = np.full(len(points), np.inf)
    _pass(points, squared_m2)
    return np.sqrt(squared_m2)


@outer
def _close(lengths_m: Floats, curvatures: Floats, jacobian: Floats) -> bool:
    for _ in range(10):
        # A longer arc pushes all that follows it forwards, and swings it about its end.
        x_m = y_m = heading = 0.0
        for k in range(len(lengths_m)):
            x_m, y_m, heading = _follow(x_m, y_m, heading, lengths_m[k], curvatures[k])
            jacobian[k, 0] = math.cos(heading) + curvatures[k] * y_m
            jacobian[k, 1] = math.sin(heading) - curvatures[k] * x_m
        overturn = heading - math.tau
        if abs(x_m) < 1e-4 and abs(y_m) < 1e-4 and abs(overturn) < 1e-4:
            return True
        for k in range(len(lengths_m)):
            jacobian[k, 0] = lengths_m[k] * (jacobian[k, 0] - curvatures[k] * y_m)
            jacobian[k, 1] = lengths_m[k] * (jacobian[k, 1] + curvatures[k] * x_m)
            jacobian[k, 2] = lengths_m[k] * curvatures[k]
        a, b, c = _solve_normal(jacobian, -x_m, -y_m, -overturn)
        for k in range(len(lengths_m)):
            stretch = a * jacobian[k, 0] + b * jacobian[k, 1] + c * jacobian[k, 2]
            if abs(stretch) > 1:
                return False
            lengths_m[k] *= math.exp(stretch)
    return False


@subroutine
def _solve_normal(rows: Floats, u: float, v: float, w: float) -> tuple[float, float, float]:
    """The solution of (AᵀA + εI) s = (u, v, w) by Cramer's rule, where A has these rows."""
    xx, yy, zz, xy, xz, yz = 1e-9, 1e-9, 1e-9, 0.0, 0.0, 0.0
    for k in range(len(rows)):
        x, y, z = rows[k, 0], rows[k, 1], rows[k, 2]
        xx, yy, zz = xx + x * x, yy + y * y, zz + z * z
        xy, xz, yz = xy + x * y, xz + x * z, yz + y * z
    a, b, c = yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy
    d, e, f = xx * zz - xz * xz, xy * xz - xx * yz, xx * yy - xy * xy
    scale = 1 / (xx * a + xy * b + xz * c)
    u, v, w = scale * u, scale * v, scale * w
    return a * u + b * v + c * w, b * u + d * v + e * w, c * u + e * v + f * w


@subroutine
def _follow(
    x_m: float, y_m: float, heading: float, length_m: float, curvature: float
) -> tuple[float, float, float]:
    """The pose at the end of an arc."""
    half_turn = length_m * curvature / 2
    chord_m = length_m * math.sin(half_turn) / half_turn if half_turn else length_m
    course = heading + half_turn
    return x_m + chord_m * math.cos(course), y_m + chord_m * math.sin(course), course + half_turn


@outer
def _trace(
    lengths_m: Floats, curvatures: Floats, along_m: Floats, points: Points, curvatures_there: Floats
) -> None:
    arc, entry_m, x_m, y_m, heading = 0, 0.0, 0.0, 0.0, 0.0
    for k in range(len(along_m)):
        while along_m[k] >= entry_m + lengths_m[arc]:
            x_m, y_m, heading = _follow(x_m, y_m, heading, lengths_m[arc], curvatures[arc])
            arc, entry_m = arc + 1, entry_m + lengths_m[arc]
        x, y, _ = _follow(x_m, y_m, heading, along_m[k] - entry_m, curvatures[arc])
        points[k], curvatures_there[k] = complex(x, y), curvatures[arc]


@outer
def _pass(points: Points, squared_m2: Floats) -> None:
    count = len(points)
    for k in range(count):
        for other in range(k + 7, min(count, k + count - 6)):
            gap = points[other] - points[k]
            gap_m2 = gap.real * gap.real + gap.imag * gap.imag
            if gap_m2 < squared_m2[k]:
                squared_m2[k] = gap_m2
            if gap_m2 < squared_m2[other]:
                squared_m2[other] = gap_m2
