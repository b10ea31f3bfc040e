"""Statistics across tasks, as Agarwal et al. (2021) define them, with intervals for few seeds.

Their percentile bootstrap covers too little at three seeds: resampling n of n values understates
the variance, and its ends take that variance as known. So each task's seeds are resampled n - 1 at
a time (Rao and Wu, 1988), and the standard error is multiplied by Student's t.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from rlexp.reports.statistics import Estimate

Strata = Sequence[Sequence[float] | np.ndarray]
"""For each task, the score of each seed."""

AGGREGATES = {"iqm": "IQM", "mean": "Mean", "median": "Median", "optimality_gap": "Optimality gap"}
_RESAMPLES = 2000


class Probability(NamedTuple):
    value: float
    interval: tuple[float, float] | None


class StratifiedBootstrap:
    """Every task weighs the same, however many seeds it has.

    A statistic is computed for all rows of `_weights` at once: the sample, and then its resamples.
    """

    def __init__(self, strata: Strata) -> None:
        self._seeds = np.array([len(stratum) for stratum in strata])
        self._starts = np.cumsum(self._seeds) - self._seeds
        self._scores = np.concatenate([np.sort(stratum) for stratum in strata])
        self._weights = _resampling_weights(tuple(self._seeds))

    def iqm(self) -> Estimate:
        """The mean of all runs, without the best and the worst quarter."""
        order, runs = np.argsort(self._scores), len(self._scores)
        cut = runs // 4 / runs  # whole runs, as in SciPy's trim_mean
        kept = np.clip(np.cumsum(self._weights[:, order], axis=1), cut, 1 - cut)
        return self._estimate(np.diff(kept, prepend=cut) @ self._scores[order] / (1 - 2 * cut))

    def mean(self) -> Estimate:
        return self._estimate(self._weights @ self._scores)

    def median(self) -> Estimate:
        """Of the tasks' means."""
        shares = np.add.reduceat(self._weights * self._scores, self._starts, axis=1)
        return self._estimate(np.median(shares, axis=1) * len(self._seeds))

    def optimality_gap(self) -> Estimate:
        """The mean amount by which a run falls short of 1."""
        return self._estimate(self._weights @ np.maximum(1 - self._scores, 0))

    def fractions_above(self, thresholds: np.ndarray) -> list[Estimate]:
        """The performance profile."""
        above, places = np.unique(self._scores > thresholds[:, None], axis=0, return_inverse=True)
        estimates = [self._estimate(self._weights @ runs) for runs in above]
        return [estimates[place] for place in places.ravel()]

    def _estimate(self, values: np.ndarray) -> Estimate:
        value, resampled, seeds = float(values[0]), values[1:], self._seeds
        fewest, error = int(seeds.min()), float(resampled.std())
        if fewest == 1 or error <= 1e-12 * max(1.0, abs(value)):  # rounding is not variation
            return Estimate(value, 0.0, fewest - 1, fewest)
        # Welch–Satterthwaite: if one task makes most of the variance, only its seeds count.
        influences = (resampled - resampled.mean()) @ self._weights[1:] / self._weights[0]
        variances = np.add.reduceat(influences**2, self._starts) * (seeds - 1) / seeds
        degrees_of_freedom = variances.sum() ** 2 / (variances**2 / (seeds - 1)).sum()
        return Estimate(value, error, float(degrees_of_freedom), fewest)


def probability_of_improvement(ours: Strata, theirs: Strata) -> Probability:
    """The chance that a run of ours beats one of theirs on a random task. A tie counts half.

    A bootstrap has no width where all of one side's seeds win. So this is Wilson's interval, with
    Newcombe's (2006) variance of each task's Mann–Whitney statistic.
    """
    pairs = list(zip(ours, theirs, strict=True))
    wins = np.array([(np.sign(np.subtract.outer(x, y)).mean() + 1) / 2 for x, y in pairs])
    m, n = np.array([(len(x), len(y)) for x, y in pairs]).T
    value, seeds = float(wins.mean()), (m + n) / 2
    if min(m.min(), n.min()) == 1:
        return Probability(value, None)
    p = (wins * seeds + 0.5) / (seeds + 1)  # a clean sweep does not show that none would lose
    variances = p * (1 - p) * (1 + (seeds - 1) * ((1 - p) / (2 - p) + p / (1 + p))) / (m * n)
    k = ndtri(0.975) ** 2 * variances.mean() / len(pairs) / (p.mean() * (1 - p.mean()))
    centre, margin = value + k / 2, math.sqrt(k * value * (1 - value) + k * k / 4)
    low, high = (min(max(float(end / (1 + k)), 0), 1) for end in (centre - margin, centre + margin))
    return Probability(value, (min(low, value), max(high, value)))


@lru_cache(maxsize=8)
def _resampling_weights(seeds: tuple[int, ...]) -> np.ndarray:
    """Seeded, so that the same runs always give the same report."""
    rng, parts = np.random.default_rng(0), []
    for count in seeds:
        even, draws = np.full(count, 1 / count), max(count - 1, 1)
        parts.append(np.vstack([even, rng.multinomial(draws, even, _RESAMPLES) / draws]))
    return np.hstack(parts) / len(seeds)
