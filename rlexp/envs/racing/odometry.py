"""The car's own motion as the driver believes it: measured, screened, and calibrated on cones."""

import numpy as np

from rlexp.core.jit import Record, subroutine
from rlexp.envs.racing.cars.car import STEP_S
from rlexp.envs.racing.compilation import allow_in_kernels
from rlexp.envs.racing.maths import clip

allow_in_kernels(clip)

# `information` is the inverse variance that the cones have given `value`.
_ESTIMATE = np.dtype([("value", "f8"), ("information", "f8"), ("applied", "f8")])
ODOMETRY = np.dtype(
    [
        ("speed_mps", "f8"),
        ("slip_rad", "f8"),
        ("yaw_rate_radps", "f8"),
        ("steering_rad", "f8"),
        ("forward_mps2", "f8"),
        ("lateral_mps2", "f8"),
        ("steering_command", "f8"),
        ("pedal_command", "f8"),
        ("accepted", "f8", (4,)),  # the last believable readings of the first four
        ("is_steady", "f8", (4,)),  # whether each was accepted at the step before
        ("speed_correction", _ESTIMATE),  # relative
        ("yaw_rate_correction", _ESTIMATE),  # in rad/s
    ]
)

# More than a car can change in one step: speed, lateral speed, yaw rate and steering angle.
_MAX_JUMPS = (2.5, 2.5, 1.5, 0.25)
# For each error: its standard deviation before any evidence, its limit, and the most information
# that is kept, so that the estimate follows an error that drifts.
_SPEED_ERROR, _YAW_RATE_ERROR = (0.05, 0.3, 6e4), (0.02, 0.06, 1e6)
_SPEED_RESIDUAL_M = 0.3


@subroutine
def clean_readings(odometry: Record, dt_s: float) -> None:
    """Turn the raw readings in `odometry` into beliefs."""
    speed_mps = _screened(odometry, 0, odometry.speed_mps, dt_s)
    lateral_mps = _screened(odometry, 1, speed_mps * odometry.slip_rad, dt_s)
    yaw_rate_radps = _screened(odometry, 2, odometry.yaw_rate_radps, dt_s)
    odometry.steering_rad = _screened(odometry, 3, odometry.steering_rad, dt_s)
    odometry.slip_rad = lateral_mps / max(speed_mps, 1e-9)
    odometry.speed_mps = speed_mps * (1 + odometry.speed_correction.applied)
    odometry.yaw_rate_radps = yaw_rate_radps + odometry.yaw_rate_correction.applied


@subroutine
def _screened(odometry: Record, k: int, reading: float, dt_s: float) -> float:
    """A jump is believed only once a second reading follows it."""
    is_jump = abs(reading - odometry.accepted[k]) > _MAX_JUMPS[k] * max(1.0, dt_s / STEP_S)
    if is_jump and odometry.is_steady[k]:
        odometry.is_steady[k] = 0.0
    else:
        odometry.accepted[k], odometry.is_steady[k] = reading, 1.0
    return odometry.accepted[k]


@subroutine
def correct_speed(odometry: Record, weight_s2: float, ahead_m_s: float) -> None:
    """If the speed reads low, cones turn up nearer than expected.

    The sums are over the cones seen again, with T the age of a cone's remembered position:
    Σ T², and Σ T times how much further ahead the cone was seen.
    """
    per_m2 = odometry.speed_mps / _SPEED_RESIDUAL_M**2
    information = per_m2 * odometry.speed_mps * weight_s2
    _update(odometry.speed_correction, information, -per_m2 * ahead_m_s, _SPEED_ERROR)


@subroutine
def correct_yaw_rate(odometry: Record, spread: float, rotation: float, noise_m: float) -> None:
    """Likewise from how the cones have turned about their own centroid, which slip cannot cause.

    With p a cone's position from there and r its residual, the sums are Σ T² |p|² and Σ T p × r.
    """
    estimate = odometry.yaw_rate_correction
    _update(estimate, spread / noise_m**2, -rotation / noise_m**2, _YAW_RATE_ERROR)


@subroutine
def _update(
    estimate: Record, information: float, evidence: float, error: tuple[float, ...]
) -> None:
    """Recursive least squares, on a measurement of `evidence / information` beyond `applied`.

    An estimate is applied only as it becomes significant, so good odometry is left as it is.
    """
    prior, limit, max_information = error
    total = estimate.information + information + prior**-2
    step = (evidence + information * (estimate.applied - estimate.value)) / total
    estimate.value = clip(estimate.value + step, -limit, limit)
    estimate.information = min(estimate.information + information, max_information)
    estimate.applied = estimate.value * clip(abs(estimate.value) * total**0.5 - 1.5, 0.0, 1.0)
