"""Each group's IQM, mean, median and optimality gap over all tasks, and its score on each task."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rlexp.reports import plot_style
from rlexp.reports.aggregates import AGGREGATES
from rlexp.reports.charts import Chart, selection
from rlexp.reports.data.benchmark import Benchmark
from rlexp.reports.tables.across_tasks import (
    ACROSS_TASKS,
    INTERVALS,
    aggregate_interval,
    conditions,
    counted,
    normalisation,
)
from rlexp.reports.tables.table import marks_of

_MAX_ROWS = 20


def benchmark_charts(benchmark: Benchmark) -> Iterator[Chart]:
    if benchmark.aggregates:
        yield _aggregates(benchmark)
    yield _scores_by_task(benchmark)


def _aggregates(benchmark: Benchmark) -> Chart:
    labels = benchmark.top(_MAX_ROWS, list(benchmark.aggregates))
    names = [f"{label} {marks_of([benchmark.failures(label)])}".strip() for label in labels]
    figure, grid = _rows_of_groups(
        len(AGGREGATES), 4 if plot_style.max_width_in() > 5 else 2, names
    )
    for axes, (name, title) in zip(grid, AGGREGATES.items(), strict=True):
        estimates = [benchmark.aggregates[label][name] for label in labels]
        points = [(each.value, aggregate_interval(name, each)) for each in estimates]
        plot_style.draw_intervals(axes, points, [benchmark.looks[label] for label in labels])
        axes.set_title(title + " ↓" * (name == "optimality_gap"))
    _name_rows(grid, names)
    tasks = counted(benchmark.normalised_tasks)
    figure.supxlabel(f"Normalised score over {tasks}", size=8)
    caption = f"Aggregates over {tasks}, with {INTERVALS} {normalisation(benchmark)}"
    caption += (
        f"{selection(len(labels), len(benchmark.aggregates), 'by IQM')} {conditions(benchmark)}"
    )
    return Chart(ACROSS_TASKS, "aggregate", caption, figure)


def _scores_by_task(benchmark: Benchmark) -> Chart:
    tasks, labels = benchmark.tasks, benchmark.top(_MAX_ROWS, benchmark.labels)
    statistic = tasks[0].study.statistic
    figure, grid = _rows_of_groups(len(tasks), plot_style.grid_columns(len(tasks)), labels, 0.65)
    for axes, task in zip(grid, tasks, strict=True):
        points = [
            (statistic.estimate(own).value, statistic.interval(own, task.metric))
            if (own := task.samples.get(label))
            else (np.nan, None)
            for label in labels
        ]
        looks = [benchmark.looks[label] for label in labels]
        plot_style.draw_intervals(axes, points, looks, task.metric.scale)
        plot_style.set_title(axes, task.label)
        plot_style.abbreviate_x_ticks(axes)
        axes.set_xlabel(task.metric.heading)
    _name_rows(grid, labels)
    caption = f"Test results on each task. {statistic.legend}"
    caption += f"{selection(len(labels), len(benchmark.labels), 'by IQM')} {conditions(benchmark)}"
    return Chart(ACROSS_TASKS, "benchmark_scores", caption, figure)


def _rows_of_groups(
    count: int, columns: int, names: Sequence[str], axes_in: float = 0.45
) -> tuple[Figure, list[Axes]]:
    """Panels with a row for each name, and `axes_in` of height for their titles and ticks."""
    return plot_style.subplots(count, columns, 0.16 * len(names) + axes_in, margin_in=0.2)


def _name_rows(grid: Sequence[Axes], names: Sequence[str]) -> None:
    longest = int(plot_style.max_width_in() * 5.5)
    for axes in grid:
        if (place := axes.get_subplotspec()) and place.is_first_col():
            axes.set_yticks(range(len(names)), [plot_style.shorten(k, longest) for k in names])
