"""Tables that set groups side by side: their scores by suite, eval and case, and their settings."""

from collections.abc import Iterator

from rlexp.reports.data.blocks import Block, Samples
from rlexp.reports.data.groups import group_by
from rlexp.reports.data.labels import format_value
from rlexp.reports.data.study import Study
from rlexp.reports.tables.notes import GROUP_HEADINGS, budgets, caveats, command_for, names_of
from rlexp.reports.tables.table import NO_VALUE, Row, Section, Table, csv_statistics, make_cells

SUMMARY = Section(10, "Summary")
SETTINGS = Section(20, "Settings")
PROBES = Section(70, "Probes")
EVALS = Section(80, "Evals")
CASES = Section(90, "Cases")
_GROUPS_PER_SETTINGS_TABLE = 4


def tables(study: Study) -> Iterator[Table]:
    yield _score_table(study, SUMMARY, "summary", "Test results", study.main_blocks)
    if study.labels_hide_settings:
        yield from _settings_tables(study)
    for key, curves in study.probes.items():
        blocks = [block for levels in curves.values() for block in levels]
        yield _score_table(study, PROBES, f"probe {key}", f"At each level of {key}", blocks)
    if study.other_evals and study.has_runs:  # else they are the summary
        yield _score_table(study, EVALS, "evals", "Scored again", study.other_evals)
    for block in study.cases:
        yield _case_table(study, block)


def case_name_and_title(study: Study, block: Block) -> tuple[str, str]:
    if block not in study.blocks:
        return f"eval cases {block.title}", f"Each case of {block.title}, scored again"
    return f"cases {block.title}", f"Each case of {block.title}"


def _score_table(
    study: Study, section: Section, name: str, title: str, blocks: list[Block]
) -> Table:
    table = Table(section, name, title, GROUP_HEADINGS, study.headings)
    # A group that has no result at all still gets its rows, so that its absence shows.
    failed = {
        group
        for group in (study.groups if blocks is study.blocks else ())
        if not group.finished and any(run.status != "pruned" for run in group.runs)
    }
    for block in blocks:
        groups = [group for group in study.groups if group in block.records or group in failed]
        _add_rows(table, study, block, block.samples(groups))
    table.notes = [study.statistic.legend, *caveats(study, blocks, study.groups)]
    return table


def _case_table(study: Study, block: Block) -> Table:
    is_result = block.is_itemised and block in study.blocks  # its mean says little without them
    name, title = case_name_and_title(study, block)
    table = Table(SUMMARY if is_result else CASES, name, title, GROUP_HEADINGS, study.headings)
    for case, samples in study.cases[block].items():
        _add_rows(table, study, block, samples, case)
    groups = list(next(iter(study.cases[block].values())))
    table.notes = [study.statistic.legend, *caveats(study, [block], groups)]
    if block.is_itemised or len(groups) == 1:  # a row for each case, under each group
        by_label = group_by(table.rows, lambda row: row.names[0])
        table.rows = [
            Row([row.subheading], row.cells, label, row.command)
            for label, rows in by_label.items()
            for row in rows
        ]
        table.name_headings, table.subheadings_are = ["Case"], "Group"
        table.notes.insert(1, budgets(groups))
    if len(groups) < len(block.records):
        table.notes.append(f"The {len(groups)} best on validation, of {len(block.records):,}.")
    return table


def _settings_tables(study: Study) -> Iterator[Table]:
    for first in range(0, len(study.groups), _GROUPS_PER_SETTINGS_TABLE):
        groups = study.groups[first : first + _GROUPS_PER_SETTINGS_TABLE]
        headings = ["Setting", *(group.label for group in groups)]
        table = Table(SETTINGS, "settings", "Every setting in which the groups differ", headings)
        for key in study.differing_settings:
            values = {g.label: g.settings[key] for g in groups if key in g.settings}
            cells = [format_value(g.settings.get(key, NO_VALUE)) for g in groups]
            table.rows.append(Row([key, *cells], []))
            table.data += [{"group": k, "setting": key, "value": v} for k, v in values.items()]
        yield table


def _add_rows(table: Table, study: Study, block: Block, samples: Samples, case: str = "") -> None:
    """A row for each group: on the whole block, or on one of its cases."""
    columns = {}
    for name, metric in study.metrics.items():
        values = {group: own[name] for group, own in samples.items()}
        mark_best = block.is_comparable(name, samples)
        columns[name] = make_cells(values, metric, study.statistic, mark_best)
    place = block.columns | ({"case": case} if case else {})
    for group, own in samples.items():
        cells = [column[group] for column in columns.values()]
        command = command_for(block.records.get(group, group.runs))
        table.rows.append(Row(names_of(group), cells, case or block.title, command))
        facts = {
            "hash": group.hash,
            "train_steps": group.train_steps,
            "checkpoint": block.records.get(group, [group.newest])[0].summary.checkpoint,
            "unfinished_seeds": len(group.runs) - len(group.finished),
        }
        table.data += [
            {"group": group.label, **place, "metric": name, **csv_statistics(own[name], metric)}
            | {"best": columns[name][group].bold, **facts, "flattered": own[name].is_biased}
            | group.factors
            | block.overrides
            for name, metric in study.metrics.items()
        ]
