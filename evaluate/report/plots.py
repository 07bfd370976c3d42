"""The reports' plots. A function returns None if the results that it needs are missing."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from evaluate.intervals import estimate_rate
from evaluate.metrics import compute_rate
from evaluate.records import ROOT, MetricsRecord, Results
from evaluate.report.rpn_comparison import (
    METRIC_THRESHOLDS,
    get_budget,
    get_scores_by_iteration,
    list_run_pairs,
)
from evaluate.report.samples import get_line_sample
from evaluate.report.tables import get_experiment_scores, get_main_scores_by_iteration
from license_ocr.ocr.images import load_image
from license_ocr.schema.fields import KEY_FIELDS

EXAMPLE_PAGE_PATH = ROOT / "datasets/samples/images/00000.jpg"
_PANEL_ROW_INCHES = (10, 3.2)
_LOSS_NAMES = ("classification", "vertical", "side")


def plot_risk_coverage(
    predictions: Sequence[tuple[str, float, bool]], scores: MetricsRecord
) -> Figure:
    """Plot the error rate of accepted key fields as the confidence threshold decreases.

    Args:
        predictions: (key, confidence, is_correct) of each predicted field.
        scores: The result of `Scores.to_dict`, which gives the review flag's operating point.
    """
    ranked = sorted(
        (-confidence, is_correct)
        for key, confidence, is_correct in predictions
        if key in KEY_FIELDS
    )
    total_count = max(scores["key_fields"][1], 1)
    accepted_counts = np.arange(1, len(ranked) + 1)
    error_counts = np.cumsum([not is_correct for _, is_correct in ranked])
    correct_count, unflagged_count = scores["unflagged"]
    unflagged_error_rate = compute_rate((unflagged_count - correct_count, unflagged_count))
    figure = Figure((6, 3.4), layout="constrained")
    axes = figure.subplots()
    axes.plot(100 * accepted_counts / total_count, 1000 * error_counts / accepted_counts)
    axes.plot(
        100 * unflagged_count / total_count, 1000 * unflagged_error_rate, "o", label="review flag"
    )
    axes.set(xlabel="key fields accepted, %", ylabel="errors per thousand", xlim=(50, 101))
    axes.legend()
    axes.grid(alpha=0.3)
    return figure


def plot_heat_map(scores: MetricsRecord) -> Figure | None:
    """Plot the hit rate by field and layout."""
    keys = list(scores["hits"])
    if not (layouts := {name: hits for name, hits in scores["hits_by_layout"].items() if hits}):
        return None
    rates = [
        [compute_rate(hits[key]) if key in hits else np.nan for key in keys]
        for hits in layouts.values()
    ]
    figure = Figure((10, 2.2 + 0.4 * len(layouts)), layout="constrained")
    axes = figure.subplots()
    axes.imshow(rates, cmap="RdYlGn", vmin=0.4, vmax=1.1, aspect="auto")
    axes.set_xticks(range(len(keys)), keys, rotation=30, ha="right")
    axes.set_yticks(range(len(layouts)), layouts, parse_math=False)
    axes.set_title("Lines hit at IoU 0.5, by field and layout")
    for row, hits in enumerate(layouts.values()):
        for key, counts in hits.items():
            axes.text(keys.index(key), row, "{}/{}".format(*counts), ha="center", va="center")
    return figure


def plot_losses(
    results: Results, names: Sequence[str] = ("paper", "ctpn_vgg16", "short-ctpn", "short-sgd")
) -> Figure | None:
    """Plot the three training losses of the runs `names`, by default the VGG16 CTPNs."""
    run_names = [name for name in names if name in results]
    if not run_names:
        return None
    figure = Figure(_PANEL_ROW_INCHES, layout="constrained")
    for axes, loss_name in zip(figure.subplots(1, len(_LOSS_NAMES)), _LOSS_NAMES, strict=True):
        for run_name in run_names:
            history = results[run_name]["history"]
            axes.plot(history["step"], history[loss_name], label=run_name, linewidth=1)
        axes.set(title=f"{loss_name.capitalize()} loss", xlabel="iteration", yscale="log")
    figure.axes[0].legend()
    return figure


def plot_hit_rate_curves(results: Results) -> Figure | None:
    """Plot the hit rate against iterations, training set size and input size."""
    scores_by_size = {
        int(long_side): scores
        for long_side, scores in get_experiment_scores(results, "input-sizes").items()
    }
    series = {
        "iterations of VGG16": get_main_scores_by_iteration(results),
        "generated pages (lite)": {
            page_count: scores
            for page_count in (200, 500, 2000)
            if (scores := get_experiment_scores(results, f"lite-{page_count}"))
        },
        "long side in pixels (VGG16)": scores_by_size,
    }
    if not (series := {name: points for name, points in series.items() if points}):
        return None
    figure = Figure(_PANEL_ROW_INCHES, layout="constrained")
    panels = figure.subplots(1, len(series), sharey=True, squeeze=False)[0]
    for axes, (name, points) in zip(panels, series.items(), strict=True):
        for metric, threshold in METRIC_THRESHOLDS.items():
            rates = [compute_rate(scores[metric]) for scores in points.values()]
            axes.plot(list(points), rates, "o-", label=f"IoU {threshold}")
        axes.set(xlabel=name, ylim=(0, 1.03))
        axes.grid(alpha=0.3)
    if scores_by_size:
        latency_axes = panels[-1].twinx()
        seconds = [scores["ms"] / 1000 for scores in scores_by_size.values()]
        latency_axes.plot(list(scores_by_size), seconds, "k:")
        latency_axes.set(ylabel="seconds per page (dotted)", ylim=0)
    panels[0].set_ylabel("key lines hit on real pages")
    panels[0].legend()
    return figure


def plot_rpn_comparison(results: Results) -> Figure | None:
    """Plot the hit rates of CTPN and RPN by iteration, with 95% intervals."""
    if not (pairs := list_run_pairs(results)):
        return None
    figure = Figure(_PANEL_ROW_INCHES, layout="constrained")
    panels = figure.subplots(1, len(METRIC_THRESHOLDS), sharey=True)
    for axes, (metric, threshold) in zip(panels, METRIC_THRESHOLDS.items(), strict=True):
        for label, name in zip(("CTPN", "RPN"), pairs[0], strict=True):
            scores_by_step = get_scores_by_iteration(results[name])
            rates, *bounds = np.transpose(
                [
                    estimate_rate(get_line_sample(scores, metric))
                    for scores in scores_by_step.values()
                ]
            )
            margins = abs(np.array(bounds) - rates)
            axes.errorbar(list(scores_by_step), rates, margins, fmt="o-", capsize=3, label=label)
        axes.set(title=f"IoU {threshold}", xlabel="iteration", ylim=(0, 1.03))
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("key lines hit on real pages")
    panels[0].legend()
    return figure


def plot_boxes(results: Results) -> Figure | None:
    """Plot the CTPN's and RPN's stored boxes on the example page."""
    if not (pairs := list_run_pairs(results)):
        return None
    figure = Figure((12, 4.6), layout="constrained")
    for axes, label, name in zip(figure.subplots(1, 2), ("CTPN", "RPN"), pairs[0], strict=True):
        axes.imshow(load_image(EXAMPLE_PAGE_PATH))
        for points in results[name]["boxes"]:
            axes.add_patch(Polygon(points, fill=False, edgecolor="blue", linewidth=0.8))
        axes.set_title(f"{label} after {get_budget(results[name])}")
        axes.set_axis_off()
    return figure
