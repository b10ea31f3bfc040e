"""A maze's walls, generated or read from a file, and the shortest way from start to goal."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from rlexp.core.errors import InputError
from rlexp.core.files import read_limited

Cell = tuple[int, int]  # row from the top, and column

MAX_MAZE_CELLS = 4_000_000
_SEPARATORS = re.compile(r"[\s,;\"]+")


@dataclass(frozen=True)
class Walls:
    """Whether each wall of unit length is present, including those of the border."""

    above: np.ndarray  # (rows + 1, columns): along the top of a cell
    left: np.ndarray  # (rows, columns + 1): along its left side

    @classmethod
    def filled(cls, rows: int, columns: int, present: bool) -> Walls:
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


def read_walls(path: Path) -> Walls:
    """The file has `rows columns`, the number of walls, then `r1 c1 r2 c2` for each wall."""
    lines = _numbered_lines(path)
    if len(lines) < 2:
        raise InputError(f"{path} is no maze: it needs `rows columns`, then the number of walls.")
    rows, columns = _numbers(*lines[0], "rows columns")
    if min(rows, columns) < 1 or not 2 <= rows * columns <= MAX_MAZE_CELLS:
        raise InputError(
            f"{lines[0][0]}: a maze has 2 to {MAX_MAZE_CELLS:,} cells, not {rows} by {columns}."
        )
    (count,) = _numbers(*lines[1], "walls")
    walls = Walls.filled(rows, columns, False)
    for place, words in lines[2:]:
        _add_wall(walls, place, _numbers(place, words, "r1 c1 r2 c2"))
    if count != len(lines) - 2:
        raise InputError(
            f"{lines[1][0]}: it announces {count} walls, but {len(lines) - 2} follow. "
            "Correct the count, or look for lines that are missing or doubled."
        )
    return walls


def _numbered_lines(path: Path) -> list[tuple[str, list[str]]]:
    """Each line that holds anything but a comment: its place, for messages, and its words."""
    try:
        text = read_limited(path).decode("utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"env.file={path} cannot be read: {error.strerror}.") from error
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.")
    lines = [_SEPARATORS.sub(" ", line.partition("#")[0]).split() for line in text.splitlines()]
    return [(f"{path}, line {k}", words) for k, words in enumerate(lines, 1) if words]


def _numbers(place: str, words: list[str], form: str) -> list[int]:
    with suppress(ValueError):
        numbers = [float(word) for word in words]  # NumPy and spreadsheets may write 3 as 3.0e+00
        if len(numbers) == len(form.split()) and all(map(float.is_integer, numbers)):
            return [int(number) for number in numbers]
    found = " ".join(words)[:60]
    raise InputError(f"{place}: expected `{form}` in whole numbers, but found {found!r}.")


def _add_wall(walls: Walls, place: str, corners: list[int]) -> None:
    (r1, c1), (r2, c2) = sorted([corners[:2], corners[2:]])
    rows, columns = walls.shape
    wall = f"{place}: the wall {' '.join(map(str, corners))}"
    if r1 != r2 and c1 != c2:
        raise InputError(f"{wall} is diagonal. Its corners must share a row or a column.")
    if (length := r2 - r1 + c2 - c1) != 1:
        raise InputError(f"{wall} is {length} long. Give a line to each wall of length 1.")
    if min(r1, c1) < 0 or r2 > rows or c2 > columns:
        raise InputError(f"{wall} lies outside the corners (0, 0) to ({rows}, {columns}).")
    (walls.above if r1 == r2 else walls.left)[r1, c1] = True
