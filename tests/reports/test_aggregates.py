"""Against the definitions of Agarwal et al. (2021), and against simulation."""

import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from rlexp.reports.aggregates import AGGREGATES, StratifiedBootstrap, probability_of_improvement
from rlexp.reports.data.series import MIN_SEEDS_FOR_BAND
from rlexp.reports.statistics import Estimate, difference, mean, seeds_to_resolve

TRIALS = int(os.environ.get("TRIALS", "200"))
LEVELS = np.linspace(0.3, 0.9, 5)[:, None]
SPREADS = np.array([0.1, 0.3, 0.05, 0.2, 0.15])[:, None]
SCORES = {  # of five tasks
    "normal": lambda rng, n: LEVELS + SPREADS * rng.normal(size=(5, n)),
    "skewed": lambda rng, n: LEVELS + SPREADS * (1 - rng.exponential(size=(5, n))),
    "one in five fails": lambda rng, n: (
        np.where(rng.random((5, n)) < 0.2, 0.05, LEVELS) + 0.05 * rng.normal(size=(5, n))
    ),
}


def published(scores):
    """Of a matrix with a row for each task."""
    return {
        "iqm": stats.trim_mean(scores, 0.25, axis=None),
        "mean": scores.mean(axis=1).mean(),
        "median": np.median(scores.mean(axis=1)),
        "optimality_gap": 1 - np.minimum(scores, 1).mean(),
    }


@given(st.integers(1, 7), st.integers(1, 7), st.integers(0, 1000))
def test_each_statistic_is_the_published_one(tasks, seeds, seed):
    ours, theirs = np.random.default_rng(seed).integers(-4, 14, (2, tasks, seeds)) / 10  # with ties
    bootstrap = StratifiedBootstrap(ours)
    assert {k: getattr(bootstrap, k)().value for k in AGGREGATES} == pytest.approx(published(ours))
    profile = [point.value for point in bootstrap.fractions_above(np.array([1.0, 0.0, 0.5]))]
    assert profile == pytest.approx([(ours > tau).mean() for tau in (1.0, 0.0, 0.5)])
    wins = stats.mannwhitneyu(ours, theirs, axis=1, method="asymptotic").statistic / seeds**2
    assert probability_of_improvement(ours, theirs).value == pytest.approx(wins.mean())


def test_a_task_with_more_seeds_weighs_no_more():
    even, uneven = [[0, 0.2], [0.6, 1.4]], [[0, 0.2] * 5, [0.6, 1.4]]
    for name in AGGREGATES:
        values = [getattr(StratifiedBootstrap(strata), name)().value for strata in (even, uneven)]
        assert values[0] == pytest.approx(values[1])


def test_the_interval_of_the_mean_is_close_to_welch_and_satterthwaites():
    scores = SCORES["normal"](np.random.default_rng(0), 3)
    expected = difference([mean(list(task)) for task in scores], []).margin / 5
    assert StratifiedBootstrap(scores).mean().margin == pytest.approx(expected, rel=0.06)


def test_one_seed_gives_no_interval_and_a_clean_sweep_is_not_certain():
    assert StratifiedBootstrap([[1], [1, 2, 3]]).iqm().interval() is None
    assert probability_of_improvement([[1]], [[0, 2]]).interval is None
    value, (low, high) = probability_of_improvement([[4, 5, 6]] * 3, [[1, 2, 3]] * 3)
    assert low < 0.9 and value == high == 1


@pytest.mark.parametrize("seeds", [3, 5, 10])
@pytest.mark.parametrize("shape", SCORES)
def test_coverage_across_tasks(shape, seeds):
    rng, draw = np.random.default_rng(0), SCORES[shape]
    many, hits = draw(rng, 20_000), []
    truth = published(many) | {"improvement": (draw(rng, 20_000) + 0.1 > many).mean()}
    truth["profile"] = (many > 0.6).mean()
    for _ in range(TRIALS):
        bootstrap = StratifiedBootstrap(scores := draw(rng, seeds))
        ends = [getattr(bootstrap, name)().interval() for name in AGGREGATES]
        ends.append(probability_of_improvement(draw(rng, seeds) + 0.1, scores).interval)
        assert None not in ends
        (share,) = bootstrap.fractions_above(np.array([0.6]))
        # A profile has bands only from five seeds up, and none where no task's seeds straddle τ.
        ends.append(share.interval(is_proportion=True) if seeds >= MIN_SEEDS_FOR_BAND else None)
        pairs = zip(ends, truth.values(), strict=True)
        hits.append([end[0] <= value <= end[1] if end else np.nan for end, value in pairs])
    coverage = np.ma.masked_invalid(hits).mean(axis=0).compressed()
    print(
        shape, seeds, {name: f"{share:.0%}" for name, share in zip(truth, coverage, strict=False)}
    )
    assert coverage.min() >= (0.86 if shape == "one in five fails" else 0.89)
    assert coverage.mean() < 0.98


@pytest.mark.parametrize(("gap", "spread"), [(1.0, 1.0), (0.5, 1.0), (2.0, 3.0)])
def test_the_advised_seeds_resolve_a_difference_four_times_in_five(gap, spread):
    ours, theirs = Estimate(gap, spread / 3**0.5, 2, 3), Estimate(0, 1 / 3**0.5, 2, 3)
    shape, rng = (2000, seeds_to_resolve(ours, theirs)), np.random.default_rng(0)
    test = stats.ttest_ind(
        rng.normal(gap, spread, shape), rng.normal(0, 1, shape), axis=1, equal_var=False
    )
    assert 0.77 < (test.pvalue < 0.05).mean() < 0.85
