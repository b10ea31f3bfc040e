"""Draws the charts. Each takes plain data, and is sized for the width of a page."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from rlexp.reports.figures.chart import HeatMap, Panel
from rlexp.reports.figures.curves import Series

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
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#808080", "#8c6d31")
_MOST_LINEAR_RATIO = 20  # of the longest curve to the shortest, which would else be a dot
_MARKERS = "osD^vPX*"
_SLANTED: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}


def grid_of_axes(
    count: int, columns: int, height_in: float, widest_in: float = 3.5, extra_in: float = 0.3
) -> tuple[Figure, list[Axes]]:
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    size = (min(PAGE_WIDTH_IN, widest_in * columns), height_in * rows + extra_in)
    figure = Figure(figsize=size, layout="constrained")
    return figure, [figure.add_subplot(rows, columns, k + 1) for k in range(count)]


def lines(panels: Sequence[Panel], palette: Sequence[str], columns: int, marked: bool) -> Figure:
    """A label's place in `palette` gives its colour. Few points are `marked`; many start at 0."""
    figure, grid = grid_of_axes(len(panels), columns, 1.9)
    ends = [series.x[-1] for panel in panels for series in panel.series.values() if len(series.x)]
    for axes, panel in zip(grid, panels, strict=True):
        for label, series in panel.series.items():
            index = palette.index(label)
            colour, marker = _COLOURS[index], _MARKERS[index] if marked or len(series.x) < 2 else ""
            full = np.where(series.seeds == series.seeds.max(), series.centre, np.nan)
            axes.plot(series.x, full, color=colour, marker=marker, label=_legend_label(label))
            if series.seeds.min() < series.seeds.max():
                axes.plot(
                    series.x, series.centre, ":", c=colour, marker=marker, mfc="w", zorder=1.5
                )
            # Where the seeds are all equal, the band narrows to the line.
            low, high = (np.where(np.isnan(end), series.centre, end) for end in series[2:4])
            axes.fill_between(series.x, low, high, color=colour, alpha=0.15, linewidth=0)
        if not marked:
            _frame_the_lines(axes, list(panel.series.values()))
        _dress(axes, panel)
        if not marked and max(ends) > _MOST_LINEAR_RATIO * min(ends):
            axes.set_xscale("log")
        else:
            axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
            axes.set_xlim(left=None if marked else 0)
        if axes.get_xlim()[1] > 10_000:
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    add_legend(figure, grid)
    return figure


def bars(panels: Sequence[Panel], palette: Sequence[str], names: Sequence[str]) -> Figure:
    """A cluster of bars for each name."""
    labels = list(panels[0].series)
    is_narrow = len(names) * (len(labels) + 1) <= 10
    columns, widest_in = (3, 2.6) if is_narrow else (1, PAGE_WIDTH_IN)
    figure, grid = grid_of_axes(len(panels), columns, 1.7 if is_narrow else 1.25, widest_in, 0.7)
    width = 0.8 / len(labels)
    is_crowded = max(map(len, names)) * len(names) > (24 if is_narrow else 90)
    slant = _SLANTED if is_crowded else {}
    for axes, panel in zip(grid, panels, strict=True):
        for label, series in panel.series.items():
            x = series.x - 0.4 + width * (labels.index(label) + 0.5)
            colour = _COLOURS[palette.index(label)]
            axes.bar(x, series.centre, width * 0.92, color=colour, label=_legend_label(label))
            axes.vlines(x, series.low, series.high, color="0.1", linewidth=0.7)
        shown = list(map(_shorten, names)) if is_narrow or axes is grid[-1] else [""] * len(names)
        axes.set_xticks(range(len(names)), shown, **slant)
        axes.set_xlim(-0.6, len(names) - 0.4)
        if all(
            np.all(~(np.fmin(series.low, series.centre) < 0)) for series in panel.series.values()
        ):
            axes.set_ylim(bottom=0)
        _dress(axes, panel)
    add_legend(figure, grid)
    return figure


