"""The three car models. Each moves a car on by one tick; x is forward and y left."""

import math
from typing import NamedTuple

from rlexp.core.jit import Record, inner
from rlexp.envs.racing.settings import STEP_S, Car
from rlexp.envs.racing.trigonometry import atan, cos_sin, tan

GRAVITY_MPS2 = 9.81
GRIP, REFERENCE, DYNAMIC = range(3)
# Below this the slip angle is ill-defined, so tyres act as dampers.
_SLIP_FLOOR_MPS = 2.0

CAR_FIELDS = [
    ("x_m", "f8"),
    ("y_m", "f8"),
    ("yaw_rad", "f8"),
    ("speed_mps", "f8"),
    ("slip_rad", "f8"),  # from the heading to the velocity
    ("yaw_rate_radps", "f8"),
    ("steering_rad", "f8"),
    ("forward_mps2", "f8"),
    ("lateral_mps2", "f8"),
    # Drawn for each episode.
    ("mass_kg", "f8"),
    ("friction", "f8"),
    ("drag_kg_per_m", "f8"),
]


class Chassis(NamedTuple):
    """`settings.Car`, as kernels read it."""

    model: int
    ticks_per_step: int
    tick_s: float
    mass_kg: float
    front_axle_m: float
    rear_axle_m: float
    friction: float
    drive_n: float
    brake_n: float
    drag_kg_per_m: float
    top_speed_mps: float
    lock_rad: float
    steering_rate_radps: float
    pedal_delay_s: float
    yaw_inertia_kgm2: float
    downforce_kg_per_m: float
    rolling_n: float
    stiffness: float
    shape: float
    curvature: float


def chassis_of(car: Car) -> Chassis:
    ticks = 2
    if car.model == "dynamic":
        # Euler steps stay stable only if shorter than the tyres' quickest response.
        grip_n = car.friction * car.mass_kg * GRAVITY_MPS2
        damping = grip_n * car.tyres.stiffness * car.tyres.shape / _SLIP_FLOOR_MPS
        turning_kg = car.yaw_inertia_kgm2 / (car.front_axle_m * car.rear_axle_m)
        ticks = max(8, math.ceil(STEP_S * damping / min(car.mass_kg, turning_kg)))
    return Chassis(
        model={"grip": GRIP, "reference": REFERENCE, "dynamic": DYNAMIC}[car.model],
        ticks_per_step=ticks,
        tick_s=STEP_S / ticks,
        **car.model_dump(exclude={"model", "tyres"}),
        **car.tyres.model_dump(),
    )


@inner
def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@inner
def tick(car: Record, chassis: Chassis, steering: float, pedal: float) -> None:
    """Apply commands in [-1, 1] for one tick. The car never reverses."""
    reach_rad = chassis.steering_rate_radps * chassis.tick_s
    car.steering_rad += clip(steering * chassis.lock_rad - car.steering_rad, -reach_rad, reach_rad)
    force_n = pedal * (chassis.drive_n if pedal >= 0 else chassis.brake_n)
    if chassis.model == DYNAMIC:
        _tick_dynamic(car, chassis, force_n)
    else:
        _tick_kinematic(car, chassis, force_n)


@inner
def _tick_kinematic(car: Record, chassis: Chassis, force_n: float) -> None:
    dt_s, speed = chassis.tick_s, car.speed_mps
    grip_mps2 = car.friction * GRAVITY_MPS2
    bend_per_m = tan(car.steering_rad) / (chassis.front_axle_m + chassis.rear_axle_m)
    slip_tangent = chassis.rear_axle_m * bend_per_m
    slip_rad = atan(slip_tangent)
    yaw_rate = speed * bend_per_m / math.sqrt(1 + slip_tangent**2)
    forward = (force_n - car.drag_kg_per_m * speed**2) / car.mass_kg

    if chassis.model == REFERENCE:
        # Grip limits only the reported lateral acceleration, and never the path.
        lateral = clip(speed**2 * bend_per_m, -grip_mps2, grip_mps2) if speed > 0.5 else 0.0
        spare = math.sqrt(max(0.0, grip_mps2**2 - lateral**2))
        forward = clip(forward, -spare, spare)
    else:
        # The velocity turns with the heading and with the slip angle; both need grip.
        forward = clip(forward, -speed / dt_s, (chassis.top_speed_mps - speed) / dt_s)
        course_rate = yaw_rate + (slip_rad - car.slip_rad) / dt_s
        lateral = course_rate * (speed + max(forward, 0.0) * dt_s)
        demand_squared = forward**2 + lateral**2
        if demand_squared > grip_mps2**2:
            granted = grip_mps2 / math.sqrt(demand_squared)
            forward, lateral, yaw_rate = forward * granted, lateral * granted, yaw_rate * granted
            slip_rad = car.slip_rad + granted * (slip_rad - car.slip_rad)

    # The study's car moves along its old heading. Ours turns first, so that the change of
    # velocity between two ticks is exactly the one that the friction circle granted.
    car.yaw_rad += yaw_rate * dt_s
    car.speed_mps = clip(speed + forward * dt_s, 0.0, chassis.top_speed_mps)
    course_rad, travel_m = car.yaw_rad + slip_rad, car.speed_mps * dt_s
    if chassis.model == REFERENCE:
        course_rad, travel_m = course_rad - yaw_rate * dt_s, speed * dt_s
    cos, sin = cos_sin(course_rad)
    car.x_m += travel_m * cos
    car.y_m += travel_m * sin
    car.slip_rad, car.yaw_rate_radps = slip_rad, yaw_rate
    car.forward_mps2, car.lateral_mps2 = forward, lateral


