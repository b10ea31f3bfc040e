"""The layouts that the package generates, split so that no two sets share one.

Different seeds often give the same layout, so splitting by seed would leak.
"""

from functools import cache
from importlib.metadata import version
from itertools import count
from typing import NamedTuple

import numpy as np

from rlexp.core.archive import cached_tree
from rlexp.core.sources import code_digest
from rlexp.envs.gridworlds.minigrid.package import make_native_env
from rlexp.envs.gridworlds.minigrid.rooms import ID, make_worlds, read_world

MAX_TRAINING_LAYOUTS = 20_000
_HELD_OUT = {"test": slice(1, 1001), "validation": slice(1001, 2001)}  # seed 0 is for training


class Layouts(NamedTuple):
    seeds: np.ndarray  # the package's `reset(seed=...)` for each
    worlds: np.ndarray

    def pick(self, rows: slice | np.ndarray) -> Layouts:
        return Layouts(self.seeds[rows], self.worlds[rows])


def held_out(split: str) -> Layouts:
    """The test or the validation layouts."""
    return _first_distinct(_HELD_OUT["validation"].stop).pick(_HELD_OUT[split])


def for_training(number: int) -> Layouts:
    first = _HELD_OUT["validation"].stop
    return _first_distinct(first + number - 1).pick(np.r_[0, first : first + number - 1])


@cache
def of_seed(seed: int) -> Layouts:
    native = make_native_env(ID)
    native.reset(seed=seed)
    return Layouts(np.array([seed]), make_worlds(np.array([read_world(native)])))


@cache
def _first_distinct(number: int) -> Layouts:
    """From seeds 0, 1, 2 and so on. Colours do not count, as they change nothing."""
    versions = f"{version('minigrid')}-{np.__version__}-{code_digest(__name__)[:12]}"
    return Layouts(**cached_tree(f"minigrid/{versions}-{number}", lambda: _generate(number)))


def _generate(number: int) -> dict[str, np.ndarray]:
    native, seeds, unused = make_native_env(ID), dict[tuple[int, ...], int](), count()
    while len(seeds) < number:
        native.reset(seed=(seed := next(unused)))
        seeds.setdefault(read_world(native), seed)
    return {"seeds": np.array(list(seeds.values())), "worlds": make_worlds(np.array(list(seeds)))}
