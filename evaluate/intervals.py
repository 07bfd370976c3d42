"""95% confidence intervals. Lines of one page are correlated, so a page is the sampling unit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from statistics import NormalDist, mean, stdev
from typing import NamedTuple

import numpy as np

from evaluate.metrics import Counts, compute_rate
from ocr_core.samples import Array

SIGNIFICANCE_LEVEL = 0.05
# The variance of a rate over pages, divided by its variance if lines were independent. It is
# assumed where per-page counts are missing. On 40 real pages it measured 1.0 to 2.9, median 1.6.
ASSUMED_DESIGN_EFFECT = 2.0
# The weight of ASSUMED_DESIGN_EFFECT in a measured design effect, as a number of misses.
DESIGN_EFFECT_PRIOR_WEIGHT = 2.0
# A timing is uncertain by this factor. Six timings of one network on one host spanned 1.16.
TIMING_ERROR_FACTOR = 1.2


def _get_z_score(comparison_count: int = 1) -> float:
    return NormalDist().inv_cdf(1 - SIGNIFICANCE_LEVEL / 2 / comparison_count)


def _compute_t_score(degrees_of_freedom: int) -> float:
    """Return Student's t quantile by a Cornish-Fisher expansion, within 1% from 4 degrees."""
    z = _get_z_score()
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    return sum(term / degrees_of_freedom**order for order, term in enumerate(terms))


class Estimate(NamedTuple):
    """A measured value and the bounds of its 95% interval."""

    value: float
    lower: float
    upper: float


@dataclass(frozen=True)
class Sample:
    """The counts behind a rate.

    Attributes:
        counts: The (correct, total) counts over all pages. `correct` may be a weighted sum.
        page_count: The number of pages that contribute.
        page_counts: The counts of each page, if they were stored.
    """

    counts: Counts
    page_count: int
    page_counts: Sequence[Counts] | None = None

    @classmethod
    def from_pages(cls, page_counts: Sequence[Counts]) -> Sample:
        """Build a sample from the (correct, total) counts of each page."""
        counts = [sum(counts[index] for counts in page_counts) for index in range(2)]
        return cls(counts, sum(total > 0 for _, total in page_counts), page_counts)

    def compute_residuals(self) -> Array:
        """Return each page's correct count minus its expectation under the overall rate."""
        correct_counts, total_counts = np.array(self.page_counts, float).reshape(-1, 2).T
        return correct_counts - compute_rate(self.counts) * total_counts

    def compute_effective_size(self) -> float:
        """Return the number of independent lines that would give the same variance."""
        total_count, rate = self.counts[1], compute_rate(self.counts)
        lines_per_page = max(total_count / max(self.page_count, 1), 1)
        design_effect = min(ASSUMED_DESIGN_EFFECT, lines_per_page)
        if self.page_counts is not None and self.page_count > 1:
            page_variance = (self.compute_residuals() ** 2).sum() / (1 - 1 / self.page_count)
            design_effect = (page_variance + DESIGN_EFFECT_PRIOR_WEIGHT * design_effect) / (
                total_count * rate * (1 - rate) + DESIGN_EFFECT_PRIOR_WEIGHT
            )
            # Korn and Graubard's correction for a variance that is estimated from few pages.
            design_effect *= (_compute_t_score(self.page_count - 1) / _get_z_score()) ** 2
        return total_count / max(design_effect, 1)

    def is_paired_with(self, other: Sample) -> bool:
        """Return True if both samples have per-page counts, with equal totals on every page."""
        if self.page_counts is None or other.page_counts is None:
            return False
        return [total for _, total in self.page_counts] == [total for _, total in other.page_counts]


def compute_wilson_interval(rate: float, size: float, comparison_count: int = 1) -> Estimate:
    """Return the Wilson score interval of `rate` over `size` independent trials.

    The level is Bonferroni-corrected for `comparison_count` simultaneous intervals.
    """
    z_squared = _get_z_score(comparison_count) ** 2
    half_width = math.sqrt(z_squared * (size * rate * (1 - rate) + z_squared / 4))
    center, denominator = size * rate + z_squared / 2, size + z_squared
    lower, upper = (center - half_width) / denominator, (center + half_width) / denominator
    return Estimate(rate, max(lower, 0), min(upper, 1))


def estimate_rate(sample: Sample, comparison_count: int = 1) -> Estimate:
    """Return the rate of `sample`, with a Wilson interval at its effective size."""
    return compute_wilson_interval(
        compute_rate(sample.counts), sample.compute_effective_size(), comparison_count
    )


def subtract_estimates(first: Estimate, second: Estimate, correlation: float = 0) -> Estimate:
    """Return `first` - `second`, with Newcombe's interval."""

    def combine_margins(first_margin: float, second_margin: float) -> float:
        cross_term = 2 * correlation * first_margin * second_margin
        return math.sqrt(max(first_margin**2 + second_margin**2 - cross_term, 0))

    difference = first.value - second.value
    return Estimate(
        difference,
        difference - combine_margins(first.value - first.lower, second.upper - second.value),
        difference + combine_margins(first.upper - first.value, second.value - second.lower),
    )


def estimate_difference(first: Sample, second: Sample, comparison_count: int = 1) -> Estimate:
    """Return the rate of `first` minus that of `second`, paired by page where possible."""
    correlation = 0.0
    if first.is_paired_with(second):
        first_residuals, second_residuals = first.compute_residuals(), second.compute_residuals()
        if scale := np.linalg.norm(first_residuals) * np.linalg.norm(second_residuals):
            # The continuity correction keeps the interval of two equal samples above zero width.
            correlation = max(float((first_residuals @ second_residuals - 0.5) / scale), -1)
    return subtract_estimates(
        estimate_rate(first, comparison_count), estimate_rate(second, comparison_count), correlation
    )


def estimate_minimum(samples: Sequence[Sample]) -> Estimate:
    """Return the lowest rate of `samples`.

    One rate suffices to lower the upper bound, so that bound is corrected for their number.
    """
    estimates = [estimate_rate(sample) for sample in samples]
    return Estimate(
        min(estimate.value for estimate in estimates),
        min(estimate.lower for estimate in estimates),
        min(estimate_rate(sample, len(samples)).upper for sample in samples),
    )


def estimate_spread(samples: Sequence[Sample]) -> Estimate:
    """Return the highest rate of `samples` minus the lowest. There must be at least two."""
    pairs = list(permutations(samples, 2))
    differences = [estimate_difference(*pair) for pair in pairs]
    return Estimate(
        max(difference.value for difference in differences),
        max(0, *(estimate_difference(*pair, len(pairs) // 2).lower for pair in pairs)),
        max(difference.upper for difference in differences),
    )


def estimate_mean(values: Sequence[float]) -> Estimate:
    """Return the mean of five or more `values`, with Student's t interval."""
    t_score = _compute_t_score(len(values) - 1)
    value, margin = mean(values), t_score * stdev(values) / math.sqrt(len(values))
    return Estimate(value, value - margin, value + margin)


def estimate_timing(value: float) -> Estimate:
    """Return a duration or a ratio of durations that was measured once, with assumed bounds."""
    return Estimate(value, value / TIMING_ERROR_FACTOR, value * TIMING_ERROR_FACTOR)
