import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from rlexp.reports.statistics import (
    difference,
    interquartile_mean,
    mean,
    significant_best,
    standard_deviation,
)

quick = settings(max_examples=30, derandomize=True, deadline=None)
TRIALS = 4000


def samples(fewest=2):
    hundredths = st.integers(-10_000, 10_000).map(lambda n: n / 100)
    return st.lists(hundredths, min_size=fewest, max_size=14, unique=True)


def coverage(estimates, truth):
    """No interval counts as a miss."""
    return np.mean([abs(each.value - truth) <= (each.margin or -1) for each in estimates])


@quick
@given(samples())
def test_the_interval_is_students(values):
    expected, estimate = stats.ttest_1samp(values, 0).confidence_interval(), mean(values)
    assert estimate.value - estimate.margin == pytest.approx(expected.low, abs=1e-9)
    assert estimate.value + estimate.margin == pytest.approx(expected.high, abs=1e-9)
    assert standard_deviation(values) == pytest.approx(np.std(values, ddof=1))


@quick
@given(samples(), samples())
def test_the_interval_of_a_difference_is_welchs(ours, theirs):
    expected = stats.ttest_ind(ours, theirs, equal_var=False).confidence_interval()
    estimate = difference([mean(ours)], [mean(theirs)])
    assert estimate.value - estimate.margin == pytest.approx(expected.low, abs=1e-9)
    assert estimate.value + estimate.margin == pytest.approx(expected.high, abs=1e-9)


@quick
@given(samples(8), samples(8))
def test_interquartile_means_are_compared_as_yuen_does(ours, theirs):
    assert interquartile_mean(ours).value == pytest.approx(stats.trim_mean(ours, 0.25))
    expected = stats.ttest_ind(ours, theirs, equal_var=False, trim=0.25)
    estimate = difference([interquartile_mean(ours)], [interquartile_mean(theirs)])
    assert estimate.value / estimate.standard_error == pytest.approx(expected.statistic, abs=1e-9)
    assert estimate.degrees_of_freedom == pytest.approx(expected.df)


def test_with_few_seeds_the_interquartile_mean_is_the_mean():
    assert interquartile_mean([0, 1, 2, 3, 94]).value == 20


@pytest.mark.parametrize(
    ("draw", "truth", "least", "most"),
    [
        (lambda rng, size: rng.normal(5, 2, size), 5, 0.94, 0.96),
        (lambda rng, size: rng.uniform(0, 1, size), 0.5, 0.91, 0.94),
        (lambda rng, size: rng.binomial(400, rng.beta(18, 2, size)) / 400, 0.9, 0.91, 0.94),
        (lambda rng, size: rng.exponential(1, size), 1, 0.87, 0.90),
    ],
    ids=["normal", "uniform", "success rate near 90%", "exponential"],
)
def test_coverage_at_three_seeds(draw, truth, least, most):
    trials = draw(np.random.default_rng(0), (TRIALS, 3)).tolist()
    found = coverage(map(mean, trials), truth)
    print(f"coverage {found:.1%}")
    assert least < found < most


def test_coverage_of_a_difference_at_three_seeds_of_unequal_spread():
    rng = np.random.default_rng(0)
    pairs = zip(rng.normal(1, 3, (TRIALS, 3)), rng.normal(0, 1, (TRIALS, 3)), strict=True)
    found = coverage((difference([mean(list(a))], [mean(list(b))]) for a, b in pairs), 1)
    print(f"coverage {found:.1%}")
    assert 0.935 < found < 0.97


def test_coverage_of_the_interquartile_mean_at_eight_seeds():
    trials = np.random.default_rng(0).normal(size=(TRIALS, 8)).tolist()
    found = coverage(map(interquartile_mean, trials), 0)
    print(f"coverage {found:.1%}")
    assert 0.93 < found < 0.97


@pytest.mark.parametrize("rivals", [2, 6])
def test_among_equals_a_best_is_rarely_marked(rivals):
    trials = np.random.default_rng(0).normal(size=(1000, rivals, 3)).tolist()
    marked = [
        significant_best(dict(enumerate(map(mean, each))), "higher") is not None for each in trials
    ]
    assert np.mean(marked) <= 0.05


@pytest.mark.parametrize("values", [[3.0], [1.0, 1.0, 1.0], [0.1 + 0.2, 0.3, 0.3]])
def test_one_seed_or_equal_seeds_give_no_interval_and_no_best(values):
    assert mean(values).margin is None
    assert (
        significant_best({"ours": mean(values), "theirs": mean([0.0, 0.0, 0.0])}, "higher") is None
    )


def test_the_best_follows_the_metrics_direction():
    estimates = {"low": mean([1, 1.1, 0.9]), "high": mean([5.0, 5.0, 5.0])}
    assert [significant_best(estimates, way) for way in ("higher", "lower", None)] == [
        "high",
        "low",
        None,
    ]


@quick
@given(st.lists(st.integers(0, 400).map(lambda n: n / 400), min_size=2, max_size=14))
def test_the_interval_of_a_proportion_holds_its_mean_and_stays_a_proportion(values):
    estimate = mean(values)
    low, high = estimate.interval(is_proportion=True) or (estimate.value, estimate.value)
    assert 0 <= low <= estimate.value <= high <= 1


def test_many_all_or_nothing_seeds_give_clopper_and_pearsons_interval():
    expected = stats.binomtest(300, 1000).proportion_ci(method="exact")
    found = mean([1.0] * 300 + [0.0] * 700).interval(is_proportion=True)
    assert found == pytest.approx(tuple(expected), abs=1e-4)


@pytest.mark.parametrize("seeds", [3, 5, 10])
@pytest.mark.parametrize(
    ("draw", "truth"),
    [
        (lambda rng, size: rng.binomial(400, rng.beta(18, 2, size)) / 400, 0.9),
        (lambda rng, size: rng.binomial(100, rng.beta(2, 2, size)) / 100, 0.5),
        (lambda rng, size: rng.binomial(1, 0.7, size) * 1.0, 0.7),
    ],
    ids=["near 90%", "widely spread", "all or nothing"],
)
def test_coverage_of_a_proportion(draw, truth, seeds):
    trials = draw(np.random.default_rng(0), (TRIALS, seeds)).tolist()
    intervals = [ends for each in trials if (ends := mean(each).interval(is_proportion=True))]
    found = np.mean([low <= truth <= high for low, high in intervals])
    print(f"coverage {found:.1%}, none in {1 - len(intervals) / TRIALS:.1%}")
    assert found > 0.91
