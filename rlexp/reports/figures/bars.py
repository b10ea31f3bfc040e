"""Test results as bars with intervals: on each suite, and on each case of a suite."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from rlexp.reports import plot_style
from rlexp.reports.charts import Chart, conditions, selection
from rlexp.reports.data.blocks import Block, Samples
from rlexp.reports.data.series import aggregate
from rlexp.reports.data.study import MAX_PLOTTED_GROUPS, MAX_PLOTTED_SUITES, Study
from rlexp.reports.plot_style import PAGE_WIDTH_IN, Palette, Panel, legend_label, shorten
from rlexp.reports.tables.scores import CASES, SUMMARY, case_name_and_title
from rlexp.reports.tables.table import Section

_HATCHES = (None, "////", "....")
_SLANTED: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}


def charts(study: Study) -> Iterator[Chart]:
    blocks, is_small = study.main_blocks, len(study.groups) <= MAX_PLOTTED_GROUPS
    is_in_grid = study.is_in_grids and len(blocks) == 1
    if is_small and not is_in_grid and len(blocks) <= 2 * MAX_PLOTTED_SUITES:
        suites = {block.title: block.samples(block.records) for block in blocks}
        yield from _chart(study, SUMMARY, "suites", "Test results", blocks, suites)
    for block, cases in list(study.cases.items())[: MAX_PLOTTED_SUITES if is_small else 1]:
        yield from _chart(study, CASES, *case_name_and_title(study, block), [block], cases)


def _chart(
    study: Study, section: Section, name: str, title: str, blocks: Sequence[Block],
    clusters: Mapping[str, Samples],
) -> Iterator[Chart]:  # fmt: skip
    present = {group for samples in clusters.values() for group in samples}
    groups, panels = study.top_groups(MAX_PLOTTED_GROUPS, present), []
    for key, metric in study.main_metrics.items():
        series = {}
        for group in groups:
            samples = [each[group][key] if group in each else [] for each in clusters.values()]
            series[group.label] = aggregate(range(len(clusters)), samples, metric, study.statistic)
        if any(each.seeds.any() for each in series.values()):
            panels.append(Panel(series, metric.heading))
    caption = f"{title}. {study.statistic.legend}{selection(len(groups), len(present))}"
    if panels:
        figure = draw_bars(panels, plot_style.palette(groups), list(clusters))
        yield Chart(section, name, f"{caption} {conditions(blocks, groups)}", figure, title)


def draw_bars(panels: Sequence[Panel], palette: Palette, names: Sequence[str]) -> Figure:
    """A cluster of bars for each name."""
    is_narrow = len(names) * (len(panels[0].series) + 1) <= 10
    columns, height_in, width_in = (3, 1.7, 2.6) if is_narrow else (1, 1.4, PAGE_WIDTH_IN)
    figure, grid = plot_style.subplots(
        len(panels), plot_style.fitting_columns(columns), height_in, width_in, margin_in=0.7
    )
    is_crowded = max(map(len, names)) * len(names) > (
        24 if is_narrow else 13 * figure.get_figwidth()
    )
    width = 0.8 / len(panels[0].series)
    for axes, panel in zip(grid, panels, strict=True):
        for index, (label, series) in enumerate(panel.series.items()):
            x, look = series.x - 0.4 + width * (index + 0.5), palette[label]
            style: dict[str, Any] = {"color": look.colour, "hatch": _HATCHES[look.pattern]}
            axes.bar(
                x, series.centre, width * 0.92, ec="w", lw=0, label=legend_label(label), **style
            )
            axes.vlines(x, series.low, series.high, color="0.3", linewidth=0.8)
        shown = list(map(shorten, names)) if is_narrow or axes is grid[-1] else [""] * len(names)
        axes.set_xticks(range(len(names)), shown, **(_SLANTED if is_crowded else {}))
        axes.set_xlim(-0.6, len(names) - 0.4)
        if not any((np.fmin(s.low, s.centre) < 0).any() for s in panel.series.values()):
            axes.set_ylim(bottom=0)
        if not any(np.nan_to_num([s.centre, s.high]).any() for s in panel.series.values()):
            axes.set_ylim(top=100 if panel.y_label.endswith("(%)") else 1)  # and not 0.05
        plot_style.label_axes(axes, panel)
    plot_style.add_legend(figure)
    return figure
