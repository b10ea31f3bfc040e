"""Differences between groups, and the table of each variant's difference from its baseline."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from rlexp.core.text import listed
from rlexp.reports.data.blocks import Block
from rlexp.reports.data.groups import Group, group_by
from rlexp.reports.data.study import Study
from rlexp.reports.statistics import Estimate, MetricFormat, difference
from rlexp.reports.tables.notes import GROUP_HEADINGS, caveats, command_for, names_of
from rlexp.reports.tables.table import Cell, CsvRow, Row, Section, Table, make_cells, marks_of

ABLATION = Section(30, "Ablation")
EXCLUDES_ZERO = "the interval excludes zero, with no correction for the number of comparisons"


class Effect(NamedTuple):
    metric: MetricFormat
    estimate: Estimate
    interval: tuple[float, float] | None  # cut to what a difference of proportions can reach
    is_significant: bool  # its interval excludes zero, and failures cannot explain it
    marks: str

    def cell(self) -> Cell:
        spread = self.metric.plus_minus(self.estimate.margin, self.estimate.seeds)
        if self.interval and self.interval != self.estimate.interval():
            spread = self.metric.bracket(self.interval)
        text = self.metric.text(self.estimate.value, "+")
        return Cell(text, spread, self.estimate.seeds, self.is_significant, self.marks)

    def csv_statistics(self) -> CsvRow:
        (low, high), estimate = self.interval or (None, None), self.estimate
        return {"difference": estimate.value, "low": low, "high": high, "seeds": estimate.seeds}


def tables(study: Study) -> Iterator[Table]:
    return (_table(study, block, effects) for block, effects in find_effects(study).items())


def find_effects(study: Study) -> dict[Block, dict[Group, dict[str, Effect]]]:
    """For each block, variant and metric: the variant minus its baseline."""
    return {
        block: {group: contrast(study, block, [group], [base]) for group, base in pairs.items()}
        for block in study.blocks
        if (pairs := baseline_pairs(block))
    }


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


def _table(study: Study, block: Block, effects: dict[Group, dict[str, Effect]]) -> Table:
    name, title = f"ablation {block.title}", f"Differences from the baseline on {block.title}"
    table = Table(ABLATION, name, title, ["Variant", *GROUP_HEADINGS[1:]], study.headings)
    table.bold_means = EXCLUDES_ZERO
    pairs, columns = baseline_pairs(block), []
    for key, metric in study.metrics.items():
        scores = {baseline: block.values(baseline, key) for baseline in pairs.values()}
        changes = {g: own[key].cell() for g, own in effects.items() if key in own}
        columns.append(make_cells(scores, metric, study.statistic, mark_best=False) | changes)

    for baseline, variants in group_by(pairs, pairs.__getitem__).items():
        for group in [baseline, *variants]:
            cells = [column.get(group, Cell()) for column in columns]
            subheading = "Baseline" if group is baseline else f"Change from {baseline.label}"
            command = command_for(block.records[group])
            table.rows.append(Row(names_of(group), cells, subheading, command))
        table.data += [
            {"group": group.label, "baseline": baseline.label, **block.columns, "metric": key}
            | effect.csv_statistics()
            for group in variants
            for key, effect in effects[group].items()
        ]
    table.notes = [
        f"{study.statistic.legend} Changes are ± their 95% Welch interval, with shares in "
        "percentage points, and count the seeds of the smaller side.",
        *caveats(study, [block], study.groups),
    ]
    if apart := [g.label for g in study.groups if g.finished and g not in block.records]:
        table.notes.append(f"Not scored on these episodes, so not compared: {listed(apart)}.")
    return table


def baseline_pairs(block: Block) -> dict[Group, Group]:
    """Each variant's baseline. Where a sweep gave several, the one that shares its settings."""
    baselines = [group for group in block.records if group.is_baseline]

    def distance(group: Group, baseline: Group) -> tuple[bool, int]:
        differences = sum(baseline.settings.get(k) != v for k, v in group.settings.items())
        return baseline.code is not group.code, differences

    variants = [group for group in block.records if group.variant and not group.is_baseline]
    return {g: min(baselines, key=partial(distance, g)) for g in variants if baselines}
