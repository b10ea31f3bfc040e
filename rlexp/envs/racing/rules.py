"""When a lap ends, and what each step earns. conf/reward/fsracing.yaml describes each term."""

import numpy as np

from rlexp.core.jit import Record, inner
from rlexp.envs.racing.cars.car import STEP_S
from rlexp.envs.racing.rewards import BUILT_IN_TERMS
from rlexp.envs.racing.settings import Training

TERMS = np.dtype([(name, "f8") for name in BUILT_IN_TERMS])

_MAX_CONES_HIT = 9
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


SCORING = Rules(
    max_steps=5000,
    start_anywhere=False,
    retries=0,
    finish_is_final=True,
    min_speed_mps=2.0,
    clear_ahead_m=1.5,
)


@inner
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


@inner
def apply_rules(car: Record, track: Record, rules: Rules, terms: Record) -> bool:
    """Write the reward terms that depend on the rules, and return whether the episode is over."""
    if rules.end_on_cone and car.cones > 0:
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

    if car.cones > _MAX_CONES_HIT:
        terms.cone_limit = 1.0
    elif offset_m > lost_m:
        terms.lost = 1.0
    elif car.off_course_steps >= _OFF_COURSE_STEPS:
        terms.off_too_long = 1.0
    elif car.progress_m >= track.length_m:
        terms.lap, terms.lap_cones = 1.0, car.cones
    elif car.progress_m < car.furthest_m - _WRONG_WAY_M:
        terms.wrong_way = 1.0
    else:
        terms.standstill = car.speed_mps < 0.1 and car.steps > 200
        terms.crawl = max(0.0, 1 - car.speed_mps / _CRAWL_MPS)
        if rules.end_on_stall and car.steps % _STALL_STEPS == 0:
            terms.stall = car.progress_m - car.stall_mark_m < _STALL_M
            car.stall_mark_m = car.progress_m
        return terms.stall > 0
    return True


@inner
def is_out_of_time(car: Record, track: Record, rules: Rules) -> bool:
    if car.is_retry:
        return car.steps >= min(_RETRY_STEPS, rules.max_steps)
    return car.steps >= rules.max_steps and (
        rules.min_speed_mps == 0 or car.steps * STEP_S * rules.min_speed_mps >= track.length_m
    )
