"""95% intervals with the seed as the unit.

Student's t is used because a bootstrap over three seeds covers the truth only three times in four.
"""

import bisect
import math
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, Self

from scipy.special import betaincinv, ndtri, stdtrit

from rlexp.core.task import Metric
from rlexp.reports.view import StatisticName

MIN_SEEDS_FOR_IQM = 8
MAX_SEEDS_TO_RESOLVE = 1000
POWER = 0.8
ALL_EQUAL = "(=)"


class MetricFormat(NamedTuple):
    """How the values of a metric are printed in one study."""

    heading: str
    better: str | None = None
    scale: int = 1  # 100 for a percentage
    digits: int = 2  # after the point

    @classmethod
    def of(cls, metric: Metric, values: Iterable[float | None] = ()) -> Self:
        """With fewer digits for large values, and more for tiny ones."""
        if metric.percent:
            return cls(f"{metric.label} (%)", metric.better, scale=100, digits=1)
        magnitude = math.floor(math.log10(max((abs(v) for v in values if v), default=1)))
        digits = min(max(0, min(2, 3 - magnitude), -magnitude), 15)
        return cls(metric.label, metric.better, digits=digits)

    @property
    def is_percent(self) -> bool:
        return self.scale == 100

    def is_proportion(self, values: Sequence[float]) -> bool:
        return self.is_percent and 0 <= min(values) <= max(values) <= 1

    def text(self, value: float, sign: str = "") -> str:
        return f"{value * self.scale:{sign}z.{self.digits}f}"

    def bracket(self, interval: tuple[float, float]) -> str:
        return f"[{self.text(interval[0])}, {self.text(interval[1])}]"

    def plus_minus(self, spread: float | None, seeds: int) -> str:
        if spread is None:
            return ALL_EQUAL if seeds > 1 else ""
        return f"± {self.text(spread)}"


