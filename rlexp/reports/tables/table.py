"""A table of estimates, apart from how it is written out."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from rlexp.reports import statistics
from rlexp.reports.statistics import ALL_EQUAL, MIN_SEEDS_FOR_IQM, MetricFormat, Sample, Statistic

CsvRow = dict[str, Any]

NO_VALUE = "–"
BIASED, MISSING_SEEDS = "†", "‡"


class Section(NamedTuple):
    """A heading of the page, under which tables and figures stand."""

    order: int  # lower comes first
    title: str


class Cell(NamedTuple):
    text: str = NO_VALUE
    spread: str = ""
    seeds: int = 0
    bold: bool = False
    marks: str = ""


@dataclass
class Row:
    names: list[str]
    cells: list[Cell]
    subheading: str = ""
    command: str = ""  # reproduces it
    seeds_elsewhere: int = 0  # of its cells in other parts of a split table

    @property
    def seeds(self) -> int:
        return max([self.seeds_elsewhere, *(cell.seeds for cell in self.cells)])

    def remark(self, cell: Cell) -> str:
        """What follows a cell's value: its spread, and its seed count if not that of the row."""
        count = f"(n={cell.seeds})" if 0 < cell.seeds < self.seeds else ""
        return " ".join(filter(None, [cell.spread, count, cell.marks]))


@dataclass
class Table:
    section: Section
    name: str  # of its files, which tables of the same name share
    title: str
    name_headings: list[str]
    headings: list[str] = field(default_factory=list)  # of the columns of cells
    rows: list[Row] = field(default_factory=list)
    data: list[CsvRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    bold_means: str = "ahead of every other by more than the 95% interval of the difference"
    subheadings_are: str = "Suite"  # heads their column in the terminal
    hides_seeds: bool = False  # its notes give their number instead
    fits_a_column: bool = False  # in LaTeX, spreads move below their values where space is short

    @property
    def header(self) -> list[str]:
        return [*self.name_headings, *["Seeds"] * self.has_seeds, *self.headings]

    @property
    def has_seeds(self) -> bool:
        return bool(self.headings) and not self.hides_seeds

    def split(self, widths: Sequence[float], room: float) -> list[Self]:
        """The fewest even parts whose columns of cells, of these `widths`, fit into `room`."""
        count = len(self.headings)
        for parts in range(1, count + 1):
            size = math.ceil(count / parts)
            spans = [slice(first, first + size) for first in range(0, count, size)]
            if size == 1 or all(sum(widths[span]) <= room for span in spans):
                return [self._columns(span) for span in spans]
        return [self]

    def _columns(self, span: slice) -> Self:
        rows = [replace(r, cells=r.cells[span], seeds_elsewhere=r.seeds) for r in self.rows]
        return replace(self, headings=self.headings[span], rows=rows)

    @property
    def footnotes(self) -> list[str]:
        """Its notes, after a key to the signs that it uses."""
        cells = [cell for row in self.rows for cell in row.cells]
        spreads, marks = {cell.spread for cell in cells}, "".join(cell.marks for cell in cells)
        is_used = {
            f"Bold: {self.bold_means}.": any(cell.bold for cell in cells),
            f"{ALL_EQUAL}: all seeds equal, so no interval.": ALL_EQUAL in spreads,
            "One seed gives no interval.": any(cell.seeds == 1 for cell in cells),
            f"{BIASED}: some episodes failed, which can improve this value, so it is never "
            "marked best.": BIASED in marks,
            f"{MISSING_SEEDS}: some seeds did not finish, and this is the mean of the others, so "
            "it is never marked best.": MISSING_SEEDS in marks,
            f"{NO_VALUE}: no value.": any(cell.text == NO_VALUE for cell in cells),
        }
        first, *rest = self.notes or [""]
        return [" ".join([first, *(sign for sign, used in is_used.items() if used)]).strip(), *rest]


def make_cells[K](
    samples: Mapping[K, Sample], metric: MetricFormat, statistic: Statistic, mark_best: bool = True
) -> dict[K, Cell]:
    estimates = {key: statistic.estimate(values) for key, values in samples.items() if values}
    best = statistics.significant_best(estimates, metric.better) if mark_best else None
    cells = dict.fromkeys(samples, Cell())
    for key, estimate in estimates.items():
        sample = samples[key]
        if statistic.name == "deviation":
            spread = metric.plus_minus(statistics.standard_deviation(sample), estimate.seeds)
        elif metric.is_proportion(sample) and (ends := statistic.interval(sample, metric)):
            spread = metric.bracket(ends)
        else:
            spread = metric.plus_minus(estimate.margin, estimate.seeds)
        is_best = key == best and sample.may_beat(samples.values())
        text = metric.text(estimate.value)
        cells[key] = Cell(text, spread, estimate.seeds, is_best, marks_of([sample]))
    return cells


def marks_of(samples: Sequence[Sample]) -> str:
    is_biased = any(sample.is_biased for sample in samples)
    return BIASED * is_biased + MISSING_SEEDS * any(each.has_missing_seeds for each in samples)


def csv_statistics(values: Sequence[float], metric: MetricFormat) -> CsvRow:
    """Every statistic of a cell, unrounded, and with percentages as fractions."""
    row = dict.fromkeys(["mean", "low", "high", "seeds", "deviation", "iqm"]) | {"seeds": 0}
    if values:
        row["mean"], row["seeds"] = statistics.mean(values).value, len(values)
        row["low"], row["high"] = Statistic().interval(values, metric) or (None, None)
        row["deviation"] = statistics.standard_deviation(values)
    if len(values) >= MIN_SEEDS_FOR_IQM:
        row["iqm"] = statistics.interquartile_mean(values).value
    return row
