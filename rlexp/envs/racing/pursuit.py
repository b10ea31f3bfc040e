"""The classical baseline: pure pursuit along a racing line, as fast as grip allows."""

import cmath
import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rlexp.core.jit import Record, inner
from rlexp.envs.racing.car import DYNAMIC, GRAVITY_MPS2, Chassis, clip
from rlexp.envs.racing.racing_line import RacingLine, racing_line
from rlexp.envs.racing.settings import STEP_S
from rlexp.envs.racing.tracks.track import Track


class Style(NamedTuple):
    margin_m: float  # between the hit box and the cones
    grip_share: float  # planned for; the rest is kept for corrections
    lookahead_m: float
    lookahead_s: float
    anticipation_s: float  # by which the steering leads the line


_KINEMATIC_STYLE = Style(0.15, 0.92, 1.5, 0.15, 0.03)
_DYNAMIC_STYLE = Style(0.25, 0.72, 1.2, 0.15, 0.06)
_STEERING_RATE_SHARE = 0.9
_REJOIN_M_PER_M = 2.0  # a sharp turn onto the line would swing the nose into the cones beyond it

_POINT = np.dtype(
    [
        ("place", "c16"),
        ("heading", "c16"),
        ("bend_per_m", "f8"),  # of the rear axle's path
        ("body_bend_per_m", "f8"),  # of the centre's path, which is what grip must hold
        ("step_m", "f8"),
        ("fastest_mps", "f8"),  # at which the steering keeps up
    ]
)


class Pursuit:
    """Reads the true state of `cars`, so it ignores the observation."""

    def __init__(
        self, tracks: Sequence[Track], layouts: np.ndarray, cars: np.ndarray, chassis: Chassis
    ) -> None:
        self.style = _DYNAMIC_STYLE if chassis.model == DYNAMIC else _KINEMATIC_STYLE
        plans = [_plan(track, chassis, self.style.margin_m) for track in tracks]
        self.points, self.firsts = np.concatenate(plans), np.cumsum([0, *map(len, plans)])
        self.layouts, self.cars, self.chassis = layouts, cars, chassis

    def __call__(self, obs: np.ndarray) -> np.ndarray:
        actions = np.zeros((len(self.cars), 2), np.float32)
        _drive(self.cars, self.layouts, self.points, self.firsts, self.chassis, self.style, actions)
        return actions


@lru_cache(maxsize=256)
def _plan(track: Track, chassis: Chassis, margin_m: float) -> np.ndarray:
    line: RacingLine = racing_line(track, chassis, margin_m)

    def per_m(values: np.ndarray) -> np.ndarray:
        return (np.roll(values, -1) - np.roll(values, 1)) / (2 * line.steps_m)

    wheelbase_m = chassis.front_axle_m + chassis.rear_axle_m
    steering_per_m = np.abs(per_m(np.arctan(wheelbase_m * line.bends_per_m))) + 1e-9
    slip_rad = np.arctan(chassis.rear_axle_m * line.bends_per_m)
    plan = np.zeros(len(line.points), _POINT)
    plan["place"], plan["heading"], plan["bend_per_m"], plan["step_m"] = line
    plan["body_bend_per_m"] = np.abs(line.bends_per_m + per_m(slip_rad)) / np.cos(slip_rad) + 1e-9
    plan["fastest_mps"] = _STEERING_RATE_SHARE * chassis.steering_rate_radps / steering_per_m
    return plan


