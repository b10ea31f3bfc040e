"""Plane curves. A point is the complex number x + iy, so that turning left is times `1j`."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Points = NDArray[np.complex128]
Floats = NDArray[np.float64]


def from_xy(xy: ArrayLike) -> Points:
    pairs = np.asarray(xy, dtype=np.float64).reshape(-1, 2)
    return pairs[:, 0] + 1j * pairs[:, 1]


def to_xy(points: np.ndarray) -> Floats:
    return np.column_stack([points.real, points.imag])


def looped(values: np.ndarray, closed: bool) -> np.ndarray:
    """The values, and on a closed curve the first once more."""
    return np.append(values, values[:1]) if closed else values


def stations_m(points: Points, closed: bool) -> Floats:
    """The distance along the curve to each of `looped(points)`; the last is the length."""
    return np.append(0.0, np.cumsum(np.abs(np.diff(looped(points, closed)))))


def even_stations_m(length_m: float, spacing_m: float, closed: bool) -> Floats:
    steps = max(round(length_m / spacing_m), 2)
    return np.linspace(0.0, length_m, steps + (not closed), endpoint=not closed)


def resampled(points: Points, spacing_m: float, closed: bool) -> Points:
    """Evenly spaced points along the same curve, from the same first point."""
    along_m = stations_m(points, closed)
    wanted_m = even_stations_m(along_m[-1], spacing_m, closed)
    return np.interp(wanted_m, along_m, looped(points, closed))


def smoothed(values: np.ndarray, sigma: float, closed: bool) -> np.ndarray:
    """A Gaussian blur, `sigma` samples wide, that leaves the ends of an open curve in place."""
    reach = int(np.ceil(3 * sigma))
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    if closed:
        padded = values.take(np.arange(-reach, len(values) + reach), mode="wrap")
    else:
        padded = np.pad(values, reach, mode="reflect", reflect_type="odd")
    return np.convolve(padded, weights / weights.sum(), mode="valid")


def tangents(points: Points, closed: bool) -> Points:
    """Unit vectors in the direction of travel."""
    steps = np.roll(points, -1) - np.roll(points, 1) if closed else np.gradient(points)
    return np.exp(1j * np.angle(steps))


def extended(points: Points, reach_m: float) -> Points:
    """An open curve, with a point added `reach_m` straight on beyond each end."""
    outwards = np.sign(points[[0, -1]] - points[[1, -2]])
    before, after = points[[0, -1]] + reach_m * outwards
    return np.concatenate([[before], points, [after]])


def curvatures_per_m(points: Points, closed: bool, span: int) -> Floats:
    """Of the circle through each point and those `span` either side; positive to the left."""
    before, after = points - np.roll(points, span), np.roll(points, -span) - points
    turns = np.angle(after * before.conj())
    curvatures = 2 * np.sin(turns) / np.maximum(np.abs(before + after), 1e-9)
    if not closed:
        curvatures[:span] = curvatures[-span:] = 0.0
    return curvatures


def signed_area_m2(points: Points) -> float:
    """Positive if the closed curve runs counter-clockwise."""
    centred = points - points[0]
    return float((centred.conj() * np.roll(centred, -1)).imag.sum() / 2)
