"""Estimates over seeds at each point of an axis, such as a learning curve."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from rlexp.reports.statistics import Estimate, MetricFormat, Statistic

X_LABELS = {"steps": "Environment steps", "wall_seconds": "Training time (s)"}
MIN_SEEDS_FOR_BAND = 5  # with fewer, the interval of a curve is wider than the seeds' own spread
_MAX_CURVE_POINTS = 100
_NO_INTERVAL = (math.nan, math.nan)

Log = Mapping[str, np.ndarray]
"""The columns of a run's progress.csv."""


class Series(NamedTuple):
    """NaN stands where there is no value, or no interval."""

    x: np.ndarray
    centre: np.ndarray
    low: np.ndarray
    high: np.ndarray
    seeds: np.ndarray
    runs: np.ndarray | None = None  # of a learning curve: a row for each seed

    @classmethod
    def of(cls, x: ArrayLike, points: Sequence[Estimate], is_proportion: bool = False) -> Self:
        ends = [point.interval(is_proportion=is_proportion) or _NO_INTERVAL for point in points]
        (low, high), centre = np.transpose(ends), np.array([point.value for point in points])
        return cls(np.array(x, float), centre, low, high, np.array([p.seeds for p in points]))

    @property
    def own_curves(self) -> Sequence[np.ndarray]:
        """The seeds' curves, where they are drawn in place of a band."""
        is_few = self.runs is not None and 1 < len(self.runs) < MIN_SEEDS_FOR_BAND
        return list(self.runs) if self.runs is not None and is_few else []

    @property
    def has_band(self) -> bool:
        return bool((np.subtract(*self.band) < 0).any())

    @property
    def band(self) -> tuple[np.ndarray, np.ndarray]:
        """It narrows to the line where there is no interval, or a curve has too few seeds."""
        has_few = self.seeds < (0 if self.runs is None else MIN_SEEDS_FOR_BAND)
        is_line = np.isnan(self.low) | has_few
        return np.where(is_line, self.centre, self.low), np.where(is_line, self.centre, self.high)


LearningCurves = dict[tuple[str, str], dict[str, Series]]
"""For an x and a y column of progress.csv, the curve of each group by its label."""


def aggregate(
    x: ArrayLike, samples: Sequence[Sequence[float]], metric: MetricFormat, statistic: Statistic
) -> Series:
    """From the seeds' values at each x, in the units of the metric's heading."""
    points = [(math.nan, *_NO_INTERVAL)] * len(samples)
    for index, values in enumerate(samples):
        if values:
            estimate = statistic.estimate(values)
            ends = statistic.interval(values, metric, estimate) or _NO_INTERVAL
            points[index] = estimate.value, *ends
    centre, low, high = np.reshape(points, (-1, 3)).T * metric.scale
    return Series(np.array(x, float), centre, low, high, np.array([len(v) for v in samples]))


def learning_curve(
    logs: Sequence[Log], x: str, y: str, statistic: Statistic, smoothing: float = 0.0,
    metric: MetricFormat | None = None,
) -> Series | None:  # fmt: skip
    """One curve from logs of any lengths. Each counts only between its own first and last point."""
    lines = [np.array([log[x], log[y]], float) for log in logs if y in log]
    lines = [kept for line in lines if (kept := line[:, np.isfinite(line).all(axis=0)]).size]
    if not lines:
        return None
    grid = np.unique(np.concatenate([xs for xs, _ in lines]))
    if len(grid) > _MAX_CURVE_POINTS:
        grid = np.linspace(grid[0], grid[-1], _MAX_CURVE_POINTS)
    smoothed = ((xs, moving_average(ys, smoothing)) for xs, ys in lines)
    runs = np.array([np.interp(grid, *line, left=np.nan, right=np.nan) for line in smoothed])
    samples = [[value for value in point if value == value] for point in runs.T.tolist()]
    metric = metric or MetricFormat(y)
    return aggregate(grid, samples, metric, statistic)._replace(runs=runs * metric.scale)


def moving_average(values: np.ndarray, share: float) -> np.ndarray:
    """Over `share` of the points. It stays centred and narrows at the ends, so nothing lags."""
    index = np.arange(len(values))
    reach = np.minimum(int(share * len(values) / 2 + 0.5), np.minimum(index, index[::-1]))
    if not reach.any():
        return values
    sums = np.concatenate([[0.0], np.cumsum(values)])
    averages = (sums[index + reach + 1] - sums[index - reach]) / (2 * reach + 1)
    return np.clip(averages, values.min(), values.max())  # rounding must not pass 100%


def curve_rows(task: str, curves: LearningCurves) -> list[dict[str, Any]]:
    """The rows of curves.csv."""
    return [
        {"task": task, "group": label, "curve": y, "against": x}
        | {k: v for k, v in zip(Series._fields, point, strict=False) if not math.isnan(v)}
        for (x, y), by_label in curves.items()
        for label, series in by_label.items()
        for point in zip(*(column.tolist() for column in series[:5]), strict=True)
    ]
