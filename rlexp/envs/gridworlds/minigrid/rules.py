"""BlockedUnlockPickup, compiled: its moves, bonuses, shortest solution and observations.

`features.OBSERVATIONS` names each column of an observation.
"""

import numpy as np

from rlexp.core.batched import LENGTH
from rlexp.core.jit import Record, inner
from rlexp.core.streams import draw_index
from rlexp.envs.gridworlds.minigrid import rooms
from rlexp.envs.gridworlds.minigrid.features import FLOOR_CELLS, MAX_OFFSET
from rlexp.envs.gridworlds.minigrid.rooms import CARRIED, CLOSED, COLUMNS, DESTROYED, LOCKED, OPEN

FREE, WALL, BALL, KEY, BOX, CLOSED_DOOR, OPEN_DOOR = range(7)  # what a cell holds
NOTHING = FREE  # in the agent's hands
BALL_MOVED, KEY_PICKED, DOOR_OPENED, KEY_DROPPED = range(4)  # as in `rooms.SUBGOALS`
STEP, GOAL, NATIVE, FIRST_SUBGOAL, BOX_BONUS = 0, 1, 2, 3, 7  # as in `MiniGrid.reward_terms`

STRIDES = np.array([1, COLUMNS, -1, -COLUMNS])  # a step east, south, west and north
Y, X = np.divmod(np.arange(COLUMNS * rooms.ROWS), COLUMNS)  # of each place
_WALLS = WALL * ((X % rooms.DOOR_COLUMN == 0) | (Y % (rooms.ROWS - 1) == 0))  # with no door
_PLACES = len(_WALLS)

_HELD = np.array([0, 0, 2, 1, 3])  # from a cell's content to nothing, key, ball or box
_EAST, _SOUTH = np.array([1, 0, -1, 0]), np.array([0, 1, 0, -1])  # of a step along each heading


@inner
def cell_content(world: Record, place: int) -> int:
    """Uses sums, since a processor cannot predict branches across a batch of episodes."""
    objects = BALL * (place == world.ball) + KEY * (place == world.key) + BOX * (place == world.box)
    door = (place == world.door) * (CLOSED_DOOR - WALL + (world.door_state == OPEN))
    return _WALLS[place] + objects + door


@inner
def carried(world: Record) -> int:
    held = BALL * (world.ball == CARRIED) + KEY * (world.key == CARRIED)
    return held + BOX * (world.box == CARRIED)


@inner
def is_passable(cell: int) -> bool:
    return (cell == FREE) | (cell == OPEN_DOOR)


@inner
def act(world: Record, action: int) -> None:
    ahead = world.agent + STRIDES[world.heading]
    cell, held = cell_content(world, ahead), carried(world)
    world.heading = (world.heading + (action == rooms.TURN_RIGHT) - (action == rooms.TURN_LEFT)) & 3
    world.agent = ahead if (action == rooms.FORWARD) & is_passable(cell) else world.agent
    if (action == rooms.PICK_UP) & (held == NOTHING) & (cell >= BALL) & (cell <= BOX):
        _place_object(world, cell, CARRIED)
    elif (action == rooms.DROP) & (held != NOTHING) & (cell == FREE):
        _place_object(world, held, ahead)
    elif (action == rooms.TOGGLE) & (cell >= BOX):
        if cell == BOX:
            world.box = DESTROYED
        elif world.door_state != LOCKED or held == KEY:
            world.door_state = CLOSED if cell == OPEN_DOOR else OPEN


@inner
def _place_object(world: Record, obj: int, place: int) -> None:
    world.ball = place if obj == BALL else world.ball
    world.key = place if obj == KEY else world.key
    world.box = place if obj == BOX else world.box


@inner
def reset_worlds(
    slots: np.ndarray, cases: np.ndarray, streams: np.ndarray, starts: np.ndarray,
    layout: np.ndarray, worlds: np.ndarray,
) -> None:  # fmt: skip
    for i in slots:
        layout[i] = cases[i] if cases[i] >= 0 else draw_index(streams, i, len(starts))
        worlds[i] = starts[layout[i]]


@inner
def act_all(actions: np.ndarray, live: np.ndarray, worlds: np.ndarray) -> None:
    for i in range(len(worlds)):
        if live[i]:
            act(worlds[i], actions[i])


