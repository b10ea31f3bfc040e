"""Scalar functions that inline into kernels. A call to libm would stall the loop over cars."""

import math

import numpy as np

# Coefficients of 1, x², x⁴ and so on; the odd functions are then multiplied by x.
_COS = tuple((-1) ** n / math.factorial(2 * n) for n in range(10))
_SIN = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(10))
_ATAN = tuple((-1) ** n / (2 * n + 1) for n in range(14))
_TAN_22_5_DEG = math.tan(math.pi / 8)


def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


def cos_sin(angle_rad: float) -> tuple[float, float]:
    """Both accurate to 1e-13."""
    half_turns = np.rint(angle_rad / math.pi)
    is_odd = abs(half_turns - 2 * np.rint(half_turns / 2))  # AVX2 cannot convert to integers
    x, sign = angle_rad - math.pi * half_turns, 1.0 - 2 * is_odd
    return sign * _series(x * x, _COS), sign * x * _series(x * x, _SIN)


def tan(x: float) -> float:
    """Lambert's continued fraction, accurate to 1e-11 within a radian of 0."""
    square = x * x
    rise = 135135 + square * (-17325 + square * (378 - square))
    return x * rise / (135135 + square * (-62370 + square * (3150 - 28 * square)))


def atan(slope: float) -> float:
    return atan2(slope, 1.0)


def atan2(y: float, x: float) -> float:
    """A series about the nearest multiple of 45°, accurate to 1e-12."""
    rise, run, base_rad = abs(y), abs(x), 0.0
    if rise * _TAN_22_5_DEG > run:
        rise, run, base_rad = -run, rise, math.pi / 2
    elif rise > run * _TAN_22_5_DEG:
        rise, run, base_rad = rise - run, rise + run, math.pi / 4
    slope = rise / (run + 1e-300)
    angle_rad = base_rad + slope * _series(slope * slope, _ATAN)
    return math.copysign(math.pi - angle_rad if x < 0 else angle_rad, y)


def _series(x: float, coefficients: tuple[float, ...]) -> float:
    """Horner's rule, in two chains that run side by side."""
    even, odd = coefficients[-2], coefficients[-1]
    for n in range(len(coefficients) - 4, -1, -2):
        even, odd = even * (x * x) + coefficients[n], odd * (x * x) + coefficients[n + 1]
    return even + x * odd
