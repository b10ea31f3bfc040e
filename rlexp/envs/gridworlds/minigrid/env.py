"""BlockedUnlockPickup's batched environments: compiled, and with the package making the moves."""

import numpy as np

from rlexp.core.batched import LENGTH, BatchedEnv
from rlexp.core.task import Columns, Setup, Task
from rlexp.envs.gridworlds.metrics import optimality_metrics
from rlexp.envs.gridworlds.minigrid import rooms, rules
from rlexp.envs.gridworlds.minigrid.layouts import Layouts
from rlexp.envs.gridworlds.minigrid.observations import OBSERVERS
from rlexp.envs.gridworlds.minigrid.package import make_native_env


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
