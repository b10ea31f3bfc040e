"""When a lap ends, and what each step earns. conf/reward/fsracing.yaml describes each term."""

import math

import numpy as np

from rlexp.core.jit import Record, subroutine
from rlexp.envs.racing.cars.car import STEP_S
from rlexp.envs.racing.events import CIRCUIT, FIGURE_OF_EIGHT, SKIDPAD_LAP_M, STRAIGHT, Event
from rlexp.envs.racing.rewards import BUILT_IN_TERMS
from rlexp.envs.racing.settings import Training

TERMS = np.dtype([(name, "f8") for name in BUILT_IN_TERMS])

FAILURES = (
    "", "cones", "left_track", "off_course", "wrong_way", "stalled", "time_limit", "no_stop",
    "stopped_early",
)  # fmt: skip
CONES, LEFT_TRACK, OFF_COURSE, WRONG_WAY, STALLED, TIME_LIMIT, NO_STOP, STOPPED_EARLY = range(1, 9)

_MAX_CONES_HIT = 9
_WHEELS_M = (0.75, 0.6)  # PacSim's four points, ahead of and beside the car's centre
_REVERSAL_RAD = math.radians(0.5)
_AT_REST_MPS = 0.1
_OFF_COURSE_MARGIN_M = 0.5
_LOST_M = 5.0
_OFF_COURSE_STEPS = round(2.0 / STEP_S)
_WRONG_WAY_M = 5.0
_STALL_STEPS, _STALL_M = 300, 2.0
_STEERING_DEAD_BAND = 0.1
_CRAWL_MPS = 4.0
_RETRY_STEPS = 110


class Rules(Training):
    """The options of training, and two more that only scored laps use."""

    edge_half_widths: float = 0.0  # 0 for the usual off-course rules
    min_speed_mps: float = 0.0  # extends the time limit on long tracks; 0 for no extension
    clear_ahead_m: float = 0.0  # kept free of cones in front of a car at its start


def scoring_rules(event: Event) -> Rules:
    return Rules(
        max_steps=round(event.time_limit_s / STEP_S),
        start_anywhere=False,
        retries=0,
        finish_is_final=True,
        min_speed_mps=2.0,
        clear_ahead_m=1.5,
    )


@subroutine
def driving_terms(
    car: Record, track: Record, alignment: float, proximity: float, terms: Record
) -> None:
    """Write the reward terms that every step has."""
    half_widths = abs(car.offset_m) / track.half_width_m
    terms.progress = car.gained_m
    terms.alignment = alignment
    terms.smoothness = max(0.0, car.steering_change - _STEERING_DEAD_BAND)
    terms.steering = car.steering_change
    terms.lateral = min(half_widths, 1.0)
    terms.lateral_squared = half_widths**2
    terms.outside = max(0.0, half_widths - 1) ** 2
    terms.time = 1.0
    terms.clearance = min(proximity, 1.0)


@subroutine
def keep_telemetry(car: Record, lock_rad: float) -> None:
    """Count excursions of all four wheels from the lane, and reversals of the steering command."""
    inner_wheel_m = _WHEELS_M[0] * abs(car.heading_sin) + _WHEELS_M[1] * abs(car.heading_cos)
    is_outside = abs(car.offset_m) - inner_wheel_m > car.lane_half_width_m
    car.excursions += is_outside and not car.is_outside
    car.is_outside = is_outside

    change = car.steering_command - car.steering_extreme
    if change * car.steering_direction > 0:
        car.steering_extreme = car.steering_command
    elif abs(change) * lock_rad > _REVERSAL_RAD:
        car.reversals += car.steering_direction != 0
        car.steering_direction, car.steering_extreme = np.sign(change), car.steering_command


