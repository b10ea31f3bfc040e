"""MiniGrid's batched environments: BlockedUnlockPickup compiled, and any id on the package."""

from typing import Any

import numpy as np

from rlexp.core.batched import LENGTH, BatchedEnv
from rlexp.core.task import Columns, Setup, Task
from rlexp.envs.gridworlds.metrics import optimality_metrics
from rlexp.envs.gridworlds.minigrid import rooms, rules
from rlexp.envs.gridworlds.minigrid.features import CARRIABLE, MAX_OPEN_DOORS, TILE_CODES
from rlexp.envs.gridworlds.minigrid.layouts import Layouts
from rlexp.envs.gridworlds.minigrid.package import make_native_env
from rlexp.envs.gridworlds.minigrid.rules import GOAL, NATIVE, OBSERVERS, STEP

_MAX_CACHE_BYTES = 50_000_000
_BYTES_PER_TILE = 64
_CODE_STARTS = np.cumsum((0, *TILE_CODES[:-1]))


class CompiledEnv(BatchedEnv):
    """Actions are turn left, turn right, forward, pick up, drop and toggle."""

    def __init__(self, task: Task, setup: Setup, layouts: Layouts, state: str) -> None:
        super().__init__(task, setup)
        self.layouts, self.observe = layouts, OBSERVERS[state]
        self.worlds = np.zeros(self.num_envs, rooms.WORLD)
        self.layout = np.zeros(self.num_envs, np.int64)  # an index into `layouts`
        self._optimal_lengths: dict[int, int] = {}  # by layout, searched when first asked for

    def _begin(self, slots: np.ndarray) -> None:
        starts = self.layouts.worlds
        rules.reset_worlds(slots, self.cases, self.streams, starts, self.layout, self.worlds)
        self.observe(slots, self.worlds, self.frame)

    def _advance(self, actions: np.ndarray) -> None:
        self._move(actions)
        rules.reward_and_end(
            self.live, self.totals, self.worlds, self.terms, self.terminated, self.truncated,
            self.success,
        )  # fmt: skip
        self.observe(self.live.nonzero()[0], self.worlds, self.frame)

    def _move(self, actions: np.ndarray) -> None:
        rules.act_all(actions, self.live, self.worlds)

    def episode_metrics(self) -> Columns:
        known, layouts = self._optimal_lengths, self.layout.tolist()
        if new := sorted(set(layouts) - known.keys()):
            known.update(zip(new, rules.shortest_solutions(self.layouts.worlds[new]), strict=True))
        optimal = np.array([known[layout] for layout in layouts])
        return optimality_metrics(self.totals[:, LENGTH], optimal, self.success) | self._reached()

    def snapshot(self) -> Columns:
        y, x = np.divmod(self.worlds["agent"], rooms.COLUMNS)
        return {"x": x, "y": y, "heading": self.worlds["heading"], **self._reached()}

    def _reached(self) -> Columns:
        return dict(zip(rooms.SUBGOALS, self.worlds["reached"].T.astype(int), strict=True))


class NativeMovesEnv(CompiledEnv):
    """The package makes the moves, so that no test score rests on our own copy of the rules."""

    def __init__(self, task: Task, setup: Setup, layouts: Layouts, state: str) -> None:
        super().__init__(task, setup, layouts, state)
        self.natives = [make_native_env(rooms.ID) for _ in range(self.num_envs)]

    def _begin(self, slots: np.ndarray) -> None:
        super()._begin(slots)
        for i in slots:
            self.natives[i].reset(seed=int(self.layouts.seeds[self.layout[i]]))

    def _move(self, actions: np.ndarray) -> None:
        for i in self.live.nonzero()[0].tolist():
            self.natives[i].step(int(actions[i]))
            self.worlds[i] = (*rooms.read_world(self.natives[i]), self.worlds["reached"][i])


class NativeEnv(BatchedEnv):
    """Any other id. A checkpoint holds each episode's seed and actions, and replays them."""

    def __init__(self, task: Task, setup: Setup, task_id: str, only_seed: int | None) -> None:
        super().__init__(task, setup)
        self.natives = [make_native_env(task_id) for _ in range(self.num_envs)]
        self._frames: dict[tuple[Any, ...], np.ndarray] = {}
        self.only_seed = only_seed
        self.seeds = [0] * self.num_envs
        self.histories: list[list[int]] = [[] for _ in self.natives]

    def _begin(self, slots: np.ndarray) -> None:
        for i in slots.tolist():
            if self.setup.suite and self.cases[i] >= 0:
                seed = self.setup.suite.options["seeds"][self.cases[i]]
            else:
                seed = int(self.streams[i]) if self.only_seed is None else self.only_seed
            self.seeds[i], self.histories[i] = seed, []
            self.natives[i].reset(seed=seed)
            self._observe(i)

    def _advance(self, actions: np.ndarray) -> None:
        for i in self.live.nonzero()[0].tolist():
            self.histories[i].append(int(actions[i]))
            _, reward, terminated, truncated, _ = self.natives[i].step(int(actions[i]))
            solved = self.success[i] = terminated and reward > 0
            self.terminated[i], self.truncated[i] = terminated, truncated and not terminated
            self.terms[i, STEP], self.terms[i, GOAL], self.terms[i, NATIVE] = 1.0, solved, reward
            self._observe(i)

    def state(self) -> dict[str, Any]:
        return super().state() | {"seeds": self.seeds, "histories": self.histories}

    def load_state(self, state: dict[str, Any]) -> None:
        super().load_state(state)
        self.seeds, self.histories = list(state["seeds"]), list(map(list, state["histories"]))
        for native, seed, history in zip(self.natives, self.seeds, self.histories, strict=True):
            native.reset(seed=seed)
            for action in history:
                native.step(action)

    def _observe(self, i: int) -> None:
        """Cached, since the view costs ten times the move and most situations recur."""
        native = self.natives[i]
        tiles = [tile and tile.encode() for tile in (native.carrying, *native.grid.grid)]
        situation = (*native.agent_pos, native.agent_dir, *tiles)
        if situation not in self._frames:
            entry_bytes = _BYTES_PER_TILE * len(tiles) + self.frame[i].nbytes
            if len(self._frames) * entry_bytes > _MAX_CACHE_BYTES:
                self._frames.clear()
            self._frames[situation] = self._frame_of(native)
        self.frame[i] = self._frames[situation]

    def _frame_of(self, native: Any) -> np.ndarray:
        seen, frame = type(native).gen_obs(native), np.zeros_like(self.frame[0])
        held = CARRIABLE.index(native.carrying.type) + 1 if native.carrying else 0
        open_doors = sum(t.type == "door" and t.is_open for t in native.grid.grid if t)
        pose = (*native.agent_pos, native.agent_dir, held, min(open_doors, MAX_OPEN_DOORS))
        pose += (seen["image"][native.agent_view_size // 2, -2, 0],)  # the tile ahead
        frame[: len(pose)] = pose
        # A tile's three numbers are codes, not brightnesses, so each becomes one-hot.
        codes = seen["image"].reshape(-1, 3) + _CODE_STARTS
        frame[len(pose) :].reshape(len(codes), -1)[np.arange(len(codes))[:, None], codes] = 1.0
        return frame