@inner
def reward_and_end(
    live: np.ndarray, totals: np.ndarray, worlds: np.ndarray, terms: np.ndarray,
    terminated: np.ndarray, truncated: np.ndarray, success: np.ndarray,
) -> None:  # fmt: skip
    """Reward the latest move. Destroying the box makes the task unsolvable, and ends it."""
    for i in range(len(worlds)):
        if not live[i]:
            continue
        world, steps = worlds[i], totals[i, LENGTH] + 1
        _pay_subgoal(world, BALL_MOVED, world.ball != world.door - 1, terms, i)
        _pay_subgoal(world, KEY_PICKED, world.key == CARRIED, terms, i)
        _pay_subgoal(world, DOOR_OPENED, world.door_state == OPEN, terms, i)
        key_is_spent = (world.reached[DOOR_OPENED] > 0) & (world.key != CARRIED)
        _pay_subgoal(world, KEY_DROPPED, key_is_spent, terms, i)
        solved = success[i] = world.box == CARRIED
        terms[i, STEP], terms[i, GOAL], terms[i, BOX_BONUS] = 1.0, solved, solved
        terms[i, NATIVE] = solved * (1 - 0.9 * steps / rooms.STEP_LIMIT)
        terminated[i] = solved | (world.box == DESTROYED)
        truncated[i] = steps >= rooms.STEP_LIMIT and not terminated[i]


@inner
def _pay_subgoal(world: Record, subgoal: int, holds: bool, terms: np.ndarray, i: int) -> None:
    terms[i, FIRST_SUBGOAL + subgoal] = holds & (not world.reached[subgoal])
    world.reached[subgoal] |= holds


def shortest_solutions(worlds: np.ndarray) -> np.ndarray:
    """The fewest steps that solve each world, by breadth-first search."""
    lengths, states = np.zeros(len(worlds), np.int64), 4 * 3 * _PLACES**3
    seen = np.zeros(states, bool)
    queue = np.zeros(states // 4, rooms.WORLD)  # most states have something inside a wall
    for i in range(len(worlds)):
        queue[0] = worlds[i]
        lengths[i] = _search(queue, seen)
    return lengths


@inner
def _search(queue: np.ndarray, seen: np.ndarray) -> int:
    """The fewest steps from `queue[0]`, or -1 if there is no solution. It clears `seen` again."""
    first, end, depth, found = 0, 1, 0, False
    while first < end and not found:
        depth, layer_end = depth + 1, end
        for k in range(first, layer_end):
            for action in range(6):
                queue[end] = queue[k]
                world = queue[end]
                act(world, action)
                found |= world.box == CARRIED
                if world.box == queue[0].box and not seen[_state_index(world)]:
                    seen[_state_index(world)] = True
                    end += 1
        first = layer_end
    for k in range(end):
        seen[_state_index(queue[k])] = False
    return depth if found else -1


@inner
def _state_index(world: Record) -> int:
    objects = (world.door_state * _PLACES + world.ball) * _PLACES + world.key
    return (objects * _PLACES + world.agent) * 4 + world.heading


@inner
def _subgoals(slots: np.ndarray, worlds: np.ndarray, frame: np.ndarray) -> None:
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
    if X[world.agent] < rooms.DOOR_COLUMN:
        return 3, world.door
    return 4, world.box


@inner
def _parts(slots: np.ndarray, worlds: np.ndarray, frame: np.ndarray) -> None:
    """The state of 8 parts, or in a narrower `frame` its first 5."""
    for i in slots:
        world = worlds[i]
        frame[i, 0], frame[i, 1] = X[world.agent], Y[world.agent]
        frame[i, 2] = world.heading
        frame[i, 3] = _HELD[carried(world)]
        frame[i, 4] = world.ball != world.door - 1
        frame[i, 5] = world.reached[KEY_PICKED]
        if frame.shape[1] > 6:
            frame[i, 6] = world.door_state == OPEN
            frame[i, 7] = world.reached[KEY_DROPPED]
            frame[i, 8] = world.box == CARRIED


@inner
def _grid(slots: np.ndarray, worlds: np.ndarray, frame: np.ndarray) -> None:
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


OBSERVERS = {"subgoals": _subgoals, "parts8": _parts, "parts5": _parts, "grid": _grid}
