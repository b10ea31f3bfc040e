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
from rlexp.envs.gridworlds.maze.walls import MAX_MAZE_CELLS, MazeLayout, generate, read_walls
from rlexp.envs.gridworlds.metrics import METRICS

if TYPE_CHECKING:
    from rlexp.core.batched import BatchedEnv
    from rlexp.core.scene import Scene
    from rlexp.core.sketches import Sketch


def _checked_size(size: tuple[int, int]) -> tuple[int, int]:
    if not 2 <= math.prod(size) <= MAX_MAZE_CELLS:
        raise ValueError(f"a maze has 2 to {MAX_MAZE_CELLS:,} cells")
    return size


class Maze(Task):
    family = "maze"
    heavy_modules = ("rlexp.envs.gridworlds.maze.env",)
    reward_terms = ("goal", "step")
    metrics: ClassVar = METRICS
    path_settings = ("file",)
    sketched_suites = ("test",)

    file: Annotated[str, AfterValidator(absolute)] | None = None
    """Path of a maze file, which lists the walls; null to generate a maze."""
    size: Annotated[tuple[Count, Count], AfterValidator(_checked_size)] = (8, 7)
    """Rows and columns of the generated maze."""
    maze_seed: Whole = 8
    """Random seed of the generated maze."""
    loops: Share = 0.0
    """Fraction of the generated maze's inner walls to remove, which opens further routes."""
    start: tuple[Whole, Whole] | None = None
    """Start cell as [row,column]; null for the border's left gap, or else the bottom left."""
    goal: tuple[Whole, Whole] | None = None
    """Goal cell as [row,column]; null for the border's right gap, or else the top right."""
    max_steps: Count | None = None
    """Step limit of an episode; null for 200, or three times the cell count if that is more."""

    @cached_property
    def layout(self) -> MazeLayout:
        if self.file:
            name, walls = Path(self.file).stem, read_walls(Path(self.file))
        else:
            name = "{}x{}_seed{}".format(*self.size, self.maze_seed)
            walls = generate(*self.size, self.maze_seed, self.loops)
        start, goal = walls.ends()
        layout = MazeLayout(name, walls, self.start or start, self.goal or goal)
        rows, columns = walls.shape
        for key, (row, column) in (("start", layout.start), ("goal", layout.goal)):
            if row >= rows or column >= columns:
                raise InputError(
                    f"env.{key}=[{row},{column}] is outside the maze, whose cells run from [0,0] "
                    f"to [{rows - 1},{columns - 1}]."
                )
        if layout.start == layout.goal:
            raise InputError(f"env.start and env.goal are both {list(layout.goal)}. Move one.")
        if math.isinf(layout.optimal_length):
            raise InputError(
                f"{self.file} has no path from {list(layout.start)} to {list(layout.goal)}. "
                "Take out a wall, or set env.start= and env.goal=."
            )
        return layout

    def frame_interface(self) -> Interface:
        rows, columns = self.layout.walls.shape
        row = Feature("row", 0, rows - 1, kind="integer")
        return Interface((row, row._replace(name="column", high=columns - 1)), Discrete(4))

    def make_env(self, setup: Setup) -> BatchedEnv:
        from rlexp.envs.gridworlds.maze.env import MazeEnv

        max_steps = self.max_steps or max(200, 3 * math.prod(self.layout.walls.shape))
        return MazeEnv(self, setup, self.layout, max_steps)

    def validation_suite(self) -> Suite:
        return self._suite("validation", 1)

    def test_suites(self) -> list[Suite]:
        return [self._suite("test", 100)]

    def data_digests(self) -> list[str]:
        return [hashlib.sha256(self.layout.walls.segments().astype("<i8").tobytes()).hexdigest()]

    def scene(self, env: Any) -> Scene:
        from rlexp.envs.gridworlds.maze.scene import MazeScene

        return MazeScene(env)

    def sketches(self, suite: Suite, steps: Columns, policy: Policy) -> list[Sketch]:
        from rlexp.envs.gridworlds.maze.sketches import path_and_values

        # With stacked frames, a cell alone has no value.
        return [path_and_values(self.layout, steps, policy if self.frame_stack == 1 else None)]

    def _suite(self, name: str, episodes: int) -> Suite:
        cases = (self.layout.name,)
        return Suite(name, cases, episodes, trained_on=cases)
