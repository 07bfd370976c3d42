"""Verdicts on claims, decided by where a 95% interval lies."""

from dataclasses import dataclass, replace
from enum import StrEnum

from evaluate.intervals import Estimate

# An interval from fewer pages decides nothing, since their variance is itself too uncertain.
MIN_PAGE_COUNT = 20


class Verdict(StrEnum):
    """The outcome of a check. The values appear in the report."""

    HOLDS = "holds"
    FAILS = "does not hold"
    INCONCLUSIVE = "inconclusive"
    # The data for a verdict is missing or too small.
    NONE = "no verdict"


@dataclass(frozen=True)
class Finding:
    """A measurement with its interval, as text, and the verdict and caveats that go with it."""

    measurement: str
    verdict: Verdict
    caveats: tuple[str, ...] = ()

    def add_caveat(self, caveat: str, *unsupported_verdicts: Verdict) -> Finding:
        """Return a copy with `caveat`. Any of `unsupported_verdicts` becomes inconclusive."""
        verdict = Verdict.INCONCLUSIVE if self.verdict in unsupported_verdicts else self.verdict
        return replace(self, verdict=verdict, caveats=(*self.caveats, caveat))

    def require_pages(self, page_count: int) -> Finding:
        """Return the finding, without its verdict if `page_count` is under MIN_PAGE_COUNT."""
        if page_count >= MIN_PAGE_COUNT:
            return self
        caveat = f"a verdict needs {MIN_PAGE_COUNT} pages, got {page_count}"
        return replace(self.add_caveat(caveat), verdict=Verdict.NONE)


def format_estimate(estimate: Estimate, number_format: str, scale: float = 1) -> str:
    """Return "value [lower, upper]", with each number multiplied by `scale`."""
    value, lower, upper = (format(scale * number, number_format) for number in estimate)
    return f"{value} [{lower}, {upper}]"


def judge_above(estimate: Estimate, threshold: float) -> Verdict:
    """Return the verdict on the claim that the true value exceeds `threshold`."""
    if estimate.lower > threshold:
        return Verdict.HOLDS
    return Verdict.FAILS if estimate.upper < threshold else Verdict.INCONCLUSIVE


def judge_below(estimate: Estimate, threshold: float) -> Verdict:
    """Return the verdict on the claim that the true value is under `threshold`."""
    return judge_above(Estimate(-estimate.value, -estimate.upper, -estimate.lower), -threshold)


def combine_verdicts(*verdicts: Verdict) -> Verdict:
    """Return the verdict on the conjunction of several claims."""
    if Verdict.FAILS in verdicts:
        return Verdict.FAILS
    return Verdict.HOLDS if set(verdicts) == {Verdict.HOLDS} else Verdict.INCONCLUSIVE
