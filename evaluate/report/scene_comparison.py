"""The CRNN write-up's comparison with ConvNeXt-Tiny on four scenes."""

import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evaluate.intervals import Sample, estimate_difference
from evaluate.records import MetricsRecord, Results
from evaluate.report.checks import format_points
from evaluate.report.markdown import format_table
from evaluate.report.verdicts import Finding, Verdict, combine_verdicts, judge_above


class Scene(NamedTuple):
    """One of the write-up's scenes, with the accuracies that it publishes."""

    title: str
    crnn_accuracy: float
    convnext_accuracy: float


class RunPair(NamedTuple):
    """The results of two runs with the same budget."""

    crnn: MetricsRecord
    convnext: MetricsRecord


# By the name of the set of line crops that represents the scene.
SCENES = {
    "forms": Scene("Print", 0.978, 0.962),
    "invoices": Scene("Invoices", 0.913, 0.835),
    "signs": Scene("Signs", 0.887, 0.761),
    "handwriting": Scene("Handwriting", 0.825, 0.694),
}
SCENE_TABLE_TITLE = "Four scenes: line accuracy, character accuracy"
SHIPPED_EXPERIMENT = "scenes-shipped"
# The experiment names of each CRNN and its baseline, from the largest budget to the smallest.
_PAIR_NAMES = (("scenes-crnn", "scenes-convnext"), ("scenes-crnn-cpu", "scenes-convnext-cpu"))
_MODEL_TITLES = ("CRNN", "ConvNeXt-Tiny")


def _format_budget(run: MetricsRecord) -> str:
    """Return the steps and batch size of a stored run. Its command line overrides its recipe."""
    arguments = shlex.split(run["command"])
    batch_pixels = run["recipe"]["batch_pixels"]
    if "--batch-pixels" in arguments:
        batch_pixels = int(arguments[arguments.index("--batch-pixels") + 1])
    return f"{run['history']['step'][-1]:,.0f} steps of {batch_pixels:,} pixels"


def _find_pairs(results: Results) -> list[RunPair]:
    pairs = [
        RunPair(results[crnn_name], results[convnext_name])
        for crnn_name, convnext_name in _PAIR_NAMES
        if crnn_name in results and convnext_name in results
    ]
    return [pair for pair in pairs if _format_budget(pair.crnn) == _format_budget(pair.convnext)]


def _format_accuracies(run: MetricsRecord) -> list[str]:
    return ["{lines:.1%}, {characters:.1%}".format(**run["scores"][name]) for name in SCENES]


def _build_measured_rows(results: Results) -> Iterator[Sequence[str]]:
    for names in _PAIR_NAMES:
        for title, name in zip(_MODEL_TITLES, names, strict=True):
            if run := results.get(name):
                model = f"{title}, {run['parameters'] / 1e6:.1f}M parameters"
                yield model, _format_budget(run), *_format_accuracies(run)
    if run := results.get(SHIPPED_EXPERIMENT):
        yield f"The shipped `{run['model']}`", "see the model card", *_format_accuracies(run)


def format_scene_table(results: Results) -> str:
    """Tabulate the published and measured accuracies, or return "" if none was measured."""
    if not (measured_rows := list(_build_measured_rows(results))):
        return ""
    titles, *published_accuracies = zip(*SCENES.values(), strict=True)
    published_rows = [
        (
            f"{title}, published: other data, unstated metric",
            "unstated",
            *map("{:.1%}".format, accuracies),
        )
        for title, accuracies in zip(_MODEL_TITLES, published_accuracies, strict=True)
    ]
    return format_table(("Model", "Budget", *titles), [*measured_rows, *published_rows])


def check_scene_accuracy(set_name: str, results: Results) -> Finding:
    """Report the shipped recognizer's accuracy on a key of SCENES, without a verdict.

    Raises:
        KeyError: `results` has no measurement of the shipped recognizer.
    """
    run = results[SHIPPED_EXPERIMENT]
    return Finding(
        "{lines:.1%} of {count} lines, {characters:.1%} of characters".format(
            **run["scores"][set_name]
        ),
        Verdict.NONE,
        ("the source's data and metric are unpublished", f"`{run['model']}` on {set_name}"),
    )


def _get_line_sample(scores: MetricsRecord) -> Sample:
    # The crops do not name their pages. A page count of 1 selects the assumed design effect.
    return Sample([round(scores["lines"] * scores["count"]), scores["count"]], page_count=1)


def check_crnn_lead(results: Results) -> Finding:
    """Check that the CRNN reads more lines than ConvNeXt-Tiny in every scene, on the same budget."""
    if not (pairs := _find_pairs(results)):
        return Finding("not measured", Verdict.NONE)
    crnn_scores, convnext_scores = (run["scores"] for run in pairs[0])
    leads = {
        scene.title.lower(): estimate_difference(
            _get_line_sample(crnn_scores[name]), _get_line_sample(convnext_scores[name])
        )
        for name, scene in SCENES.items()
    }
    measurements = ", ".join(f"{title} {format_points(lead)}" for title, lead in leads.items())
    return Finding(
        f"{measurements} points of lines",
        combine_verdicts(*(judge_above(lead, 0) for lead in leads.values())),
        ("no per-page counts", f"one run each of {_format_budget(pairs[0].crnn)}"),
    )
