"""The classical baseline: pure pursuit along a racing line, as fast as grip allows."""

import cmath
import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rlexp.core.jit import Record, outer, subroutine
from rlexp.envs.racing.cars.car import GRAVITY_MPS2, STEP_S, Car, centre_height_m
from rlexp.envs.racing.cars.grip import Grip
from rlexp.envs.racing.compilation import allow_in_kernels, as_struct
from rlexp.envs.racing.integrator import integrator
from rlexp.envs.racing.maths import clip
from rlexp.envs.racing.racing_line import racing_line
from rlexp.envs.racing.tracks.track import Track

allow_in_kernels(clip, centre_height_m)


class Tuning(NamedTuple):
    margin_m: float  # between the hit box and the cones
    grip_share: float  # used by the speed profile; the rest is kept for corrections
    lookahead_m: float
    lookahead_s: float
    lead_s: float  # by which the steering leads the line
    steering_rate_share: float  # used by the speed profile
    lag_lookahead: float  # further seconds of lookahead for each second of the steering's delay
    slip_weight: float = 0.0  # of the rear tyres' slip angle, in the direction of travel
    yaw_damping: float = 0.0  # at 10 m/s
    swing_rad: float = 0.0  # a typical correction, by whose time slow steering leads further


_KINEMATIC = Tuning(0.15, 0.92, 1.5, 0.15, 0.03, 0.9, 0.3)
# From a search on the validation tracks, with three cars, and then made a little more careful.
_DYNAMIC = Tuning(0.25, 0.72, 0.95, 0.1, 0.028, 0.8, 0.54, 0.55, 0.58, 0.039)
_ITERATIONS, _QUICK_ITERATIONS, _MANY_TRACKS = 60, 12, 100  # of the line's optimisation
_REJOIN_M_PER_M = 2.0  # a sharp turn onto the line would swing the nose into the cones beyond it

_POINT = np.dtype(
    [
        ("position", "c16"),
        ("heading", "c16"),
        ("curvature_per_m", "f8"),  # of the rear axle's path
        ("body_curvature_per_m", "f8"),  # of the centre's path, which grip limits
        ("step_m", "f8"),
        ("m_per_steering_rad", "f8"),
    ]
)


class Pursuit:
    """Reads the true state of `cars`, so it ignores the observation."""

    def __init__(
        self, tracks: Sequence[Track], headers: np.ndarray, cars: np.ndarray, model: Car,
        filter_lag_s: float = 0.0,
    ) -> None:  # fmt: skip
        tuning = _KINEMATIC if isinstance(model, Grip) else _DYNAMIC
        self.tuning = tuning._replace(lead_s=tuning.lead_s + filter_lag_s)
        iterations = _ITERATIONS if len(tracks) <= _MANY_TRACKS else _QUICK_ITERATIONS
        self.headers, self.cars, self.model = headers, cars, as_struct(model, Car)
        plans = [_plan(track, self.model, tuning.margin_m, iterations) for track in tracks]
        self.points, self.starts = np.concatenate(plans), np.cumsum([0, *map(len, plans)])
        self._future = cars.copy()
        self._move_future = integrator(model, self._future)

    def __call__(self, obs: np.ndarray) -> np.ndarray:
        actions = np.zeros((len(self.cars), 2), np.float32)
        plans = (self.headers, self.points, self.starts)
        _drive(self.cars, self._predicted(), *plans, self.model, self.tuning, actions)
        return actions

    def _predicted(self) -> np.ndarray:
        """The cars as they will be when the wheels respond, from the commands on their way."""
        steps = self.cars["steering_delay_ticks"] // self.model.ticks_per_step
        if not steps.any():
            return self.cars
        self._future.view(np.uint8)[:] = self.cars.view(np.uint8)
        held = np.column_stack([self.cars["steering_command"], self.cars["pedal_command"]])
        for step in range(steps.max()):
            self._move_future(np.flatnonzero(steps > step), held.astype(np.float32))
        return self._future


