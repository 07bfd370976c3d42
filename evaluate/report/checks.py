"""One check per kind of claim. Stored results and a user's own run share them.

A check raises KeyError if its input lacks a measurement.
"""

from collections.abc import Sequence
from statistics import harmonic_mean

import numpy as np

from evaluate.intervals import (
    Estimate,
    Sample,
    compute_wilson_interval,
    estimate_difference,
    estimate_mean,
    estimate_minimum,
    estimate_rate,
    estimate_spread,
    estimate_timing,
    subtract_estimates,
)
from evaluate.metrics import compute_rate
from evaluate.records import MetricsRecord
from evaluate.report.markdown import escape_markdown
from evaluate.report.samples import count_boxed_pages, get_field_samples, get_line_sample
from evaluate.report.verdicts import (
    Finding,
    Verdict,
    combine_verdicts,
    format_estimate,
    judge_above,
    judge_below,
)

# The claimed figures. Rates and their differences are fractions of 1.
MIN_HIT_RATE = 0.9
MAX_HIT_RATE_SPREAD = 0.15
# By loss name. 0.02 is the threshold for the claim "near 0.01".
MAX_LOSSES = {"classification": 0.05, "vertical": 0.02}
MIN_INPUT_SIZE_SPEEDUP = 2
# The threshold for the claim "nearly the same accuracy".
MAX_HIT_RATE_DROP = 0.03
MIN_ORIENTATION_ACCURACY = 0.98
MIN_ICDAR_F_MEASURE = 0.88
MAX_PARAMETER_COUNT = 3_000_000
MAX_LINE_LATENCY_MS = 1000
# The thresholds for the claims "a quarter of the size" and "about twice as fast".
MAX_INT8_SIZE_RATIO = 0.3
MIN_INT8_SPEEDUP = 1.5
# The license paper's network and budget.
PAPER_NETWORK_NAME = "ctpn_vgg16"
PAPER_STEP_COUNT = 10_000
REDUCED_LONG_SIDE_PX, FULL_LONG_SIDE_PX = 800, 1400

# The final loss is the mean over this fraction of a run's history, and at least this many rows.
FINAL_LOSS_FRACTION = 0.05
MIN_FINAL_LOSS_ROWS = 5

_ASSUMED_CORRELATION_CAVEAT = "no per-page counts"
_TIMING_CAVEAT = "timed once"


def format_points(estimate: Estimate) -> str:
    """Return a difference of rates and its interval, in percentage points."""
    return format_estimate(estimate, "+z.1f", 100)


def _qualify_by_samples(finding: Finding, *samples: Sample) -> Finding:
    if any(sample.page_counts is None for sample in samples):
        finding = finding.add_caveat(_ASSUMED_CORRELATION_CAVEAT)
    return finding.require_pages(min(sample.page_count for sample in samples))


def check_gain(first: MetricsRecord, second: MetricsRecord, metric: str = "key_lines") -> Finding:
    """Check that `metric` is higher in the detection scores `first` than in `second`."""
    samples = get_line_sample(first, metric), get_line_sample(second, metric)
    difference = estimate_difference(*samples)
    rates = " against ".join(f"{compute_rate(sample.counts):.1%}" for sample in samples)
    finding = Finding(f"{rates}: {format_points(difference)} points", judge_above(difference, 0))
    return _qualify_by_samples(finding, *samples)


def _qualify_by_ground_truth(finding: Finding, scores: MetricsRecord) -> Finding:
    if template_count := scores.get("template_pages"):
        finding = finding.add_caveat(f"{template_count} pages are scored against a template")
    return finding.require_pages(count_boxed_pages(scores))


def check_lowest_hit_rate(scores: MetricsRecord) -> Finding:
    """Check that every key field's hit rate exceeds MIN_HIT_RATE."""
    if not (samples := get_field_samples(scores)):
        return Finding("not measured", Verdict.NONE, ("no box has the key of a key field",))
    lowest = estimate_minimum(list(samples.values()))
    key = min(samples, key=lambda key: compute_rate(samples[key].counts))
    counts = "{}/{}".format(*samples[key].counts)
    finding = Finding(
        f"lowest {format_estimate(lowest, '.1%')}: `{key}`, {counts}",
        judge_above(lowest, MIN_HIT_RATE),
    )
    fewest_lines = min(sample.counts[1] for sample in samples.values())
    if compute_wilson_interval(1, fewest_lines).lower <= MIN_HIT_RATE:
        finding = finding.add_caveat(f"a field with {fewest_lines} lines cannot confirm it")
    return _qualify_by_ground_truth(finding, scores)


