"""Heat maps over two factors: of the validation score in a search, else of a test result."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from rlexp.reports.charts import Chart, conditions
from rlexp.reports.data.blocks import Block
from rlexp.reports.data.study import MAX_PLOTTED_SUITES, Study
from rlexp.reports.plot_style import fitting_columns, subplots
from rlexp.reports.statistics import MetricFormat
from rlexp.reports.tables.matrices import MATRICES, Matrix, find_matrices
from rlexp.reports.tables.notes import budgets
from rlexp.reports.tables.ranking import GRID_SEARCH

_MAX_HEAT_MAPS = 9
_CELL_WIDTH_IN = 0.24  # holds four digits at 6 pt


class HeatMap(NamedTuple):
    title: str
    matrix: Matrix
    values: np.ndarray  # NaN where a group is missing


def charts(study: Study) -> Iterator[Chart]:
    pairs, average = find_matrices(study), study.statistic.average
    if not study.is_search and pairs and study.metrics:
        slices, (key, metric) = pairs[-1], next(iter(study.main_metrics.items()))
        blocks = study.blocks[: MAX_PLOTTED_SUITES // len(slices)]
        maps = [_heat_map(study, matrix, block, key) for matrix in slices for block in blocks]
        groups = [group for matrix in slices for group in matrix.groups.values()]
        section, name = MATRICES, "matrix"
        caption = f"{average} test result by {' and '.join(slices[0].keys)}."
        caption += f" {conditions(study.blocks, groups)}"
    elif study.is_search and study.scores_are_comparable:
        matrices = [matrix for slices in pairs for matrix in slices][:_MAX_HEAT_MAPS]
        maps, metric = [_heat_map(study, matrix) for matrix in matrices], study.score
        section, name = GRID_SEARCH, "grid"
        caption = f"{average} validation score over each pair of factors, the others held fixed."
        caption += f" {budgets(group for matrix in matrices for group in matrix.groups.values())}"
    else:
        return
    if maps := [each for each in maps if not np.isnan(each.values).all()]:
        yield Chart(section, name, f"{caption} Brighter is better.", _draw(maps, metric))


def _heat_map(study: Study, matrix: Matrix, block: Block | None = None, key: str = "") -> HeatMap:
    """Of the metric `key` in `block`, or without those, of the validation score."""
    values = np.full((len(matrix.rows), len(matrix.columns)), np.nan)
    for (row, column), group in matrix.groups.items():
        if sample := block.values(group, key) if block else group.validation_scores:
            place = matrix.rows.index(row), matrix.columns.index(column)
            values[place] = study.statistic.estimate(sample).value
    if block:
        return HeatMap(matrix.within(block.title), matrix, values * study.metrics[key].scale)
    return HeatMap(matrix.fixed, matrix, values)


def _draw(maps: Sequence[HeatMap], metric: MetricFormat) -> Figure:
    """On one colour scale, with each value written in its cell."""
    width_in = max(2.0, 0.8 + _CELL_WIDTH_IN * max(len(each.matrix.columns) for each in maps))
    columns = fitting_columns(3 if len(maps) != 4 else 2, width_in)
    figure, grid = subplots(len(maps), columns, 2.1, max(width_in + 0.6, 3.15), margin_in=0.2)
    every = np.concatenate([each.values.ravel() for each in maps])
    colours = "viridis_r" if metric.better == "lower" else "viridis"
    for axes, (title, matrix, values) in zip(grid, maps, strict=True):
        mesh = axes.pcolormesh(values, cmap=colours, edgecolors="white", linewidth=0.5)
        mesh.set_clim(np.nanmin(every), np.nanmax(every))
        size = 6 if len(matrix.columns) > 3 else 8
        digits = min(metric.digits, 1) if np.any(abs(values) >= 10) else metric.digits
        for row, column in np.argwhere(~np.isnan(values)):
            red, green, blue, _ = mesh.to_rgba(values[row, column])
            ink = "white" if 0.3 * red + 0.6 * green + 0.1 * blue < 0.5 else "black"
            text = f"{values[row, column]:z.{digits}f}"
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", c=ink, size=size)
        axes.set_xticks(np.arange(len(matrix.columns)) + 0.5, matrix.columns, size=size)
        axes.set_yticks(np.arange(len(matrix.rows)) + 0.5, matrix.rows, size=size)
        axes.set(ylabel=matrix.keys[0], xlabel=matrix.keys[1], ylim=(len(matrix.rows), 0))
        axes.set_title(textwrap.fill(title or metric.heading, 30), size=7.5)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    label = textwrap.fill(metric.heading, 32)
    figure.colorbar(mesh, ax=grid, label=label, aspect=30).outline.set(linewidth=0)
    return figure
