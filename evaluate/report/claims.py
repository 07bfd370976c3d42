"""The papers' claims, and the results that each one is checked against."""

from collections.abc import Callable, Mapping
from enum import Enum
from functools import partial
from typing import Any

from evaluate.intervals import estimate_difference
from evaluate.records import MetricsRecord, Results
from evaluate.report import checks
from evaluate.report.markdown import format_table
from evaluate.report.rpn_comparison import check_ctpn_lead, get_budget
from evaluate.report.samples import get_line_sample
from evaluate.report.scene_comparison import check_crnn_lead, check_scene_accuracy
from evaluate.report.verdicts import Finding, Verdict

_LICENSE_PAPER, _CTPN_WRITE_UP = "License paper", "CTPN write-up"
_TIAN, _CRNN_WRITE_UP = "Tian et al.", "CRNN write-up"


class Claim(Enum):
    """A published claim. The value is its source and its statement."""

    CTPN_LEAD = _LICENSE_PAPER, "CTPN is ahead of RPN, at IoU 0.5"
    STRICT_CTPN_LEAD = _LICENSE_PAPER, "CTPN is ahead of RPN, at IoU 0.75"
    MORE_IMAGES = _LICENSE_PAPER, "Accuracy rises with the number of images"
    MORE_ITERATIONS = _LICENSE_PAPER, "Accuracy rises with iterations"
    LOWEST_HIT_RATE = _CTPN_WRITE_UP, "Every field's hit rate is over 90%"
    HIT_RATE_SPREAD = _CTPN_WRITE_UP, "Hit rates differ by under 15 points"
    CLASSIFICATION_LOSS = _CTPN_WRITE_UP, "Classification loss under 0.05"
    REGRESSION_LOSS = _CTPN_WRITE_UP, "Regression loss near 0.01, read as under 0.02"
    INPUT_SIZE = _CTPN_WRITE_UP, "800 pixels are over twice as fast, at nearly the same accuracy"
    PRETRAINING = _CTPN_WRITE_UP, "100 licenses suffice after ICDAR pre-training"
    ORIENTATION = _CTPN_WRITE_UP, "Orientation is over 98% right"
    SCENE_TEXT = _TIAN, "ICDAR 2013: P .93, R .83, F .88"
    BILSTM = _TIAN, "The BiLSTM helps"
    SIDE_REFINEMENT = _TIAN, "Side-refinement helps, by about 2 points"
    CRNN_LEAD = _CRNN_WRITE_UP, "CRNN is ahead of ConvNeXt-Tiny in all four scenes"
    PRINT = _CRNN_WRITE_UP, "Print: 97.8%"
    INVOICES = _CRNN_WRITE_UP, "Watermarked invoices: 91.3%"
    SIGNS = _CRNN_WRITE_UP, "Street signs: 88.7%"
    HANDWRITING = _CRNN_WRITE_UP, "Handwriting: 82.5%"
    PARAMETER_COUNT = _CRNN_WRITE_UP, "Under 3M parameters"
    LINE_LATENCY = _CRNN_WRITE_UP, "Under 1 s on a CPU"
    QUANTIZATION = _CRNN_WRITE_UP, "int8 is a quarter of the size and about twice as fast"


type _Check = Callable[[Results], Finding]

_NOT_MEASURED = Finding("not measured", Verdict.NONE)
_check_classification_loss = partial(checks.check_loss, loss_name="classification")
_check_regression_loss = partial(checks.check_loss, loss_name="vertical")


def get_main_run(results: Results) -> MetricsRecord | None:
    """Return the VGG16 CTPN run with the largest budget, if there is one."""
    return results.get("paper") or results.get("ctpn_vgg16")


def _check_main_run(check: Callable[[MetricsRecord], Finding], results: Results) -> Finding:
    run = get_main_run(results) or {}
    return check(run).add_caveat(f"one run of {get_budget(run)}")


def _check_lite_gain(first_name: str, second_name: str, caveat: str, results: Results) -> Finding:
    finding = checks.check_gain(results[first_name]["scores"], results[second_name]["scores"])
    return finding.add_caveat(caveat)


def _check_pretraining(results: Results) -> Finding:
    pretrained, baseline = (results[name]["scores"] for name in ("lite-100-pretrained", "lite-100"))
    gain = estimate_difference(get_line_sample(pretrained), get_line_sample(baseline))
    return checks.check_lowest_hit_rate(pretrained).add_caveat(
        f"one run of the lite detector; pre-training adds {checks.format_points(gain)} points"
    )


def _check_scene_text(results: Results) -> Finding:
    run = results["icdar"]
    caveat = f"not the paper's 3,000 training images, and only {get_budget(run)}"
    return checks.check_scene_text(run).add_caveat(caveat, Verdict.FAILS)


def _check_parameter_count(results: Results) -> Finding:
    run = results["crnn-write-up"]
    caveat = f"with {run['recipe']['settings']['charset']:,} characters"
    return checks.check_parameter_count(run["parameters"]).add_caveat(caveat)


def _check_quantization(results: Results) -> Finding:
    finding = checks.check_quantization(results["formats-crnn_lite"]["scores"])
    return finding.add_caveat("`crnn_lite`; the speed depends on the CPU's int8 instructions")


