"""The sketches that a task left in a run, such as track maps and strips of frames."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from rlexp.core.archive import load_tree
from rlexp.core.errors import InputError
from rlexp.core.sketches import Layer, Sketch
from rlexp.reports.charts import Chart, conditions
from rlexp.reports.data.groups import Group, group_by
from rlexp.reports.data.records import Record
from rlexp.reports.data.study import MAX_PLOTTED_GROUPS, Study
from rlexp.reports.plot_style import PAGE_WIDTH_IN, add_legend, round_ticks, subplots
from rlexp.reports.tables.table import Section

SECTION = Section(100, "Pictures")
_MAX_SKETCHED_GROUPS = 3


def charts(study: Study) -> Iterator[Chart]:
    """Of the lowest seed of a few groups; in a large study, of one group."""
    runs = {
        group: run
        for group in study.groups
        for run in reversed(group.finished)
        if (run.folder.path / "sketches.npz").is_file()
    }
    count = _MAX_SKETCHED_GROUPS if len(runs) <= MAX_PLOTTED_GROUPS else 1
    for group in study.top_groups(count, runs):
        yield from _charts_of_run(group, runs[group], study.notes)


def _charts_of_run(group: Group, run: Record, notes: list[str]) -> Iterator[Chart]:
    try:
        tree = load_tree(run.folder.path / "sketches.npz")
    except InputError:
        notes.append(f"Left out: {run.folder.path / 'sketches.npz'} is damaged.")
        return
    for suite in (suite for suite in tree if suite in run.summary.suites):
        for title, sketches in group_by(tree[suite], lambda sketch: sketch["figure"]).items():
            heading = title if suite in title else f"{title}: {suite}"
            caption = f"{heading}. {group.label}, seed {run.summary.seed}. "
            caption += conditions([], [group])
            try:
                yield Chart(SECTION, f"{heading} {group.label}".lower(), caption, _draw(sketches))
            except (LookupError, TypeError, ValueError, AttributeError) as error:  # a user's task
                notes.append(
                    f"Left out: the picture {title} cannot be drawn ({error!r}). "
                    "See rlexp.core.sketches for what a task's `sketches` may return."
                )


def _draw(sketches: Sequence[Sketch]) -> Figure:
    """The panels share one colour scale and one legend."""
    layers = [layer for sketch in sketches for layer in sketch["layers"]]
    is_strip = all(layer["kind"] == "image" for layer in layers)
    rows = math.ceil(len(sketches) / (6 if is_strip else 4))
    columns = math.ceil(len(sketches) / rows)
    width_in = min(PAGE_WIDTH_IN / columns, 4.0)
    shape = layers[0]["data"].shape if is_strip and layers else (0.85, 1)
    height_in = width_in * shape[0] / shape[1] + 0.15
    figure, grid = subplots(len(sketches), columns, height_in, 4.0, 0.1 if is_strip else 0.3)

    coloured = [layer for layer in layers if "values" in layer or layer["kind"] == "cells"]
    scale = Normalize()
    if coloured:
        values = np.concatenate([np.ravel(c.get("values", c["data"])) for c in coloured])
        scale.autoscale(np.ma.masked_invalid(values))
    for axes, sketch in zip(grid, sketches, strict=True):
        for layer in sketch["layers"]:
            _draw_layer(axes, layer, scale, is_small=columns > 2)
        _label_axes(axes, sketch)
    if coloured and scale.scaled():
        label = coloured[0].get("label", "")
        bar = figure.colorbar(ScalarMappable(scale), ax=grid, label=label, aspect=30, pad=0.02,
                              shrink=min(1.0, 2 / rows))  # fmt: skip
        bar.outline.set(linewidth=0)
    add_legend(figure)
    return figure


def _draw_layer(axes: Axes, layer: Layer, scale: Normalize, *, is_small: bool) -> None:
    data, colour, label = layer["data"], layer.get("colour", "black"), layer.get("label")
    if len(data) == 0:
        return
    match layer["kind"]:
        case "image":
            axes.imshow(data, interpolation="none")
        case "cells":
            axes.imshow(data, norm=scale, interpolation="none")
        case "segments":
            axes.add_collection(LineCollection(list(data), colors=colour, label=label))
        case "points":
            marker = layer.get("marker", "o")
            size = (2.0 if marker == "." else 4.0) * (1 if is_small else 1.6)
            edge = 0 if marker == "." else 1
            axes.plot(*data.T, ls="", marker=marker, ms=size, mew=edge, color=colour, label=label)
        case "line" if "values" in layer:
            pieces = np.stack([data[:-1], data[1:]], axis=1)
            line = LineCollection(pieces, array=layer["values"][1:], norm=scale, capstyle="round")  # type: ignore[arg-type]
            axes.add_collection(line)
        case "line":
            axes.plot(*data.T, color=colour, label=label)


def _label_axes(axes: Axes, sketch: Sketch) -> None:
    axes.set_title(sketch["title"], size=8)
    if not axes.images:
        axes.autoscale_view()
        axes.set_aspect("equal", adjustable="datalim")
    if "axis_unit" not in sketch:
        axes.set_axis_off()
        return
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(round_ticks(3))
    axes.tick_params(labelsize=6, length=2, pad=1.5, colors="0.4")
    axes.spines[:].set_color("0.7")
    axes.set_xlabel(sketch["axis_unit"], size=6, color="0.4", labelpad=0, loc="right")
