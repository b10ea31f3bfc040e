"""When a lap ends, and what each step earns. conf/reward/fsracing.yaml describes each term."""

from typing import NamedTuple

import numpy as np

from rlexp.core.jit import Record, inner
from rlexp.envs.racing.settings import STEP_S

# In the order of `Racing.reward_terms`.
(
    PROGRESS, ALIGNMENT, SMOOTHNESS, STEERING, LATERAL, LATERAL_SQUARED, OUTSIDE, TIME, CLEARANCE,
    CONE, ORANGE_CONE, OFF_COURSE, CONE_LIMIT, LOST, OFF_TOO_LONG, LAP, LAP_CONES, WRONG_WAY,
    STANDSTILL, CRAWL, STALL,
) = range(21)  # fmt: skip

MOST_CONES_HIT = 9
_OFF_COURSE_MARGIN_M = 0.5
_LOST_M = 5.0
_OFF_COURSE_STEPS = round(2.0 / STEP_S)
_WRONG_WAY_M = 5.0
_STALL_STEPS, _STALL_M = 300, 2.0
_STEERING_DEAD_BAND = 0.1
_CRAWL_MPS = 4.0
_RETRY_STEPS = 110

SCORE_FIELDS = [
    ("steps", "i8"),
    ("is_retry", "i8"),
    ("cones", "i8"),
    ("off_course_steps", "i8"),
    ("furthest_m", "f8"),
    ("stall_mark_m", "f8"),
]


class Rules(NamedTuple):
    """The defaults score every run; `settings.Training` may change them for training."""

    max_steps: int = 5000
    slowest_mps: float = 2.0  # lifts the time limit on long tracks; 0 for none
    clear_ahead_m: float = 1.5  # of a car at the start, or it could not avoid a cone
    start_anywhere: bool = False
    retries: int = 0
    finish_is_final: bool = True
    end_on_cone: bool = False
    end_on_stall: bool = True
    edge_half_widths: float = 0.0  # 0 for the usual off-course rules


class Stride(NamedTuple):
    """What happened in one step."""

    gained_m: float
    offset_m: float  # from the centreline
    alignment: float  # speed along the track, over top speed
    steering_change: float
    crowding: float
    edge_cones: int
    orange_cones: int


@inner
def judge(car: Record, layout: Record, stride: Stride, rules: Rules, terms: np.ndarray) -> bool:
    """Write the step's reward terms, and return whether the episode is over."""
    for k in range(len(terms)):
        terms[k] = 0.0
    half_widths = stride.offset_m / layout.half_width_m
    terms[PROGRESS] = stride.gained_m
    terms[ALIGNMENT] = stride.alignment
    terms[SMOOTHNESS] = max(0.0, stride.steering_change - _STEERING_DEAD_BAND)
    terms[STEERING] = stride.steering_change
    terms[LATERAL] = min(half_widths, 1.0)
    terms[LATERAL_SQUARED] = half_widths**2
    terms[OUTSIDE] = max(0.0, half_widths - 1) ** 2
    terms[TIME] = 1.0
    terms[CLEARANCE] = min(stride.crowding, 1.0)
    terms[CONE], terms[ORANGE_CONE] = stride.edge_cones, stride.orange_cones
    car.cones += stride.edge_cones + stride.orange_cones
    if rules.end_on_cone and car.cones > 0:
        return True

    limit_m = layout.half_width_m + _OFF_COURSE_MARGIN_M
    lost_m = max(_LOST_M, limit_m + 1.0)  # a full-size circuit is wider than the usual limit
    if rules.edge_half_widths > 0:
        lost_m = rules.edge_half_widths * layout.half_width_m
    elif stride.offset_m > limit_m:
        terms[OFF_COURSE] = (stride.offset_m / limit_m) ** 2
        car.off_course_steps += 1
    else:
        car.off_course_steps = 0
    car.furthest_m = max(car.furthest_m, car.progress_m)

    if car.cones > MOST_CONES_HIT:
        terms[CONE_LIMIT] = 1.0
    elif stride.offset_m > lost_m:
        terms[LOST] = 1.0
    elif car.off_course_steps >= _OFF_COURSE_STEPS:
        terms[OFF_TOO_LONG] = 1.0
    elif car.progress_m >= layout.length_m:
        terms[LAP], terms[LAP_CONES] = 1.0, car.cones
    elif car.progress_m < car.furthest_m - _WRONG_WAY_M:
        terms[WRONG_WAY] = 1.0
    else:
        terms[STANDSTILL] = car.speed_mps < 0.1 and car.steps > 200
        terms[CRAWL] = max(0.0, 1 - car.speed_mps / _CRAWL_MPS)
        if rules.end_on_stall and car.steps % _STALL_STEPS == 0:
            terms[STALL] = car.progress_m - car.stall_mark_m < _STALL_M
            car.stall_mark_m = car.progress_m
        return terms[STALL] > 0
    return True


@inner
def is_out_of_time(car: Record, layout: Record, rules: Rules) -> bool:
    if car.is_retry:
        return car.steps >= min(_RETRY_STEPS, rules.max_steps)
    return car.steps >= rules.max_steps and (
        rules.slowest_mps == 0 or car.steps * STEP_S * rules.slowest_mps >= layout.length_m
    )
