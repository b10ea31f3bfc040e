"""A maze's walls, start and goal, and the shortest way between the two."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

Cell = tuple[int, int]  # row from the top, and column

MAX_MAZE_CELLS = 4_000_000


@dataclass(frozen=True)
class Walls:
    """Whether each wall of unit length is present, including those of the border."""

    above: np.ndarray  # (rows + 1, columns): along the top of a cell
    left: np.ndarray  # (rows, columns + 1): along its left side

    @classmethod
    def filled(cls, rows: int, columns: int, present: bool) -> "Walls":
        return cls(np.full((rows + 1, columns), present), np.full((rows, columns + 1), present))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.left), self.above.shape[1]

    def moves(self) -> np.ndarray:
        """For each cell, numbered by rows, where up, down, left and right lead."""
        cells = np.arange(np.prod(self.shape), dtype=np.int32).reshape(self.shape)
        beyond = np.pad(cells, 1, "edge")  # a gap in the border is no exit
        neighbours = [beyond[:-2, 1:-1], beyond[2:, 1:-1], beyond[1:-1, :-2], beyond[1:-1, 2:]]
        blocked = [self.above[:-1], self.above[1:], self.left[:, :-1], self.left[:, 1:]]
        targets = np.where(np.stack(blocked, -1), cells[..., None], np.stack(neighbours, -1))
        return targets.reshape(-1, 4)

    def ends(self) -> tuple[Cell, Cell]:
        """The cells beside the border's two gaps, left one first; else two opposite corners."""
        rows, columns = self.shape
        gaps = [(0, int(c)) for c in np.flatnonzero(~self.above[0])]
        gaps += [(rows - 1, int(c)) for c in np.flatnonzero(~self.above[-1])]
        gaps += [(int(r), 0) for r in np.flatnonzero(~self.left[:, 0])]
        gaps += [(int(r), columns - 1) for r in np.flatnonzero(~self.left[:, -1])]
        if len(gaps) == 2 and gaps[0] != gaps[1]:
            first, second = sorted(gaps, key=lambda cell: cell[::-1])
            return first, second
        return (rows - 1, 0), (0, columns - 1)

    def segments(self) -> np.ndarray:
        """The two ends of each wall, as (walls, 2, 2) corners in (row, column)."""
        horizontal, vertical = np.argwhere(self.above), np.argwhere(self.left)
        ends = np.concatenate([horizontal + np.array([0, 1]), vertical + np.array([1, 0])])
        return np.stack([np.concatenate([horizontal, vertical]), ends], axis=1)


@dataclass(frozen=True)
class MazeLayout:
    name: str
    walls: Walls
    start: Cell
    goal: Cell

    def index(self, cell: Cell) -> int:
        return cell[0] * self.walls.shape[1] + cell[1]

    @cached_property
    def optimal_length(self) -> float:
        """The steps of the shortest path; infinite if there is none."""
        from scipy.sparse.csgraph import dijkstra

        moves = self.walls.moves()
        graph = _graph(np.ones(moves.size), np.repeat(np.arange(len(moves)), 4), moves.ravel())
        steps = dijkstra(graph, indices=self.index(self.start), unweighted=True)  # breadth first
        return float(steps[self.index(self.goal)])


def generate(rows: int, columns: int, seed: int, loops: float) -> Walls:
    """Open a random spanning tree of the cells, then the fraction `loops` of the other walls."""
    from scipy.sparse.csgraph import minimum_spanning_tree

    rng, cells = np.random.default_rng(seed), np.arange(rows * columns).reshape(rows, columns)
    firsts = np.concatenate([cells[:-1].ravel(), cells[:, :-1].ravel()])
    seconds = np.concatenate([cells[1:].ravel(), cells[:, 1:].ravel()])
    costs = 1.0 + rng.permutation(len(firsts))  # all different, so the tree is unique
    in_tree = np.isin(costs, minimum_spanning_tree(_graph(costs, firsts, seconds)).data)
    present = ~in_tree & (rng.random(len(costs)) >= loops)
    walls, horizontal = Walls.filled(rows, columns, True), (rows - 1) * columns
    walls.above[1:-1] = present[:horizontal].reshape(rows - 1, columns)
    walls.left[:, 1:-1] = present[horizontal:].reshape(rows, columns - 1)
    return walls


def _graph(costs: np.ndarray, firsts: np.ndarray, seconds: np.ndarray) -> Any:
    from scipy.sparse import csr_matrix

    cells = max(firsts.max(), seconds.max()) + 1
    return csr_matrix((costs, (firsts, seconds)), shape=(cells, cells))
