"""The report's Markdown tables."""

from collections.abc import Iterator, Sequence
from statistics import mean

from evaluate.metrics import Counts, compute_rate
from evaluate.records import MetricsRecord, Results
from evaluate.report.checks import get_final_losses
from evaluate.report.claims import get_main_run
from evaluate.report.markdown import format_table
from evaluate.report.rpn_comparison import format_rpn_comparison, get_scores_by_iteration
from evaluate.report.scene_comparison import SCENE_TABLE_TITLE, format_scene_table
from license_ocr.schema.fields import KEY_FIELDS

# Accuracies and hit rates below this fraction are highlighted.
LOW_RATE_THRESHOLD = 0.7
_DETECTOR_TITLES = {
    "short-ctpn": "VGG16 CTPN",
    "short-rpn": "VGG16 RPN",
    "short-sgd": "VGG16 CTPN, the write-up's SGD",
    "lite-200": "Lite, 200 generated pages",
    "lite-500": "Lite, 500",
    "lite-2000": "Lite, 2,000",
    "lite-no-lstm": "Lite, 2,000, no BiLSTM",
    "lite-icdar": "Lite, ICDAR 2013 alone",
    "lite-100": "Lite, 100 real licenses",
    "lite-100-pretrained": "Lite, 100 after ICDAR 2013",
}
_RULE_TITLES = {
    "ours": "Default",
    "unrefined": "Default, without side-refinement",
    "published": "Published",
}
_LINE_SETS = ("licenses", "forms", "adverts")
_DETECTION_COLUMNS = ("Key lines hit", "At IoU 0.75", "Recall", "Precision")
_DETECTION_METRICS = ("key_lines", "tight", "recall", "precision")


def _format_counts(counts: Counts) -> str:
    return "{}/{}, {:.1%}".format(*counts, compute_rate(counts))


def format_field_table(scores: MetricsRecord, baseline: MetricsRecord | None) -> str:
    """Tabulate `scores` by field, highlighting low rates and regressions from `baseline`."""

    def format_cell(metric: str, key: str) -> str:
        if not (counts := scores[metric].get(key)):
            return ""
        cell = _format_counts(counts)
        if compute_rate(counts) < LOW_RATE_THRESHOLD:
            cell += f" **under {LOW_RATE_THRESHOLD:.0%}**"
        baseline_counts = baseline and baseline[metric].get(key)
        if baseline_counts and compute_rate(counts) < compute_rate(baseline_counts):
            cell += f" **worse: was {compute_rate(baseline_counts):.1%}**"
        return cell

    keys = dict.fromkeys([*scores["hits"], *scores["fields"]])
    rows = [(f"`{key}`", format_cell("hits", key), format_cell("fields", key)) for key in keys]
    if scores.get("recall", (0, 0))[1]:
        rows.append(("All lines", _format_counts(scores["recall"]), ""))
    if scores["key_fields"][1]:
        rows.append(("Key fields", "", _format_counts(scores["key_fields"])))
    return format_table(("Field", "Hit rate at IoU 0.5", "Exact match"), rows)


def get_experiment_scores(results: Results, name: str) -> MetricsRecord:
    """Return the scores of the experiment `name`, or an empty dict if it has no result."""
    return results.get(name, {}).get("scores", {})


def get_main_scores_by_iteration(results: Results) -> dict[int, MetricsRecord]:
    """Return the scores of the VGG16 CTPN by training step, or an empty dict without its run."""
    run = get_main_run(results)
    return get_scores_by_iteration(run) if run else {}


def _format_detection_cells(scores: MetricsRecord) -> list[str]:
    return [f"{compute_rate(scores[metric]):.1%}" for metric in _DETECTION_METRICS]


def _build_recognizer_rows(results: Results) -> Iterator[Sequence[str]]:
    for name, run in results.items():
        if not name.startswith("crnn-"):
            continue
        run_cells = [
            f"`{name.removeprefix('crnn-')}`",
            f"{run['parameters'] / 1e6:.1f}M",
            f"{run['history']['step'][-1]:,.0f}",
        ]
        for decoder, leading_cells in (("greedy", run_cells), ("beam", [""] * len(run_cells))):
            accuracy_cells = (
                "{lines:.1%}, {characters:.1%}".format(**run["scores"][set_name][decoder])
                for set_name in _LINE_SETS
            )
            yield *leading_cells, decoder, *accuracy_cells


def _build_model_format_rows(results: Results) -> Iterator[Sequence[object]]:
    for name, result in results.items():
        if name.startswith("formats-"):
            for model_format, scores in result["scores"].items():
                yield (
                    f"`{name.removeprefix('formats-')}`",
                    model_format,
                    scores["megabytes"],
                    f"{scores['ms']:,.0f}",
                    _format_counts(scores["key_fields"]),
                )


def _format_hits_by_field(results: Results) -> str:
    columns: dict[str, MetricsRecord] = {
        "Real pages": get_experiment_scores(results, "fields-real"),
        "Real pages, detector only": (get_main_run(results) or {}).get("scores", {}),
        "Generated pages": get_experiment_scores(results, "fields-generated"),
    }
    columns = {title: scores for title, scores in columns.items() if scores}
    rows = {
        f"`{key}`": [scores["hits"].get(key) for scores in columns.values()] for key in KEY_FIELDS
    }
    rows["Key fields read exactly"] = [scores.get("key_fields") for scores in columns.values()]
    return format_table(
        ("Hit rate at IoU 0.5", *columns),
        (
            (title, *(_format_counts(counts) if counts else "" for counts in cells))
            for title, cells in rows.items()
            if any(cells)
        ),
    )


def format_comparison_tables(results: Results) -> dict[str, str]:
    """Return the tables of stored results by title. A table without results is an empty string."""
    return {
        "CTPN against RPN": format_rpn_comparison(results),
        "Detectors after 3,000 iterations": format_table(
            ("Detector", *_DETECTION_COLUMNS, "Classification loss"),
            (
                (
                    title,
                    *_format_detection_cells(run["scores"]),
                    f"{mean(get_final_losses(run, 'classification')):.3f}",
                )
                for name, title in _DETECTOR_TITLES.items()
                if (run := results.get(name))
            ),
        ),
        "VGG16 by field": _format_hits_by_field(results),
        "VGG16 by iteration": format_table(
            ("Iterations", *_DETECTION_COLUMNS),
            (
                (f"{step:,}", *_format_detection_cells(scores))
                for step, scores in get_main_scores_by_iteration(results).items()
            ),
        ),
        "VGG16 by input size": format_table(
            ("Long side", *_DETECTION_COLUMNS, "Median ms"),
            (
                (long_side, *_format_detection_cells(scores), f"{scores['ms']:,}")
                for long_side, scores in get_experiment_scores(results, "input-sizes").items()
            ),
        ),
        "VGG16 by joining rule": format_table(
            ("Rule", *_DETECTION_COLUMNS),
            (
                (_RULE_TITLES[name], *_format_detection_cells(scores))
                for name, scores in get_experiment_scores(results, "joining").items()
            ),
        ),
        "Recognizers after 30 minutes: line accuracy, character accuracy": format_table(
            ("Recipe", "Parameters", "Steps", "Decoding", *map(str.capitalize, _LINE_SETS)),
            _build_recognizer_rows(results),
        ),
        SCENE_TABLE_TITLE: format_scene_table(results),
        "Formats": format_table(
            ("Network", "Format", "MB", "Mean network ms per page", "Key fields"),
            _build_model_format_rows(results),
        ),
    }
