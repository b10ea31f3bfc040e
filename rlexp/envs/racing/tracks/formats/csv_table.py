"""CSV files: cones from EUFS, FSDS, EPFL or a spreadsheet, or a centreline with its widths."""

import csv
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from rlexp.core.errors import InputError
from rlexp.envs.racing.tracks import geometry
from rlexp.envs.racing.tracks.layout import Kind, Layout, find_kind, kind_of, normalised
from rlexp.envs.racing.tracks.scale import require_drivable_width
from rlexp.envs.racing.tracks.track import SPACING_M, require_length

_SEPARATORS = ";\t|, "  # commas late, since they may be decimal commas
_MAX_TITLE_ROWS = 50
_CONE_GAP_M = 3.0  # along the edges of a bare centreline
_START = "car_start"
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A)")  # but not a spreadsheet's #DIV/0! or #N/A
_UNITS = {"", "m", "m2", "m²", "rad"}  # a row of any others is reported, as nothing is converted
_HEADINGS = {
    "x": ["x", "pos_x", "x_pos", "position_x", "easting"],
    "y": ["y", "pos_y", "y_pos", "position_y", "northing"],
    "colour": ["colour", "color", "cone_colour", "cone_color", "tag", "cone_type"],
    "fallback_colour": ["type", "class", "side", "cone"],
    "yaw": ["direction", "yaw"],
    "right_width": ["right_width", "width_right", "w_tr_right"],
    "left_width": ["left_width", "width_left", "w_tr_left"],
}
_COLUMNS = {heading: column for column, headings in _HEADINGS.items() for heading in headings}

Row = tuple[int, list[str]]  # the line number, and the cells


@dataclass
class _Table:
    columns: dict[str, int]
    rows: list[Row]
    decimal_mark: str | None = None  # the first one met

    def cell(self, row: Row, column: str) -> str:
        line, cells = row
        index = self.columns[column]
        if index >= len(cells) or not cells[index]:
            raise InputError(f"line {line} has no {column}. Fill it in, or delete the line.")
        return cells[index]

    def number(self, row: Row, column: str) -> float:
        text = self.cell(row, column)
        value, where = _as_number(text), f"line {row[0]}: {column} is {text[:40]!r}"
        if value is None:
            raise InputError(f"{where}. Write a plain number, such as -12.5.")
        if mark := next((mark for mark in ".," if mark in text), None):
            self.decimal_mark = self.decimal_mark or mark
            if mark != self.decimal_mark:
                raise InputError(
                    f"{where}, but earlier numbers have {self.decimal_mark!r} as their decimal "
                    "mark. Use one mark throughout, and no thousands separators."
                )
        return value

    def point(self, row: Row) -> complex:
        return complex(self.number(row, "x"), self.number(row, "y"))


def read_table(text: str) -> Layout:
    try:
        table = _find_table(text.splitlines())
    except csv.Error as error:
        raise InputError(f"it is not valid CSV: {error}. Look for an unclosed quote.") from error
    return _cones(table) if "colour" in table.columns else _centreline(table)


def _cones(table: _Table) -> Layout:
    layout = Layout()
    for row in table.rows:
        label, point = table.cell(row, "colour"), table.point(row)
        if normalised(label) != _START:
            layout.marks[kind_of(label, f"line {row[0]}")].append(point)
        elif layout.start not in (None, point):
            raise InputError(f"line {row[0]} is a second {_START}. Delete one of them.")
        else:
            layout.start = point
            layout.start_yaw = table.number(row, "yaw") if "yaw" in table.columns else None
    return layout


