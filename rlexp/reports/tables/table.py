"""A table of estimates, apart from how it is written out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar

from rlexp.reports import statistics
from rlexp.reports.reading.records import Metric
from rlexp.reports.statistics import FEWEST_SEEDS_FOR_IQM, Estimate

K = TypeVar("K")
Statistic = Literal["interval", "deviation", "iqm"]
Datum = dict[str, Any]
"""One row of a tidy CSV file."""

NO_VALUE = "–"
ALL_EQUAL = "(=)"
EXCLUDES_ZERO = "the interval excludes zero, with no correction for the number of comparisons"


class Cell(NamedTuple):
    text: str
    spread: str = ""
    seeds: int = 0
    bold: bool = False


@dataclass
class Row:
    names: list[str]
    cells: list[Cell]
    section: str = ""
    command: str = ""  # reproduces it

    @property
    def seeds(self) -> int:
        return max((cell.seeds for cell in self.cells), default=0)

    def remark(self, cell: Cell) -> str:
        """What follows a cell's value: its spread, and its seed count if not that of the row."""
        count = f"(n={cell.seeds})" if 0 < cell.seeds < self.seeds else ""
        return f"{cell.spread} {count}".strip()


@dataclass
class Table:
    name: str  # of its files, which tables of the same name share
    title: str
    name_headings: list[str]
    headings: list[str]
    rows: list[Row] = field(default_factory=list)
    data: list[Datum] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    bold_means: str = "ahead of every other by more than the 95% interval of the difference"

    @property
    def header(self) -> list[str]:
        return [*self.name_headings, "Seeds", *self.headings]

    @property
    def footnotes(self) -> list[str]:
        """Its notes, after a key to the signs that it uses."""
        cells = [cell for row in self.rows for cell in row.cells]
        is_used = {
            f"Bold: {self.bold_means}.": any(cell.bold for cell in cells),
            f"{ALL_EQUAL}: all seeds equal, so no interval.": any(
                c.spread == ALL_EQUAL for c in cells
            ),
            "One seed gives no interval.": any(cell.seeds == 1 for cell in cells),
            f"{NO_VALUE}: no value.": any(cell.text == NO_VALUE for cell in cells),
        }
        first, *rest = self.notes or [""]
        return [" ".join([first, *(sign for sign, used in is_used.items() if used)]), *rest]


@dataclass(frozen=True)
class Style:
    """How the seeds of a cell are summed up."""

    statistic: Statistic = "interval"

    @property
    def estimate(self) -> Callable[[Sequence[float]], Estimate]:
        return statistics.interquartile_mean if self.statistic == "iqm" else statistics.mean

    @property
    def average(self) -> str:
        if self.statistic == "iqm":
            return f"Interquartile mean (below {FEWEST_SEEDS_FOR_IQM} seeds, the mean)"
        return "Mean"

    @property
    def legend(self) -> str:
        spread = "standard deviation" if self.statistic == "deviation" else "95% t interval"
        return f"{self.average} ± {spread} over seeds."

    def spread(self, values: Sequence[float]) -> float | None:
        if self.statistic == "deviation":
            return statistics.deviation(values)
        return self.estimate(values).margin

    def column(
        self, samples: Mapping[K, Sequence[float]], metric: Metric, *, contest: bool = True
    ) -> dict[K, Cell]:
        """Cells that compete with one another, unless there is no fair `contest`."""
        estimates = {key: self.estimate(values) for key, values in samples.items() if values}
        best = statistics.clear_best(estimates, metric.better) if contest else None
        cells = dict.fromkeys(samples, Cell(NO_VALUE))
        for key, estimate in estimates.items():
            text = f"{estimate.value * metric.scale:z.{metric.digits}f}"
            margin = _spread(self.spread(samples[key]), estimate, metric)
            cells[key] = Cell(text, margin, estimate.seeds, key == best)
        return cells


def difference_cell(estimate: Estimate, metric: Metric) -> Cell:
    text = f"{estimate.value * metric.scale:+z.{metric.digits}f}"
    spread = _spread(estimate.margin, estimate, metric)
    return Cell(text, spread, estimate.seeds, estimate.excludes_zero)


def describe(values: Sequence[float], metric: Metric) -> Datum:
    """Every statistic of a cell, unrounded, and with shares as fractions."""
    datum = dict.fromkeys(["mean", "low", "high", "seeds", "deviation", "iqm"], None) | {"seeds": 0}
    if not values:
        return datum
    estimate = statistics.mean(values)
    low, high = bounds(estimate.value, estimate.margin, is_share=metric.percent)
    is_enough = len(values) >= FEWEST_SEEDS_FOR_IQM
    iqm = statistics.interquartile_mean(values).value if is_enough else None
    found = [estimate.value, low, high, len(values), statistics.deviation(values), iqm]
    return dict(zip(datum, found, strict=True))


def describe_difference(estimate: Estimate) -> Datum:
    low, high = bounds(estimate.value, estimate.margin)
    return {"difference": estimate.value, "low": low, "high": high, "seeds": estimate.seeds}


def bounds(
    value: float, margin: float | None, *, is_share: bool = False
) -> tuple[float | None, float | None]:
    if margin is None:
        return None, None
    low, high = value - margin, value + margin
    return (max(low, 0.0), min(high, 1.0)) if is_share else (low, high)


def _spread(spread: float | None, estimate: Estimate, metric: Metric) -> str:
    if spread is None:
        return ALL_EQUAL if estimate.seeds > 1 else ""
    return f"± {spread * metric.scale:.{metric.digits}f}"
