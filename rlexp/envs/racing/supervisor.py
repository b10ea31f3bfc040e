"""Between a policy and the car: smooths its steering, runs the event, and brakes when in doubt.

The simulator and the exported driver both call `supervise`. It reads only what a car can know.
"""

import math
from typing import NamedTuple

import numpy as np

from rlexp.core.jit import Record, subroutine
from rlexp.envs.racing.cars.car import GRAVITY_MPS2, Car
from rlexp.envs.racing.compilation import allow_in_kernels
from rlexp.envs.racing.events import CIRCUIT, Event
from rlexp.envs.racing.known_layouts import LAYOUT_FIELDS, follow, localise
from rlexp.envs.racing.lap_counter import (
    LAP_FIELDS,
    POSE_FIELDS,
    count_laps,
    move_pose,
    past_finish_m,
)
from rlexp.envs.racing.maths import clip
from rlexp.envs.racing.perception import COLOUR, X, Y
from rlexp.envs.racing.settings import RacingSettings

allow_in_kernels(clip)

STATES = (
    "waiting", "driving", "stopping", "finished",
    "no_scans", "no_cones", "motion_disagrees", "stale_scan", "bad_input", "slow_loop",
)  # fmt: skip
WAITING, DRIVING, STOPPING, FINISHED = range(4)
NO_SCANS, NO_CONES, MOTION_DISAGREES, STALE_SCAN, BAD_INPUT, SLOW_LOOP = range(4, len(STATES))
NO_FAULT = 0

STATUS = np.dtype(
    [
        ("state", "i8"),
        ("has_started", "i8"),
        ("filtered_steering", "f8"),
        ("fault_s", "f8"),
        ("is_holding", "i8"),  # the event is over, and the brake stays on
        ("at_rest_s", "f8"),
        ("true_friction", "f8"),  # only `pursuit` is told this, and its true pose with it
        *POSE_FIELDS,
        *LAP_FIELDS,
        *LAYOUT_FIELDS,
    ]
)

_DEFAULT_SMOOTHING_S = 0.04
_MIN_SCAN_TIMEOUT_S = 0.3
_MAX_UNMATCHED_SHARE = 0.75
_LASTING_FAULT_S = 2.0  # after this, people may be walking up to the car
_STOP_PAST_START_M = 23.0  # clear of a gate 6 m ahead, and within 30 m of one at the start
_PLANNED_BRAKING, _HARDEST_BRAKING = 0.6, 0.75  # shares of the grip; the rest is for steering
_AT_REST_MPS, _AT_REST_S = 0.3, 0.6


class Supervision(NamedTuple):
    event: Event
    is_guarded: bool  # false while training, where only the smoothing and the cap apply
    smoothing_s: float
    deadband_rad: float
    speed_cap_mps: float
    scan_timeout_s: float
    steering_delay_s: float


def supervision_of(task: RacingSettings, event: Event, *, is_guarded: bool) -> Supervision:
    smoothing_s = task.driver.smoothing_s
    return Supervision(
        event=event,
        is_guarded=is_guarded,
        smoothing_s=_DEFAULT_SMOOTHING_S if smoothing_s is None else smoothing_s,
        deadband_rad=task.driver.deadband_rad,
        speed_cap_mps=task.driver.speed_cap_mps or 1e3,
        scan_timeout_s=max(_MIN_SCAN_TIMEOUT_S, 2.2 / task.sensor_rate_hz),
        steering_delay_s=task.steering_delay_s,
    )


@subroutine
def supervise(
    status: Record, memory: Record, odometry: Record, input_fault: int, dt_s: float,
    plan: Supervision, model: Car, action: np.ndarray,
) -> None:  # fmt: skip
    """Replace the policy's `action`, after `perceive` has seen this step."""
    steering, pedal = clip(action[0], -1.0, 1.0), clip(action[1], -1.0, 1.0)
    if plan.smoothing_s > 0:
        steering += math.exp(-dt_s / plan.smoothing_s) * (status.filtered_steering - steering)
    status.filtered_steering, play = steering, plan.deadband_rad / 2 / model.lock_rad
    steering = clip(odometry.steering_command, steering - play, steering + play)
    action[0], action[1] = steering, pedal
    if plan.is_guarded:
        _update_state(status, memory, input_fault, dt_s, plan)
    if not plan.is_guarded or status.has_started:
        to_stop_m = 1e6
        if plan.event.laps > 0:
            to_stop_m = _run_event(status, memory, odometry, dt_s, plan, model, action)
        _limit_speed(status, odometry, to_stop_m, dt_s, plan, model, action)
    else:
        action[0] = 0.0
    if plan.is_guarded and (status.is_holding or status.state not in (DRIVING, STOPPING)):
        action[1] = -_hardest_braking_mps2(model) * model.mass_kg / model.brake_n


@subroutine
def _update_state(
    status: Record, memory: Record, input_fault: int, dt_s: float, plan: Supervision
) -> None:
    if status.state == FINISHED or status.fault_s >= _LASTING_FAULT_S:
        return
    fault = input_fault or _fault(memory, plan)
    status.has_started = status.has_started or (not fault and _sees_lane(memory, plan.event))
    if status.has_started:
        status.fault_s = status.fault_s + dt_s if fault and not status.is_holding else 0.0
        status.state = fault or DRIVING
    else:
        status.state = input_fault or WAITING


