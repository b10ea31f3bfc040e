"""The tables that set groups side by side on every metric: per suite, per eval and per case."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from rlexp.reports.reading.csv_files import read_episodes
from rlexp.reports.reading.groups import Group
from rlexp.reports.reading.records import Record
from rlexp.reports.reading.study import Block, Study
from rlexp.reports.statistics import Sample
from rlexp.reports.tables.notes import GROUP_HEADINGS, caveats, command_for, is_comparable, names_of
from rlexp.reports.tables.table import Datum, Row, Style, Table, describe

Samples = Mapping[Group, Mapping[str, Sample]]
"""For each group and metric, a value from each seed."""

_MOST_CASES = 50
_MOST_GROUPS_PER_CASE = 20


def score_table(name: str, title: str, study: Study, blocks: list[Block], style: Style) -> Table:
    table = _empty_table(name, title, study)
    # A group that has no result at all still gets its rows, so that its absence shows.
    failed = {
        group
        for group in study.groups
        if blocks is study.blocks
        and not group.finished
        and any(run.summary.status != "pruned" for run in group.runs)
    }
    for block in blocks:
        groups = [group for group in study.groups if group in block.records or group in failed]
        _add_section(
            table, block.title, {}, study, block, block_samples(study, block, groups), style
        )
    table.notes = [style.legend, *caveats(study, blocks, study.groups)]
    return table


def block_samples(study: Study, block: Block, groups: Sequence[Group]) -> Samples:
    return {group: {name: block.values(group, name) for name in study.metrics} for group in groups}


def case_samples(study: Study, blocks: Sequence[Block]) -> dict[Block, dict[str, Samples]]:
    """For each block of several cases, the samples of each case."""
    blocks = [block for block in blocks if 1 < block.details.cases <= _MOST_CASES]
    found: dict[Block, dict] = {block: defaultdict(dict) for block in blocks}
    for group in study.featured(_MOST_GROUPS_PER_CASE, (g for b in blocks for g in b.records)):
        records = {r for block in blocks for r in block.records.get(group, ()) if r.has_episodes}
        means = {record: _case_means(record, study) for record in records}
        for block in blocks:
            seeds = defaultdict(list)
            for record in records.intersection(block.records.get(group, ())):
                for case, row in means[record].get(block.suite, {}).items():
                    seeds[case].append(row)
            for case, rows in seeds.items():
                found[block][case][group] = {
                    metric: block.sample(
                        group, metric, [own for own, _ in rows], any(metric in g for _, g in rows)
                    )
                    for metric in study.metrics
                }
    return {block: dict(cases) for block, cases in found.items() if cases}


def _case_means(record: Record, study: Study) -> dict[str, dict[str, tuple[Datum, set[str]]]]:
    """By suite and case: the mean of each metric, and the metrics that some episode lacks."""
    episodes = read_episodes(record)
    by_case = episodes.groupby(["suite", "case"], sort=False, observed=True)
    columns = by_case[[metric for metric in study.metrics if metric in episodes]]
    counts, sizes = columns.count().to_dict("index"), by_case.size().to_dict()
    found: dict[str, dict] = defaultdict(dict)
    for key, means in columns.mean().to_dict("index").items():
        gaps = {metric for metric, count in counts[key].items() if count < sizes[key]}
        found[key[0]][key[1]] = {m: value for m, value in means.items() if counts[key][m]}, gaps
    return found


def case_table(
    name: str, study: Study, block: Block, cases: Mapping[str, Samples], style: Style
) -> Table:
    again = ", scored again" if block.newest.is_eval else ""
    table = _empty_table(name, f"Each case of {block.title}{again}", study)
    for case, samples in cases.items():
        _add_section(table, case, {"case": case}, study, block, samples, style)
    groups = list(next(iter(cases.values())))
    table.notes = [style.legend, *caveats(study, [block], groups)]
    if len(groups) < len(block.records):
        table.notes.append(f"The {len(groups)} best on validation, of {len(block.records):,}.")
    return table


def _empty_table(name: str, title: str, study: Study) -> Table:
    return Table(name, title, GROUP_HEADINGS, [metric.heading for metric in study.metrics.values()])


def _add_section(
    table: Table, section: str, place: Datum, study: Study, block: Block, samples: Samples,
    style: Style,
) -> None:  # fmt: skip
    firsts = [block.records[group][0] for group in samples if group in block.records]
    columns = {
        name: style.column(
            {group: own[name] for group, own in samples.items()},
            metric,
            contest=is_comparable(name, firsts),
        )
        for name, metric in study.metrics.items()
    }
    for group, own in samples.items():
        cells = [column[group] for column in columns.values()]
        command = command_for(block.records.get(group, group.runs))
        table.rows.append(Row(names_of(group), cells, section, command))
        table.data += [
            {"task": study.task, "group": group.label, **block.columns, **place, "metric": name}
            | describe(own[name], metric)
            | {"best": columns[name][group].bold, "hash": group.hash}
            | {
                "train_steps": group.train_steps,
                "checkpoint": block.records.get(group, [group.newest])[0].summary.checkpoint,
                "unfinished_seeds": len(group.runs) - len(group.finished),
                "flattered": own[name].is_flattered,
            }
            | group.factors
            | block.overrides
            for name, metric in study.metrics.items()
        ]
