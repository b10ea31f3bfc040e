"""Learning curves with their intervals, against environment steps and against time."""

from collections.abc import Iterator

from rlexp.reports.charts import Chart, selection
from rlexp.reports.data.records import is_comparable
from rlexp.reports.data.series import X_LABELS
from rlexp.reports.data.study import MAX_PLOTTED_GROUPS, Study
from rlexp.reports.plot_style import Panel, draw_curves, palette
from rlexp.reports.tables.notes import (
    DOTTED,
    LEARNING_CURVES,
    UNLIKE_RETURNS,
    budgets,
    curve_legend,
)

_NAMES = {"steps": "curves_steps", "wall_seconds": "curves_time"}


def charts(study: Study) -> Iterator[Chart]:
    groups = study.top_groups(MAX_PLOTTED_GROUPS, study.learners)
    caption = f"{curve_legend(study.view)} {DOTTED}"
    caption += f"{selection(len(groups), len(study.learners))} {budgets(groups)}"
    is_fair = is_comparable("return", (group.newest for group in groups))

    def chart(name: str, text: str, x: str, columns: list[str]) -> Iterator[Chart]:
        curves = {y: study.curves_of(groups, x, y) for y in columns}
        if panels := [Panel(v, study.curve_labels[y], X_LABELS[x]) for y, v in curves.items() if v]:
            yield Chart(LEARNING_CURVES, name, text, draw_curves(panels, palette(groups)))

    usual = [column for column in study.curve_labels if column not in study.task_curves]
    for x, name in () if study.is_in_grids else _NAMES.items():
        text = f"Learning curves. {caption}" + f" {UNLIKE_RETURNS}" * (not is_fair)
        yield from chart(name, text, x, usual)
    text = "Numbers from the task's info, and each weighted reward term over an episode."
    yield from chart("curves_terms", f"{text} {caption}", "steps", list(study.task_curves))
