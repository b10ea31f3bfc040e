"""Learning curves with their intervals, against environment steps and against time."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.figure import Figure

from rlexp.reports import plot_style
from rlexp.reports.charts import Chart, selection
from rlexp.reports.data.records import is_comparable
from rlexp.reports.data.study import MAX_PLOTTED_GROUPS, Study
from rlexp.reports.plot_style import Panel
from rlexp.reports.tables.notes import UNLIKE_RETURNS, budgets
from rlexp.reports.tables.table import Section

SECTION = Section(60, "Learning curves")
_X_AXES = {
    "steps": ("curves_steps", "Environment steps"),
    "wall_seconds": ("curves_time", "Training time (s)"),
}
_Y_LABELS = {"train/return": "Training return", "agent/epsilon": "Exploration ε"}
_MAX_COLUMNS = 3
_MAX_LINEAR_RATIO = 20  # of the longest curve to the shortest, which would shrink to a dot


def charts(study: Study) -> Iterator[Chart]:
    groups = study.top_groups(MAX_PLOTTED_GROUPS, study.learners)
    caption = f"Learning curves. {study.statistic.legend} Dotted: fewer seeds reached that far."
    caption += " A wide band may run off its panel; curves.csv has its ends."
    caption += f"{selection(len(groups), len(study.learners))} {budgets(groups)}"
    if not is_comparable("return", (group.newest for group in groups)):
        caption += f" {UNLIKE_RETURNS}"
    for x, (name, x_label) in _X_AXES.items():
        panels = [
            Panel(series, _Y_LABELS.get(y, study.score.heading), x_label)
            for (against, y), series in study.curves.items()
            if against == x and y not in study.task_curves
        ]
        if panels:
            figure = draw_curves(panels, plot_style.palette(study, groups))
            yield Chart(SECTION, name, caption, figure)
    panels = [
        Panel(series, study.task_curves[y], _X_AXES[x][1])
        for (x, y), series in study.curves.items()
        if y in study.task_curves
    ]
    if panels:
        caption = "Numbers from the task's info, and each weighted reward term over an episode."
        caption += f" {study.statistic.legend}{selection(len(groups), len(study.learners))}"
        figure = draw_curves(panels, plot_style.palette(study, groups))
        yield Chart(SECTION, "curves_terms", f"{caption} {budgets(groups)}", figure)


def draw_curves(panels: Sequence[Panel], palette: Sequence[str]) -> Figure:
    figure = plot_style.draw_lines(panels, palette, columns=min(len(panels), _MAX_COLUMNS))
    ends = [series.x[-1] for panel in panels for series in panel.series.values()]
    for axes, panel in zip(figure.axes, panels, strict=False):
        # Fit the axis to the lines: an interval from two seeds is wide enough to flatten them.
        centres = np.concatenate([series.centre for series in panel.series.values()])
        (bottom, top), low, high = axes.get_ylim(), np.nanmin(centres), np.nanmax(centres)
        if room := (high - low) / 3:
            axes.set_ylim(max(bottom, low - room), min(top, high + room))
        if max(ends) > _MAX_LINEAR_RATIO * min(ends):
            axes.set_xscale("log")
        else:
            axes.set_xlim(left=0)
        plot_style.abbreviate_x_ticks(axes)
    return figure
