"""Compiles a car model into the kernel that moves a batch of cars through one step."""

import re
from collections.abc import Callable
from functools import cache

import numba
import numpy as np
from numba.core.errors import NumbaError

from rlexp.core.errors import InputError, suggest
from rlexp.core.jit import Record, outer, subroutine
from rlexp.envs.racing.cars.car import Car, CarState, pedal_force_n, speed_command_mps
from rlexp.envs.racing.compilation import allow_in_kernels, as_struct, bind
from rlexp.envs.racing.lanes import LANES, Block, columns, in_lane, new_block
from rlexp.envs.racing.maths import clip
from rlexp.envs.racing.settings import BUILT_IN_CARS
from rlexp.envs.racing.state import COMMANDS_KEPT, MAX_MODEL_STATES, car_dtype


def integrator(model: Car, cars: np.ndarray) -> Callable[[np.ndarray, np.ndarray], None]:
    """A function of some slots and of all the actions, which moves the `cars` in those slots."""
    try:
        car_dtype(model.states)
        block = new_block(model.states)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"env.car.model={model.model}: `states` must be a tuple of up to {MAX_MODEL_STATES} "
            f"names that a car does not have yet ({error})."
        ) from error
    try:
        arguments = (as_struct(model, type(model)), cars, cars[:, None].view(float), block)
        return bind(_kernel(type(model)), arguments, numba.intp[::1], numba.float32[:, ::1])
    except KeyError as error:  # how Numba reports a field that a record lacks
        field, names = str(error.args[0]), block.records.dtype.names or ()
        advice = f"{suggest(field, names)} Name fields of your own in `states`."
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


@subroutine
def _take_action(model: Car, car: Record, steering: float, pedal: float) -> None:
    steering, pedal = clip(steering, -1.0, 1.0), clip(pedal, -1.0, 1.0)
    car.steering_change = abs(steering - car.steering_command)
    car.steering_command, car.pedal_command = steering, pedal
    now = car.commands[car.steps % COMMANDS_KEPT]
    now[0], now[1] = steering, pedal
    if model.takes_speed:
        now[1] = speed_command_mps(model, car.speed_mps, pedal)
    car.steps += 1


@subroutine
def _commands_due(model: Car, car: Record, tick: int) -> tuple[float, float]:
    """An actuator follows the command of its delay ago."""
    steered = pressed = car.steps - 1
    if car.steering_delay_ticks + car.pedal_delay_ticks > 0:
        steered += (tick - car.steering_delay_ticks) // model.ticks_per_step
        pressed += (tick - car.pedal_delay_ticks) // model.ticks_per_step
    return car.commands[steered % COMMANDS_KEPT, 0], car.commands[pressed % COMMANDS_KEPT, 1]


@cache
def _kernel(kind: type[Car]) -> Callable[..., None]:
    tick, (changing, constant) = kind.tick, columns(kind.states)
    copied = changing + constant

    def step(
        model: Car, cars: np.ndarray, numbers: np.ndarray, block: Block, slots: np.ndarray,
        actions: np.ndarray,
    ) -> None:  # fmt: skip
        """Hold each command for one step. `numbers` is the same memory as `cars`."""
        for first in range(0, len(slots), LANES):
            last = min(first + LANES, len(slots)) - 1  # its car also fills any spare lanes
            is_delayed = False
            for lane in range(LANES):
                i = slots[min(first + lane, last)]
                if first + lane <= last:
                    _take_action(model, cars[i], actions[i, 0], actions[i, 1])
                is_delayed |= cars[i].steering_delay_ticks + cars[i].pedal_delay_ticks > 0
                for row in range(len(copied)):
                    block.rows[row, lane] = numbers[i, copied[row]]

            for k in range(model.ticks_per_step):
                for lane in range(LANES if k == 0 or is_delayed else 0):
                    i, car = slots[min(first + lane, last)], in_lane(block.records[0], lane)
                    car.steering_due, car.drive_due = _commands_due(model, cars[i], k)
                for lane in range(LANES):
                    car = in_lane(block.records[0], lane)
                    tick(model, car, actuate(model, car, car.steering_due, car.drive_due))

            for lane in range(last - first + 1):
                for row in range(len(changing)):
                    numbers[slots[first + lane], changing[row]] = block.rows[row, lane]

    allow_in_kernels(tick, actuate, speed_command_mps)
    if kind not in BUILT_IN_CARS.values():
        # Never cached on disk: Numba freezes global values, such as a table read from a file.
        return numba.njit(step, boundscheck=True, nogil=True, error_model="numpy")
    step.__qualname__ = f"step_{kind.__name__}"  # a cache file for each model
    return outer(step)


def _cause(error: NumbaError) -> str:
    """The innermost of Numba's nested complaints, and its place."""
    text = re.sub(r"\x1b\[\d+m", "", str(error))
    innermost = re.split(r"Failed in nopython mode pipeline.*", text)[-1].strip()
    place = re.search(r'([\w.-]+\.py)", (line \d+)', innermost)
    complaint = innermost.partition("\n")[0].partition(" of type ")[0][:200].rstrip(".:")
    return f"{complaint} ({place[1]}, {place[2]})" if place else complaint
