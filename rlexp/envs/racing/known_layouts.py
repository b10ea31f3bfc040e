"""Drives acceleration and skidpad: finds the car in the known layout, and follows its middle.

The frame's origin is the skidpad's gate, or the car's start on the straight.
"""

import math

from rlexp.core.jit import Record, subroutine
from rlexp.envs.racing.cars.car import GRAVITY_MPS2, Car
from rlexp.envs.racing.compilation import allow_in_kernels
from rlexp.envs.racing.events import (
    ACCELERATION_M,
    SKIDPAD_HALF_WIDTH_M,
    SKIDPAD_LAP_M,
    SKIDPAD_RADIUS_M,
    SKIDPAD_START_M,
    STRAIGHT,
)
from rlexp.envs.racing.maths import clip
from rlexp.envs.racing.perception import X, Y

allow_in_kernels(clip)

LAYOUT_FIELDS = [
    ("half_width_m", "f8"),  # 0 until the car has been placed
    ("along_m", "f8"),
    ("slip_rad", "f8"),  # smoothed
    ("trim_per_m", "f8"),  # the curvature that the steering has been found to lack
    ("grip_gain", "f8"),  # on top of _GRIP_SHARE
]

_SPRINT_M = ACCELERATION_M + 8.0  # a car may be staged several metres before the gate
_SKIDPAD_STOP_M = 4 * SKIDPAD_LAP_M + 15.0  # past the exit gate, and short of the last cone
_EXIT_LANE_M = 7.0  # from the gate to where the straight lanes leave the circles
_OUTLIER_M = 0.6
# The gains here and in `follow` come from a search over three cars, each with several mismatches.
_DAMPING, _YAW_DAMPING_S, _TRIM_GAIN, _SLIP_SMOOTHING_S = 2.2, 0.08, 0.12, 0.14
_GRIP_SHARE, _MAX_GRIP_LOSS, _MAX_GRIP_GAIN = 0.57, 0.3, 0.33
_WANTED_SLIP_RAD = 0.12  # of the rear tyres
_WIDE_M = 0.16  # running this far outside the middle means that grip is short


@subroutine
def localise(status: Record, memory: Record, layout: int) -> None:
    """Fit the pose so that the cones lie on the lane's edges."""
    if status.half_width_m == 0:
        status.half_width_m = SKIDPAD_HALF_WIDTH_M
        status.x_m = status.along_m = 0.0 if layout == STRAIGHT else SKIDPAD_START_M
    if status.travelled_m < 0.2:
        _search(status, memory, layout, 3)
    elif status.travelled_m < 6 and layout != STRAIGHT:  # the circles are coming into view
        _search(status, memory, layout, 0)
    for _ in range(10 if status.travelled_m < 0.2 else 1):
        _refine(status, memory, layout)


@subroutine
def follow(
    status: Record, odometry: Record, layout: int, model: Car, friction: float, delay_s: float,
    dt_s: float,
) -> tuple[float, float, float]:  # fmt: skip
    """The steering angle, the highest speed here, and the distance left to stop in."""
    for _ in range(2):
        x_m, y_m, yaw_rad, curvature_per_m = _path(status.along_m, layout)
        dx, dy, cos, sin = status.x_m - x_m, status.y_m - y_m, math.cos(yaw_rad), math.sin(yaw_rad)
        status.along_m += dx * cos + dy * sin
    offset_m, speed_mps = dy * cos - dx * sin, odometry.speed_mps
    if speed_mps > 2:
        status.slip_rad += (odometry.slip_rad - status.slip_rad) * min(
            1.0, dt_s / _SLIP_SMOOTHING_S
        )
    course_error_rad = status.yaw_rad + status.slip_rad - yaw_rad
    course_error_rad = math.atan2(math.sin(course_error_rad), math.cos(course_error_rad))

    wheelbase_m = model.front_axle_m + model.rear_axle_m
    swing_s = (
        wheelbase_m / SKIDPAD_RADIUS_M / model.steering_rate_radps
    )  # from straight to a circle
    # The mean curvature of a stretch ahead, which the steering has time to follow.
    lead_m = speed_mps * (0.04 + delay_s + 0.14 * swing_s)
    blend_m = 0.5 + speed_mps * (0.03 + swing_s)
    before_rad = _path(status.along_m + lead_m - blend_m, layout)[2]
    after_rad = _path(status.along_m + lead_m + blend_m, layout)[2]
    ahead_per_m = (after_rad - before_rad) / (2 * blend_m)

    reach_m = 1.4 + speed_mps * (0.12 + delay_s + swing_s / 2)
    status.trim_per_m -= _TRIM_GAIN * offset_m / reach_m**3 * speed_mps * dt_s
    status.trim_per_m = clip(status.trim_per_m, -0.03, 0.03)
    course_error_rad += _YAW_DAMPING_S * (odometry.yaw_rate_radps - speed_mps * ahead_per_m)
    correction_per_m = offset_m / reach_m**2 + _DAMPING * course_error_rad / reach_m
    steering_rad = math.atan(wheelbase_m * (ahead_per_m + status.trim_per_m - correction_per_m))
    if layout == STRAIGHT:
        is_over = status.along_m > _SPRINT_M
        return steering_rad, model.top_speed_mps + 10, 0.0 if is_over else 1e6

    # The first lap of each circle is not timed, so it serves to find the grip.
    if curvature_per_m != 0 and speed_mps > 4:
        side = math.copysign(1.0, curvature_per_m)
        rear_slip_rad = model.rear_axle_m / SKIDPAD_RADIUS_M - side * status.slip_rad
        spare = min(1 - rear_slip_rad / _WANTED_SLIP_RAD, 1 + side * offset_m / _WIDE_M)
        gain = status.grip_gain + dt_s * (0.19 if spare > 0 else 0.6) * max(spare, -2.0)
        shows_grip = rear_slip_rad > _WANTED_SLIP_RAD / 6 and status.slip_rad != 0
        status.grip_gain = clip(gain, -_MAX_GRIP_LOSS, _MAX_GRIP_GAIN / (1 if shows_grip else 2))
    usable = (_GRIP_SHARE + status.grip_gain) * friction
    to_switch_m = 2 * SKIDPAD_LAP_M - status.along_m
    if -10 < to_switch_m < 5:  # changing circles takes more grip than either
        usable *= 0.84
    per_speed_squared = 1 / SKIDPAD_RADIUS_M - usable * model.downforce_kg_per_m / model.mass_kg
    limit_mps = math.sqrt(usable * GRAVITY_MPS2 / max(per_speed_squared, 0.02))
    return steering_rad, limit_mps, _SKIDPAD_STOP_M - status.along_m


