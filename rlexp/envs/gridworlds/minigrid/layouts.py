"""The layouts that the package deals, split so that no two sets share one.

Different seeds often give the same layout, so splitting by seed would leak.
"""

from contextlib import suppress
from functools import cache
from importlib.metadata import version
from itertools import count
from typing import NamedTuple

import numpy as np

from rlexp.core.archive import load_tree, save_tree
from rlexp.core.errors import InputError
from rlexp.core.files import cache_dir
from rlexp.core.sources import code_digest
from rlexp.envs.gridworlds.minigrid.package import make_package
from rlexp.envs.gridworlds.minigrid.rooms import ID, make_worlds, read_world

MOST_TRAINING_LAYOUTS = 20_000
_HELD_OUT = {"test": slice(1, 1001), "validation": slice(1001, 2001)}  # seed 0 is for training


class Layouts(NamedTuple):
    seeds: np.ndarray  # the package's `reset(seed=...)` for each
    worlds: np.ndarray

    def pick(self, rows: slice | np.ndarray) -> "Layouts":
        return Layouts(self.seeds[rows], self.worlds[rows])


def held_out(split: str) -> Layouts:
    """The test or the validation layouts."""
    return _first_distinct(_HELD_OUT["validation"].stop).pick(_HELD_OUT[split])


def for_training(number: int) -> Layouts:
    first = _HELD_OUT["validation"].stop
    return _first_distinct(first + number - 1).pick(np.r_[0, first : first + number - 1])


@cache
def of_seed(seed: int) -> Layouts:
    package = make_package(ID)
    package.reset(seed=seed)
    return Layouts(np.array([seed]), make_worlds(np.array([read_world(package)])))


@cache
def _first_distinct(number: int) -> Layouts:
    """From seeds 0, 1, 2 and so on. Colours do not count, as they change nothing."""
    name = f"{version('minigrid')}-{np.__version__}-{code_digest(__name__)[:12]}-{number}.npz"
    path = cache_dir() / "minigrid" / name
    with suppress(InputError):  # not there yet
        return Layouts(**load_tree(path))
    package, seeds = make_package(ID), dict[tuple[int, ...], int]()
    for seed in count():
        package.reset(seed=seed)
        seeds.setdefault(read_world(package), seed)
        if len(seeds) == number:
            break
    layouts = Layouts(np.array(list(seeds.values())), make_worlds(np.array(list(seeds))))
    with suppress(OSError):
        save_tree(path, layouts._asdict())
    return layouts
