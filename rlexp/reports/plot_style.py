"""The look that all figures share: sizes, colours, axes, legends and lines with their bands."""

import math
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from rlexp.reports.data.groups import Group
from rlexp.reports.data.looks import COLOURS as COLOURS
from rlexp.reports.data.looks import Look
from rlexp.reports.data.series import Series
from rlexp.reports.view import PAGE_WIDTH_IN as PAGE_WIDTH_IN

Palette = Mapping[str, Look]  # by the group's label, in the legend's order

DOTS_PER_INCH = 200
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
_DASHES = ("-", "--", "-.")
_MIN_PANEL_WIDTH_IN = 1.5
_MAX_LINEAR_RATIO = 20  # of the longest curve to the shortest, which would shrink to a dot
_chosen_width_in: ContextVar[float | None] = ContextVar("chosen_width_in", default=None)


class Panel(NamedTuple):
    series: dict[str, Series]  # by the group's label
    y_label: str
    x_label: str = ""
    title: str = ""


@contextmanager
def figure_style(width_in: float | None) -> Iterator[None]:
    """With a width, every figure of `subplots` has exactly that."""
    token = _chosen_width_in.set(width_in)
    try:
        with matplotlib.rc_context(STYLE):
            yield
    finally:
        _chosen_width_in.reset(token)


def max_width_in() -> float:
    return _chosen_width_in.get() or PAGE_WIDTH_IN


