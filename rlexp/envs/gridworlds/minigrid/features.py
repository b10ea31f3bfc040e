"""The features of each `env.state`, and of the tasks that run on the package."""

from functools import cache

from gymnasium.spaces import Discrete

from rlexp.core.task import Feature, Interface
from rlexp.envs.gridworlds.minigrid.package import make_native_env
from rlexp.envs.gridworlds.minigrid.rooms import COLUMNS, ROWS, SUBGOALS

MAX_OFFSET = 4  # an offset beyond this many cells looks the same
FLOOR_CELLS = (COLUMNS - 2) * (ROWS - 2)
TILE_CODES = (11, 6, 3)  # how many kinds, colours and door states a tile can have
CARRIABLE = ("key", "ball", "box")
MAX_OPEN_DOORS = 3


def _integer(name: str, low: int, high: int) -> Feature:
    return Feature(name, low, high, kind="integer")


def _flags(*names: str) -> tuple[Feature, ...]:
    return tuple(_integer(name, 0, 1) for name in names)


_HEADING = _integer("heading", 0, 3)  # east, south, west, north
_CARRIED = _integer("carried", 0, len(CARRIABLE))  # 0 for nothing


def _pose(columns: int, rows: int) -> tuple[Feature, ...]:
    return _integer("x", 0, columns - 1), _integer("y", 0, rows - 1), _HEADING, _CARRIED


_PARTS5 = (*_pose(COLUMNS, ROWS), *_flags("ball_moved", "key_picked"))
OBSERVATIONS = {
    "subgoals": (
        _integer("subgoal", 0, 4),
        _integer("subgoal_ahead", -MAX_OFFSET, MAX_OFFSET),
        _integer("subgoal_right", -MAX_OFFSET, MAX_OFFSET),
        _CARRIED,
        _integer("cell_ahead", 0, 6),
        *_flags("left_blocked", "right_blocked"),
        _HEADING,
        *_flags(*(f"{subgoal}_paid" for subgoal in SUBGOALS)),
    ),
    "parts8": (*_PARTS5, *_flags("door_open", "key_dropped", "box_picked")),
    "parts5": _PARTS5,
    "grid": (
        Feature("heading", 0, 1, 4, "one_hot"),
        Feature("carried", 0, 1, 4, "one_hot"),
        Feature("door_state", 0, 1, 3, "one_hot"),
        *(Feature(f"{n}_map", 0, 1, FLOOR_CELLS) for n in ("agent", "ball", "key", "box", "door")),
    ),
}


@cache
def native_interface(task_id: str) -> Interface:
    native = make_native_env(task_id)
    view = Feature("view", 0, 1, native.agent_view_size**2 * sum(TILE_CODES))
    pose = _pose(native.width, native.height)
    ahead = _integer("tile_ahead", 0, TILE_CODES[0] - 1)
    features = (*pose, _integer("open_doors", 0, MAX_OPEN_DOORS), ahead, view)
    return Interface(features, Discrete(int(native.action_space.n)))
