"""BlockedUnlockPickup as plain numbers: two rooms of 4 by 4 cells, and the objects in them.

A place is the number x + 11 y of a cell, with y growing downward.
"""

from typing import Any

import numpy as np

ID = "MiniGrid-BlockedUnlockPickup-v0"
COLUMNS, ROWS, DOOR_COLUMN = 11, 6, 5
STEP_LIMIT = 576

TURN_LEFT, TURN_RIGHT, FORWARD, PICK_UP, DROP, TOGGLE = range(6)
CARRIED, DESTROYED = 0, 1  # places inside the outer wall, for an object that is off the floor
LOCKED, CLOSED, OPEN = range(3)
SUBGOALS = ("ball", "key", "door", "key_dropped")

_INTEGER_FIELDS = ("agent", "heading", "ball", "key", "box", "door", "door_state")
# `reached` flags the sub-goals that were reached at any time in this episode.
WORLD = np.dtype([*((name, "i4") for name in _INTEGER_FIELDS), ("reached", "u1", len(SUBGOALS))])


def read_world(native: Any) -> tuple[int, ...]:
    """The leading fields of `WORLD`, from the package's own environment."""
    places = dict.fromkeys(("ball", "key", "box"), DESTROYED)
    places |= {obj.type: place for place, obj in enumerate(native.grid.grid) if obj}
    if native.carrying:
        places[native.carrying.type] = CARRIED
    door = native.grid.grid[places["door"]]
    state = LOCKED if door.is_locked else OPEN if door.is_open else CLOSED
    x, y = native.agent_pos
    objects = (places[name] for name in ("ball", "key", "box", "door"))
    return (int(x + COLUMNS * y), int(native.agent_dir), *objects, state)


def make_worlds(fields: np.ndarray) -> np.ndarray:
    """`WORLD` records from rows of `read_world`, with no sub-goal reached."""
    return np.pad(np.asarray(fields, np.int32), ((0, 0), (0, 1))).view(WORLD)[:, 0]
