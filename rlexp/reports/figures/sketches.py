"""The sketches that a task left in a run or an eval, such as track maps and strips of frames."""

import itertools
import math
from collections.abc import Collection, Iterator, Sequence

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
from rlexp.reports.data.blocks import Block
from rlexp.reports.data.groups import Group, group_by
from rlexp.reports.data.labels import format_value
from rlexp.reports.data.records import Record
from rlexp.reports.data.study import MAX_PLOTTED_GROUPS, Study
from rlexp.reports.plot_style import (
    Panel,
    add_legend,
    label_axes,
    legend_label,
    max_width_in,
    round_ticks,
    subplots,
)
from rlexp.reports.tables.scores import EVALS, PROBES
from rlexp.reports.tables.table import Section

SECTION = Section(100, "Pictures")
_MAX_SKETCHED_GROUPS = 3
_MAX_SKETCHED_PROBES = 4
_MAX_PICTURES_IF_LARGE = 2
_FILE = "sketches.npz"


def charts(study: Study) -> Iterator[Chart]:
    """Of the lowest seed of a few groups; in a large report, only the first few of one."""
    runs = {g: run for g in study.groups for run in reversed(g.finished) if _has_sketches(run)}
    is_large = len(runs) > MAX_PLOTTED_GROUPS or study.is_in_grids
    for group in study.top_groups(1 if is_large else _MAX_SKETCHED_GROUPS, runs):
        own = _charts_of(study, SECTION, group, runs[group], [b.suite for b in study.blocks])
        yield from itertools.islice(own, _MAX_PICTURES_IF_LARGE if is_large else None)
    for curves in list(study.probes.values())[:_MAX_SKETCHED_PROBES]:
        levels = [block for blocks in curves.values() for block in blocks]
        yield from _charts_of_worst(study, PROBES, levels)
    yield from _charts_of_worst(study, EVALS, study.other_evals)


def _charts_of_worst(study: Study, section: Section, blocks: Sequence[Block]) -> Iterator[Chart]:
    """Of one eval: the worst seed in the block where the best group on validation does worst."""
    sketched = [
        (group, block, record)
        for block in blocks
        for group, records in block.records.items()
        for record in records
        if _has_sketches(record)
    ]
    key = study.headline or "success"
    sign = -1 if key in study.all_metrics and study.all_metrics[key].better == "lower" else 1

    def merit(block: Block, records: Sequence[Record]) -> list[float]:
        seeds = [record.summary.suites[block.suite] for record in records]
        success = np.mean([means.get("success") or 0.0 for means in seeds])
        return [float(success), sign * float(np.mean([means.get(key) or 0.0 for means in seeds]))]

    for group in study.top_groups(1, (group for group, _, _ in sketched)):
        block, record = min(
            ((block, record) for own, block, record in sketched if own is group),
            key=lambda pair: merit(pair[0], pair[0].records[group]) + merit(pair[0], pair[1:]),
        )
        yield from _charts_of(study, section, group, record, [block.suite], block)


def _has_sketches(record: Record) -> bool:
    return (record.folder.path / _FILE).is_file()


def _charts_of(
    study: Study, section: Section, group: Group, record: Record, suites: Collection[str],
    worst: Block | None = None,
) -> Iterator[Chart]:  # fmt: skip
    try:
        tree = load_tree(record.folder.path / _FILE)
    except InputError:
        study.notes.append(f"Left out: {record.folder.path / _FILE} is damaged.")
        return
    level = " ".join(f"{k}={format_value(v)}" for k, v in record.summary.overrides.items())
    for suite in (suite for suite in tree if suite in suites and suite in record.summary.suites):
        for title, sketches in group_by(tree[suite], lambda sketch: sketch["figure"]).items():
            heading = (title if suite in title else f"{title}: {suite}") + f", {level}" * bool(
                level
            )
            caption = f"{heading}. {group.label}, seed {record.summary.seed}"
            caption += ": its worst seed, under its worst conditions. " if worst else ". "
            caption += conditions([worst] if worst else [], [group])
            try:
                name, figure = f"{heading} {group.label}".lower(), _draw(sketches, group)
                yield Chart(section, name, caption, figure, f"{heading} ({group.label})")
            except (LookupError, TypeError, ValueError, AttributeError) as error:  # a user's task
                study.notes.append(
                    f"Left out: the picture {title} cannot be drawn ({error!r}). "
                    "See rlexp.core.sketches for what a task's `sketches` may return."
                )


def _draw(sketches: Sequence[Sketch], group: Group) -> Figure:
    """The panels share one colour scale and one legend."""
    layers = [layer for sketch in sketches for layer in sketch["layers"]]
    is_strip = all(layer["kind"] == "image" for layer in layers)
    if are_graphs := all("axis_labels" in sketch for sketch in sketches):
        columns = 1  # so that their x axes line up
        figure, grid = subplots(len(sketches), columns, 1.3, max_width_in(), 0.55)
    else:
        rows = math.ceil(len(sketches) / (6 if is_strip else 4))
        columns = math.ceil(len(sketches) / rows)
        width_in = min(max_width_in() / columns, 4.0)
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
            if "axis_labels" in sketch and "colour" not in layer:  # it is the agent's own
                layer["colour"] = group.look.colour
                layer.setdefault("label", legend_label(group.label))
            _draw_layer(axes, layer, scale, is_small=columns > 2)
        (_label_graph if "axis_labels" in sketch else _label_map)(axes, sketch)
    if are_graphs:
        _join_graphs(grid, sketches)
    if coloured and scale.scaled():
        label = coloured[0].get("label", "")
        bar = figure.colorbar(ScalarMappable(scale), ax=grid, label=label, aspect=30, pad=0.02,
                              shrink=min(1.0, 2 * columns / len(grid)))  # fmt: skip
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
            axes.plot(*data.T, color=colour, label=label, linewidth=1.0)


def _label_graph(axes: Axes, sketch: Sketch) -> None:
    x_label, y_label = sketch["axis_labels"]
    label_axes(axes, Panel({}, y_label, x_label, sketch["title"]))
    axes.margins(x=0.01)
    axes.autoscale_view()


def _join_graphs(grid: Sequence[Axes], sketches: Sequence[Sketch]) -> None:
    """Neighbours with the same title and x axis show them once."""
    for (above, upper), (below, lower) in itertools.pairwise(zip(grid, sketches, strict=True)):
        if (upper["title"], upper["axis_labels"][0]) == (lower["title"], lower["axis_labels"][0]):
            below.sharex(above)
            below.autoscale(axis="x")
            below.set_title("")
            above.set_xlabel("")
            above.tick_params(labelbottom=False)


def _label_map(axes: Axes, sketch: Sketch) -> None:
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
