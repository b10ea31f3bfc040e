"""Each variant as a difference from the baseline."""

from collections.abc import Iterator
from functools import partial

from rlexp.core.text import listed
from rlexp.reports.data.blocks import Block
from rlexp.reports.data.groups import Group, group_by
from rlexp.reports.data.study import Study
from rlexp.reports.tables.contrasts import EXCLUDES_ZERO, Effect, contrast
from rlexp.reports.tables.notes import GROUP_HEADINGS, caveats, command_for, names_of
from rlexp.reports.tables.table import Cell, Row, Section, Table, make_cells

ABLATION = Section(30, "Ablation")
Effects = dict[Group, dict[str, Effect]]
"""For each variant and metric, the variant minus its baseline."""


def tables(study: Study) -> Iterator[Table]:
    return (_table(study, block, effects) for block, effects in find_effects(study).items())


def find_effects(study: Study) -> dict[Block, Effects]:
    return {
        block: {group: contrast(study, block, [group], [base]) for group, base in pairs.items()}
        for block in study.blocks
        if (pairs := _pairs(block))
    }


def _table(study: Study, block: Block, effects: Effects) -> Table:
    name, title = f"ablation {block.title}", f"Differences from the baseline on {block.title}"
    table = Table(ABLATION, name, title, ["Variant", *GROUP_HEADINGS[1:]], study.headings)
    table.bold_means = EXCLUDES_ZERO
    pairs, columns = _pairs(block), []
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


def _pairs(block: Block) -> dict[Group, Group]:
    """Each variant's baseline. Where a sweep gave several, the one that shares its settings."""
    baselines = [group for group in block.records if group.is_baseline]

    def distance(group: Group, baseline: Group) -> tuple[bool, int]:
        differences = sum(baseline.settings.get(k) != v for k, v in group.settings.items())
        return baseline.code is not group.code, differences

    variants = [group for group in block.records if group.variant and not group.is_baseline]
    return {g: min(baselines, key=partial(distance, g)) for g in variants if baselines}