@subroutine
def _path(along_m: float, layout: int) -> tuple[float, float, float, float]:
    """The lane's middle: position, unwrapped heading and curvature. Right circle first."""
    if layout == STRAIGHT or along_m < 0:
        return along_m, 0.0, 0.0, 0.0
    if along_m > 4 * SKIDPAD_LAP_M:
        return along_m - 4 * SKIDPAD_LAP_M, 0.0, 0.0, 0.0
    side, angle_rad = -1.0 if along_m < 2 * SKIDPAD_LAP_M else 1.0, along_m / SKIDPAD_RADIUS_M
    x_m, y_m = SKIDPAD_RADIUS_M * math.sin(angle_rad), SKIDPAD_RADIUS_M * (1 - math.cos(angle_rad))
    yaw_rad = -angle_rad if side < 0 else angle_rad - 8 * math.pi
    return x_m, side * y_m, yaw_rad, side / SKIDPAD_RADIUS_M


@subroutine
def _off_edge(x: float, y: float, half_width_m: float, layout: int) -> tuple[float, float, float]:
    """How far a cone is outside the nearest edge, and that edge's outward normal."""
    best = (abs(y) - half_width_m, 0.0, math.copysign(1.0, y))
    if layout == STRAIGHT:
        return best
    if abs(x) < _EXIT_LANE_M:
        best = (1e3, 0.0, 0.0)
    aside_m = y - math.copysign(SKIDPAD_RADIUS_M, y)
    radius_m = math.sqrt(x * x + aside_m * aside_m) + 1e-9
    outside_m = abs(radius_m - SKIDPAD_RADIUS_M) - half_width_m
    outward = math.copysign(1 / radius_m, radius_m - SKIDPAD_RADIUS_M)
    return (outside_m, x * outward, aside_m * outward) if abs(outside_m) < abs(best[0]) else best


@subroutine
def _search(status: Record, memory: Record, layout: int, steps: int) -> None:
    """Try a grid of places along the skidpad's entry, or of widths of the straight.

    `steps` on each side also vary the car's offset and heading.
    """
    least, best = 1e9, (status.x_m, status.y_m, status.yaw_rad, status.half_width_m)
    for k in range(-3, 6) if layout == STRAIGHT else range(-24, 33):
        x_m, half_width_m = SKIDPAD_START_M + status.travelled_m + 0.25 * k, status.half_width_m
        if layout == STRAIGHT:
            x_m, half_width_m = status.x_m, 1.9 + 0.2 * k
        for turn in range(-steps, steps + 1):
            yaw_rad = 0.05 * turn if steps else status.yaw_rad
            cos, sin = math.cos(yaw_rad), math.sin(yaw_rad)
            for shift in range(-steps, steps + 1):
                y_m = 0.3 * shift if steps else status.y_m
                cost = 1e-4 * k**2 + 3e-3 * turn**2 + 1e-3 * shift**2
                for i in range(memory.count):
                    x, y = memory.cones[X, i], memory.cones[Y, i]
                    x, y = x_m + x * cos - y * sin, y_m + x * sin + y * cos
                    cost += min(_off_edge(x, y, half_width_m, layout)[0] ** 2, _OUTLIER_M**2)
                if cost < least:
                    least, best = cost, (x_m, y_m, yaw_rad, half_width_m)
    status.x_m, status.y_m, status.yaw_rad, status.half_width_m = best


@subroutine
def _refine(status: Record, memory: Record, layout: int) -> None:
    """One damped Gauss-Newton step on each unknown by itself."""
    cos, sin = math.cos(status.yaw_rad), math.sin(status.yaw_rad)
    along_m = across_m = turn_m2 = wider_m = 0.0
    count, leverage_m2 = 0, 0.0
    for i in range(memory.count):
        x, y = memory.cones[X, i], memory.cones[Y, i]
        x, y = x * cos - y * sin, x * sin + y * cos
        off_m, out_x, out_y = _off_edge(status.x_m + x, status.y_m + y, status.half_width_m, layout)
        if abs(off_m) < _OUTLIER_M:
            lever_m = x * out_y - y * out_x
            along_m, across_m = along_m + off_m * out_x, across_m + off_m * out_y
            turn_m2, leverage_m2 = turn_m2 + off_m * lever_m, leverage_m2 + lever_m**2
            wider_m, count = wider_m + off_m, count + 1
    status.x_m -= along_m / (count + 10)
    status.y_m -= across_m / (count + 10)
    status.yaw_rad -= turn_m2 / (2 * leverage_m2 + 1500)
    status.half_width_m += wider_m / (count + 100)
