"""Tells from a lane's width that a file is not in metres, or is a scale model."""

from rlexp.core.errors import InputError
from rlexp.envs.racing.tracks.lane import CAR_WIDTH_M

_MAX_WIDTH_M = 50.0
_USUAL_WIDTHS_M = (2.5, 25.0)  # from under the rules' 3 m to a Grand Prix circuit's
_FACTORS = {
    10: "If it is a model at 1:10 scale, multiply every length in it by 10.",
    0.01: "If its scale is centimetres, divide every length in it by 100.",
    0.001: "If its scale is millimetres, divide every length in it by 1000.",
}
CHECK_SCALE = "Check its scale: every length must be in metres, at full size."


def scale_advice(width_m: float) -> str | None:
    """The conversion that would give the lane a usual width, if it needs one."""
    narrowest_m, widest_m = _USUAL_WIDTHS_M
    fitting = (factor for factor in _FACTORS if narrowest_m <= factor * width_m < widest_m)
    return next((_FACTORS[factor] for factor in fitting), None)


def require_drivable_width(width_m: float) -> None:
    if not CAR_WIDTH_M < width_m < _MAX_WIDTH_M:
        raise InputError(
            f"its edges stand about {width_m:.1f} m apart, and a lane must be between "
            f"{CAR_WIDTH_M} m (the car) and {_MAX_WIDTH_M:.0f} m wide. "
            f"{scale_advice(width_m) or CHECK_SCALE}"
        )
