"""A figure as plain data, so that an unchanged one is known without drawing it."""

import hashlib
import io
import pickle
import textwrap
import warnings
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from rlexp.reports.figures.curves import Series

FORMATS = ("png", "pdf")
_DOTS_PER_INCH = 200


class Panel(NamedTuple):
    series: dict[str, Series]  # by label
    y_label: str
    x_label: str = ""
    title: str = ""


class HeatMap(NamedTuple):
    title: str
    keys: tuple[str, str]  # of the rows, and of the columns
    rows: list[str]
    columns: list[str]
    values: np.ndarray
    texts: list[list[str]]


@dataclass
class Chart:
    name: str  # of its files
    caption: str
    kind: Literal["lines", "bars", "effects", "heat_maps", "sketches"]
    arguments: tuple[Any, ...]  # for the function that draws that kind
    title: str = ""  # drawn above it, since a figure travels without its caption

    def digest(self) -> str:
        """Covers its data, and the code that draws it."""
        pickled = io.BytesIO()
        pickler = pickle.Pickler(pickled)
        pickler.fast = True  # no memo, so that equal data give equal bytes
        pickler.dump((_drawing_code(), self.kind, self.arguments, self.title))
        return hashlib.sha256(pickled.getvalue()).hexdigest()

    def render(self) -> dict[str, bytes]:
        """The file of each format."""
        import matplotlib
        from matplotlib.layout_engine import ConstrainedLayoutEngine

        from rlexp.reports.figures import drawing, sketches

        draw = sketches.side_by_side if self.kind == "sketches" else getattr(drawing, self.kind)
        files = {}
        with matplotlib.rc_context(drawing.STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = draw(*self.arguments)
            figure.set_figheight(figure.get_figheight() + 0.2)
            figure.suptitle(textwrap.fill(self.title, int(15 * figure.get_figwidth())), size=8.5)
            # Lay it out once, and not twice for each format.
            ConstrainedLayoutEngine().execute(figure)
            figure.set_layout_engine(None)
            for suffix in FORMATS:
                file = io.BytesIO()
                undated = {"CreationDate": None} if suffix == "pdf" else {}
                figure.savefig(file, format=suffix, dpi=_DOTS_PER_INCH, metadata=undated)
                files[suffix] = file.getvalue()
        return files


@cache
def _drawing_code() -> bytes:
    here = Path(__file__).parent
    return b"".join((here / f"{name}.py").read_bytes() for name in ("chart", "drawing", "sketches"))
