"""Reads a table `task,low,high`: the scores that are normalised to 0 and to 1."""

import csv
import io
import math
import re
from pathlib import Path
from typing import NamedTuple

from rlexp.core.errors import InputError
from rlexp.reports.files.users_text import read_users_text
from rlexp.reports.view import fold

_HEADINGS = {
    "task": ("task", "env", "environment", "game"),
    "low": ("low", "min", "random"),
    "high": ("high", "max", "human", "expert"),
}
_SEPARATORS = (",", ";", "\t", "|", " ")
Rows = list[tuple[int, list[str]]]  # each with its line


class ScoreRange(NamedTuple):
    task: str
    low: float
    high: float
    place: str  # the file and the line


def read_scores(path: Path) -> list[ScoreRange]:
    rows = _rows_below_header(read_users_text(path, "scores"), path)
    numbers = [cell for _, cells in rows for cell in cells[1:]]
    found: dict[str, ScoreRange] = {}
    for line, (task, *ends) in rows:
        place = f"{path}, line {line}"
        if not task:
            raise InputError(f"{place}: the task's name is missing.")
        low, high = (_number(end, numbers, place) for end in ends)
        if low == high:
            raise InputError(f"{place}: low and high are both {low:g}. They must differ.")
        first = found.setdefault(fold(task), ScoreRange(task, low, high, place))
        if (first.low, first.high) != (low, high):
            raise InputError(f"{place}: {task} has other scores in {first.place}. Remove one.")
    return list(found.values())


def _rows_below_header(text: str, path: Path) -> Rows:
    """The cells under task, low and high. The separator is the one that gives such a header."""
    for separator in _SEPARATORS:
        rows = _split(text, separator, path)
        for index, (_, header) in enumerate(rows):
            if columns := _columns(header):
                return _select(rows[index + 1 :], header, columns, path)
    line = next((k for k, row in enumerate(text.split("\n"), 1) if row.strip()), 1)
    raise InputError(f"{path}, line {line}: no header names all of task, low and high. Add one.")


def _split(text: str, separator: str, path: Path) -> Rows:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}. Check its quotes.") from None
    return [(line, cells) for line, cells in rows if any(cells)]


def _columns(header: list[str]) -> list[int] | None:
    words = [fold(cell).lstrip("# ") for cell in header]
    found = [[words.index(w) for w in names if w in words] for names in _HEADINGS.values()]
    return [places[0] for places in found] if all(found) else None


def _select(rows: Rows, header: list[str], columns: list[int], path: Path) -> Rows:
    width, selected = max(k for k, heading in enumerate(header, 1) if heading), []
    for line, cells in rows:
        if cells[0].startswith("#") or cells == header:
            continue
        if len(cells) <= max(columns) or any(cells[width:]):
            raise InputError(
                f"{path}, line {line}: the header has {width} cells, and this row {len(cells)}. "
                "Give task, low and high, and write numbers as in -1234.5."
            )
        selected.append((line, [cells[column] for column in columns]))
    return selected


def _number(cell: str, others: list[str], place: str) -> float:
    """`others` are all the file's numbers, which may show what a lone comma or point means."""
    if not cell:
        raise InputError(f"{place}: a score is missing. Give both low and high.")
    text = re.sub(r"[\s'’]", "", fold(cell)).replace("−", "-").replace("–", "-")
    text, scale = (text[:-1], 0.01) if text.endswith("%") else (text, 1.0)
    marks = set(filter(None, map(_decimal_mark, others)))
    mark = _decimal_mark(text) or (next(iter(marks)) if len(marks) == 1 else None)
    if mark is None and re.search(r"\d,\d", text):
        raise InputError(
            f"{place}: {cell} could be {text.replace(',', '')} or {text.replace(',', '.')}. "
            "Write one of those."
        )
    thousands = r"\." if mark == "," else ","
    plain = re.sub(rf"(?<=\d){thousands}(?=\d{{3}}(?!\d))", "", text)
    try:
        if math.isfinite(value := float(plain.replace(mark or ".", "."))):
            return value * scale
    except ValueError:
        pass
    raise InputError(f"{place}: `{cell}` is not a number. Write it as in -1234.5.")


def _decimal_mark(text: str) -> str | None:
    """None if it has no mark, or one that could as well separate thousands, as in 1,234."""
    marks = re.findall("[.,]", text)
    if not marks or re.fullmatch(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*", text):
        return None
    return marks[-1] if marks.count(marks[-1]) == 1 else ".,".replace(marks[-1], "")