class Sample(list[float]):
    """A value from each seed, and the failures that could bias their mean."""

    def __init__(
        self, values: Iterable[float] = (), success: float = 1.0, is_biased: bool = False,
        has_missing_seeds: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(values)
        self.success = success  # the fraction of its episodes that succeeded
        self.is_biased = is_biased  # failed episodes may have improved the values
        self.has_missing_seeds = has_missing_seeds  # some seeds failed, or were stopped

    def may_beat(self, others: Iterable[Sample]) -> bool:
        """Whether a lead over `others` counts, which it does not if failures could explain it."""
        fails_more = any(other and other.success > self.success + 1e-9 for other in others)
        return not (self.is_biased or self.has_missing_seeds or fails_more)


class Estimate(NamedTuple):
    value: float
    standard_error: float
    degrees_of_freedom: float  # 0 for a single seed
    seeds: int

    @property
    def margin(self) -> float | None:
        """The margin of error: half the width of the 95% interval.

        There is none for one seed, nor for seeds that are all equal: three perfect scores do not
        show that a fourth seed would be perfect, as an interval of no width would claim.
        """
        if self.degrees_of_freedom == 0 or self.standard_error == 0:
            return None
        return _students_t(self.degrees_of_freedom) * self.standard_error

    def interval(self, *, is_proportion: bool = False) -> tuple[float, float] | None:
        """For a proportion it is Korn and Graubard's (1998), which stays between 0 and 1.

        That is Clopper and Pearson's interval, for as many trials as would vary like these seeds.
        """
        if (margin := self.margin) is None:
            return None
        if not (is_proportion and 0 < self.value < 1):
            return self.value - margin, self.value + margin
        trials = self.value * (1 - self.value) * (ndtri(0.975) / margin) ** 2
        successes, failures = trials * self.value, trials * (1 - self.value)
        low = betaincinv(successes, failures + 1, 0.025)
        return float(low), float(betaincinv(successes + 1, failures, 0.975))

    @property
    def excludes_zero(self) -> bool:
        return (margin := self.margin) is not None and abs(self.value) > margin


class Statistic(NamedTuple):
    """How a report aggregates seeds: its option `statistic=`."""

    name: StatisticName = "interval"

    @property
    def average(self) -> str:
        if self.name == "iqm":
            return f"Interquartile mean (below {MIN_SEEDS_FOR_IQM} seeds, the mean)"
        return "Mean"

    @property
    def legend(self) -> str:
        spread = "± standard deviation" if self.name == "deviation" else "and 95% interval"
        return f"{self.average} {spread} over seeds."

    def estimate(self, values: Sequence[float]) -> Estimate:
        return interquartile_mean(values) if self.name == "iqm" else mean(values)

    def interval(
        self, values: Sequence[float], metric: MetricFormat, estimate: Estimate | None = None
    ) -> tuple[float, float] | None:
        """The 95% interval, or one standard deviation to each side."""
        estimate, is_proportion = estimate or self.estimate(values), metric.is_proportion(values)
        if self.name != "deviation":
            return estimate.interval(is_proportion=is_proportion)
        if (deviation := standard_deviation(values)) is None:
            return None
        low, high = estimate.value - deviation, estimate.value + deviation
        return (max(low, 0.0), min(high, 1.0)) if is_proportion else (low, high)


def mean(values: Sequence[float]) -> Estimate:
    return _trimmed_mean(values, 0)


def interquartile_mean(values: Sequence[float]) -> Estimate:
    """Without the best and the worst quarter; the plain mean where the seeds are too few."""
    return _trimmed_mean(values, len(values) // 4 if len(values) >= MIN_SEEDS_FOR_IQM else 0)


def standard_deviation(values: Sequence[float]) -> float | None:
    return mean(values).standard_error * math.sqrt(len(values)) if len(values) > 1 else None


def difference(plus: Sequence[Estimate], minus: Sequence[Estimate]) -> Estimate:
    """Of independent estimates, with the Welch–Satterthwaite degrees of freedom."""
    parts = [*plus, *minus]
    value = sum(part.value for part in plus) - sum(part.value for part in minus)
    variance = sum(part.standard_error**2 for part in parts)
    seeds = min(part.seeds for part in parts)
    if seeds == 1:
        return Estimate(value, 0.0, 0, seeds)
    if variance == 0:
        return Estimate(value, 0.0, seeds - 1, seeds)
    terms = ((part.standard_error**2 / variance) ** 2 / part.degrees_of_freedom for part in parts)
    return Estimate(value, math.sqrt(variance), 1 / sum(terms), seeds)


def significant_best[K](estimates: Mapping[K, Estimate], better: str | None) -> K | None:
    """The leader, if the interval of its difference from each of the others excludes zero."""
    if better is None or len(estimates) < 2:
        return None
    leader, *others = sorted(estimates, key=lambda k: estimates[k].value, reverse=better != "lower")
    leads = (difference([estimates[leader]], [estimates[other]]) for other in others)
    return leader if all(lead.excludes_zero for lead in leads) else None


def seeds_to_resolve(ours: Estimate, theirs: Estimate) -> int | None:
    """The seeds that each side needs for the interval of their difference to exclude zero.

    That is with probability `POWER`, if the true difference and spreads are the observed ones.
    None where they cannot tell, or where it takes more than `MAX_SEEDS_TO_RESOLVE`.
    """

    def grown(now: Estimate, seeds: int) -> Estimate:
        seeds = max(seeds, now.seeds)
        error = now.standard_error * math.sqrt(now.seeds / seeds)
        return Estimate(
            now.value, error, now.degrees_of_freedom * (seeds - 1) / (now.seeds - 1), seeds
        )

    def suffices(seeds: int) -> bool:
        change = difference([grown(ours, seeds)], [grown(theirs, seeds)])
        t = _students_t(change.degrees_of_freedom) + _students_t(change.degrees_of_freedom, POWER)
        return abs(change.value) >= t * change.standard_error

    if (now := difference([ours], [theirs])).margin is None:
        return None
    counts = range(now.seeds + 1, MAX_SEEDS_TO_RESOLVE + 1)
    first = bisect.bisect_left(counts, True, key=suffices)
    return counts[first] if first < len(counts) else None


@lru_cache(maxsize=256)
def _students_t(degrees_of_freedom: float, quantile: float = 0.975) -> float:
    return float(stdtrit(degrees_of_freedom, quantile))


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
