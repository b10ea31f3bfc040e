"""Every other MiniGrid task, stepped by the package."""

from typing import Any

import numpy as np

from rlexp.core.batched import BatchedEnv
from rlexp.core.task import Setup
from rlexp.envs.gridworlds.minigrid.features import CARRIABLE, MOST_OPEN_DOORS, TILE_CODES
from rlexp.envs.gridworlds.minigrid.package import make_package
from rlexp.envs.gridworlds.minigrid.rules import GOAL, NATIVE, STEP
from rlexp.envs.gridworlds.minigrid.task import MiniGrid

_MAX_CACHE_BYTES = 50_000_000
_BYTES_PER_TILE = 64
_CODE_STARTS = np.cumsum((0, *TILE_CODES[:-1]))


class OtherEnv(BatchedEnv):
    """An episode is its seed and its actions, so a checkpoint holds those and replays them."""

    def __init__(self, task: MiniGrid, setup: Setup) -> None:
        super().__init__(task, setup)
        self.packages = [make_package(task.id) for _ in range(self.num_envs)]
        for package in self.packages:
            package.gen_obs = dict  # `_observe` asks for the view, if it has not seen it before
        self._frames: dict[tuple[Any, ...], np.ndarray] = {}
        self.only_seed = task.layout
        self.seeds = [0] * self.num_envs
        self.histories: list[list[int]] = [[] for _ in self.packages]

    def _begin(self, slots: np.ndarray) -> None:
        for i in slots.tolist():
            if self.setup.suite and self.cases[i] >= 0:
                seed = self.setup.suite.options["seeds"][self.cases[i]]
            else:
                seed = int(self.streams[i]) if self.only_seed is None else self.only_seed
            self.seeds[i], self.histories[i] = seed, []
            self.packages[i].reset(seed=seed)
            self._observe(i)

    def _advance(self, actions: np.ndarray) -> None:
        for i in self.live.nonzero()[0].tolist():
            self.histories[i].append(int(actions[i]))
            _, reward, terminated, truncated, _ = self.packages[i].step(int(actions[i]))
            solved = self.success[i] = terminated and reward > 0
            self.terminated[i], self.truncated[i] = terminated, truncated and not terminated
            self.terms[i, STEP], self.terms[i, GOAL], self.terms[i, NATIVE] = 1.0, solved, reward
            self._observe(i)

    def state(self) -> dict[str, Any]:
        return super().state() | {"seeds": self.seeds, "histories": self.histories}

    def load_state(self, state: dict[str, Any]) -> None:
        super().load_state(state)
        self.seeds, self.histories = list(state["seeds"]), list(map(list, state["histories"]))
        for package, seed, history in zip(self.packages, self.seeds, self.histories, strict=True):
            package.reset(seed=seed)
            for action in history:
                package.step(action)

    def _observe(self, i: int) -> None:
        """The package's view costs ten times its move, and most situations come round again."""
        package = self.packages[i]
        tiles = [tile and tile.encode() for tile in (package.carrying, *package.grid.grid)]
        situation = (*package.agent_pos, package.agent_dir, *tiles)
        if situation not in self._frames:
            entry_bytes = _BYTES_PER_TILE * len(tiles) + self.frame[i].nbytes
            if len(self._frames) * entry_bytes > _MAX_CACHE_BYTES:
                self._frames.clear()
            self._frames[situation] = self._frame_of(package)
        self.frame[i] = self._frames[situation]

    def _frame_of(self, package: Any) -> np.ndarray:
        seen, frame = type(package).gen_obs(package), np.zeros_like(self.frame[0])
        held = CARRIABLE.index(package.carrying.type) + 1 if package.carrying else 0
        open_doors = sum(t.type == "door" and t.is_open for t in package.grid.grid if t)
        pose = (*package.agent_pos, package.agent_dir, held, min(open_doors, MOST_OPEN_DOORS))
        pose += (seen["image"][package.agent_view_size // 2, -2, 0],)  # the tile ahead
        frame[: len(pose)] = pose
        # A tile's three numbers are codes, not brightnesses, so each becomes one-hot.
        codes = seen["image"].reshape(-1, 3) + _CODE_STARTS
        frame[len(pose) :].reshape(len(codes), -1)[np.arange(len(codes))[:, None], codes] = 1.0
        return frame
