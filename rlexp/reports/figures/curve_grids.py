"""Learning curves across tasks: a panel for each task, and one curve for all tasks together."""

from collections.abc import Iterator

from rlexp.reports.charts import Chart, selection
from rlexp.reports.data.benchmark import Benchmark
from rlexp.reports.data.series import X_LABELS
from rlexp.reports.data.study import MAX_PLOTTED_GROUPS
from rlexp.reports.plot_style import Panel, draw_curves, grid_columns
from rlexp.reports.tables.across_tasks import INTERVALS, budgets, counted, normalisation
from rlexp.reports.tables.notes import DOTTED, LEARNING_CURVES, curve_legend

_NAMES = {"steps": "benchmark_curves", "wall_seconds": "benchmark_curves_time"}


def benchmark_charts(benchmark: Benchmark) -> Iterator[Chart]:
    labels = benchmark.top(MAX_PLOTTED_GROUPS, benchmark.labels)
    for x, name in _NAMES.items():
        panels = [
            Panel(series, f"Validation: {task.metric.heading}", title=task.label)
            for task in benchmark.tasks
            if (series := {label: curve for label in labels if (curve := task.curve(label, x))})
        ]
        if panels:
            columns = grid_columns(len(panels))
            # The lowest panel of each column names the axis for those above it.
            panels[-columns:] = [panel._replace(x_label=X_LABELS[x]) for panel in panels[-columns:]]
            if len({panel.y_label for panel in panels}) == 1:  # likewise the first of each row
                panels = [
                    p._replace(y_label="") if k % columns else p for k, p in enumerate(panels)
                ]
            caption = f"Learning curves on validation. {curve_legend(benchmark.view)} {DOTTED}"
            caption += selection(len(labels), len(benchmark.labels), "by IQM")
            figure = draw_curves(panels, benchmark.looks, columns)
            yield Chart(LEARNING_CURVES, name, f"{caption} {budgets(benchmark)}", figure)

    if curves := benchmark.curves:
        title = f"Validation over {counted(benchmark.normalised_tasks)}"
        panel = Panel(curves, "Normalised IQM", "Share of training (%)", title)
        caption = f"{title}: the IQM of the smoothed curves, with {INTERVALS} "
        caption += normalisation(benchmark, "score at any time")
        caption += (
            f"{selection(len(curves), len(benchmark.aggregates), 'by IQM')} {budgets(benchmark)}"
        )
        yield Chart(
            LEARNING_CURVES, "aggregate_curves", caption, draw_curves([panel], benchmark.looks)
        )