@subroutine
def apply_rules(
    car: Record, track: Record, rules: Rules, event: Event, has_signalled: bool, terms: Record
) -> bool:
    """Write the reward terms that depend on the rules, and return whether the episode is over.

    `has_signalled` is whether the driver says that it has finished the event.
    """
    if rules.end_on_cone and car.cones > 0:
        car.failure = CONES
        return True

    offset_m = abs(car.offset_m)
    limit_m = track.half_width_m + _OFF_COURSE_MARGIN_M
    lost_m = max(_LOST_M, limit_m + 1.0)  # a full-size circuit is wider than the usual limit
    if rules.edge_half_widths > 0:
        lost_m = rules.edge_half_widths * track.half_width_m
    elif offset_m > limit_m:
        terms.off_course = (offset_m / limit_m) ** 2
        car.off_course_steps += 1
    else:
        car.off_course_steps = 0
    car.furthest_m = max(car.furthest_m, car.progress_m)

    is_lap = event.laps == 0
    if is_lap and car.cones > _MAX_CONES_HIT:
        terms.cone_limit, car.failure = 1.0, CONES
    elif offset_m > lost_m:
        terms.lost, car.failure = 1.0, LEFT_TRACK
    elif car.off_course_steps >= _OFF_COURSE_STEPS if is_lap else _is_disqualified(car, event):
        terms.off_too_long, car.failure = 1.0, OFF_COURSE
    elif car.progress_m >= track.length_m if is_lap else _referee(car, track, event, has_signalled):
        terms.lap = car.failure == 0
        terms.lap_cones = terms.lap * car.cones
    elif car.progress_m < car.furthest_m - _WRONG_WAY_M:
        terms.wrong_way, car.failure = 1.0, WRONG_WAY
    else:
        terms.standstill = car.speed_mps < 0.1 and car.steps > 200
        terms.crawl = max(0.0, 1 - car.speed_mps / _CRAWL_MPS)
        if rules.end_on_stall and car.steps % _STALL_STEPS == 0:
            terms.stall = car.progress_m - car.stall_mark_m < _STALL_M
            car.stall_mark_m = car.progress_m
            car.failure = STALLED if terms.stall else 0
        return terms.stall > 0
    return True


@subroutine
def _is_disqualified(car: Record, event: Event) -> bool:
    return car.excursions > 0 and event.layout != CIRCUIT


@subroutine
def _referee(car: Record, track: Record, event: Event, has_signalled: bool) -> bool:
    """Time the event's laps from gate to gate, and return whether it is over."""
    lap_m = track.length_m - track.gate_m if event.layout == STRAIGHT else track.length_m
    finish_m = track.gate_m + event.laps * lap_m
    if event.layout == FIGURE_OF_EIGHT:
        lap_m, finish_m = SKIDPAD_LAP_M, track.length_m  # which ends at the exit gate
    past_gate_m = car.progress_m - (track.gate_m + car.gates * lap_m)
    if car.gates <= event.laps and past_gate_m >= 0:
        now_s = STEP_S * (car.steps - past_gate_m / max(car.gained_m, past_gate_m, 1e-9))
        if car.gates > 0 and (event.layout != FIGURE_OF_EIGHT or car.gates % 2 == 0):
            car.timed_s += now_s - car.gate_s
        car.gates, car.gate_s = car.gates + 1, now_s

    car.has_overrun = car.progress_m > finish_m + event.stop_within_m
    if has_signalled and car.progress_m < finish_m:
        car.failure = STOPPED_EARLY
    elif car.has_overrun or (has_signalled and car.speed_mps > _AT_REST_MPS):
        car.has_overrun, car.failure = 1, 0 if event.may_overrun else NO_STOP
    return has_signalled or car.has_overrun > 0


@subroutine
def is_out_of_time(car: Record, track: Record, rules: Rules) -> bool:
    if car.is_retry:
        return car.steps >= min(_RETRY_STEPS, rules.max_steps)
    return car.steps >= rules.max_steps and (
        rules.min_speed_mps == 0 or car.steps * STEP_S * rules.min_speed_mps >= track.length_m
    )
