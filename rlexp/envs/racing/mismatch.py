"""How a real car and its sensors differ from the model, and the suite that tries each change."""

from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, Field

from rlexp.core.errors import InputError, suggest
from rlexp.core.settings import NonNegative, Number, Settings, Share
from rlexp.core.validation import validate
from rlexp.envs.racing.cars.car import Car, Delay
from rlexp.envs.racing.cars.dynamic import Dynamic

Change = Annotated[Number, Field(ge=-0.9, le=3)]  # 0.3 is 30% more, and -0.1 is 10% less


class Mismatch(Settings):
    """The simulated car has these errors, and neither the policy nor the driver is told."""

    mass: Change = 0.0
    """Relative change of the mass: 0.3 is 30% more."""
    force: Change = 0.0
    """Relative change of the driving and braking force."""
    rear_grip: Change = 0.0
    """Relative change of the rear axle's grip (dynamic model only)."""
    tyre_stiffness: Change = 0.0
    """Relative change of the tyres' stiffness (dynamic model only)."""
    rear_drive: Share = 0.0
    """Fraction of the front axle's driving force that moves to the rear axle."""
    centre_height_m: Annotated[NonNegative, Field(le=1)] = 0.0
    """Height of the centre of mass, where that is above the model's (dynamic model only)."""
    body_m: Annotated[Number, Field(ge=-0.5, le=2)] = 0.0
    """Added to the body's length and width."""
    steering_rate: Change = 0.0
    """Relative change of the steering's fastest rate."""
    steering_delay_s: Delay = 0.0
    """Added to the steering's delay."""
    steering_offset_rad: Annotated[Number, Field(ge=-0.2, le=0.2)] = 0.0
    """By which the wheels point further left than is commanded and measured."""
    pedal_delay_s: Delay = 0.0
    """Added to the pedal's delay."""
    speed_lag: Change = 0.0
    """Relative change of env.car.speed_lag_s, for a car that takes a speed command."""
    sensor_ahead_m: Annotated[Number, Field(ge=-5, le=5)] = 0.0
    """Added to the cone sensor's place."""
    colour_range: Change = 0.0
    """Relative change of the range within which cones have a colour."""
    speed_reading: Change = 0.0
    """Relative error of the measured speed: -0.1 reads 10% low."""
    speed_noise_mps: NonNegative = 0.0
    """Standard deviation of the noise in the measured forward and lateral speed."""
    yaw_rate_bias_radps: Annotated[Number, Field(ge=-1, le=1)] = 0.0
    """Added to the measured yaw rate."""
    yaw_rate_noise_radps: NonNegative = 0.0
    """Standard deviation of the noise in the measured yaw rate."""
    acceleration_noise_mps2: NonNegative = 0.0
    """Standard deviation of the noise in the measured accelerations."""
    acceleration_spike_mps2: NonNegative = 0.0
    """Added to one sample of the measured acceleration, in the episode's first 4 s."""


MISMATCH = np.dtype([(name, "f8") for name in Mismatch.model_fields])
OF_TYRES = ("rear_grip", "tyre_stiffness", "centre_height_m")


def why_no_effect(name: str, value: float, car: Car) -> str:
    """The cause and the fix if this mismatch would leave `car` as it is, and else nothing."""
    if name in OF_TYRES and not (isinstance(car, Dynamic) or car._reads(name)):
        return f"the {car.model} model lacks it. Add env/car=dynamic, or set it to 0"
    if name == "centre_height_m" and value <= car.centre_height_m:
        return f"it replaces env.car.centre_height_m={car.centre_height_m:g}. Give a greater height"
    if name == "speed_lag" and not car.takes_speed:
        return "this car takes a force. Add env.car.command=speed, or set it to 0"
    if name == "rear_drive" and car.driven == "rear":
        return "this car is rear-driven already. Set it to 0"
    # The function `rear_drive` includes the mismatch, and the property of that name does not.
    if name == "rear_drive" and not (car.has_driven_axle or car._reads("rear_drive(")):
        return f"the {car.model} model has no driven axle. Set it to 0"
    return ""


def _check_ranges(ranges: dict[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
    for name, (low, high) in ranges.items():
        key = f"env.training_mismatch.{name}"
        if name not in Mismatch.model_fields:
            raise InputError(f"{key} is not a mismatch. {suggest(name, Mismatch.model_fields)}")
        if low > high:
            raise InputError(f"{key}=[{low:g},{high:g}]: give the lower end first.")
        for end in (low, high):
            validate(Mismatch, {name: end}, "env.training_mismatch")
    return ranges


MismatchRanges = Annotated[dict[str, tuple[Number, Number]], AfterValidator(_check_ranges)]

# The cases of suite=robustness. Each key is a field of `Mismatch`, or a probe under `env`.
ROBUSTNESS: dict[str, dict[str, Any]] = {
    "no change": {},
    "steering 80 ms later": {"steering_delay_s": 0.08},
    "steering a third slower": {"steering_rate": -1 / 3},
    "steering 1 degree off": {"steering_offset_rad": 0.0175},
    "pedal 80 ms later": {"pedal_delay_s": 0.08},
    "grip 30% lower": {"low_grip": 0.3},
    "mass 30% higher": {"mass": 0.3},
    "centre of mass 25 cm high": {"centre_height_m": 0.25},
    "speed read 10% low": {"speed_reading": -0.1},
    "gyro bias of 0.02 rad/s": {"yaw_rate_bias_radps": 0.02},
    "IMU noise of 2 m/s2": {"acceleration_noise_mps2": 2.0},
    "one IMU spike of 40 m/s2": {"acceleration_spike_mps2": 40.0},
    "10% of cones missing": {"missing_cones": 0.1},
    "30% of detections lost": {"flicker": 0.3},
}
