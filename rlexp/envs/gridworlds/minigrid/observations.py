"""What the agent sees of BlockedUnlockPickup. `features.OBSERVATIONS` names each column."""

import numpy as np

from rlexp.core.jit import Record, inner
from rlexp.envs.gridworlds.minigrid import rules
from rlexp.envs.gridworlds.minigrid.features import FLOOR_CELLS, MAX_OFFSET
from rlexp.envs.gridworlds.minigrid.rooms import CARRIED, COLUMNS, DOOR_COLUMN, LOCKED, OPEN
from rlexp.envs.gridworlds.minigrid.rules import STRIDES, X, Y, carried, cell_content, is_passable

_HELD = np.array([0, 0, 2, 1, 3])  # from a cell's content to nothing, key, ball or box
_EAST, _SOUTH = np.array([1, 0, -1, 0]), np.array([0, 1, 0, -1])  # of a step along each heading


@inner
def subgoals(slots: np.ndarray, worlds: np.ndarray, frame: np.ndarray) -> None:
    for i in slots:
        world = worlds[i]
        agent, heading = world.agent, world.heading
        subgoal, target = _next_subgoal(world)
        east, south = X[target] - X[agent], Y[target] - Y[agent]
        ahead = east * _EAST[heading] + south * _SOUTH[heading]
        right = south * _EAST[heading] - east * _SOUTH[heading]
        frame[i, 0] = subgoal
        frame[i, 1] = min(max(ahead, -MAX_OFFSET), MAX_OFFSET)
        frame[i, 2] = min(max(right, -MAX_OFFSET), MAX_OFFSET)
        frame[i, 3] = _HELD[carried(world)]
        frame[i, 4] = cell_content(world, agent + STRIDES[heading])
        frame[i, 5] = not is_passable(cell_content(world, agent + STRIDES[(heading - 1) & 3]))
        frame[i, 6] = not is_passable(cell_content(world, agent + STRIDES[(heading + 1) & 3]))
        frame[i, 7] = heading
        for k in range(len(world.reached)):
            frame[i, 8 + k] = world.reached[k]


@inner
def _next_subgoal(world: Record) -> tuple[int, int]:
    """Its number and its place: the ball, the key, the lock, the doorway, then the box."""
    if world.door_state == LOCKED:
        if world.ball == world.door - 1:
            return 0, world.ball
        return (1, world.key) if world.key != CARRIED else (2, world.door)
    if X[world.agent] < DOOR_COLUMN:
        return 3, world.door
    return 4, world.box


@inner
def parts(slots: np.ndarray, worlds: np.ndarray, frame: np.ndarray) -> None:
    """The state of 8 parts, or in a narrower `frame` its first 5."""
    for i in slots:
        world = worlds[i]
        frame[i, 0], frame[i, 1] = X[world.agent], Y[world.agent]
        frame[i, 2] = world.heading
        frame[i, 3] = _HELD[carried(world)]
        frame[i, 4] = world.ball != world.door - 1
        frame[i, 5] = world.reached[rules.KEY_PICKED]
        if frame.shape[1] > 6:
            frame[i, 6] = world.door_state == OPEN
            frame[i, 7] = world.reached[rules.KEY_DROPPED]
            frame[i, 8] = world.box == CARRIED


@inner
def grid(slots: np.ndarray, worlds: np.ndarray, frame: np.ndarray) -> None:
    for i in slots:
        world = worlds[i]
        for k in range(frame.shape[1]):
            frame[i, k] = 0.0
        frame[i, world.heading] = 1.0
        frame[i, 4 + _HELD[carried(world)]] = 1.0
        frame[i, 8 + world.door_state] = 1.0
        for plane, place in enumerate((world.agent, world.ball, world.key, world.box, world.door)):
            x, y = X[place], Y[place]
            if y > 0:  # else it is carried or destroyed
                frame[i, 11 + plane * FLOOR_CELLS + (y - 1) * (COLUMNS - 2) + x - 1] = 1.0


OBSERVERS = {"subgoals": subgoals, "parts8": parts, "parts5": parts, "grid": grid}
