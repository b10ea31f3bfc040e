"""The default car: a kinematic bicycle whose acceleration stays within its friction circle."""

import math

from rlexp.envs.racing.cars.car import GRAVITY_MPS2, Car, CarState, rear_drive
from rlexp.envs.racing.maths import atan, clip, cos_sin, tan


class Grip(Car):
    is_kinematic = True
    has_driven_axle = True

    @property
    def is_explicit(self) -> bool:
        """Semi-implicit Euler steps keep the path itself within the friction circle."""
        return False

    def tick(self, car: CarState, force_n: float) -> None:
        dt_s, speed = self.tick_s, car.speed_mps
        grip_mps2 = car.friction * GRAVITY_MPS2
        _, slip_rad, yaw_rate, forward = kinematic_bicycle(self, car, force_n)

        # The velocity turns with the heading and with the slip angle; both need grip.
        forward = clip(forward, -speed / dt_s, (self.top_speed_mps - speed) / dt_s)
        course_rate = yaw_rate + (slip_rad - car.slip_rad) / dt_s
        lateral = course_rate * (speed + max(forward, 0.0) * dt_s)
        demand_squared = forward**2 + lateral**2
        if demand_squared > grip_mps2**2:
            scale = grip_mps2 / math.sqrt(demand_squared)
            forward, lateral, yaw_rate = forward * scale, lateral * scale, yaw_rate * scale
            slip_rad = car.slip_rad + scale * (slip_rad - car.slip_rad)
        euler_step(self, car, slip_rad, yaw_rate, forward)
        car.forward_mps2, car.lateral_mps2 = forward, lateral


def kinematic_bicycle(model: Car, car: CarState, force_n: float) -> tuple[float, ...]:
    """Curvature, slip angle, yaw rate and forward acceleration, if grip had no limit."""
    curvature_per_m = tan(car.steering_rad) / (model.front_axle_m + model.rear_axle_m)
    slip_tangent = model.rear_axle_m * curvature_per_m
    yaw_rate = car.speed_mps * curvature_per_m / math.sqrt(1 + slip_tangent**2)
    moved = rear_drive(model, car)
    if moved > 0:
        driven_share = 1 - moved * model.rear_axle_m / (model.front_axle_m + model.rear_axle_m)
        force_n = min(force_n, driven_share * car.friction * car.mass_kg * GRAVITY_MPS2)
    forward = (force_n - car.drag_kg_per_m * car.speed_mps**2) / car.mass_kg
    return curvature_per_m, atan(slip_tangent), yaw_rate, forward


def euler_step(model: Grip, car: CarState, slip_rad: float, yaw_rate: float, accel: float) -> None:
    dt_s, old_speed_mps = model.tick_s, car.speed_mps
    car.yaw_rad += yaw_rate * dt_s
    car.speed_mps = clip(old_speed_mps + accel * dt_s, 0.0, model.top_speed_mps)
    course_rad, travel_m = car.yaw_rad + slip_rad, car.speed_mps * dt_s
    if model.is_explicit:
        course_rad, travel_m = course_rad - yaw_rate * dt_s, old_speed_mps * dt_s
    cos, sin = cos_sin(course_rad)
    car.x_m += travel_m * cos
    car.y_m += travel_m * sin
    car.slip_rad, car.yaw_rate_radps = slip_rad, yaw_rate