def effects(panels: Mapping[str, tuple[Series, list[bool]]], names: Sequence[str]) -> Figure:
    """A row for each name. Each panel also says which of its dots are filled."""
    figure, grid = grid_of_axes(len(panels), len(panels), 0.17 * len(names), extra_in=0.6)
    for axes, (heading, (series, is_clear)) in zip(grid, panels.items(), strict=True):
        axes.axvline(0, color="0.3", linewidth=0.7)
        axes.hlines(series.x, series.low, series.high, color=_COLOURS[0])
        fills = [_COLOURS[0] if clear else "white" for clear in is_clear]
        axes.scatter(series.centre, series.x, 18, fills, edgecolors=_COLOURS[0], zorder=3)
        axes.set_yticks(series.x, list(map(_shorten, names)) if axes is grid[0] else [])
        axes.set(xlabel=f"Change in {heading}", ylim=(len(names) - 0.4, -0.6))
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        axes.grid(axis="y")
    return figure


def heat_maps(maps: Sequence[HeatMap], heading: str, colours: str) -> Figure:
    """On one colour scale, with each value written in its cell."""
    figure, grid = grid_of_axes(len(maps), 3 if len(maps) != 4 else 2, 2.1, extra_in=0.2)
    values = np.concatenate([each.values.ravel() for each in maps])
    low, high = np.nanmin(values), np.nanmax(values)
    for axes, each in zip(grid, maps, strict=True):
        mesh = axes.pcolormesh(each.values, cmap=colours, vmin=low, vmax=high, edgecolors="white",
                               linewidth=0.5)  # fmt: skip
        size = min(8, 34 / len(each.columns) * (1 if len(maps) > 2 else 1.4))
        for (row, column), value in np.ndenumerate(each.values):
            red, green, blue, opacity = mesh.to_rgba(value)
            is_dark = opacity and 0.3 * red + 0.6 * green + 0.1 * blue < 0.5
            text, ink = each.texts[row][column], "white" if is_dark else "black"
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", c=ink, size=size)
        axes.set_xticks(np.arange(len(each.columns)) + 0.5, each.columns, size=size)
        axes.set_yticks(np.arange(len(each.rows)) + 0.5, each.rows, size=size)
        axes.set(ylabel=each.keys[0], xlabel=each.keys[1], ylim=(len(each.rows), 0))
        axes.set_title(textwrap.fill(each.title, 30), size=7.5)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    figure.colorbar(mesh, ax=grid, label=textwrap.fill(heading, 32), aspect=30).outline.set(lw=0)
    return figure


def add_legend(figure: Figure, grid: Sequence[Axes]) -> None:
    """One legend below all the panels."""
    handles: dict[str, Any] = {}
    for axes in grid:
        artists, names = axes.get_legend_handles_labels()
        handles |= zip(names, artists, strict=True)
    if handles:
        names = [_shorten(name, 70) for name in handles]
        fitting = int(figure.get_figwidth() * 16 / (max(map(len, names)) + 7))
        rows = math.ceil(len(names) / max(fitting, 1))
        figure.set_figheight(figure.get_figheight() + 0.16 * (rows - 1))
        columns = math.ceil(len(names) / rows)
        figure.legend(handles.values(), names, loc="outside lower center", ncols=columns)


def _legend_label(label: str) -> str:
    return f" {label}"  # Matplotlib hides a label that starts with an underscore


def _dress(axes: Axes, panel: Panel) -> None:
    axes.set(title=panel.title, xlabel=panel.x_label, ylabel=textwrap.fill(panel.y_label, 24))
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    axes.grid(axis="y")


def _frame_the_lines(axes: Axes, series: Sequence[Series]) -> None:
    """An interval from two seeds is so wide that it would flatten every line."""
    centres = np.concatenate([each.centre for each in series])
    if np.isfinite(centres).any() and (span := np.nanmax(centres) - np.nanmin(centres)):
        bottom, top = axes.get_ylim()
        room = span / 3
        axes.set_ylim(max(bottom, np.nanmin(centres) - room), min(top, np.nanmax(centres) + room))


def _shorten(text: str, longest: int = 36) -> str:
    half = longest // 2
    return text if len(text) <= longest else f"{text[: half - 1]}…{text[-half:]}"
