"""Decides what each figure shows. Their number and size are bounded, however large the study."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from rlexp.core.archive import load_tree
from rlexp.core.errors import InputError
from rlexp.core.text import listed
from rlexp.reports.figures.chart import Chart, HeatMap, Panel
from rlexp.reports.figures.curves import Series, learning_curve, probe_curve, summarise
from rlexp.reports.reading.csv_files import read_progress
from rlexp.reports.reading.groups import Group, split
from rlexp.reports.reading.records import Metric
from rlexp.reports.reading.study import Block, Study
from rlexp.reports.tables.ablation import Effects
from rlexp.reports.tables.factors import Matrix
from rlexp.reports.tables.notes import UNLIKE_RETURNS, budgets, is_comparable, scored
from rlexp.reports.tables.scores import Samples
from rlexp.reports.tables.table import Datum, Style

MOST_SUITES = 6
MOST_GROUPS = 8  # as many as colours can tell apart
_MOST_METRICS = 3
_MOST_EFFECTS = 40
_MOST_HEAT_MAPS = 9
_MOST_SKETCHED_GROUPS = 3
_AXES = {"steps": "Environment steps", "wall_seconds": "Training time (s)"}


def learning_charts(study: Study, style: Style) -> tuple[list[Chart], list[Datum]]:
    """Against steps and against time, and the points of those curves."""
    learners = [g for g in study.groups if any(run.summary.steps for run in g.finished)]
    groups = study.featured(MOST_GROUPS, learners)
    logs: dict[str, list[pd.DataFrame]] = {group.label: [] for group in groups}
    for group in groups:
        for run in group.finished:
            try:
                logs[group.label].append(read_progress(run))
            except InputError as error:
                study.notes.append(f"Left out of the curves: {error}")

    columns = {
        "validation/score": study.score.label,
        "train/return": "Training return",
        "agent/epsilon": "Exploration ε",
    }
    charts, data = [], []
    for x, x_label in _AXES.items():
        panels = []
        for y, y_label in columns.items():
            found = {label: learning_curve(own, x, y, style) for label, own in logs.items()}
            if curves := {label: series for label, series in found.items() if series}:
                panels.append(Panel(curves, y_label, x_label))
            data += [
                {"task": study.task, "group": label, "curve": y, "against": x}
                | {k: v for k, v in zip(Series._fields, point, strict=True) if v == v}
                for label, series in curves.items()
                for point in zip(*(column.tolist() for column in series), strict=True)
            ]
        caption = f"Learning curves. {style.legend} Dotted: fewer seeds reached that far."
        caption += " A wide band may run off its panel; curves.csv has its ends."
        caption += f"{_selection(len(logs), len(learners))} {budgets(groups)}"
        if not is_comparable("return", (group.newest for group in groups)):
            caption += f" {UNLIKE_RETURNS}"
        if panels:
            name = "curves_steps" if x == "steps" else "curves_time"
            charts.append(
                Chart(name, caption, "lines", (panels, _palette(study, groups), len(panels), False))
            )
    return charts, data


def bar_chart(
    name: str, title: str, study: Study, blocks: Sequence[Block], clusters: Mapping[str, Samples],
    style: Style,
) -> Chart:  # fmt: skip
    present = {group for samples in clusters.values() for group in samples}
    groups, panels = study.featured(MOST_GROUPS, present), []
    for key, metric in _plotted_metrics(study).items():
        series = {}
        for group in groups:
            samples = [each[group][key] if group in each else [] for each in clusters.values()]
            series[group.label] = summarise(range(len(clusters)), samples, metric, style)
        panels.append(Panel(series, metric.heading))
    caption = f"{title}. {style.legend}{_selection(len(groups), len(present))}"
    caption += f" {_facts(blocks, groups)}"
    return Chart(
        name, caption, "bars", (_not_empty(panels), _palette(study, groups), list(clusters))
    )


def effects_chart(name: str, study: Study, block: Block, effects: Effects) -> Chart:
    groups, panels = study.featured(_MOST_EFFECTS, effects), {}
    for key, metric in _plotted_metrics(study).items():
        found = [effects[group].get(key) for group in groups]
        points = [
            (e.estimate.value, *(e.ends(metric) or [None] * 2)) if e else [None] * 3 for e in found
        ]
        centre, low, high = np.array(points, float).T * metric.scale
        seeds = np.array([effect.estimate.seeds if effect else 0 for effect in found])
        if seeds.any():
            series = Series(np.arange(len(groups)), centre, low, high, seeds)
            panels[metric.heading] = series, [bool(e and e.is_clear) for e in found]
    caption = (
        f"Differences from the baseline on {block.title}, with 95% Welch intervals. "
        f"Filled: bold in the table.{_selection(len(groups), len(effects))} "
        f"{_facts([block], groups)}"
    )
    return Chart(name, caption, "effects", (panels, [group.label for group in groups]))


def validation_heat_chart(study: Study, pairs: Sequence[Sequence[Matrix]], style: Style) -> Chart:
    scores = {group: group.validation_scores for group in study.groups}
    matrices = [matrix for slices in pairs for matrix in slices][:_MOST_HEAT_MAPS]
    maps = [_heat_map(matrix.fixed, matrix, scores, study.score, style) for matrix in matrices]
    caption = f"{style.average} validation score over each pair of factors, the others held fixed."
    caption += f" {budgets(g for matrix in matrices for g in matrix.groups.values())}"
    return _heat_chart("grid", caption, maps, study.score)


def test_heat_chart(study: Study, slices: Sequence[Matrix], style: Style) -> Chart:
    key, metric = next(iter(_plotted_metrics(study).items()))
    maps = [
        _heat_map(
            matrix.within(block.title),
            matrix,
            {group: block.values(group, key) for group in matrix.groups.values()},
            metric,
            style,
        )
        for matrix in slices
        for block in study.blocks[: MOST_SUITES // len(slices)]
    ]
    caption = f"{style.average} test result by {' and '.join(slices[0].keys)}."
    caption += f" {_facts(study.blocks, [g for m in slices for g in m.groups.values()])}"
    return _heat_chart("matrix", caption, maps, metric)


def probe_chart(
    name: str, study: Study, key: str, curves: Mapping[str, Sequence[Block]], style: Style
) -> Chart:
    present = {group for levels in curves.values() for block in levels for group in block.records}
    groups, metrics = study.featured(MOST_GROUPS, present), _plotted_metrics(study)
    panels = [
        Panel(
            {g.label: probe_curve(key, levels, g, each, metric, style) for g in groups},
            metric.heading,
            key,
            title,
        )
        for title, levels in list(curves.items())[:MOST_SUITES]
        for each, metric in metrics.items()
    ]
    caption = f"Trained agents at each level of {key}. {style.legend} "
    caption += f"Dotted: fewer seeds have a value.{_selection(len(groups), len(present))}"
    caption += f" {_facts([block for levels in curves.values() for block in levels], groups)}"
    return Chart(name, caption, "lines", (panels, _palette(study, groups), len(metrics), True))


def sketch_charts(study: Study) -> Iterator[Chart]:
    """Of the lowest seed of a few groups; in a large study, of one."""
    sketched = {
        group: run
        for group in study.groups
        for run in reversed(group.finished)
        if (run.folder.path / "sketches.npz").is_file()
    }
    most = _MOST_SKETCHED_GROUPS if len(sketched) <= MOST_GROUPS else 1
    for group in study.featured(most, sketched):
        run = sketched[group]
        try:
            tree = load_tree(run.folder.path / "sketches.npz")
        except InputError:
            study.notes.append(f"Left out: {run.folder.path / 'sketches.npz'} is damaged.")
            continue
        for suite in (suite for suite in tree if suite in run.summary.suites):
            for title, sketches in split(tree[suite], lambda sketch: sketch["figure"]).items():
                heading = title if suite in title else f"{title}: {suite}"
                caption = f"{heading}. {group.label}, seed {run.summary.seed}. "
                caption += _facts([], [group])
                name = f"{heading} {group.label}".lower()
                yield Chart(name, caption, "sketches", (sketches,))


def _plotted_metrics(study: Study) -> dict[str, Metric]:
    """The first few, those with a better direction before the rest."""
    directed = {key: metric for key, metric in study.metrics.items() if metric.better}
    return dict(list((directed or study.metrics).items())[:_MOST_METRICS])


def _palette(study: Study, groups: Sequence[Group]) -> list[str]:
    """Labels in the order of their colours, which are the same in every figure if they can be."""
    usual = study.featured(MOST_GROUPS)
    return [group.label for group in (usual if set(groups) <= set(usual) else groups)]


def _not_empty(panels: list[Panel]) -> list[Panel]:
    return [panel for panel in panels if any(s.seeds.any() for s in panel.series.values())]


def _facts(blocks: Sequence[Block], groups: Sequence[Group]) -> str:
    lacking = [group.label for group in groups if group.unfinished_share]
    gaps = f" Some seeds of {listed(lacking)} did not finish." if lacking else ""
    return f"{scored(blocks)} {budgets(groups)}{gaps}"


def _selection(shown: int, total: int) -> str:
    return f" Of {total:,} groups, the {shown} best on validation." if shown < total else ""


def _heat_map(
    title: str, matrix: Matrix, samples: Mapping[Group, Sequence[float]], metric: Metric,
    style: Style,
) -> HeatMap:  # fmt: skip
    values = np.full((len(matrix.rows), len(matrix.columns)), np.nan)
    for (row, column), group in matrix.groups.items():
        if samples[group]:
            place = matrix.rows.index(row), matrix.columns.index(column)
            values[place] = style.estimate(samples[group]).value * metric.scale
    digits = min(metric.digits, 1) if np.any(abs(values) >= 10) else metric.digits
    texts = [["" if v != v else f"{v:z.{digits}f}" for v in row] for row in values]
    return HeatMap(title, matrix.keys, matrix.rows, matrix.columns, values, texts)


def _heat_chart(name: str, caption: str, maps: list[HeatMap], metric: Metric) -> Chart:
    maps = [each for each in maps if not np.isnan(each.values).all()]
    colours = "viridis_r" if metric.better == "lower" else "viridis"
    return Chart(
        name, f"{caption} Brighter is better.", "heat_maps", (maps, metric.heading, colours)
    )
