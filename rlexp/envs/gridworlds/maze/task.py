"""A maze: walk from the start to the goal, knowing only which cell this is."""

from __future__ import annotations

import hashlib
import math
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from gymnasium.spaces import Discrete
from pydantic import AfterValidator

from rlexp.core.errors import InputError
from rlexp.core.settings import Count, Share, Whole, absolute
from rlexp.core.task import Columns, Feature, Interface, Policy, Setup, Suite, Task
from rlexp.envs.gridworlds.maze.plan import MOST_CELLS, Plan, generate
from rlexp.envs.gridworlds.maze.reading import read_walls
from rlexp.envs.gridworlds.metrics import METRICS

if TYPE_CHECKING:
    from rlexp.core.batched import BatchedEnv
    from rlexp.core.drawing import Scene
    from rlexp.core.sketches import Sketch


def _checked_size(size: tuple[int, int]) -> tuple[int, int]:
    if not 2 <= math.prod(size) <= MOST_CELLS:
        raise ValueError(f"a maze has 2 to {MOST_CELLS:,} cells")
    return size


class Maze(Task):
    family = "maze"
    heavy_modules = ("rlexp.envs.gridworlds.maze.env",)
    reward_terms = ("goal", "step")
    metrics: ClassVar = METRICS
    path_settings = ("file",)
    sketched_suites = ("test",)

    file: Annotated[str, AfterValidator(absolute)] | None = None
    """A file of walls; null to generate a maze."""
    size: Annotated[tuple[Count, Count], AfterValidator(_checked_size)] = (8, 7)
    """Rows and columns of the generated maze."""
    maze_seed: Whole = 8
    """Decides the generated maze."""
    loops: Share = 0.0
    """The share of its inner walls taken out, which opens other routes."""
    start: tuple[Whole, Whole] | None = None
    """[row,column]; null for beside the left of the border's two gaps, else bottom left."""
    goal: tuple[Whole, Whole] | None = None
    """[row,column]; null for beside the other gap, else top right."""
    max_steps: Count | None = None
    """The time limit; null for 200, or three steps a cell if that is more."""

    @cached_property
    def plan(self) -> Plan:
        if self.file:
            name, walls = Path(self.file).stem, read_walls(Path(self.file))
        else:
            name = "{}x{}_seed{}".format(*self.size, self.maze_seed)
            walls = generate(*self.size, self.maze_seed, self.loops)
        start, goal = walls.ends()
        plan = Plan(name, walls, self.start or start, self.goal or goal)
        rows, columns = walls.shape
        for key, (row, column) in (("start", plan.start), ("goal", plan.goal)):
            if row >= rows or column >= columns:
                raise InputError(
                    f"env.{key}=[{row},{column}] is outside the maze, whose cells run from [0,0] "
                    f"to [{rows - 1},{columns - 1}]."
                )
        if plan.start == plan.goal:
            raise InputError(f"env.start and env.goal are both {list(plan.goal)}. Move one.")
        if math.isinf(plan.optimal_length):
            raise InputError(
                f"{self.file} has no path from {list(plan.start)} to {list(plan.goal)}. "
                "Take out a wall, or set env.start= and env.goal=."
            )
        return plan

    @property
    def step_limit(self) -> int:
        return self.max_steps or max(200, 3 * math.prod(self.plan.walls.shape))

    def frame_interface(self) -> Interface:
        rows, columns = self.plan.walls.shape
        row = Feature("row", 0, rows - 1, kind="integer")
        return Interface((row, row._replace(name="column", high=columns - 1)), Discrete(4))

    def make_env(self, setup: Setup) -> BatchedEnv:
        from rlexp.envs.gridworlds.maze.env import MazeEnv

        return MazeEnv(self, setup)

    def validation_suite(self) -> Suite:
        return self._suite("validation", 1)

    def test_suites(self) -> list[Suite]:
        return [self._suite("test", 100)]

    def data_digests(self) -> list[str]:
        return [hashlib.sha256(self.plan.walls.segments().astype("<i8").tobytes()).hexdigest()]

    def scene(self, env: Any) -> Scene:
        from rlexp.envs.gridworlds.maze.drawing import MazeScene

        return MazeScene(env)

    def sketches(self, suite: Suite, steps: Columns, policy: Policy) -> list[Sketch]:
        from rlexp.envs.gridworlds.maze.sketches import path_and_values

        return [path_and_values(self, steps, policy)]

    def _suite(self, name: str, episodes: int) -> Suite:
        cases = (self.plan.name,)
        return Suite(name, cases, episodes, trained_on=cases)
