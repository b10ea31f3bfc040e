"""The reference study's car: a kinematic bicycle whose path no grip limits."""

import math

from rlexp.envs.racing.cars.car import GRAVITY_MPS2, CarState
from rlexp.envs.racing.cars.grip import Grip, euler_step, kinematic_bicycle
from rlexp.envs.racing.maths import clip


class Reference(Grip):
    @property
    def is_explicit(self) -> bool:
        """The study's car moves with its old speed and heading."""
        return True

    def tick(self, car: CarState, force_n: float) -> None:
        speed, grip_mps2 = car.speed_mps, car.friction * GRAVITY_MPS2
        curvature_per_m, slip_rad, yaw_rate, forward = kinematic_bicycle(self, car, force_n)

        # Grip limits only the reported lateral acceleration, and what is left for the pedal.
        lateral = clip(speed**2 * curvature_per_m, -grip_mps2, grip_mps2) if speed > 0.5 else 0.0
        spare = math.sqrt(max(0.0, grip_mps2**2 - lateral**2))
        forward = clip(forward, -spare, spare)
        euler_step(self, car, slip_rad, yaw_rate, forward)
        car.forward_mps2, car.lateral_mps2 = forward, lateral
