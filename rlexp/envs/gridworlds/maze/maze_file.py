"""Reads a maze file: `rows columns`, the number of walls, then `r1 c1 r2 c2` for each wall."""

import re
from contextlib import suppress
from pathlib import Path

from rlexp.core.errors import InputError
from rlexp.core.files import read_limited
from rlexp.envs.gridworlds.maze.walls import MAX_MAZE_CELLS, Walls

_SEPARATORS = re.compile(r"[\s,;\"]+")


def read_walls(path: Path) -> Walls:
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