def check_hit_rate_spread(scores: MetricsRecord) -> Finding:
    """Check that the key fields' hit rates differ by under MAX_HIT_RATE_SPREAD."""
    if len(samples := get_field_samples(scores)) < 2:
        return Finding("not measured", Verdict.NONE, ("fewer than two key fields have boxes",))
    spread = estimate_spread(list(samples.values()))
    finding = Finding(
        f"{format_estimate(spread, '.1f', 100)} points", judge_below(spread, MAX_HIT_RATE_SPREAD)
    )
    return _qualify_by_ground_truth(finding, scores)


def get_final_losses(run: MetricsRecord, loss_name: str) -> Sequence[float]:
    """Return the last values of `loss_name` in the history of `run`."""
    values = run["history"][loss_name]
    return values[-max(MIN_FINAL_LOSS_ROWS, int(len(values) * FINAL_LOSS_FRACTION)) :]


def _qualify_by_budget(finding: Finding, run: MetricsRecord) -> Finding:
    if (step_count := run["history"]["step"][-1]) < PAPER_STEP_COUNT:
        caveat = f"{step_count:,.0f} of the paper's {PAPER_STEP_COUNT:,} iterations"
        return finding.add_caveat(caveat, Verdict.FAILS)
    return finding


def check_loss(run: MetricsRecord, loss_name: str) -> Finding:
    """Check that the final `loss_name` of `run` is under its entry in MAX_LOSSES."""
    losses = get_final_losses(run, loss_name)
    if len(losses) < MIN_FINAL_LOSS_ROWS:
        caveat = f"a verdict needs {MIN_FINAL_LOSS_ROWS} logged losses, got {len(losses)}"
        return Finding(f"{losses[-1]:.4f}", Verdict.NONE, (caveat,))
    loss = estimate_mean(losses)
    loss = loss._replace(lower=max(loss.lower, 0))
    finding = Finding(format_estimate(loss, ".4f"), judge_below(loss, MAX_LOSSES[loss_name]))
    network_name = run.get("recipe", {}).get("settings", {}).get("name", PAPER_NETWORK_NAME)
    if network_name != PAPER_NETWORK_NAME:
        caveat = f"{escape_markdown(network_name)} has other anchors or loss settings"
        finding = finding.add_caveat(caveat, Verdict.FAILS)
    return _qualify_by_budget(finding, run)


def select_early_step(steps: Sequence[int], final_step: float) -> int | None:
    """Return the one of `steps` within the run that is nearest to a tenth of `final_step`."""
    candidates = [step for step in steps if 0 < step < final_step]
    return min(candidates, key=lambda step: abs(step - final_step / 10), default=None)


def _check_validation_gain(run: MetricsRecord) -> Finding:
    rates = dict(run.get("validation", ()))
    final_step = max(rates, default=0)
    if (early_step := select_early_step(list(rates), final_step)) is None:
        return Finding("not measured", Verdict.NONE, ("train with `--snapshots`",))
    measurement = f"{rates[final_step]:.1%} against {rates[early_step]:.1%}"
    caveats = (f"validation hit rates at {final_step:,} and {early_step:,} iterations",)
    if "validation_pages" not in run:
        return Finding(measurement, Verdict.NONE, (*caveats, "the run recorded no page count"))
    # Without line counts, a page counts as one trial.
    final_rate, early_rate = (
        compute_wilson_interval(rates[step], run["validation_pages"])
        for step in (final_step, early_step)
    )
    gain = subtract_estimates(final_rate, early_rate)
    finding = Finding(f"{measurement}: {format_points(gain)} points", judge_above(gain, 0), caveats)
    return finding.require_pages(run["validation_pages"])


def check_iterations(run: MetricsRecord) -> Finding:
    """Check that `run` improves on an early snapshot or, without one, on an early validation."""
    snapshots = {int(step): scores for step, scores in run.get("snapshots", {}).items()}
    final_step = run["history"]["step"][-1]
    if (early_step := select_early_step(list(snapshots), final_step)) is None:
        return _check_validation_gain(run)
    finding = check_gain(run["scores"], snapshots[early_step])
    return finding.add_caveat(f"the last iteration against iteration {early_step:,}")


def check_side_refinement(scores_by_rule: MetricsRecord) -> Finding:
    """Check that side-refinement raises the hit rate at IoU 0.75."""
    refined, unrefined = scores_by_rule["ours"], scores_by_rule["unrefined"]
    loose_gain = estimate_difference(get_line_sample(refined), get_line_sample(unrefined))
    return check_gain(refined, unrefined, "tight").add_caveat(
        f"at IoU 0.75; the gain at 0.5 is {format_points(loose_gain)}"
    )


