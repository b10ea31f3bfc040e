"""Finds the modules in figures/ and renders their charts. Also has what their captions share."""

import importlib
import io
import pkgutil
import textwrap
import warnings
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from rlexp.core.plugins import describe
from rlexp.core.text import listed
from rlexp.reports import figures
from rlexp.reports.data.benchmark import Benchmark
from rlexp.reports.data.blocks import Block
from rlexp.reports.data.groups import Group
from rlexp.reports.data.study import Study
from rlexp.reports.plot_style import DOTS_PER_INCH, figure_style
from rlexp.reports.tables.notes import budgets, scored
from rlexp.reports.tables.table import Section

_OTHER_FUNCTION = {"charts": "benchmark_charts", "benchmark_charts": "charts"}


class Chart(NamedTuple):
    section: Section  # of the page
    name: str  # of its files
    caption: str
    figure: Figure
    title: str = ""  # drawn above it, after the task's name


def draw_charts(subject: Study | Benchmark) -> list[tuple[Chart, dict[str, bytes]]]:
    """Each chart, with the content of its PNG and PDF files."""
    drawn, function = [], "charts" if isinstance(subject, Study) else "benchmark_charts"
    with figure_style(subject.view.width), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for name in (module.name for module in pkgutil.iter_modules(figures.__path__)):
            try:
                module = importlib.import_module(f"{figures.__name__}.{name}")
                if hasattr(module, function) or not hasattr(module, _OTHER_FUNCTION[function]):
                    charts = getattr(module, function)(subject)
                    for chart in charts:
                        title = ": ".join(filter(None, [subject.title, chart.title]))
                        drawn.append((chart, _render(chart.figure, title)))
            except Exception as error:  # a new figure's fault must not cost the tables
                subject.notes.append(f"Left out: figures/{name}.py failed. {describe(error)}")
    return drawn


def _render(figure: Figure, title: str) -> dict[str, bytes]:
    """The title is drawn too, since a figure is often copied without its caption."""
    if title:
        lines = textwrap.wrap(title, int(14 * figure.get_figwidth()), max_lines=3)
        figure.set_figheight(figure.get_figheight() + 0.06 + 0.14 * len(lines))
        figure.suptitle("\n".join(lines), size=8.5)
    # Lay it out once, and not twice for each format.
    ConstrainedLayoutEngine().execute(figure)
    figure.set_layout_engine(None)
    png, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(png, format="png", dpi=DOTS_PER_INCH)
    figure.savefig(pdf, format="pdf", dpi=DOTS_PER_INCH, metadata={"CreationDate": None})
    return {"png": png.getvalue(), "pdf": pdf.getvalue()}


def conditions(blocks: Iterable[Block], groups: Sequence[Group]) -> str:
    """For a caption: the checkpoint, the training budgets, and any seeds that are missing."""
    lacking = [group.label for group in groups if group.unfinished_fraction]
    gaps = f" Some seeds of {listed(lacking)} did not finish." if lacking else ""
    return f"{scored(blocks)} {budgets(groups)}{gaps}"


def selection(shown: int, total: int, how: str = "on validation") -> str:
    """For a caption: says so, if some groups are not shown."""
    return f" Of {total:,} groups, the {shown} best {how}." if shown < total else ""
