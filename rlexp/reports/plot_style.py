"""The look that all figures share: sizes, colours, axes, legends and lines with their bands."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from rlexp.reports.data.groups import Group
from rlexp.reports.data.series import Series
from rlexp.reports.data.study import MAX_PLOTTED_GROUPS, Study

DOTS_PER_INCH = 200
PAGE_WIDTH_IN = 7.0
STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titley": 1.0,  # finding a title's place by itself is slow
    "figure.constrained_layout.h_pad": 0.06,
    "grid.color": "0.9",
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,  # a $ in a name is a dollar
}
# Okabe and Ito's colours, which the colour-blind can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#808080", "#8c6d31")
_MARKERS = "osD^vPX*"


class Panel(NamedTuple):
    series: dict[str, Series]  # by the group's label
    y_label: str
    x_label: str = ""
    title: str = ""


def subplots(
    count: int, columns: int, height_in: float, width_in: float = 3.5, margin_in: float = 0.3
) -> tuple[Figure, list[Axes]]:
    """A grid of panels of this size, narrowed if need be to fit a page."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    size = (min(PAGE_WIDTH_IN, width_in * columns), height_in * rows + margin_in)
    figure = Figure(figsize=size, layout="constrained")
    return figure, [figure.add_subplot(rows, columns, k + 1) for k in range(count)]


def palette(study: Study, groups: Sequence[Group]) -> list[str]:
    """Labels in the order of `COLOURS`. A group keeps its colour in every figure, if possible."""
    usual = study.top_groups(MAX_PLOTTED_GROUPS)
    return [group.label for group in (usual if set(groups) <= set(usual) else groups)]


def draw_lines(
    panels: Sequence[Panel], palette: Sequence[str], columns: int, *, markers: bool = False
) -> Figure:
    """Each series as a line in its interval's band, dotted where it has fewer seeds."""
    figure, grid = subplots(len(panels), columns, 1.9)
    for axes, panel in zip(grid, panels, strict=True):
        for label, (x, centre, low, high, seeds) in panel.series.items():
            index = palette.index(label)
            colour, marker = COLOURS[index], _MARKERS[index] if markers or len(x) < 2 else ""
            solid = np.where(seeds == seeds.max(initial=0), centre, np.nan)
            axes.plot(x, solid, color=colour, marker=marker, label=legend_label(label))
            if len(set(seeds)) > 1:
                axes.plot(x, centre, ":", color=colour, marker=marker, mfc="w", zorder=1.5)
            # Where the seeds are all equal, the band narrows to the line.
            low, high = (np.where(np.isnan(end), centre, end) for end in (low, high))
            axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
        label_axes(axes, panel)
        axes.xaxis.set_major_locator(round_ticks())
        abbreviate_x_ticks(axes)
    add_legend(figure)
    return figure


def add_legend(figure: Figure) -> None:
    """One legend below all the panels."""
    handles: dict[str, Any] = {}
    for axes in figure.axes:
        artists, names = axes.get_legend_handles_labels()
        handles |= zip(names, artists, strict=True)
    if handles:
        names = [shorten(name, 70) for name in handles]
        fitting = int(figure.get_figwidth() * 16 / (max(map(len, names)) + 7))
        rows = math.ceil(len(names) / max(fitting, 1))
        figure.set_figheight(figure.get_figheight() + 0.16 * (rows - 1))
        columns = math.ceil(len(names) / rows)
        figure.legend(handles.values(), names, loc="outside lower center", ncols=columns)


def legend_label(label: str) -> str:
    return f" {label}"  # a legend leaves out any label that starts with an underscore


def label_axes(axes: Axes, panel: Panel) -> None:
    axes.set(title=panel.title, xlabel=panel.x_label, ylabel=textwrap.fill(panel.y_label, 24))
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    axes.grid(axis="y")


def round_ticks(max_intervals: int = 5) -> MaxNLocator:
    return MaxNLocator(max_intervals, steps=[1, 2, 5, 10])


def abbreviate_x_ticks(axes: Axes) -> None:
    if axes.get_xlim()[1] > 10_000:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def shorten(text: str, max_chars: int = 36) -> str:
    half = max_chars // 2
    return text if len(text) <= max_chars else f"{text[: half - 1]}…{text[-half:]}"
