"""Draws the sketches that a task left in a run, such as track maps and strips of frames."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rlexp.core.errors import InputError
from rlexp.core.sketches import Layer, Sketch
from rlexp.reports.figures.drawing import PAGE_WIDTH_IN, add_legend, grid_of_axes


def side_by_side(sketches: Sequence[Sketch]) -> Figure:
    try:
        return _draw(sketches)
    except (LookupError, TypeError, ValueError, AttributeError) as error:  # a user's own task
        raise InputError(
            f"the picture {sketches[0]['figure']} cannot be drawn ({error!r}). "
            "See rlexp.core.sketches for what a task's `sketches` may return."
        ) from error


def _draw(sketches: Sequence[Sketch]) -> Figure:
    """The panels share one colour scale and one legend."""
    layers = [layer for sketch in sketches for layer in sketch["layers"]]
    is_strip = all(layer["kind"] == "image" for layer in layers)
    rows = -(-len(sketches) // (6 if is_strip else 4))
    columns = -(-len(sketches) // rows)
    width_in = min(PAGE_WIDTH_IN / columns, 4.0)
    shape = layers[0]["data"].shape if is_strip and layers else (0.85, 1)
    height_in = width_in * shape[0] / shape[1] + 0.15
    figure, grid = grid_of_axes(len(sketches), columns, height_in, 4.0, 0.1 if is_strip else 0.3)

    coloured = [layer for layer in layers if "values" in layer or layer["kind"] == "cells"]
    scale = Normalize()
    if coloured:
        values = np.concatenate([np.ravel(c.get("values", c["data"])) for c in coloured])
        scale.autoscale(np.ma.masked_invalid(values))
    for axes, sketch in zip(grid, sketches, strict=True):
        for layer in sketch["layers"]:
            _draw_layer(axes, layer, scale, is_small=columns > 2)
        _frame(axes, sketch)
    if coloured and scale.scaled():
        label = coloured[0].get("label", "")
        bar = figure.colorbar(ScalarMappable(scale), ax=grid, label=label, aspect=30, pad=0.02,
                              shrink=min(1.0, 2 / rows))  # fmt: skip
        bar.outline.set(linewidth=0)
    add_legend(figure, grid)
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


def _frame(axes: Axes, sketch: Sketch) -> None:
    axes.set_title(sketch["title"], size=8)
    if not axes.images:
        axes.autoscale_view()
        axes.set_aspect("equal", adjustable="datalim")
    if "axis_unit" not in sketch:
        axes.set_axis_off()
        return
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    axes.tick_params(labelsize=6, length=2, pad=1.5, colors="0.4")
    axes.spines[:].set_color("0.7")
    axes.set_xlabel(sketch["axis_unit"], size=6, color="0.4", labelpad=0, loc="right")