@lru_cache(maxsize=256)
def _plan(track: Track, model: Car, margin_m: float, iterations: int) -> np.ndarray:
    line = racing_line(track, model, margin_m, iterations)

    def per_m(values: np.ndarray) -> np.ndarray:
        return (np.roll(values, -1) - np.roll(values, 1)) / (2 * line.steps_m)

    wheelbase_m = model.front_axle_m + model.rear_axle_m
    steering_per_m = np.abs(per_m(np.arctan(wheelbase_m * line.curvatures_per_m))) + 1e-9
    slip_rad = np.arctan(model.rear_axle_m * line.curvatures_per_m)
    plan = np.zeros(len(line.points), _POINT)
    plan["position"], plan["heading"], plan["curvature_per_m"], plan["step_m"] = line
    turning_per_m = np.abs(line.curvatures_per_m + per_m(slip_rad))
    plan["body_curvature_per_m"] = turning_per_m / np.cos(slip_rad) + 1e-9
    plan["m_per_steering_rad"] = 1 / steering_per_m
    return plan


@outer
def _drive(
    present: np.ndarray, cars: np.ndarray, headers: np.ndarray, points: np.ndarray,
    starts: np.ndarray, model: Car, tuning: Tuning, actions: np.ndarray,
) -> None:  # fmt: skip
    """Steers by the predicted `cars`, and chooses the speed by the `present` ones."""
    for i in range(len(cars)):
        car, track = cars[i], headers[cars[i].track]
        plan = points[starts[car.track] : starts[car.track + 1]]
        # On a mirrored track, mirror the car instead.
        heading = cmath.rect(1.0, car.yaw_rad * car.handedness)
        axle = complex(car.x_m, car.y_m * car.handedness) - model.rear_axle_m * heading
        yaw_rate_radps = car.yaw_rate_radps * car.handedness
        rear_slip_rad = car.slip_rad - model.rear_axle_m * car.yaw_rate_radps / max(
            car.speed_mps, 2.0
        )
        heading *= cmath.rect(1.0, tuning.slip_weight * rear_slip_rad * car.handedness)
        delay_s = car.steering_delay_ticks * model.tick_s
        guess = car.station * len(plan) // track.stations
        here = _index(plan, track, guess - 5)
        for k in range(guess - 4, guess + 4 + int(car.speed_mps * delay_s / plan[0].step_m)):
            point = plan[_index(plan, track, k)]
            if ((axle - point.position) / point.heading).real >= 0:
                here = _index(plan, track, k)
        past_m = ((axle - plan[here].position) / plan[here].heading).real

        # Pure pursuit cuts corners. So feed the line's curvature forward, and subtract what pure
        # pursuit would ask of a car that is exactly on the line.
        lead_s = tuning.lead_s + tuning.swing_rad / _steering_rate_radps(car, model)
        ahead_s = 2 * lead_s + tuning.lag_lookahead * delay_s
        lead_s += car.steering_delay_ticks % model.ticks_per_step * model.tick_s
        ideal_position, ideal_heading, _ = _along(plan, track, here, past_m)
        lookahead_m = tuning.lookahead_m + tuning.lookahead_s * car.speed_mps
        lookahead_m += _REJOIN_M_PER_M * abs(axle - ideal_position)
        target, _, _ = _along(plan, track, here, past_m + lookahead_m + ahead_s * car.speed_mps)
        _, _, curvature_per_m = _along(plan, track, here, past_m + lead_s * car.speed_mps)
        on_line_per_m = _arc_curvature(target, ideal_position, ideal_heading)
        curvature_per_m += _arc_curvature(target, axle, heading) - on_line_per_m
        lacking_per_m = curvature_per_m - yaw_rate_radps / max(car.speed_mps, 2.0)
        steered_per_m = curvature_per_m + tuning.yaw_damping * lacking_per_m * car.speed_mps / 10
        wheels_rad = math.atan(steered_per_m * (model.front_axle_m + model.rear_axle_m))
        actions[i, 0] = clip(wheels_rad * car.handedness / model.lock_rad, -1.0, 1.0)
        now_m = past_m - car.speed_mps * STEP_S * (car.steering_delay_ticks // model.ticks_per_step)
        actions[i, 1] = _pedal(present[i], plan, track, here, now_m, curvature_per_m, model, tuning)


@subroutine
def _steering_rate_radps(car: Record, model: Car) -> float:
    return model.steering_rate_radps * (1 + car.mismatch.steering_rate)


@subroutine
def _index(plan: np.ndarray, track: Record, k: int) -> int:
    return k % len(plan) if track.closed else min(max(k, 0), len(plan) - 1)


@subroutine
def _along(
    plan: np.ndarray, track: Record, k: int, distance_m: float
) -> tuple[complex, complex, float]:
    """The position, heading and curvature of the line, `distance_m` after its point `k`."""
    while distance_m > plan[k].step_m and _index(plan, track, k + 1) != k:
        distance_m -= plan[k].step_m
        k = _index(plan, track, k + 1)
    before, after = plan[k], plan[_index(plan, track, k + 1)]
    share = distance_m / before.step_m
    heading = before.heading + share * (after.heading - before.heading)
    position = before.position + distance_m * (before.heading + heading) / 2
    curvature = before.curvature_per_m + share * (after.curvature_per_m - before.curvature_per_m)
    return position, heading / abs(heading), curvature


@subroutine
def _arc_curvature(target: complex, position: complex, heading: complex) -> float:
    """The curvature of the circle that leaves `position` along `heading` and meets `target`."""
    offset = (target - position) / heading
    return 2 * offset.imag / abs(offset) ** 2


@subroutine
def _spare_mps2(grip_mps2: float, lateral_mps2: float, shift_s2_per_m: float) -> float:
    """The largest a with a² + lateral² ≤ grip² (1 − shift · a)², since a unloads one axle."""
    unused, lost = max(0.0, grip_mps2**2 - lateral_mps2**2), grip_mps2**2 * shift_s2_per_m
    return unused / (lost + math.sqrt(unused + lost * shift_s2_per_m * lateral_mps2**2) + 1e-9)


@subroutine
def _pedal(
    car: Record, plan: np.ndarray, track: Record, here: int, past_m: float, curvature_per_m: float,
    model: Car, tuning: Tuning,
) -> float:  # fmt: skip
    """A backward pass, from one braking distance ahead, gives the highest safe speed now."""
    grip_mps2 = tuning.grip_share * car.friction * GRAVITY_MPS2
    downforce_per_m = tuning.grip_share * car.friction * model.downforce_kg_per_m / car.mass_kg
    shift_s2_per_m = centre_height_m(model, car) / GRAVITY_MPS2 / model.front_axle_m
    brakes_mps2 = min(
        _spare_mps2(grip_mps2, 0.0, shift_s2_per_m), 0.9 * model.brake_n / car.mass_kg
    )
    speed_mps = car.speed_mps
    horizon = int((speed_mps + 2) ** 2 / brakes_mps2 / plan[here].step_m) + 4
    response_s = STEP_S + car.pedal_delay_ticks * model.tick_s
    ahead_m = past_m + speed_mps * response_s
    steering_radps = tuning.steering_rate_share * _steering_rate_radps(car, model)
    squared = model.top_speed_mps**2
    for k in range(horizon, math.floor(ahead_m / plan[here].step_m) - 1, -1):
        point = plan[_index(plan, track, here + k)]
        needed_per_m = max(point.body_curvature_per_m - downforce_per_m, 1e-9)
        spare_mps2 = _spare_mps2(grip_mps2, squared * needed_per_m, shift_s2_per_m)
        still_ahead = clip(k + 1 - ahead_m / plan[here].step_m, 0.0, 1.0)
        squared += 2 * min(spare_mps2, brakes_mps2) * point.step_m * still_ahead
        steerable_mps = steering_radps * point.m_per_steering_rad
        squared = min(squared, grip_mps2 / needed_per_m, steerable_mps**2)

    # Corrections to the line come before acceleration, but not before braking.
    lateral_mps2 = speed_mps**2 * max(abs(curvature_per_m), plan[here].body_curvature_per_m)
    grip_mps2 += downforce_per_m * speed_mps**2
    spare_mps2 = _spare_mps2(grip_mps2, lateral_mps2, shift_s2_per_m)
    spare_mps2 *= model.driven_weight_share
    wanted_mps2 = (math.sqrt(squared) - speed_mps) / response_s
    force_n = car.mass_kg * clip(wanted_mps2, -brakes_mps2, spare_mps2) + model.rolling_n
    force_n += car.drag_kg_per_m * speed_mps**2
    return clip(force_n / (model.drive_n if force_n > 0 else model.brake_n), -1.0, 1.0)
