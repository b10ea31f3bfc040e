"""The maze's batched environment."""

import numpy as np

from rlexp.core.batched import LENGTH, BatchedEnv
from rlexp.core.jit import inner
from rlexp.core.task import Columns, Setup, Task
from rlexp.envs.gridworlds.maze.walls import MazeLayout
from rlexp.envs.gridworlds.metrics import optimality_metrics

UP, DOWN, LEFT, RIGHT = range(4)


class MazeEnv(BatchedEnv):
    """Actions are up, down, left and right. A move into a wall stays put."""

    def __init__(self, task: Task, setup: Setup, layout: MazeLayout, step_limit: int) -> None:
        super().__init__(task, setup)
        self.layout = layout
        goal, columns = layout.index(layout.goal), layout.walls.shape[1]
        self.rules = (layout.walls.moves(), goal, columns, step_limit)
        self.cells = np.zeros(self.num_envs, np.int32)

    def _begin(self, slots: np.ndarray) -> None:
        start = self.layout.start
        self.cells[slots], self.frame[slots] = self.layout.index(start), start

    def _advance(self, actions: np.ndarray) -> None:
        _move(
            actions, self.live, self.totals, *self.rules, self.cells, self.frame, self.terms,
            self.terminated, self.truncated, self.success,
        )  # fmt: skip

    def episode_metrics(self) -> Columns:
        optimal = np.full(self.num_envs, int(self.layout.optimal_length))
        return optimality_metrics(self.totals[:, LENGTH], optimal, self.success)


@inner
def _move(
    actions: np.ndarray, live: np.ndarray, totals: np.ndarray, moves: np.ndarray, goal: int,
    columns: int, step_limit: int, cells: np.ndarray, frame: np.ndarray, terms: np.ndarray,
    terminated: np.ndarray, truncated: np.ndarray, success: np.ndarray,
) -> None:  # fmt: skip
    for i in range(len(cells)):
        if live[i]:
            cell = cells[i] = moves[cells[i], actions[i]]
            frame[i, 0], frame[i, 1] = divmod(cell, columns)
            terminated[i] = success[i] = cell == goal
            truncated[i] = cell != goal and totals[i, LENGTH] + 1 >= step_limit
            terms[i, 0], terms[i, 1] = cell == goal, cell != goal
