"""A forest plot of an ablation: each variant's difference from the baseline, with its interval."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes

from rlexp.reports.charts import Chart, conditions, selection
from rlexp.reports.data.study import MAX_PLOTTED_SUITES, Study
from rlexp.reports.plot_style import COLOURS, round_ticks, shorten, subplots
from rlexp.reports.statistics import MetricFormat
from rlexp.reports.tables.ablation import ABLATION, Effect, find_effects

_MAX_VARIANTS = 40


def charts(study: Study) -> Iterator[Chart]:
    for block, effects in list(find_effects(study).items())[:MAX_PLOTTED_SUITES]:
        groups = study.top_groups(_MAX_VARIANTS, effects)
        keys = [key for key in study.main_metrics if any(key in effects[g] for g in groups)]
        if not keys:
            continue
        figure, grid = subplots(len(keys), len(keys), 0.17 * len(groups), margin_in=0.6)
        for axes, key in zip(grid, keys, strict=True):
            _draw(axes, [effects[group].get(key) for group in groups], study.metrics[key])
        grid[0].set_yticks(range(len(groups)), [shorten(group.label) for group in groups])
        caption = (
            f"Differences from the baseline on {block.title}, with 95% Welch intervals. "
            f"Filled: bold in the table.{selection(len(groups), len(effects))} "
            f"{conditions([block], groups)}"
        )
        yield Chart(ABLATION, f"ablation {block.title}", caption, figure)


def _draw(axes: Axes, effects: Sequence[Effect | None], metric: MetricFormat) -> None:
    rows, colour = range(len(effects)), COLOURS[0]
    centre = np.array([e.estimate.value if e else np.nan for e in effects]) * metric.scale
    ends = np.array([(e and e.interval) or (np.nan, np.nan) for e in effects]) * metric.scale
    fills = [colour if effect and effect.is_significant else "white" for effect in effects]
    axes.axvline(0, color="0.3", linewidth=0.7)
    axes.hlines(rows, ends[:, 0], ends[:, 1], color=colour)
    axes.scatter(centre, rows, 18, fills, edgecolors=colour, zorder=3)
    axes.set_yticks(rows, [])
    axes.set(xlabel=f"Change in {metric.heading}", ylim=(len(rows) - 0.4, -0.6))
    axes.xaxis.set_major_locator(round_ticks())
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="y")
