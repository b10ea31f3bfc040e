"""Performance profiles: the share of each group's runs that score above each threshold."""

from collections.abc import Iterator

import numpy as np

from rlexp.reports.charts import Chart, selection
from rlexp.reports.data.benchmark import Benchmark
from rlexp.reports.data.series import MIN_SEEDS_FOR_BAND, Series
from rlexp.reports.data.study import MAX_PLOTTED_GROUPS
from rlexp.reports.plot_style import Panel, draw_lines
from rlexp.reports.tables.across_tasks import (
    ACROSS_TASKS,
    INTERVALS,
    conditions,
    counted,
    normalisation,
)

_THRESHOLDS = 200


def benchmark_charts(benchmark: Benchmark) -> Iterator[Chart]:
    if not (labels := benchmark.top(MAX_PLOTTED_GROUPS, list(benchmark.bootstraps))):
        return
    scores = np.concatenate([own for label in labels for own in benchmark.scores(label)])
    low, high = min(scores.min(), 0), max(scores.max(), 1)
    thresholds = np.linspace(low - (high - low) / 100, high, _THRESHOLDS)
    series = {}
    for label in labels:
        points = benchmark.bootstraps[label].fractions_above(thresholds)
        if points[0].seeds < MIN_SEEDS_FOR_BAND:  # the bands would fill the panel
            points = [point._replace(standard_error=0.0) for point in points]
        series[label] = Series.of(thresholds, points, is_proportion=True)
    tasks = counted(benchmark.normalised_tasks)
    panel = Panel(series, "Share of runs above τ", "Normalised score τ", f"Profiles over {tasks}")
    figure = draw_lines(
        [panel], {label: benchmark.looks[label] for label in labels}, 1, height_in=2.1
    )
    figure.axes[0].set_ylim(-0.02, 1.02)
    caption = f"Performance profiles. From {MIN_SEEDS_FOR_BAND} seeds up, bands are {INTERVALS} "
    caption += normalisation(benchmark) + selection(
        len(labels), len(benchmark.bootstraps), "by IQM"
    )
    yield Chart(ACROSS_TASKS, "profile", f"{caption} {conditions(benchmark)}", figure)
