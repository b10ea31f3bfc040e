"""95% intervals with the seed as the unit.

Student's t is used because a bootstrap over three seeds covers the truth only three times in four.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from scipy.special import betaincinv, ndtri, stdtrit

K = TypeVar("K")
FEWEST_SEEDS_FOR_IQM = 8


class Sample(list[float]):
    """A value from each seed, and what could make their mean look better than the group is."""

    def __init__(
        self, values: Iterable[float] = (), success: float = 1.0, is_flattered: bool = False,
        lacks_seeds: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(values)
        self.success = success  # the share of its episodes that succeeded
        self.is_flattered = is_flattered  # failed episodes may have improved the values
        self.lacks_seeds = lacks_seeds  # some seeds failed, or were stopped

    def may_beat(self, rivals: Iterable["Sample"]) -> bool:
        """Whether a lead over `rivals` would be earned, and not the gain of failing more."""
        fails_more = any(rival and rival.success > self.success + 1e-9 for rival in rivals)
        return not (self.is_flattered or self.lacks_seeds or fails_more)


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

    def interval(self, *, is_share: bool = False) -> tuple[float, float] | None:
        """For a share it is Korn and Graubard's (1998), which stays between 0 and 1.

        That is Clopper and Pearson's interval, for as many trials as would vary like these seeds.
        """
        if (margin := self.margin) is None:
            return None
        if not (is_share and 0 < self.value < 1):
            return self.value - margin, self.value + margin
        trials = self.value * (1 - self.value) * (ndtri(0.975) / margin) ** 2
        wins, losses = trials * self.value, trials * (1 - self.value)
        return float(betaincinv(wins, losses + 1, 0.025)), float(
            betaincinv(wins + 1, losses, 0.975)
        )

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
