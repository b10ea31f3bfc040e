"""Estimates over seeds at each point of an axis, such as a learning curve."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlexp.reports.statistics import MetricFormat, Statistic

_MAX_CURVE_POINTS = 100
_X_COLUMNS = ("steps", "wall_seconds")
_Y_COLUMNS = ("validation/score", "train/return", "agent/epsilon")


class Series(NamedTuple):
    """NaN stands where there is no value, or no interval."""

    x: np.ndarray
    centre: np.ndarray
    low: np.ndarray
    high: np.ndarray
    seeds: np.ndarray


LearningCurves = dict[tuple[str, str], dict[str, Series]]
"""For an x and a y column of progress.csv, the curve of each group by its label."""


def aggregate(
    x: ArrayLike, samples: Sequence[Sequence[float]], metric: MetricFormat, statistic: Statistic
) -> Series:
    """From the seeds' values at each x, in the units of the metric's heading."""
    points = np.full((len(samples), 3), math.nan)
    for point, values in zip(points, samples, strict=True):
        if values:
            ends = statistic.interval(values, metric) or (math.nan, math.nan)
            point[:] = statistic.estimate(values).value, *ends
    centre, low, high = points.T * metric.scale
    return Series(np.array(x, float), centre, low, high, np.array([len(v) for v in samples]))


def learning_curves(
    logs: Mapping[str, list[pd.DataFrame]], statistic: Statistic, further: Iterable[str] = ()
) -> LearningCurves:
    """`logs` has, for each group's label, the progress.csv of each seed."""
    curves: LearningCurves = {}
    axes = [*itertools.product(_X_COLUMNS, _Y_COLUMNS), *(("steps", y) for y in further)]
    for (x, y), label in itertools.product(axes, logs):
        if series := learning_curve(logs[label], x, y, statistic):
            curves.setdefault((x, y), {})[label] = series
    return curves


def learning_curve(logs: list[pd.DataFrame], x: str, y: str, statistic: Statistic) -> Series | None:
    """One curve from logs of any lengths. Each counts only between its own first and last point."""
    lines = [np.column_stack([log[x], log[y]]).astype(float) for log in logs if y in log]
    lines = [kept for line in lines if len(kept := line[np.isfinite(line).all(axis=1)])]
    if not lines:
        return None
    grid = np.unique(np.concatenate([line[:, 0] for line in lines]))
    if len(grid) > _MAX_CURVE_POINTS:
        grid = np.linspace(grid[0], grid[-1], _MAX_CURVE_POINTS)
    values = [np.interp(grid, line[:, 0], line[:, 1], left=np.nan, right=np.nan) for line in lines]
    samples = [row[~np.isnan(row)].tolist() for row in np.transpose(values)]
    return aggregate(grid, samples, MetricFormat(y), statistic)


def curve_rows(task: str, curves: LearningCurves) -> list[dict[str, Any]]:
    """The rows of curves.csv."""
    return [
        {"task": task, "group": label, "curve": y, "against": x}
        | {k: v for k, v in zip(Series._fields, point, strict=True) if not math.isnan(v)}
        for (x, y), by_label in curves.items()
        for label, series in by_label.items()
        for point in zip(*(column.tolist() for column in series), strict=True)
    ]
