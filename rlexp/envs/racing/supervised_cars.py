"""The kernel that puts the driver's supervisor between a batch of policies and their cars."""

import numpy as np

from rlexp.core.jit import outer
from rlexp.envs.racing.cars.car import STEP_S, Car
from rlexp.envs.racing.events import CIRCUIT, FIGURE_OF_EIGHT, SKIDPAD_START_M
from rlexp.envs.racing.simulator import Batch
from rlexp.envs.racing.supervisor import FINISHED, NO_FAULT, Supervision, supervise


@outer
def supervise_cars(
    live: np.ndarray, statuses: np.ndarray, batch: Batch, plan: Supervision, model: Car,
    knows_map: bool, actions: np.ndarray,
) -> None:  # fmt: skip
    """Replace `actions`. With `knows_map`, a known layout is driven from the true state."""
    for i in range(len(live)):
        if not live[i]:
            continue
        status, car = statuses[i], batch.cars[i]
        if knows_map and plan.event.layout != CIRCUIT:
            status.x_m = car.x_m + SKIDPAD_START_M * (plan.event.layout == FIGURE_OF_EIGHT)
            status.y_m, status.yaw_rad, status.true_friction = car.y_m, car.yaw_rad, car.friction
        memory, odometry = batch.cone_memories[i], batch.odometries[i]
        supervise(status, memory, odometry, NO_FAULT, STEP_S, plan, model, actions[i])
        batch.has_signalled[i] = status.state == FINISHED
