"""A forest plot of an ablation: each variant's difference from the baseline, with its interval."""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.axes import Axes

from rlexp.reports.charts import Chart, conditions, selection
from rlexp.reports.data.groups import Group
from rlexp.reports.data.study import MAX_PLOTTED_SUITES, Study
from rlexp.reports.plot_style import draw_intervals, fitting_columns, set_title, shorten, subplots
from rlexp.reports.statistics import MetricFormat
from rlexp.reports.tables.ablation import ABLATION, Effect, find_effects

_MAX_VARIANTS = 40


def charts(study: Study) -> Iterator[Chart]:
    for block, effects in list(find_effects(study).items())[:MAX_PLOTTED_SUITES]:
        groups = study.top_groups(_MAX_VARIANTS, effects)
        keys = [key for key in study.main_metrics if any(key in effects[g] for g in groups)]
        if not keys:
            continue
        columns = fitting_columns(len(keys), 1.7)
        figure, grid = subplots(len(keys), columns, 0.17 * len(groups) + 0.6, margin_in=0.1)
        for axes, key in zip(grid, keys, strict=True):
            _draw(axes, {group: effects[group].get(key) for group in groups}, study.metrics[key])
        for axes in grid[::columns]:
            axes.set_yticks(range(len(groups)), [shorten(group.label) for group in groups])
        caption = (
            f"Differences from the baseline on {block.title}, with 95% Welch intervals. "
            f"Filled: bold in the table.{selection(len(groups), len(effects))} "
            f"{conditions([block], groups)}"
        )
        yield Chart(ABLATION, f"ablation {block.title}", caption, figure)


def _draw(axes: Axes, effects: Mapping[Group, Effect | None], metric: MetricFormat) -> None:
    points = [(e.estimate.value, e.interval) if e else (np.nan, None) for e in effects.values()]
    axes.axvline(0, color="0.3", linewidth=0.7)
    draw_intervals(axes, points, [group.look for group in effects], metric.scale)
    unsure = [(k, e) for k, e in enumerate(effects.values()) if e and not e.is_significant]
    values, rows = [e.estimate.value * metric.scale for _, e in unsure], [k for k, _ in unsure]
    axes.scatter(values, rows, 6, "white", linewidths=0, zorder=4)
    set_title(axes, metric.heading)
    axes.set_xlabel("Change from the baseline")
