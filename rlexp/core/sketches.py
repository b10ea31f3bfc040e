"""Pictures as plain data, so that a task can describe one and a report can draw it."""

from typing import Literal, NotRequired, TypedDict

import numpy as np


class Layer(TypedDict):
    """One of:

    - `line`: `data` is (n, 2) points; with `values` it is coloured along its length.
    - `points`: `data` is (n, 2); `marker` is one of Matplotlib's.
    - `segments`: `data` is (n, 2, 2), the two ends of each.
    - `cells`: `data` is (rows, columns) of values, each centred on whole coordinates.
    - `image`: `data` is (height, width, 3) bytes.
    """

    kind: Literal["line", "points", "segments", "cells", "image"]
    data: np.ndarray
    values: NotRequired[np.ndarray]
    colour: NotRequired[str]
    marker: NotRequired[str]
    label: NotRequired[str]  # for the legend, or for the colour bar


class Sketch(TypedDict):
    """One panel. The sketches of one `figure` stand side by side."""

    figure: str
    title: str
    layers: list[Layer]
    axis_unit: NotRequired[str]  # without one, no axes are drawn
    # These make it a graph, with unequal axes. A line with no colour there takes its group's.
    axis_labels: NotRequired[tuple[str, str]]
