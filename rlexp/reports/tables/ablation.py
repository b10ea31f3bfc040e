"""Each variant as a difference from the baseline."""

from collections.abc import Mapping

from rlexp.core.text import listed
from rlexp.reports.reading.groups import Group
from rlexp.reports.reading.study import Block, Study
from rlexp.reports.statistics import difference
from rlexp.reports.tables.notes import GROUP_HEADINGS, caveats, command_for, is_comparable, names_of
from rlexp.reports.tables.table import (
    EXCLUDES_ZERO,
    NO_VALUE,
    Cell,
    Effect,
    Row,
    Style,
    Table,
    marks_of,
)

Effects = dict[Group, dict[str, Effect]]
"""For each variant and metric, the variant less its baseline."""


def find_effects(study: Study, block: Block, style: Style) -> Effects:
    effects: Effects = {}
    for group, baseline in _pairs(block).items():
        effects[group], both = {}, [block.records[group][0], block.records[baseline][0]]
        for name, metric in study.metrics.items():
            own, theirs = block.values(group, name), block.values(baseline, name)
            if own and theirs and is_comparable(name, both):
                change = difference([style.estimate(own)], [style.estimate(theirs)])
                is_gain = (change.value > 0) == (metric.better == "higher")
                winner, loser = (own, theirs) if is_gain else (theirs, own)
                is_earned = metric.better is None or winner.may_beat([loser])
                is_clear = change.excludes_zero and is_earned
                effects[group][name] = Effect(change, is_clear, marks_of([own, theirs]))
    return effects


def ablation_table(name: str, study: Study, block: Block, effects: Effects, style: Style) -> Table:
    headings = [metric.heading for metric in study.metrics.values()]
    title = f"Differences from the baseline on {block.title}"
    table = Table(name, title, ["Variant", *GROUP_HEADINGS[1:]], headings)
    table.bold_means = EXCLUDES_ZERO
    pairs = _pairs(block)
    baselines = list(dict.fromkeys(pairs.values()))
    columns: list[Mapping[Group, Cell]] = []
    for key, metric in study.metrics.items():
        scores = {baseline: block.values(baseline, key) for baseline in baselines}
        changes = {g: own[key].cell(metric) for g, own in effects.items() if key in own}
        columns.append(style.column(scores, metric, contest=False) | changes)

    for baseline in baselines:
        variants = [group for group in effects if pairs[group] is baseline]
        for group in [baseline, *variants]:
            cells = [column.get(group, Cell(NO_VALUE)) for column in columns]
            section = "Baseline" if group is baseline else f"Change from {baseline.label}"
            table.rows.append(
                Row(names_of(group), cells, section, command_for(block.records[group]))
            )
        table.data += [
            {"task": study.task, "group": group.label, "baseline": baseline.label}
            | {**block.columns, "metric": key, **effect.describe(study.metrics[key])}
            for group in variants
            for key, effect in effects[group].items()
        ]
    table.notes = [
        f"{style.legend} Changes are ± their 95% Welch interval, with shares in percentage "
        "points, and count the seeds of the smaller side.",
        *caveats(study, [block], study.groups),
    ]
    if apart := [g.label for g in study.groups if g.finished and g not in block.records]:
        table.notes.append(f"Not scored on these episodes, so not compared: {listed(apart)}.")
    return table


def _pairs(block: Block) -> dict[Group, Group]:
    """Each variant's baseline. Where a sweep gave several, the one that shares its settings."""
    baselines = [group for group in block.records if group.is_baseline]

    def nearest(group: Group) -> Group:
        return min(
            baselines,
            key=lambda b: (
                b.code is not group.code,
                sum(b.settings.get(k) != v for k, v in group.settings.items()),
            ),
        )

    variants = [group for group in block.records if group.variant and not group.is_baseline]
    return {group: nearest(group) for group in variants} if baselines else {}