def _centreline(table: _Table) -> Layout:
    """Places cones along both edges, since cones are all that a car can see."""
    left_m, right_m = (
        np.array([table.number(row, column) for row in table.rows])
        for column in ("left_width", "right_width")
    )
    line = np.array([table.point(row) for row in table.rows])
    if len(np.unique(line)) < 2:
        raise InputError("a centreline needs at least two points. Add a row for each.")
    if min(left_m.min(), right_m.min()) < 0:
        raise InputError("a width is negative. Give the distance to each edge without a sign.")
    width_m = float(np.median(left_m + right_m))
    require_drivable_width(width_m)
    steps_m = np.abs(np.diff(line))
    closed = bool(abs(line[-1] - line[0]) <= min(2 * steps_m.max(), steps_m.sum() / 3))
    along_m = geometry.stations_m(line, closed)
    require_length(along_m[-1] + left_m.max() + right_m.max())

    even_m = geometry.even_stations_m(along_m[-1], SPACING_M, closed)
    middle, left_m, right_m = (
        geometry.smoothed(np.interp(even_m, along_m, geometry.looped(values, closed)), 2.0, closed)
        for values in (line, left_m, right_m)
    )
    leftwards = 1j * geometry.tangents(middle, closed)
    layout = Layout(start=complex(line[0]), centreline_width_m=width_m)
    for kind, offsets_m in ((Kind.BLUE, left_m), (Kind.YELLOW, -right_m)):
        edge = middle + offsets_m * leftwards
        require_length(geometry.stations_m(edge, closed)[-1])
        layout.marks[kind] = geometry.resampled(edge, _CONE_GAP_M, closed).tolist()
    return layout


def _find_table(lines: list[str]) -> _Table:
    """Tries each separator until one yields a header or a cone."""
    for separator in _SEPARATORS:
        rows = _rows(lines, separator)
        titles: list[Row] = []
        for line, cells in islice(rows, _MAX_TITLE_ROWS):
            if columns := _header(cells):
                return _Table(columns, _body(rows, cells, columns))
            if columns := _implied_header(cells):
                # A faulty first cone must be reported, not passed over as a title.
                faulty = [row for row in titles if _is_shaped_like(row[1], cells)]
                return _Table(columns, _body([*faulty, (line, cells), *rows], cells, columns))
            titles.append((line, cells))
    first = next((line.strip() for line in lines if line.strip()), "")
    raise InputError(
        f"it starts with {first[:60]!r} and has no header with the columns needed: x,y,colour "
        "for cones, or x,y,right_width,left_width for a centreline, all in metres. Add one."
    )


def _rows(lines: list[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        if any(stripped := [cell.strip() for cell in cells]):
            yield reader.line_num, stripped


def _header(cells: list[str]) -> dict[str, int] | None:
    headings = [_COLUMNS.get(normalised(cell).removesuffix("_m")) for cell in cells]
    columns = {column: headings.index(column) for column in headings if column}
    if "fallback_colour" in columns:
        columns.setdefault("colour", columns["fallback_colour"])
    has_content = "colour" in columns or {"left_width", "right_width"} <= columns.keys()
    return columns if has_content and {"x", "y"} <= columns.keys() else None


def _implied_header(cells: list[str]) -> dict[str, int] | None:
    """The columns of a cone with no header above it: FSDS's, or x, y and colour."""
    shape = "".join(_cell_type(cell) for cell in cells if cell)
    first = next(index for index, cell in enumerate(cells) if cell)
    columns = {
        "cnn": ["colour", "x", "y"],
        "nnc": ["x", "y", "colour"],
        "cnnnnnn": ["colour", "x", "y", "yaw"],
    }.get(shape, [])
    return {column: first + index for index, column in enumerate(columns)} or None


def _cell_type(cell: str) -> str:
    """`c` for a colour, `n` for a number, and `?` for anything else."""
    if find_kind(cell) or normalised(cell) == _START:
        return "c"
    return "?" if _as_number(cell) is None else "n"


def _is_shaped_like(cells: list[str], cone: list[str]) -> bool:
    return len(cells) == len(cone) and any(_as_number(cell) is not None for cell in cells)


def _body(rows: Iterable[Row], first: list[str], columns: dict[str, int]) -> list[Row]:
    body: list[Row] = []
    for line, cells in rows:
        is_units = not body and set(map(normalised, cells)) <= _UNITS
        if is_units or _COMMENT.match(cells[0]) or _header(cells) == columns:
            continue
        if any(_as_number(cell) is not None for cell in cells[len(first) :]):
            raise InputError(
                f"line {line} has {len(cells)} values for {len(first)} columns. If its numbers "
                "have decimal commas, save the file with semicolons between the columns."
            )
        body.append((line, cells))
    return body


def _as_number(text: str) -> float | None:
    try:
        value = float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    return value if math.isfinite(value) else None
