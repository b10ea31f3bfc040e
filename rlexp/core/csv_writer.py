"""Writes CSV. NaN and None are blank, and no text can pass for a spreadsheet formula."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any

import numpy as np

_CHUNK_ROWS = 5000  # bounds the memory that a table of millions of rows takes


def csv_text(rows: Sequence[Mapping[str, Any]]) -> str:
    """Has a column for each key of any row."""
    names, text = dict.fromkeys(name for row in rows for name in row), io.StringIO()
    append_columns(text, {name: [row.get(name) for row in rows] for name in names})
    return text.getvalue()


def append_columns(file: IO[str], columns: Mapping[str, list[Any] | np.ndarray]) -> None:
    """An empty file first gets the header."""
    writer = csv.writer(file, lineterminator="\n")
    if file.tell() == 0:
        writer.writerow(_cells(list(columns)))
    for start in range(0, max(map(len, columns.values()), default=0), _CHUNK_ROWS):
        chunk = [_cells(column[start : start + _CHUNK_ROWS]) for column in columns.values()]
        writer.writerows(zip(*chunk, strict=True))


def _cells(values: list[Any] | np.ndarray) -> Iterable[Any]:
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        # As a Python float, a float32 0.1 would be written as 0.10000000149011612.
        numbers = values.astype(str) if values.dtype in (np.float32, np.float16) else values
        return np.where(np.isnan(values), "", numbers.astype(object)).tolist()
    return [spreadsheet_safe(v) if isinstance(v, str) else "" if v != v else v for v in values]


def spreadsheet_safe(text: str) -> str:
    """A CSV cell that a spreadsheet will not take for a formula."""
    is_number = re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", text)
    is_formula = text.startswith(("=", "+", "-", "@", "\t", "\r")) and not is_number
    return f"'{text}" if is_formula else text