@subroutine
def _fault(memory: Record, plan: Supervision) -> int:
    if memory.since_scan_s > plan.scan_timeout_s:
        return NO_SCANS
    ahead = 0
    for k in range(memory.count):
        ahead += memory.cones[X, k] > 0
    if ahead == 0 or memory.since_cones_s > plan.scan_timeout_s:
        return NO_CONES
    return MOTION_DISAGREES if memory.unmatched_share > _MAX_UNMATCHED_SHARE else NO_FAULT


@subroutine
def _sees_lane(memory: Record, event: Event) -> bool:
    """Whether two cones ahead, one on each side, are a lane's width apart."""
    cones = memory.cones
    for left in range(memory.count):
        for right in range(memory.count):
            is_ahead = 0 < cones[X, left] < 12 and abs(cones[X, left] - cones[X, right]) < 5
            is_wide = 2 < cones[Y, left] - cones[Y, right] < 12
            is_reversed = cones[COLOUR, left] < cones[COLOUR, right] and event.layout == CIRCUIT
            if is_ahead and is_wide and cones[Y, left] > 0 > cones[Y, right] and not is_reversed:
                return True
    return False


@subroutine
def _run_event(
    status: Record, memory: Record, odometry: Record, dt_s: float, plan: Supervision, model: Car,
    action: np.ndarray,
) -> float:  # fmt: skip
    """Returns the distance to the place where the car should come to rest."""
    layout = plan.event.layout
    if layout == CIRCUIT:
        move_pose(status, memory, odometry, dt_s)
        count_laps(status, memory)
        if status.laps >= plan.event.laps and status.state == DRIVING:
            status.state = STOPPING
        return _STOP_PAST_START_M - past_finish_m(status, plan.event.laps)

    if not status.true_friction:
        move_pose(status, memory, odometry, dt_s)
        localise(status, memory, layout)
    friction = status.true_friction or model.friction
    steering_rad, limit_mps, to_stop_m = follow(
        status, odometry, layout, model, friction, plan.steering_delay_s, dt_s
    )
    action[0] = clip(steering_rad / model.lock_rad, -1.0, 1.0)
    action[1] = _cruise_pedal(model, odometry, friction, limit_mps, dt_s)
    return to_stop_m


@subroutine
def _cruise_pedal(
    model: Car, odometry: Record, friction: float, speed_mps: float, dt_s: float
) -> float:
    """The pedal that approaches `speed_mps`, within what the driven wheels have left."""
    now_mps = odometry.speed_mps
    grip_n = friction * (model.mass_kg * GRAVITY_MPS2 + model.downforce_kg_per_m * now_mps**2)
    cornering = model.mass_kg * now_mps * odometry.yaw_rate_radps / grip_n
    traction_n = model.driven_weight_share * grip_n * math.sqrt(max(0.1, 0.8 - cornering**2))
    force_n = model.mass_kg * (speed_mps - now_mps) / _response_s(model, dt_s)
    force_n += model.rolling_n + model.drag_kg_per_m * now_mps**2
    return _pedal(model, clip(force_n, -0.3 * grip_n, traction_n))


@subroutine
def _limit_speed(
    status: Record, odometry: Record, to_stop_m: float, dt_s: float, plan: Supervision, model: Car,
    action: np.ndarray,
) -> None:  # fmt: skip
    """Keep under the cap, and under the speed from which the car can still stop in time."""
    speed_mps, response_s = odometry.speed_mps, _response_s(model, dt_s)
    hardest_mps2 = _hardest_braking_mps2(model)
    planned_mps2 = hardest_mps2 * _PLANNED_BRAKING / _HARDEST_BRAKING
    stoppable_mps = math.sqrt(2 * planned_mps2 * max(to_stop_m, 0.0))
    to_stop_mps2 = (stoppable_mps - speed_mps) / response_s - planned_mps2
    allowed_mps2 = max(
        min(to_stop_mps2, (plan.speed_cap_mps - speed_mps) / response_s), -hardest_mps2
    )
    action[1] = min(action[1], _pedal(model, model.mass_kg * allowed_mps2))

    status.is_holding = status.is_holding or to_stop_m < 1
    if status.state == DRIVING and (status.is_holding or to_stop_mps2 < 0):
        status.state = STOPPING
    if status.is_holding and status.state not in (BAD_INPUT, SLOW_LOOP):
        status.at_rest_s += dt_s if speed_mps < _AT_REST_MPS else -min(dt_s, status.at_rest_s)
        if status.at_rest_s >= _AT_REST_S:
            status.state = FINISHED


@subroutine
def _response_s(model: Car, dt_s: float) -> float:
    """The time constant of speed control, long enough not to overshoot."""
    return max(0.25, 2.5 * (dt_s + model.pedal_delay_s))


@subroutine
def _hardest_braking_mps2(model: Car) -> float:
    return min(_HARDEST_BRAKING * model.friction * GRAVITY_MPS2, model.brake_n / model.mass_kg)


@subroutine
def _pedal(model: Car, force_n: float) -> float:
    return clip(force_n / (model.drive_n if force_n > 0 else model.brake_n), -1.0, 1.0)
