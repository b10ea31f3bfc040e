"""BlockedUnlockPickup as plain numbers: two rooms of 4 by 4, and what lies where.

A place is the number x + 11 y of a cell, with y growing downward.
"""

from typing import Any

import numpy as np

ID = "MiniGrid-BlockedUnlockPickup-v0"
COLUMNS, ROWS, DOOR_COLUMN = 11, 6, 5
STEP_LIMIT = 576

TURN_LEFT, TURN_RIGHT, FORWARD, PICK_UP, DROP, TOGGLE = range(6)
CARRIED, DESTROYED = 0, 1  # places inside the outer wall, for an object that is on no floor
LOCKED, SHUT, OPEN = range(3)
SUBGOALS = ("ball", "key", "door", "key_dropped")

WORLD = np.dtype(
    [
        *(
            (name, "i4")
            for name in ("agent", "heading", "ball", "key", "box", "door", "door_state")
        ),
        ("reached", "u1", len(SUBGOALS)),  # at any time in this episode
    ]
)


def read_world(package: Any) -> tuple[int, ...]:
    """The leading fields of `WORLD`, from the package's own environment."""
    places = dict.fromkeys(("ball", "key", "box"), DESTROYED)
    places |= {thing.type: place for place, thing in enumerate(package.grid.grid) if thing}
    if package.carrying:
        places[package.carrying.type] = CARRIED
    door = package.grid.grid[places["door"]]
    state = LOCKED if door.is_locked else OPEN if door.is_open else SHUT
    x, y = package.agent_pos
    things = (places[name] for name in ("ball", "key", "box", "door"))
    return (int(x + COLUMNS * y), int(package.agent_dir), *things, state)


def make_worlds(fields: np.ndarray) -> np.ndarray:
    """`WORLD` records from rows of `read_world`, with no sub-goal reached."""
    return np.pad(np.asarray(fields, np.int32), ((0, 0), (0, 1))).view(WORLD)[:, 0]