@inner
def _drive(
    cars: np.ndarray, layouts: np.ndarray, points: np.ndarray, firsts: np.ndarray,
    chassis: Chassis, style: Style, actions: np.ndarray,
) -> None:  # fmt: skip
    for i in range(len(cars)):
        car, layout = cars[i], layouts[cars[i].track]
        plan = points[firsts[car.track] : firsts[car.track + 1]]
        # On a mirrored track, mirror the car instead.
        heading = cmath.rect(1.0, car.yaw_rad * car.handedness)
        axle = complex(car.x_m, car.y_m * car.handedness) - chassis.rear_axle_m * heading
        guess = car.station * len(plan) // layout.stations
        here = _index(plan, layout, guess - 5)
        for k in range(guess - 4, guess + 4):
            point = plan[_index(plan, layout, k)]
            if ((axle - point.place) / point.heading).real >= 0:
                here = _index(plan, layout, k)
        past_m = ((axle - plan[here].place) / plan[here].heading).real

        # Pure pursuit cuts corners. Take away what it would ask of a car that is on the line.
        lead_s = style.anticipation_s + car.steering_delay_ticks * chassis.tick_s
        ideal_place, ideal_heading, _ = _along(plan, layout, here, past_m)
        lookahead_m = style.lookahead_m + style.lookahead_s * car.speed_mps
        lookahead_m += _REJOIN_M_PER_M * abs(axle - ideal_place)
        goal, _, _ = _along(plan, layout, here, past_m + lookahead_m + 2 * lead_s * car.speed_mps)
        _, _, bend_per_m = _along(plan, layout, here, past_m + lead_s * car.speed_mps)
        bend_per_m += _arc_to(goal, axle, heading) - _arc_to(goal, ideal_place, ideal_heading)
        wheels_rad = math.atan(bend_per_m * (chassis.front_axle_m + chassis.rear_axle_m))
        actions[i, 0] = clip(wheels_rad * car.handedness / chassis.lock_rad, -1.0, 1.0)
        actions[i, 1] = _pedal(car, plan, layout, here, past_m, bend_per_m, chassis, style)


@inner
def _index(plan: np.ndarray, layout: Record, k: int) -> int:
    return k % len(plan) if layout.closed else min(max(k, 0), len(plan) - 1)


@inner
def _along(
    plan: np.ndarray, layout: Record, k: int, distance_m: float
) -> tuple[complex, complex, float]:
    """The place, heading and bend of the line, `distance_m` after its point `k`."""
    while distance_m > plan[k].step_m and _index(plan, layout, k + 1) != k:
        distance_m -= plan[k].step_m
        k = _index(plan, layout, k + 1)
    before, after = plan[k], plan[_index(plan, layout, k + 1)]
    share = distance_m / before.step_m
    heading = before.heading + share * (after.heading - before.heading)
    place = before.place + distance_m * (before.heading + heading) / 2
    return (
        place,
        heading / abs(heading),
        before.bend_per_m + share * (after.bend_per_m - before.bend_per_m),
    )


@inner
def _arc_to(goal: complex, place: complex, heading: complex) -> float:
    """The bend of the circle that leaves `place` along `heading` and meets `goal`."""
    offset = (goal - place) / heading
    return 2 * offset.imag / abs(offset) ** 2


@inner
def _pedal(
    car: Record, plan: np.ndarray, layout: Record, here: int, past_m: float, bend_per_m: float,
    chassis: Chassis, style: Style,
) -> float:  # fmt: skip
    """Work back from one braking distance ahead to the highest speed that is safe now."""
    grip_mps2 = style.grip_share * car.friction * GRAVITY_MPS2
    brakes_mps2 = min(grip_mps2, 0.9 * chassis.brake_n / car.mass_kg)
    speed_mps = car.speed_mps
    horizon = int((speed_mps + 2) ** 2 / brakes_mps2 / plan[here].step_m) + 4
    ahead_m = past_m + speed_mps * (STEP_S + chassis.pedal_delay_s)
    squared = chassis.top_speed_mps**2
    for k in range(horizon, int(ahead_m / plan[here].step_m) - 1, -1):
        point = plan[_index(plan, layout, here + k)]
        spare_mps2 = math.sqrt(max(0.0, grip_mps2**2 - (squared * point.body_bend_per_m) ** 2))
        still_ahead = clip(k + 1 - ahead_m / plan[here].step_m, 0.0, 1.0)
        squared += 2 * min(spare_mps2, brakes_mps2) * point.step_m * still_ahead
        squared = min(squared, grip_mps2 / point.body_bend_per_m, point.fastest_mps**2)

    # Corrections to the line come before acceleration, but not before braking.
    lateral_mps2 = speed_mps**2 * max(abs(bend_per_m), plan[here].body_bend_per_m)
    spare_mps2 = math.sqrt(max(0.0, grip_mps2**2 - lateral_mps2**2))
    wanted_mps2 = (math.sqrt(squared) - speed_mps) / (STEP_S + chassis.pedal_delay_s)
    force_n = car.mass_kg * clip(wanted_mps2, -brakes_mps2, spare_mps2) + chassis.rolling_n
    force_n += car.drag_kg_per_m * speed_mps**2
    return clip(force_n / (chassis.drive_n if force_n > 0 else chassis.brake_n), -1.0, 1.0)
