"""95% intervals with the seed as the unit.

Student's t is used because a bootstrap over three seeds covers the truth only three times in four.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from scipy.special import stdtrit

K = TypeVar("K")
FEWEST_SEEDS_FOR_IQM = 8


class Estimate(NamedTuple):
    value: float
    error: float  # the standard error
    freedom: float  # its degrees of freedom; 0 for a single seed
    seeds: int

    @property
    def margin(self) -> float | None:
        """Half the width of the 95% interval.

        There is none for one seed, nor for seeds that are all equal: three perfect scores do not
        show that a fourth seed would be perfect, as an interval of no width would claim.
        """
        if self.freedom == 0 or self.error == 0:
            return None
        return float(stdtrit(self.freedom, 0.975)) * self.error

    @property
    def excludes_zero(self) -> bool:
        return (margin := self.margin) is not None and abs(self.value) > margin


def mean(values: Sequence[float]) -> Estimate:
    return _trimmed_mean(values, 0)


def interquartile_mean(values: Sequence[float]) -> Estimate:
    """Without the best and the worst quarter; the plain mean where the seeds are too few."""
    return _trimmed_mean(values, len(values) // 4 if len(values) >= FEWEST_SEEDS_FOR_IQM else 0)


def deviation(values: Sequence[float]) -> float | None:
    return mean(values).error * math.sqrt(len(values)) if len(values) > 1 else None


def difference(plus: Sequence[Estimate], minus: Sequence[Estimate]) -> Estimate:
    """A sum of independent estimates less another, with Welch's degrees of freedom."""
    parts = [*plus, *minus]
    value = sum(part.value for part in plus) - sum(part.value for part in minus)
    variance, seeds = sum(part.error**2 for part in parts), min(part.seeds for part in parts)
    if seeds == 1:
        return Estimate(value, 0.0, 0, seeds)
    if variance == 0:
        return Estimate(value, 0.0, seeds - 1, seeds)
    freedom = 1 / sum((part.error**2 / variance) ** 2 / part.freedom for part in parts)
    return Estimate(value, math.sqrt(variance), freedom, seeds)


def clear_best(estimates: Mapping[K, Estimate], better: str | None) -> K | None:
    """The leader, if the interval of its difference from each of the others excludes zero."""
    if better is None or len(estimates) < 2:
        return None
    leader, *others = sorted(estimates, key=lambda k: estimates[k].value, reverse=better != "lower")
    leads = (difference([estimates[leader]], [estimates[other]]) for other in others)
    return leader if all(lead.excludes_zero for lead in leads) else None


def _trimmed_mean(values: Sequence[float], cut: int) -> Estimate:
    """Yuen's estimate, without `cut` values at each end. With none cut, it is Student's."""
    kept = sorted(values)[cut : len(values) - cut]
    count = len(kept)
    value = math.fsum(kept) / count
    if math.isclose(kept[0], kept[-1], rel_tol=1e-12):  # rounding is not variation
        return Estimate(value, 0.0, count - 1, len(values))
    winsorised = [kept[0]] * cut + kept + [kept[-1]] * cut
    centre = math.fsum(winsorised) / len(winsorised)
    squares = math.fsum((each - centre) * (each - centre) for each in winsorised)
    return Estimate(value, math.sqrt(squares / (count * (count - 1))), count - 1, len(values))
