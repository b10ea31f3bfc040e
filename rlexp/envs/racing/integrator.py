"""Compiles a car model into the kernel that moves a batch of cars through one step."""

import re
from collections.abc import Callable
from functools import cache

import numba
import numpy as np
from numba.core.errors import NumbaError

from rlexp.core.errors import InputError, suggest
from rlexp.core.jit import inner
from rlexp.envs.racing.cars.car import Car, CarState, pedal_force_n, speed_command_mps
from rlexp.envs.racing.compilation import allow_in_kernels, as_struct, bind
from rlexp.envs.racing.maths import clip
from rlexp.envs.racing.settings import BUILT_IN_CARS
from rlexp.envs.racing.state import COMMANDS_KEPT, MAX_MODEL_STATES, car_dtype


def integrator(model: Car, cars: np.ndarray, live: np.ndarray) -> Callable[[np.ndarray], None]:
    """A function of the actions, which moves the `live` ones of `cars`."""
    try:
        cars = cars.view(car_dtype(model.states))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"env.car.model={model.model}: `states` must be a tuple of up to {MAX_MODEL_STATES} "
            f"names that a car does not have yet ({error})."
        ) from error
    try:
        arguments = (as_struct(model, type(model)), cars, live)
        return bind(_kernel(type(model)), arguments, numba.float32[:, ::1])
    except KeyError as error:  # how Numba reports a field that a record lacks
        field = str(error.args[0])
        advice = f"{suggest(field, cars.dtype.names or ())} Name fields of your own in `states`."
        raise InputError(f"env.car.model={model.model}: `car` has no {field}. {advice}") from error
    except NumbaError as error:
        raise InputError(
            f"env.car.model={model.model} cannot be compiled: {_cause(error)}. `tick` may use "
            "numbers, `math`, plain functions, its options and the fields of `car`."
        ) from error


def actuate(model: Car, car: CarState, steering: float, drive: float) -> float:
    """Steer the wheels for one tick, at their limited rate, and return the force.

    `drive` is the pedal or, for a car that takes one, a speed.
    """
    mismatch = car.mismatch
    reach_rad = model.steering_rate_radps * (1 + mismatch.steering_rate) * model.tick_s
    wanted_rad = steering * model.lock_rad + mismatch.steering_offset_rad
    car.steering_rad += clip(wanted_rad - car.steering_rad, -reach_rad, reach_rad)
    force_n = pedal_force_n(model, drive)
    if model.takes_speed:
        wanted_mps2 = (drive - car.speed_mps) / (model.speed_lag_s * (1 + mismatch.speed_lag))
        force_n = clip(model.mass_kg * wanted_mps2, -model.brake_n, model.drive_n)
    return force_n * (1 + mismatch.force)


@cache
def _kernel(kind: type[Car]) -> Callable[..., None]:
    tick = kind.tick

    def step(model: Car, cars: np.ndarray, live: np.ndarray, actions: np.ndarray) -> None:
        """Hold each command for one step. An actuator follows the command of its delay ago."""
        for i in range(len(cars)):
            if live[i]:
                car, steering = cars[i], clip(actions[i, 0], -1.0, 1.0)
                car.steering_change = abs(steering - car.steering_command)
                car.steering_command, car.pedal_command = steering, clip(actions[i, 1], -1.0, 1.0)
                now = car.commands[car.steps % COMMANDS_KEPT]
                now[0], now[1] = car.steering_command, car.pedal_command
                if model.takes_speed:
                    now[1] = speed_command_mps(model, car.speed_mps, car.pedal_command)
                car.steps += 1

        ticks = model.ticks_per_step
        for k in range(ticks):
            for i in range(len(cars)):  # innermost, so that the processor overlaps the cars
                if not live[i]:
                    continue
                car = cars[i]
                steering, pedal = car.steering_command, car.pedal_command
                if car.steering_delay_ticks + car.pedal_delay_ticks > 0 or model.takes_speed:
                    steered = car.steps - 1 + (k - car.steering_delay_ticks) // ticks
                    pressed = car.steps - 1 + (k - car.pedal_delay_ticks) // ticks
                    steering = car.commands[steered % COMMANDS_KEPT, 0]
                    pedal = car.commands[pressed % COMMANDS_KEPT, 1]
                tick(model, car, actuate(model, car, steering, pedal))

    allow_in_kernels(tick, actuate, speed_command_mps)
    if kind not in BUILT_IN_CARS.values():
        # Never cached on disk: Numba freezes global values, such as a table read from a file.
        return numba.njit(step, forceinline=True, boundscheck=True, error_model="numpy")
    step.__qualname__ = f"step_{kind.__name__}"  # a cache file for each model
    return inner(step)


def _cause(error: NumbaError) -> str:
    """The innermost of Numba's nested complaints, and its place."""
    text = re.sub(r"\x1b\[\d+m", "", str(error))
    innermost = re.split(r"Failed in nopython mode pipeline.*", text)[-1].strip()
    place = re.search(r'([\w.-]+\.py)", (line \d+)', innermost)
    complaint = innermost.partition("\n")[0].partition(" of type ")[0][:200].rstrip(".:")
    return f"{complaint} ({place[1]}, {place[2]})" if place else complaint
