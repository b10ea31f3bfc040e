"""The probability that the group with the best IQM improves on each of the others."""

from collections.abc import Iterator

from rlexp.reports import plot_style
from rlexp.reports.charts import Chart
from rlexp.reports.data.benchmark import Benchmark
from rlexp.reports.tables.across_tasks import ACROSS_TASKS, conditions, counted, omissions


def benchmark_charts(benchmark: Benchmark) -> Iterator[Chart]:
    if not (benchmark.improvements and benchmark.aggregates):
        return
    compared = dict.fromkeys(label for label, _ in benchmark.improvements)
    best = max(compared, key=lambda label: benchmark.aggregates[label]["iqm"].value)
    others = [label for label in compared if label != best]
    figure, (axes,) = plot_style.subplots(1, 1, 0.16 * len(others), margin_in=0.8)
    points = [benchmark.improvements[best, other] for other in others]
    axes.axvline(0.5, color="0.3", linewidth=0.7)
    plot_style.draw_intervals(axes, points, [benchmark.looks[other] for other in others])
    axes.set_yticks(range(len(others)), [plot_style.shorten(other, 22) for other in others])
    axes.set(
        xlim=(-0.02, 1.02), xticks=[0, 0.25, 0.5, 0.75, 1], xlabel="Probability of improvement"
    )
    axes.set_title(f"{plot_style.shorten(best, 18)} against each")
    caption = f"The chance that a run of {best} beats one of each other group, on a random one of "
    caption += f"{counted(benchmark.comparable_tasks)}, with 95% intervals. {omissions(benchmark)}"
    yield Chart(ACROSS_TASKS, "improvement", f"{caption.strip()} {conditions(benchmark)}", figure)