def subplots(
    count: int, columns: int, height_in: float, width_in: float = 3.15, margin_in: float = 0.3
) -> tuple[Figure, list[Axes]]:
    """A grid of panels of this size, narrowed if need be to fit a page."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    total_in = _chosen_width_in.get() or min(PAGE_WIDTH_IN, width_in * columns)
    figure = Figure(figsize=(total_in, height_in * rows + margin_in), layout="constrained")
    grid = figure.add_gridspec(rows, columns)
    return figure, [figure.add_subplot(grid[k]) for k in range(count)]


def fitting_columns(wanted: int, panel_width_in: float = _MIN_PANEL_WIDTH_IN) -> int:
    """Fewer, where the figure is too narrow for them."""
    return max(1, min(wanted, int(max_width_in() / panel_width_in)))


def grid_columns(count: int) -> int:
    """For a grid that is wider than it is tall, with few empty places."""
    columns = fitting_columns(
        3 if count in (3, 5, 6, 9) else 2 if count <= 4 else max(4, count // 5)
    )
    return math.ceil(count / math.ceil(count / columns))


def palette(groups: Iterable[Group]) -> Palette:
    return {group.label: group.look for group in groups}


def draw_lines(
    panels: Sequence[Panel], palette: Palette, columns: int, *, markers: bool = False,
    height_in: float = 1.9,
) -> Figure:  # fmt: skip
    """Each series as a line, dotted where it has fewer seeds, in its band or among its seeds."""
    figure, grid = subplots(len(panels), fitting_columns(columns), height_in)
    for axes, panel in zip(grid, panels, strict=True):
        for label, series in panel.series.items():
            _draw_line(axes, series, label, palette[label], markers=markers)
        label_axes(axes, panel)
        axes.xaxis.set_major_locator(round_ticks(4 if _panel_width_in(axes) > 2 else 3))
        abbreviate_x_ticks(axes)
    add_legend(figure, list(map(legend_label, palette)))
    return figure


def draw_curves(panels: Sequence[Panel], palette: Palette, columns: int = 3) -> Figure:
    """Learning curves. Their axis starts at 0, or is logarithmic if their lengths are unlike."""
    height_in = 1.9 if len(panels) <= fitting_columns(columns) else 1.6
    figure = draw_lines(panels, palette, columns, height_in=height_in)
    for axes, panel in zip(figure.axes, panels, strict=True):
        ends = [series.x[-1] for series in panel.series.values()]
        if max(ends) > _MAX_LINEAR_RATIO * min(ends):
            axes.set_xscale("log")
        else:
            axes.set_xlim(left=0)
        abbreviate_x_ticks(axes)
    return figure


def _draw_line(axes: Axes, series: Series, label: str, look: Look, *, markers: bool) -> None:
    x, centre, seeds = series.x, series.centre, series.seeds
    style: dict[str, Any] = {
        "color": look.colour,
        "marker": look.marker if markers or len(x) < 2 else "",
    }
    every = seeds.max(initial=0) if series.runs is None else len(series.runs)
    solid = np.where(seeds == every, centre, np.nan)
    axes.plot(x, solid, linestyle=_DASHES[look.pattern], label=legend_label(label), **style)
    if (seeds < every).any():
        axes.plot(x, centre, ":", mfc="w", zorder=1.5, **style)
    if series.has_band:
        axes.fill_between(x, *series.band, color=look.colour, alpha=0.15, linewidth=0)
    if own := [np.column_stack([x, run]) for run in series.own_curves]:
        axes.add_collection(LineCollection(own, color=look.colour, lw=0.5, alpha=0.4, zorder=1))


def draw_intervals(
    axes: Axes, points: Sequence[tuple[float, tuple[float, float] | None]], looks: Sequence[Look],
    scale: float = 1,
) -> None:  # fmt: skip
    """A row for each value and its interval, from the top down."""
    rows, colours = range(len(points)), [look.colour for look in looks]
    ends = np.array([interval or (np.nan, np.nan) for _, interval in points]) * scale
    axes.hlines(rows, ends[:, 0], ends[:, 1], colors=colours, linewidth=2.2, alpha=0.55)
    axes.scatter([value * scale for value, _ in points], rows, 20, colours, linewidths=0, zorder=3)
    axes.set_yticks([])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.xaxis.set_major_locator(round_ticks(4))
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")


def add_legend(figure: Figure, order: Sequence[str] = ()) -> None:
    """One legend below all the panels."""
    handles: dict[str, Any] = dict.fromkeys(order)
    for axes in figure.axes:
        artists, names = axes.get_legend_handles_labels()
        handles |= {k: v for k, v in zip(names, artists, strict=True) if handles.get(k) is None}
    if handles := {name: artist for name, artist in handles.items() if artist is not None}:
        names = [shorten(name, min(70, int(figure.get_figwidth() * 14))) for name in handles]
        fitting = int(figure.get_figwidth() * 16 / (max(map(len, names)) + 7))
        rows = math.ceil(len(names) / max(fitting, 1))
        figure.set_figheight(figure.get_figheight() + 0.16 * (rows - 1))
        columns = math.ceil(len(names) / rows)
        figure.legend(handles.values(), names, loc="outside lower center", ncols=columns)


def legend_label(label: str) -> str:
    return f" {label}"  # a legend leaves out any label that starts with an underscore


def label_axes(axes: Axes, panel: Panel) -> None:
    """A panel without a title takes its quantity as one."""
    title, y_label = (panel.title, panel.y_label) if panel.title else (panel.y_label, "")
    x_label = textwrap.fill(panel.x_label, int(10 * _panel_width_in(axes)), break_long_words=False)
    axes.set(xlabel=x_label, ylabel=textwrap.fill(y_label, 24))
    set_title(axes, title)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    axes.grid(axis="y")


def set_title(axes: Axes, title: str) -> None:
    """Wrapped to the panel's width."""
    width = max(12, int(14 * _panel_width_in(axes)) - 3)
    axes.set_title(textwrap.fill(shorten(title, 3 * width), width))


def _panel_width_in(axes: Axes) -> float:
    """With its labels."""
    figure, grid = axes.get_figure(root=True), axes.get_gridspec()
    assert figure and grid
    return figure.get_figwidth() / grid.ncols


def round_ticks(max_intervals: int = 5) -> MaxNLocator:
    return MaxNLocator(max_intervals, steps=[1, 2, 5, 10])


def abbreviate_x_ticks(axes: Axes) -> None:
    if axes.get_xlim()[1] > 2000:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def shorten(text: str, max_chars: int = 36) -> str:
    half = max_chars // 2
    return text if len(text) <= max_chars else f"{text[: half - 1]}…{text[-half:]}"
