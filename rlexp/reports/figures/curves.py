"""Lines across seeds, with their intervals: learning curves and probe curves."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlexp.reports.reading.groups import Group, canonical, created, split
from rlexp.reports.reading.labels import is_number, name_all
from rlexp.reports.reading.records import Metric
from rlexp.reports.reading.study import Block, Study
from rlexp.reports.tables.table import Style

_MOST_POINTS = 100
_NOT_PROBES = ("episodes", "test_seed")

Probes = dict[str, dict[str, list[Block]]]
"""For each numeric key that evals differ in, and each setting of the rest: a block a level."""


class Series(NamedTuple):
    """NaN stands where there is no value, or no interval."""

    x: np.ndarray
    centre: np.ndarray
    low: np.ndarray
    high: np.ndarray
    seeds: np.ndarray


def summarise(
    x: ArrayLike, samples: Sequence[Sequence[float]], metric: Metric, style: Style
) -> Series:
    """From the seeds' values at each x, in the units of the metric's heading."""
    points = np.full((len(samples), 3), math.nan)
    for point, values in zip(points, samples, strict=True):
        if values:
            ends = style.ends(values, metric) or (math.nan, math.nan)
            point[:] = np.array([style.estimate(values).value, *ends]) * metric.scale
    centre, low, high = points.T.copy()
    return Series(np.array(x, float), centre, low, high, np.array([len(v) for v in samples]))


def learning_curve(logs: Sequence[pd.DataFrame], x: str, y: str, style: Style) -> Series | None:
    """One curve from logs of any lengths. Each counts only between its own first and last point."""
    lines = [log[[x, y]].to_numpy(float) for log in logs if y in log]
    lines = [kept for line in lines if len(kept := line[np.isfinite(line).all(axis=1)])]
    if not lines:
        return None
    grid = np.unique(np.concatenate([line[:, 0] for line in lines]))
    if len(grid) > _MOST_POINTS:
        grid = np.linspace(grid[0], grid[-1], _MOST_POINTS)
    values = np.column_stack(
        [np.interp(grid, line[:, 0], line[:, 1], left=np.nan, right=np.nan) for line in lines]
    )
    samples = [row[~np.isnan(row)].tolist() for row in values]
    return summarise(grid, samples, Metric(label=y), style)


def find_probes(study: Study) -> Probes:
    keys = dict.fromkeys(key for block in study.eval_blocks for key in block.overrides)
    found = {key: _curves_along(key, study.eval_blocks) for key in keys if key not in _NOT_PROBES}
    return {key: curves for key, curves in found.items() if curves}


def probe_curve(
    key: str, levels: Sequence[Block], group: Group, name: str, metric: Metric, style: Style
) -> Series:
    own = [block for block in levels if group in block.records]
    samples = [block.values(group, name) for block in own]
    return summarise([block.overrides[key] for block in own], samples, metric, style)


def _curves_along(key: str, blocks: Sequence[Block]) -> dict[str, list[Block]]:
    def rest(block: Block) -> dict[str, Any]:
        return {other: value for other, value in block.overrides.items() if other != key}

    def conditions(block: Block) -> str:
        """A rollout is known only for the run's own level, so it cannot tell curves apart."""
        changes = block.newest.summary.changes.items()
        return canonical(
            [block.suite, rest(block), [c for c in changes if "behaviour:" not in c[0]]]
        )

    probed, curves = [block for block in blocks if is_number(block.overrides.get(key))], []
    for alike in split(probed, conditions).values():
        alike.sort(key=lambda block: created(block.newest))  # of two at one level, the newer holds
        levels = {block.overrides[key]: block for block in alike}
        if len(levels) > 1:
            curves.append([levels[level] for level in sorted(levels)])
    names = name_all([rest(curve[0]) for curve in curves])
    return {
        ", ".join(filter(None, [curve[0].suite, name, curve[0].since_training])): curve
        for curve, name in zip(curves, names, strict=True)
    }
