"""A dynamic bicycle with Pacejka tyres, downforce, and load transfer between the axles."""

import math

from rlexp.envs.racing.cars.car import (
    GRAVITY_MPS2,
    STEP_S,
    Car,
    CarState,
    Tyres,
    centre_height_m,
    rear_drive,
)
from rlexp.envs.racing.maths import atan, atan2, clip, cos_sin

# Below this speed the slip angle is ill-defined, so tyres act as dampers.
_SLIP_FLOOR_MPS = 2.0


class Dynamic(Car):
    has_driven_axle = True

    @property
    def ticks_per_step(self) -> int:
        """Euler steps are stable only if they are shorter than the tyres' time constant."""
        grip_n = self.friction * self.mass_kg * GRAVITY_MPS2
        damping = grip_n * self.tyres.stiffness * self.tyres.shape / _SLIP_FLOOR_MPS
        turning_kg = self.yaw_inertia_kgm2 / (self.front_axle_m * self.rear_axle_m)
        return max(8, math.ceil(STEP_S * damping / min(self.mass_kg, turning_kg)))

    def tick(self, car: CarState, force_n: float) -> None:
        dt_s, front_m, rear_m = self.tick_s, self.front_axle_m, self.rear_axle_m
        cos_slip, sin_slip = cos_sin(car.slip_rad)
        vx, vy = car.speed_mps * cos_slip, car.speed_mps * sin_slip
        yaw_rate = car.yaw_rate_radps
        cos_steer, sin_steer = cos_sin(car.steering_rad)
        direction = clip(10 * vx, -1.0, 1.0)  # brakes and resistance fade out at a standstill
        if force_n < 0:
            force_n *= direction
        elif car.speed_mps >= self.top_speed_mps:
            force_n = 0.0

        # Downforce and braking are shared between the axles as the weight is.
        grip_n = car.friction * (car.mass_kg * GRAVITY_MPS2 + self.downforce_kg_per_m * vx**2)
        front_share = rear_m / (front_m + rear_m)
        moved_n = car.mass_kg * car.forward_mps2 * centre_height_m(self, car) / (front_m + rear_m)
        front_grip_n = clip(grip_n * front_share - car.friction * moved_n, 1.0, grip_n - 1)
        rear_grip_n = (grip_n - front_grip_n) * (1 + car.mismatch.rear_grip)
        front_n = force_n * front_share * (1 - rear_drive(self, car) * (force_n > 0))
        stiffness = self.tyres.stiffness * (1 + car.mismatch.tyre_stiffness)

        front_vy = vy + front_m * yaw_rate
        along, across = vx * cos_steer + front_vy * sin_steer, front_vy * cos_steer - vx * sin_steer
        push, side = _tyre_force(self.tyres, stiffness, front_n / front_grip_n, along, across)
        front_x = front_grip_n * (push * cos_steer - side * sin_steer)
        front_y = front_grip_n * (push * sin_steer + side * cos_steer)
        push = (force_n - front_n) / rear_grip_n
        push, side = _tyre_force(self.tyres, stiffness, push, vx, vy - rear_m * yaw_rate)
        rear_x, rear_y = rear_grip_n * push, rear_grip_n * side

        resistance_n = car.drag_kg_per_m * vx * abs(vx) + self.rolling_n * direction
        car.forward_mps2 = (front_x + rear_x - resistance_n) / car.mass_kg
        car.lateral_mps2 = (front_y + rear_y) / car.mass_kg
        vx, vy = vx + car.forward_mps2 * dt_s, vy + car.lateral_mps2 * dt_s
        car.speed_mps = math.sqrt(vx**2 + vy**2)
        course_in_car_rad = atan2(vy, vx)
        cos_yaw, sin_yaw = cos_sin(car.yaw_rad)
        car.x_m += dt_s * (vx * cos_yaw - vy * sin_yaw)
        car.y_m += dt_s * (vx * sin_yaw + vy * cos_yaw)
        inertia_kgm2 = self.yaw_inertia_kgm2 * car.mass_kg / self.mass_kg
        car.yaw_rate_radps += (front_m * front_y - rear_m * rear_y) / inertia_kgm2 * dt_s
        car.yaw_rad += car.yaw_rate_radps * dt_s
        car.slip_rad = course_in_car_rad - car.yaw_rate_radps * dt_s


def _tyre_force(
    tyres: Tyres, stiffness: float, push: float, along_mps: float, across_mps: float
) -> tuple[float, float]:
    """An axle's longitudinal and lateral force, as fractions of its grip."""
    slip = stiffness * atan2(across_mps, max(abs(along_mps), _SLIP_FLOOR_MPS))
    _, side = cos_sin(-tyres.shape * atan(slip - tyres.curvature * (slip - atan(slip))))
    scale = 1 / math.sqrt(max(1.0, push**2 + side**2))
    return push * scale, side * scale
