"""Decides which tables and figures a study calls for, and their order."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from rlexp.reports.figures import choosing
from rlexp.reports.figures.chart import Chart
from rlexp.reports.figures.curves import Probes, find_probes
from rlexp.reports.reading.study import Block, Study
from rlexp.reports.tables import factors
from rlexp.reports.tables.ablation import ablation_table, find_effects
from rlexp.reports.tables.scores import block_samples, case_samples, case_table, score_table
from rlexp.reports.tables.settings import settings_tables
from rlexp.reports.tables.table import Datum, Style, Table

_MOST_PROBES = 10


@dataclass
class Part:
    """One heading of the page."""

    title: str
    tables: list[Table] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    data: dict[str, list[Datum]] = field(default_factory=dict)  # CSV files that are no table's


def compile_parts(study: Study, style: Style) -> list[Part]:
    learning, points = choosing.learning_charts(study, style)
    probes = find_probes(study)
    probed = {b for curves in probes.values() for levels in curves.values() for b in levels}
    evals = [block for block in study.eval_blocks if block not in probed]
    parts = [
        _summary(study, style),
        Part("Settings", settings_tables(study)),
        _ablation(study, style),
        *_grids(study, style),
        Part("Learning curves", charts=learning, data={"curves": points}),
        _probes(study, probes, style),
        *_evals(study, evals, style),
        _cases(study, evals[: choosing.MOST_SUITES], style),
        Part("Pictures", charts=list(choosing.sketch_charts(study))),
    ]
    for part in parts:
        part.charts = [chart for chart in part.charts if chart.arguments[0]]  # something to draw
        for chart in part.charts:
            chart.title, chart.caption = study.task, f"{study.task}: {chart.caption}"
        for table in part.tables:
            table.title = f"{study.task}: {table.title}"
    return [part for part in parts if part.tables or part.charts]


def _summary(study: Study, style: Style) -> Part:
    blocks = study.blocks if study.has_runs else study.eval_blocks
    part = Part("Summary", [score_table("summary", "Test results", study, blocks, style)])
    if 0 < len(blocks) <= 2 * choosing.MOST_SUITES and len(study.groups) <= choosing.MOST_GROUPS:
        suites = {block.title: block_samples(study, block, list(block.records)) for block in blocks}
        part.charts.append(
            choosing.bar_chart("suites", "Test results", study, blocks, suites, style)
        )
    return part


def _ablation(study: Study, style: Style) -> Part:
    part = Part("Ablation")
    for block in study.blocks:
        if effects := find_effects(study, block, style):
            name = f"ablation {block.title}"
            part.tables.append(ablation_table(name, study, block, effects, style))
            part.charts.append(choosing.effects_chart(name, study, block, effects))
    del part.charts[choosing.MOST_SUITES :]
    return part


def _grids(study: Study, style: Style) -> Iterator[Part]:
    pairs, is_search = factors.find_matrices(study), factors.is_search(study)
    if is_search:
        is_fair = factors.scores_are_comparable(study.ranked)
        charts = [choosing.validation_heat_chart(study, pairs, style)] if is_fair else []
        yield Part("Grid search", [factors.ranking_table("ranking", study, style)], charts)
    part = Part("Matrices")
    for slices in pairs if study.metrics else ():
        name = " ".join(slices[0].keys)
        # With many pairs of factors, every metric of each would bury the reader.
        for key in list(study.metrics)[: 1 if len(pairs) > 3 else None]:
            part.tables.append(
                factors.matrix_table(f"matrix {name} {key}", study, slices, key, style)
            )
        part.tables.append(factors.interaction_table(f"interaction {name}", study, slices, style))
    part.tables = [table for table in part.tables if table.data]
    if part.tables and not is_search:
        part.charts.append(choosing.test_heat_chart(study, pairs[-1], style))
    yield part


def _probes(study: Study, probes: Probes, style: Style) -> Part:
    part = Part("Probes")
    for key, curves in probes.items():
        name, blocks = f"probe {key}", [block for levels in curves.values() for block in levels]
        part.tables.append(score_table(name, f"At each level of {key}", study, blocks, style))
        part.charts.append(choosing.probe_chart(name, study, key, curves, style))
    del part.charts[_MOST_PROBES:]
    return part


def _evals(study: Study, evals: list[Block], style: Style) -> Iterator[Part]:
    if evals and study.has_runs:  # else they are the summary
        yield Part("Evals", [score_table("evals", "Scored again", study, evals, style)])


def _cases(study: Study, evals: list[Block], style: Style) -> Part:
    part = Part("Cases")
    for block, cases in case_samples(study, [*study.blocks, *evals]).items():
        name = f"{'eval ' * (block in evals)}cases {block.title}"
        part.tables.append(case_table(name, study, block, cases, style))
        part.charts.append(
            choosing.bar_chart(name, part.tables[-1].title, study, [block], cases, style)
        )
    del part.charts[choosing.MOST_SUITES if len(study.groups) <= choosing.MOST_GROUPS else 1 :]
    return part
