"""A table of estimates, apart from how it is written out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar

from rlexp.reports import statistics
from rlexp.reports.reading.records import Metric
from rlexp.reports.statistics import FEWEST_SEEDS_FOR_IQM, Estimate, Sample

K = TypeVar("K")
Statistic = Literal["interval", "deviation", "iqm"]
Datum = dict[str, Any]
"""One row of a tidy CSV file."""

NO_VALUE = "–"
ALL_EQUAL = "(=)"
FLATTERED, LACKS_SEEDS = "†", "‡"
EXCLUDES_ZERO = "the interval excludes zero, with no correction for the number of comparisons"


class Cell(NamedTuple):
    text: str
    spread: str = ""
    seeds: int = 0
    bold: bool = False
    marks: str = ""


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
        return " ".join(filter(None, [cell.spread, count, cell.marks]))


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
        return [*self.name_headings, *["Seeds"] * self.has_seeds, *self.headings]

    @property
    def has_seeds(self) -> bool:
        return bool(self.headings)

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
            f"{FLATTERED}: some episodes failed, which can improve this value, so it is never "
            "marked best.": any(FLATTERED in cell.marks for cell in cells),
            f"{LACKS_SEEDS}: some seeds did not finish, and this is the mean of the others, so it "
            "is never marked best.": any(LACKS_SEEDS in cell.marks for cell in cells),
            f"{NO_VALUE}: no value.": any(cell.text == NO_VALUE for cell in cells),
        }
        first, *rest = self.notes or [""]
        return [" ".join([first, *(sign for sign, used in is_used.items() if used)]).strip(), *rest]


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
        if self.statistic == "deviation":
            return f"{self.average} ± standard deviation over seeds."
        return f"{self.average} and 95% interval over seeds."

    def ends(self, values: Sequence[float], metric: Metric) -> tuple[float, float] | None:
        """Of the interval, or of one standard deviation to each side."""
        estimate = self.estimate(values)
        if self.statistic != "deviation":
            return estimate.interval(is_share=_is_share(values, metric))
        if (deviation := statistics.deviation(values)) is None:
            return None
        low, high = estimate.value - deviation, estimate.value + deviation
        return (max(low, 0.0), min(high, 1.0)) if _is_share(values, metric) else (low, high)

    def column(
        self, samples: Mapping[K, Sample], metric: Metric, *, contest: bool = True
    ) -> dict[K, Cell]:
        """Cells that compete with one another, unless there is no fair `contest`."""
        estimates = {key: self.estimate(values) for key, values in samples.items() if values}
        best = statistics.clear_best(estimates, metric.better) if contest else None
        cells = dict.fromkeys(samples, Cell(NO_VALUE))
        for key, estimate in estimates.items():
            sample = samples[key]
            if self.statistic == "deviation":
                spread = _plus_minus(statistics.deviation(sample), estimate, metric)
            elif _is_share(sample, metric) and (ends := self.ends(sample, metric)):
                spread = _bracket(ends, metric)
            else:
                spread = _plus_minus(estimate.margin, estimate, metric)
            is_best = key == best and sample.may_beat(samples.values())
            text = _number(estimate.value, metric)
            cells[key] = Cell(text, spread, estimate.seeds, is_best, marks_of([sample]))
        return cells


class Effect(NamedTuple):
    """A difference between groups."""

    estimate: Estimate
    is_clear: bool  # its interval excludes zero, and no failure can have caused that
    marks: str
    largest_share: float = 1.0  # that a difference of shares can reach

    def ends(self, metric: Metric) -> tuple[float, float] | None:
        ends = self.estimate.interval()
        if ends and metric.percent and abs(self.estimate.value) <= self.largest_share:
            return max(ends[0], -self.largest_share), min(ends[1], self.largest_share)
        return ends

    def cell(self, metric: Metric) -> Cell:
        estimate, ends = self.estimate, self.ends(metric)
        is_cut = ends is not None and ends != estimate.interval()
        spread = _plus_minus(estimate.margin, estimate, metric)
        spread = _bracket(ends, metric) if ends and is_cut else spread
        text = _number(estimate.value, metric, "+")
        return Cell(text, spread, estimate.seeds, self.is_clear, self.marks)

    def describe(self, metric: Metric) -> Datum:
        (low, high), estimate = self.ends(metric) or (None, None), self.estimate
        return {"difference": estimate.value, "low": low, "high": high, "seeds": estimate.seeds}


def marks_of(samples: Sequence[Sample]) -> str:
    is_flattered = any(sample.is_flattered for sample in samples)
    return FLATTERED * is_flattered + LACKS_SEEDS * any(sample.lacks_seeds for sample in samples)


def describe(values: Sequence[float], metric: Metric) -> Datum:
    """Every statistic of a cell, unrounded, and with shares as fractions."""
    datum = dict.fromkeys(["mean", "low", "high", "seeds", "deviation", "iqm"], None) | {"seeds": 0}
    if not values:
        return datum
    low, high = Style().ends(values, metric) or (None, None)
    is_enough = len(values) >= FEWEST_SEEDS_FOR_IQM
    iqm = statistics.interquartile_mean(values).value if is_enough else None
    centre, deviation = statistics.mean(values).value, statistics.deviation(values)
    return dict(zip(datum, [centre, low, high, len(values), deviation, iqm], strict=True))


def _is_share(values: Sequence[float], metric: Metric) -> bool:
    return metric.percent and 0 <= min(values) <= max(values) <= 1


def _number(value: float, metric: Metric, sign: str = "") -> str:
    return f"{value * metric.scale:{sign}z.{metric.digits}f}"


def _bracket(ends: tuple[float, float], metric: Metric) -> str:
    return f"[{_number(ends[0], metric)}, {_number(ends[1], metric)}]"


def _plus_minus(spread: float | None, estimate: Estimate, metric: Metric) -> str:
    if spread is None:
        return ALL_EQUAL if estimate.seeds > 1 else ""
    return f"± {_number(spread, metric)}"
