"""index.html: one page that needs no other file and no network."""

import base64
import importlib.resources
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np

from rlexp.reports.data.benchmark import Benchmark
from rlexp.reports.data.looks import Look
from rlexp.reports.data.series import X_LABELS, Series
from rlexp.reports.data.study import MAX_PLOTTED_GROUPS, Study
from rlexp.reports.tables.notes import LEARNING_CURVES, curve_legend
from rlexp.reports.tables.table import Section, Table

_LIBRARIES = ("python", "rlexp", "torch", "stable-baselines3", "gymnasium", "numba", "numpy")
_MAX_GROUPS_WITH_OWN_CURVES = 20
_STEPS = X_LABELS["steps"]


class Image(NamedTuple):
    section: Section
    name: str
    caption: str
    files: dict[str, bytes]  # by suffix


class Part(NamedTuple):
    """What the page shows of one task, or of all tasks together."""

    subject: Study | Benchmark
    answer: list[str]
    tables: list[Table]
    images: list[Image]
    leads: bool  # its answer opens the page; else the whole part starts folded


class _Panel(NamedTuple):
    title: str
    x_label: str
    y_label: str
    curves: Mapping[str, Series | None]  # by the group's label


def render_page(
    title: str, parts: Sequence[Part], notes: Callable[[], list[str]], earlier: Sequence[Path],
    with_curves: bool,
) -> str:  # fmt: skip
    """`notes` is called last, since reading the curves may add to them."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["base64"] = lambda content: base64.b64encode(content).decode()
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    curves = [_curves(part.subject) if with_curves else None for part in parts]
    plotly = importlib.resources.files("plotly") / "package_data" / "plotly.min.js"
    return templates.get_template("page.html").render(
        title=title,
        parts=parts,
        curves=curves,
        curve_section=LEARNING_CURVES,
        plotly=plotly.read_text("utf-8") if any(curves) else "",
        notes=notes(),
        earlier=earlier,
        provenance=_provenance,
    )


def _curves(subject: Study | Benchmark) -> dict[str, Any] | None:
    """For page.js: the plots of a part, with every group. The best few start switched on."""
    if isinstance(subject, Benchmark):
        looks, panels = subject.looks, _benchmark_panels(subject)
        shown = subject.top(MAX_PLOTTED_GROUPS, [*looks])
    else:
        looks = {group.label: group.look for group in subject.learners}
        panels = _study_panels(subject)
        shown = [g.label for g in subject.top_groups(MAX_PLOTTED_GROUPS, subject.learners)]
    # Every seed of every group would swell the page of a large study.
    with_seeds = shown if len(looks) > _MAX_GROUPS_WITH_OWN_CURVES else looks
    plots = [plot for panel in panels if (plot := _plot(panel, with_seeds))["lines"]]
    drawn = {line["label"] for plot in plots for line in plot["lines"]}
    groups = [_legend_entry(k, look, k in shown) for k, look in looks.items() if k in drawn]
    groups.sort(key=lambda entry: not entry["on"])
    return {"groups": groups, "plots": plots, "note": curve_legend(subject.view)} if plots else None


def _benchmark_panels(benchmark: Benchmark) -> Iterator[_Panel]:
    yield _Panel("All tasks", "Share of training (%)", "Normalised IQM", benchmark.curves)
    for task in benchmark.tasks:
        curves = {label: task.curve(label) for label in benchmark.labels}
        yield _Panel(task.label, _STEPS, f"Validation: {task.metric.heading}", curves)


def _study_panels(study: Study) -> Iterator[_Panel]:
    for column, label in study.curve_labels.items():
        yield _Panel(label, _STEPS, "", study.curves_of(study.learners, "steps", column))


def _plot(panel: _Panel, with_seeds: Collection[str]) -> dict[str, Any]:
    title, x, y, curves = panel
    lines = [
        {"label": label, "x": _numbers(series.x, 7), "y": _numbers(series.centre)}
        | {"seeds": series.seeds.tolist()}
        | ({"band": list(map(_numbers, series.band))} if series.has_band else {})
        | ({"runs": list(map(_numbers, series.own_curves))} if label in with_seeds else {})
        for label, series in curves.items()
        if series
    ]
    return {"title": title, "x": x, "y": y, "lines": lines}


def _legend_entry(label: str, look: Look, is_on: bool) -> dict[str, Any]:
    return {"label": label, "colour": look.colour, "pattern": look.pattern, "on": is_on}


def _numbers(values: np.ndarray, digits: int = 5) -> list[float | None]:
    """JSON has no NaN, and more digits would only swell the page."""
    return [float(f"{value:.{digits}g}") if value == value else None for value in values.tolist()]


def _provenance(study: Study) -> list[str]:
    """What the results cost, and on what they were made."""
    runs = [run.summary for group in study.groups for run in group.finished]
    evals = [record.summary for group in study.groups for record in group.evals]
    cpu_minutes = sum(run.cpu_seconds for run in runs) / 60
    lines = [
        f"Groups: {len(study.groups):,}. Finished runs: {len(runs):,}, which took "
        f"{cpu_minutes:,.1f} CPU-minutes. Evals: {len(evals):,}."
    ]
    for each in runs or evals:
        parts = [each.hardware.get("processor"), each.hardware.get("gpu")]
        parts += [f"{name} {each.versions[name]}" for name in _LIBRARIES if name in each.versions]
        parts += [f"git commit {each.git_commit}"] * bool(each.git_commit)
        lines.append(", ".join(str(part) for part in parts if part))
    return list(dict.fromkeys(lines))