@inner
def _tick_dynamic(car: Record, chassis: Chassis, force_n: float) -> None:
    dt_s, front_m, rear_m = chassis.tick_s, chassis.front_axle_m, chassis.rear_axle_m
    cos_slip, sin_slip = cos_sin(car.slip_rad)
    vx, vy = car.speed_mps * cos_slip, car.speed_mps * sin_slip
    yaw_rate = car.yaw_rate_radps
    cos_steer, sin_steer = cos_sin(car.steering_rad)
    rolling = clip(10 * vx, -1.0, 1.0)  # brakes and resistance fade out at a standstill
    if force_n < 0:
        force_n *= rolling
    elif car.speed_mps >= chassis.top_speed_mps:
        force_n = 0.0

    # Load, drive and braking are shared between the axles as the weight is.
    grip_n = car.friction * (car.mass_kg * GRAVITY_MPS2 + chassis.downforce_kg_per_m * vx**2)
    front_share = rear_m / (front_m + rear_m)
    front_vy = vy + front_m * yaw_rate
    along, across = vx * cos_steer + front_vy * sin_steer, front_vy * cos_steer - vx * sin_steer
    push, side = _tyre_force(chassis, force_n / grip_n, along, across)
    front_x = grip_n * front_share * (push * cos_steer - side * sin_steer)
    front_y = grip_n * front_share * (push * sin_steer + side * cos_steer)
    push, side = _tyre_force(chassis, force_n / grip_n, vx, vy - rear_m * yaw_rate)
    rear_x, rear_y = grip_n * (1 - front_share) * push, grip_n * (1 - front_share) * side

    resistance_n = car.drag_kg_per_m * vx * abs(vx) + chassis.rolling_n * rolling
    car.forward_mps2 = (front_x + rear_x - resistance_n) / car.mass_kg
    car.lateral_mps2 = (front_y + rear_y) / car.mass_kg
    vx, vy = vx + car.forward_mps2 * dt_s, vy + car.lateral_mps2 * dt_s
    car.speed_mps = math.sqrt(vx**2 + vy**2)
    course_in_car_rad = atan(vy / vx) if vx > 0 else math.atan2(vy, vx)
    cos_yaw, sin_yaw = cos_sin(car.yaw_rad)
    car.x_m += dt_s * (vx * cos_yaw - vy * sin_yaw)
    car.y_m += dt_s * (vx * sin_yaw + vy * cos_yaw)
    inertia_kgm2 = chassis.yaw_inertia_kgm2 * car.mass_kg / chassis.mass_kg
    car.yaw_rate_radps += (front_m * front_y - rear_m * rear_y) / inertia_kgm2 * dt_s
    car.yaw_rad += car.yaw_rate_radps * dt_s
    car.slip_rad = course_in_car_rad - car.yaw_rate_radps * dt_s


@inner
def _tyre_force(
    chassis: Chassis, push: float, along_mps: float, across_mps: float
) -> tuple[float, float]:
    """An axle's force along and across its wheels, as shares of its grip."""
    slip = chassis.stiffness * atan(across_mps / max(abs(along_mps), _SLIP_FLOOR_MPS))
    _, side = cos_sin(-chassis.shape * atan(slip - chassis.curvature * (slip - atan(slip))))
    granted = 1 / math.sqrt(max(1.0, push**2 + side**2))
    return push * granted, side * granted
