"""Differences between groups, as the tables of ablations and interactions show them."""

from typing import NamedTuple

from rlexp.reports.data.blocks import Block
from rlexp.reports.data.groups import Group
from rlexp.reports.data.study import Study
from rlexp.reports.statistics import Estimate, MetricFormat, difference
from rlexp.reports.tables.table import Cell, CsvRow, bracket, marks_of, plus_minus

EXCLUDES_ZERO = "the interval excludes zero, with no correction for the number of comparisons"


class Effect(NamedTuple):
    metric: MetricFormat
    estimate: Estimate
    interval: tuple[float, float] | None  # cut to what a difference of proportions can reach
    is_significant: bool  # its interval excludes zero, and failures cannot explain it
    marks: str

    def cell(self) -> Cell:
        spread = plus_minus(self.estimate.margin, self.estimate, self.metric)
        if self.interval and self.interval != self.estimate.interval():
            spread = bracket(self.interval, self.metric)
        text = self.metric.text(self.estimate.value, "+")
        return Cell(text, spread, self.estimate.seeds, self.is_significant, self.marks)

    def csv_statistics(self) -> CsvRow:
        (low, high), estimate = self.interval or (None, None), self.estimate
        return {"difference": estimate.value, "low": low, "high": high, "seeds": estimate.seeds}


def contrast(
    study: Study, block: Block, plus: list[Group], minus: list[Group]
) -> dict[str, Effect]:
    """For each metric that can be compared, the sum of the groups `plus` minus that of `minus`."""
    effects, count = {}, len(plus)
    for key, metric in study.metrics.items():
        samples = [block.values(group, key) for group in plus + minus]
        if not all(samples) or not block.is_comparable(key, plus + minus):
            continue
        estimates, marks = list(map(study.statistic.estimate, samples)), marks_of(samples)
        change = difference(estimates[:count], estimates[count:])
        if (ends := change.interval()) and metric.is_percent and abs(change.value) <= count:
            ends = max(ends[0], -float(count)), min(ends[1], float(count))
        is_gain = (change.value > 0) == (metric.better == "higher")
        winner, *others = samples if is_gain else samples[::-1]
        # An interaction has no one winner, so any failure could explain it.
        is_fair = not marks if count > 1 else metric.better is None or winner.may_beat(others)
        effects[key] = Effect(metric, change, ends, change.excludes_zero and is_fair, marks)
    return effects