def check_input_size(scores_by_size: MetricsRecord) -> Finding:
    """Check that the reduced input is over twice as fast, at nearly the same hit rate."""
    reduced, full = (
        scores_by_size[str(side)] for side in (REDUCED_LONG_SIDE_PX, FULL_LONG_SIDE_PX)
    )
    samples = get_line_sample(reduced), get_line_sample(full)
    speedup, change = (
        estimate_timing(full["ms"] / max(reduced["ms"], 1)),
        estimate_difference(*samples),
    )
    finding = Finding(
        f"{format_estimate(speedup, '.1f')} times as fast, {format_points(change)} points",
        combine_verdicts(
            judge_above(speedup, MIN_INPUT_SIZE_SPEEDUP), judge_above(change, -MAX_HIT_RATE_DROP)
        ),
        (f'"nearly" is read as {100 * MAX_HIT_RATE_DROP:.0f} points', _TIMING_CAVEAT),
    )
    return _qualify_by_samples(finding, *samples)


def check_orientation(scores_by_distortion: MetricsRecord) -> Finding:
    """Check the orientations in a result of `evaluate.photos.score_distortions`."""
    rows = list(scores_by_distortion.values())
    if all("upright_by_page" in row for row in rows):
        sample = Sample.from_pages(np.sum([row["upright_by_page"] for row in rows], 0).tolist())
    else:
        counts = np.array([row["upright"] for row in rows])
        sample = Sample(counts.sum(0).tolist(), int(counts[:, 1].max()))
    accuracy = estimate_rate(sample)
    finding = Finding(
        format_estimate(accuracy, ".1%"),
        judge_above(accuracy, MIN_ORIENTATION_ACCURACY),
        (f"{sample.counts[1]} transformed copies of {sample.page_count} pages",),
    )
    return _qualify_by_samples(finding, sample)


def check_scene_text(result: MetricsRecord) -> Finding:
    """Check the DetEval F-measure of `result` against that of Tian et al."""
    precision, recall, f_measure = result["scores"]
    if "by_page" in result:
        samples = [Sample.from_pages(result["by_page"][name]) for name in ("precision", "recall")]
    elif page_count := result.get("page_count"):
        # Without word counts, an image counts as one trial.
        samples = [
            Sample((rate * page_count, page_count), page_count) for rate in (precision, recall)
        ]
    else:
        return Finding(f"F {f_measure:.2f}", Verdict.NONE, ("the result has no page count",))
    _, lower_bounds, upper_bounds = zip(*map(estimate_rate, samples), strict=True)
    estimate = Estimate(f_measure, harmonic_mean(lower_bounds), harmonic_mean(upper_bounds))
    finding = Finding(
        f"P {precision:.2f}, R {recall:.2f}, F {format_estimate(estimate, '.2f')}",
        judge_above(estimate, MIN_ICDAR_F_MEASURE),
    )
    return _qualify_by_samples(finding, *samples)


def check_parameter_count(count: int) -> Finding:
    """Check that a recognizer has under MAX_PARAMETER_COUNT parameters."""
    verdict = Verdict.HOLDS if count < MAX_PARAMETER_COUNT else Verdict.FAILS
    return Finding(f"{count / 1e6:.1f}M, exact", verdict)


def check_line_latency(scores: MetricsRecord) -> Finding:
    """Check the latency in a result of `evaluate.lines.score_recognizer`."""
    latency = estimate_timing(scores["ms"])
    return Finding(
        f"{format_estimate(latency, '.1f')} ms a line",
        judge_below(latency, MAX_LINE_LATENCY_MS),
        (_TIMING_CAVEAT,),
    )


def check_quantization(scores_by_format: MetricsRecord) -> Finding:
    """Check the size and speed of the int8 ONNX export against those of float32."""
    float32, int8 = scores_by_format["onnx float32"], scores_by_format["onnx int8"]
    size_ratio = int8["megabytes"] / float32["megabytes"]
    speedup = estimate_timing(float32["ms"] / int8["ms"])
    size_verdict = Verdict.HOLDS if size_ratio < MAX_INT8_SIZE_RATIO else Verdict.FAILS
    return Finding(
        f"{size_ratio:.0%} of the size, {format_estimate(speedup, '.2f')} times as fast",
        combine_verdicts(size_verdict, judge_above(speedup, MIN_INT8_SPEEDUP)),
        (f'"about twice" is read as over {MIN_INT8_SPEEDUP}', _TIMING_CAVEAT),
    )
