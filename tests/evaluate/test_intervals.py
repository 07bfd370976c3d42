import numpy as np
import pytest

from evaluate import intervals
from evaluate.intervals import Sample

LINES_PER_PAGE = 8
TRIAL_COUNT = 1000


def build_sample(hit_counts):
    return Sample.from_pages([(count, LINES_PER_PAGE) for count in hit_counts])


def test_independent_lines_get_the_reference_wilson_interval():
    estimate = intervals.estimate_rate(Sample((90, 100), page_count=100))
    assert estimate == pytest.approx((0.9, 0.8256, 0.9448), abs=1e-4)


def test_unpaired_difference_matches_the_example_of_newcombe():
    estimate = intervals.estimate_difference(Sample((56, 70), 70), Sample((48, 80), 80))
    assert estimate == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)


def test_mean_has_the_t_interval():
    assert intervals.estimate_mean([1, 2, 3, 4, 5]) == pytest.approx((3, 1.037, 4.963), abs=0.02)


def test_misses_on_few_pages_widen_the_interval():
    clustered, spread = build_sample([0] * 4 + [8] * 36), build_sample([7] * 32 + [8] * 8)
    without_pages = Sample(spread.counts, 40)
    lower_bounds = [intervals.estimate_rate(s).lower for s in (clustered, without_pages, spread)]
    assert lower_bounds == sorted(set(lower_bounds))


def test_pairing_resolves_a_small_consistent_gain():
    hit_counts = np.arange(40) % 8
    first, second = build_sample(hit_counts + (hit_counts % 3 == 0)), build_sample(hit_counts)
    assert intervals.estimate_difference(first, second).lower > 0
    assert intervals.estimate_difference(first, Sample(second.counts, 40)).lower < 0


@pytest.mark.parametrize("hit_counts", [[8] * 30, [0] * 30, [8, 3] * 15])
def test_equal_samples_have_an_interval_around_zero(hit_counts):
    estimate = intervals.estimate_difference(build_sample(hit_counts), build_sample(hit_counts))
    assert estimate.lower < estimate.value == 0 < estimate.upper


def test_intervals_cover_the_true_value_of_correlated_lines():
    rng, rate_count, difference_count = np.random.default_rng(0), 0, 0
    for _ in range(TRIAL_COUNT):
        page_rates = rng.beta(1.6, 0.4, 40)
        first, second = (
            build_sample(rng.binomial(LINES_PER_PAGE, page_rates * factor)) for factor in (1, 0.9)
        )
        rate, difference = (
            intervals.estimate_rate(first),
            intervals.estimate_difference(first, second),
        )
        rate_count += rate.lower < 0.8 < rate.upper
        difference_count += difference.lower < 0.08 < difference.upper
    assert 0.92 < rate_count / TRIAL_COUNT < 0.98
    assert 0.92 < difference_count / TRIAL_COUNT < 0.98
