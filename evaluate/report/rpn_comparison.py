"""CTPN against RPN on equal budgets, by iteration."""

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from evaluate.intervals import estimate_difference
from evaluate.metrics import compute_rate
from evaluate.records import MetricsRecord, Results
from evaluate.report.checks import PAPER_STEP_COUNT, check_gain, format_points
from evaluate.report.markdown import format_table
from evaluate.report.samples import get_line_sample
from evaluate.report.verdicts import Finding, Verdict

# The (CTPN, RPN) experiments, from the largest budget to the smallest.
RUN_PAIRS = (("paper", "rpn"), ("ctpn_vgg16", "rpn-cpu"), ("short-ctpn", "short-rpn"))
# Metric name -> its IoU threshold.
METRIC_THRESHOLDS = {"key_lines": 0.5, "tight": 0.75}


class Budget(NamedTuple):
    """The amount of training of a run."""

    step_count: int
    batch_size: int
    # The height and width in pixels, or empty for whole pages.
    crop: tuple[int, ...]

    def __str__(self) -> str:
        samples = "{}×{} crops".format(*self.crop) if self.crop else "whole pages"
        return f"{self.step_count:,} iterations on {samples} at batch {self.batch_size}"


def get_budget(run: MetricsRecord) -> Budget:
    """Return the budget of a stored run. Its command line overrides its recipe."""
    arguments, recipe = shlex.split(run["command"]), run["recipe"]

    def get_option(name: str, value_count: int) -> tuple[int, ...]:
        if name not in arguments:
            return ()
        return tuple(map(int, arguments[arguments.index(name) + 1 :][:value_count]))

    return Budget(
        int(run["history"]["step"][-1]),
        (get_option("--batch-size", 1) or (recipe["batch_size"],))[0],
        get_option("--crop", 2) or tuple(recipe["augmentation"]["crop"] or ()),
    )


def list_run_pairs(results: Results) -> list[tuple[str, str]]:
    """Return those of RUN_PAIRS that have both results."""
    return [pair for pair in RUN_PAIRS if all(name in results for name in pair)]


def get_scores_by_iteration(run: MetricsRecord) -> dict[int, MetricsRecord]:
    """Return the scores of the snapshots and final weights of `run`, by training step."""
    scores_by_step = run["snapshots"] | {run["history"]["step"][-1]: run["scores"]}
    return {int(step): scores for step, scores in scores_by_step.items()}


def check_ctpn_lead(metric: str, results: Results) -> Finding:
    """Check that CTPN's `metric` exceeds RPN's, on the largest budget that both were run with.

    Raises:
        KeyError: No pair has both results.
    """
    names = next(iter(list_run_pairs(results)), RUN_PAIRS[0])
    ctpn, rpn = (results[name] for name in names)
    finding, budget = check_gain(ctpn["scores"], rpn["scores"], metric), get_budget(ctpn)
    if budget != get_budget(rpn):
        caveat = f"unequal budgets: {budget} against {get_budget(rpn)}"
        return finding.add_caveat(caveat, Verdict.HOLDS, Verdict.FAILS)
    finding = finding.add_caveat(f"one run each of {budget}")
    if budget.step_count < PAPER_STEP_COUNT:
        caveat = f"no pair of runs has the paper's {PAPER_STEP_COUNT:,} iterations"
        finding = finding.add_caveat(caveat, Verdict.HOLDS, Verdict.FAILS)
    if ctpn["data"]["DEV"] != rpn["data"]["DEV"]:
        finding = finding.add_caveat("the test pages differ", Verdict.HOLDS, Verdict.FAILS)
    elif differing_names := [
        name for name in ctpn["data"] if ctpn["data"][name] != rpn["data"].get(name)
    ]:
        finding = finding.add_caveat(f"the training data differs in {', '.join(differing_names)}")
    if ctpn["commit"] != rpn["commit"]:
        finding = finding.add_caveat("trained at different commits")
    return finding


def _build_rows(ctpn: MetricsRecord, rpn: MetricsRecord) -> Iterator[list[str]]:
    ctpn_scores, rpn_scores = get_scores_by_iteration(ctpn), get_scores_by_iteration(rpn)
    budgets = " against ".join(dict.fromkeys(str(get_budget(run)) for run in (ctpn, rpn)))
    for index, step in enumerate(sorted(ctpn_scores.keys() & rpn_scores.keys())):
        row = ["" if index else budgets, f"{step:,}"]
        for metric in METRIC_THRESHOLDS:
            samples = [
                get_line_sample(scores[step], metric) for scores in (ctpn_scores, rpn_scores)
            ]
            row += [f"{compute_rate(sample.counts):.1%}" for sample in samples]
            row.append(format_points(estimate_difference(samples[0], samples[1])))
        yield row


def format_rpn_comparison(results: Results) -> str:
    """Tabulate each pair's hit rates at the iterations that both runs scored, or return ""."""
    header = ["Budget", "Iteration"]
    for threshold in METRIC_THRESHOLDS.values():
        header += [f"CTPN at IoU {threshold}", "RPN", "CTPN's lead in points"]
    return format_table(
        header,
        (
            row
            for ctpn, rpn in list_run_pairs(results)
            for row in _build_rows(results[ctpn], results[rpn])
        ),
    )