def _bind_scores(check: Callable[[MetricsRecord], Finding], name: str) -> _Check:
    """Return `check` applied to the scores of the result `name`."""
    return lambda results: check(results[name]["scores"])


_STORED_CHECKS: dict[Claim, _Check] = {
    Claim.CTPN_LEAD: partial(check_ctpn_lead, "key_lines"),
    Claim.STRICT_CTPN_LEAD: partial(check_ctpn_lead, "tight"),
    Claim.MORE_IMAGES: partial(
        _check_lite_gain,
        "lite-2000",
        "lite-200",
        "2,000 against 200 generated pages, one run each of the lite detector",
    ),
    Claim.MORE_ITERATIONS: partial(_check_main_run, checks.check_iterations),
    Claim.LOWEST_HIT_RATE: _bind_scores(checks.check_lowest_hit_rate, "fields-real"),
    Claim.HIT_RATE_SPREAD: _bind_scores(checks.check_hit_rate_spread, "fields-real"),
    Claim.CLASSIFICATION_LOSS: partial(_check_main_run, _check_classification_loss),
    Claim.REGRESSION_LOSS: partial(_check_main_run, _check_regression_loss),
    Claim.INPUT_SIZE: _bind_scores(checks.check_input_size, "input-sizes"),
    Claim.PRETRAINING: _check_pretraining,
    Claim.ORIENTATION: lambda results: checks.check_orientation(
        results["copies"]["scores"]
    ).add_caveat("the default models"),
    Claim.SCENE_TEXT: _check_scene_text,
    Claim.BILSTM: partial(
        _check_lite_gain, "lite-2000", "lite-no-lstm", "one run each of the lite detector"
    ),
    Claim.SIDE_REFINEMENT: _bind_scores(checks.check_side_refinement, "joining"),
    Claim.CRNN_LEAD: check_crnn_lead,
    Claim.PRINT: partial(check_scene_accuracy, "forms"),
    Claim.INVOICES: partial(check_scene_accuracy, "invoices"),
    Claim.SIGNS: partial(check_scene_accuracy, "signs"),
    Claim.HANDWRITING: partial(check_scene_accuracy, "handwriting"),
    Claim.PARAMETER_COUNT: _check_parameter_count,
    Claim.LINE_LATENCY: lambda results: checks.check_line_latency(
        results["crnn-write-up"]["scores"]["forms"]
    ),
    Claim.QUANTIZATION: _check_quantization,
}

# By claim, the key in report.json of the measurement that it needs, and its check.
_OWN_CHECKS: dict[Claim, tuple[str, Callable[[Any], Finding]]] = {
    Claim.MORE_ITERATIONS: ("run", checks.check_iterations),
    Claim.LOWEST_HIT_RATE: ("scores", checks.check_lowest_hit_rate),
    Claim.HIT_RATE_SPREAD: ("scores", checks.check_hit_rate_spread),
    Claim.CLASSIFICATION_LOSS: ("run", _check_classification_loss),
    Claim.REGRESSION_LOSS: ("run", _check_regression_loss),
    Claim.INPUT_SIZE: ("input_sizes", checks.check_input_size),
    Claim.ORIENTATION: ("rotations", checks.check_orientation),
    Claim.SIDE_REFINEMENT: ("joining", checks.check_side_refinement),
    Claim.PARAMETER_COUNT: ("parameters", checks.check_parameter_count),
    Claim.LINE_LATENCY: ("lines", checks.check_line_latency),
}
# The measurements whose verdicts need pages that the weights were not trained on.
_PAGE_MEASUREMENT_KEYS = ("scores", "input_sizes", "rotations", "joining")


def _run_check[Input](check: Callable[[Input], Finding], measurement: Input) -> Finding:
    try:
        return check(measurement)
    except KeyError:
        return _NOT_MEASURED


def check_stored_claims(results: Results) -> dict[Claim, Finding]:
    """Return the finding on every claim, from the results of `training.compare`."""
    return {claim: _run_check(check, results) for claim, check in _STORED_CHECKS.items()}


def check_own_claims(report: MetricsRecord) -> dict[Claim, Finding]:
    """Return the findings that one pair of weights can give, from the content of report.json."""
    findings = {}
    for claim, (key, check) in _OWN_CHECKS.items():
        if key in report:
            finding = _run_check(check, report[key])
            if key in _PAGE_MEASUREMENT_KEYS and report.get("is_training_data"):
                finding = finding.add_caveat("the run trained on these pages", Verdict.HOLDS)
            findings[claim] = finding
        elif reason := report.get("skipped", {}).get(key):
            findings[claim] = _NOT_MEASURED.add_caveat(reason)
    return findings


def format_findings(findings: Mapping[Claim, Finding]) -> str:
    """Return a Markdown table with one row per claim, which includes its caveats."""
    return format_table(
        ("Source", "Claim", "Measured [95% interval]", "Verdict", "Caveats"),
        (
            (*claim.value, finding.measurement, finding.verdict, "; ".join(finding.caveats))
            for claim, finding in findings.items()
        ),
    )
