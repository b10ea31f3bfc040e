"""BlockedUnlockPickup's batched environments: compiled, and with the package making the moves."""

import numpy as np

from rlexp.core.batched import LENGTH, BatchedEnv
from rlexp.core.task import Columns, Setup
from rlexp.envs.gridworlds.metrics import against_optimum
from rlexp.envs.gridworlds.minigrid import rooms, rules
from rlexp.envs.gridworlds.minigrid.layouts import Layouts
from rlexp.envs.gridworlds.minigrid.observations import OBSERVERS
from rlexp.envs.gridworlds.minigrid.package import make_package
from rlexp.envs.gridworlds.minigrid.task import MiniGrid


class CompiledEnv(BatchedEnv):
    """Actions are turn left, turn right, forward, pick up, drop and toggle."""

    def __init__(self, task: MiniGrid, setup: Setup) -> None:
        super().__init__(task, setup)
        self.layouts: Layouts = task.layouts_of(setup.suite.name if setup.suite else None)
        self.observe = OBSERVERS[task.state]
        self.worlds = np.zeros(self.num_envs, rooms.WORLD)
        self.layout = np.zeros(self.num_envs, np.int64)  # an index into `layouts`
        self._optimal_lengths: dict[int, int] = {}  # by layout, searched when first asked for

    def _begin(self, slots: np.ndarray) -> None:
        rules.deal(slots, self.cases, self.streams, self.layouts.worlds, self.layout, self.worlds)
        self.observe(slots, self.worlds, self.frame)

    def _advance(self, actions: np.ndarray) -> None:
        self._move(actions)
        rules.judge(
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
        return against_optimum(self.totals[:, LENGTH], optimal, self.success) | self._reached()

    def snapshot(self) -> Columns:
        y, x = np.divmod(self.worlds["agent"], rooms.COLUMNS)
        return {"x": x, "y": y, "heading": self.worlds["heading"], **self._reached()}

    def _reached(self) -> Columns:
        return dict(zip(rooms.SUBGOALS, self.worlds["reached"].T.astype(int), strict=True))


class PackageEnv(CompiledEnv):
    """For the final test, so that no score rests on our own copy of the moves."""

    def __init__(self, task: MiniGrid, setup: Setup) -> None:
        super().__init__(task, setup)
        self.packages = [make_package(rooms.ID) for _ in range(self.num_envs)]
        for package in self.packages:
            package.gen_obs = dict  # its own view goes unused, and costs ten times the move

    def _begin(self, slots: np.ndarray) -> None:
        super()._begin(slots)
        for i in slots:
            self.packages[i].reset(seed=int(self.layouts.seeds[self.layout[i]]))

    def _move(self, actions: np.ndarray) -> None:
        for i in self.live.nonzero()[0].tolist():
            self.packages[i].step(int(actions[i]))
            self.worlds[i] = (*rooms.read_world(self.packages[i]), self.worlds["reached"][i])
