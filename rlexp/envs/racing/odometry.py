"""The car's own motion as the driver believes it: measured, screened, and calibrated on cones."""

import numpy as np

from rlexp.core.jit import Record, inner, subroutine
from rlexp.envs.racing.cars.car import STEP_S
from rlexp.envs.racing.compilation import allow_in_kernels
from rlexp.envs.racing.maths import clip

allow_in_kernels(clip)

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
        ("speed_correction", "f8"),  # relative
        ("yaw_rate_correction_radps", "f8"),
        ("speed_information", "f8"),  # the inverse variance that the cones have given each
        ("yaw_rate_information", "f8"),
    ]
)

# More than a car can change in one step: speed, lateral speed, yaw rate and steering angle.
_MAX_JUMPS = (2.5, 2.5, 1.5, 0.25)
_SPEED_PRIOR, _YAW_RATE_PRIOR_RADPS = 0.05, 0.02  # standard deviations of the two errors
_MAX_SPEED_CORRECTION, _MAX_YAW_RATE_CORRECTION_RADPS = 0.3, 0.06
_SPEED_RESIDUAL_M = 0.3
# These limits make the estimates forget, so that they follow errors that drift.
_MAX_SPEED_INFORMATION, _MAX_YAW_RATE_INFORMATION = 6e4, 1e6


@inner
def clean_readings(odometry: Record, dt_s: float) -> None:
    """Turn the raw readings in `odometry` into beliefs."""
    speed_mps = _screened(odometry, 0, odometry.speed_mps, dt_s)
    lateral_mps = _screened(odometry, 1, speed_mps * odometry.slip_rad, dt_s)
    yaw_rate_radps = _screened(odometry, 2, odometry.yaw_rate_radps, dt_s)
    odometry.steering_rad = _screened(odometry, 3, odometry.steering_rad, dt_s)
    odometry.slip_rad = lateral_mps / max(speed_mps, 1e-9)
    odometry.speed_mps = speed_mps * (1 + odometry.speed_correction)
    odometry.yaw_rate_radps = yaw_rate_radps + odometry.yaw_rate_correction_radps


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
    """A recursive least-squares step. If the speed reads low, cones turn up nearer than expected.

    The sums are over the cones seen again, with T the age of a cone's remembered position:
    Σ T², and Σ T times how much further ahead the cone was seen.
    """
    variance_m2, speed_mps = _SPEED_RESIDUAL_M**2, odometry.speed_mps
    information = odometry.speed_information + speed_mps**2 * weight_s2 / variance_m2
    odometry.speed_information = min(information, _MAX_SPEED_INFORMATION)
    step = speed_mps * ahead_m_s / variance_m2 / (information + _SPEED_PRIOR**-2)
    limit = _MAX_SPEED_CORRECTION
    odometry.speed_correction = clip(odometry.speed_correction - step, -limit, limit)


@subroutine
def correct_yaw_rate(odometry: Record, spread: float, rotation: float, noise_m: float) -> None:
    """Likewise from how the cones have turned about their own centroid, which slip cannot cause.

    With p a cone's position from there and r its residual, the sums are Σ T² |p|² and Σ T p × r.
    """
    information = odometry.yaw_rate_information + spread / noise_m**2
    odometry.yaw_rate_information = min(information, _MAX_YAW_RATE_INFORMATION)
    step = rotation / noise_m**2 / (information + _YAW_RATE_PRIOR_RADPS**-2)
    corrected, limit = odometry.yaw_rate_correction_radps - step, _MAX_YAW_RATE_CORRECTION_RADPS
    odometry.yaw_rate_correction_radps = clip(corrected, -limit, limit)
