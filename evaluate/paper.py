"""Score a detector and a recognizer, and write a report that compares them with the papers."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from datasets.annotations.loader import DatasetError
from datasets.generate import GenerationOptions, get_cached_pages
from datasets.pages.layouts import LAYOUTS
from evaluate import records
from evaluate.cli import add_template_argument, exit_on_input_error
from evaluate.ground_truth import compute_label_digest
from evaluate.own_run import measure_weights
from evaluate.records import ROOT, MetricsRecord
from evaluate.report.claims import check_own_claims, format_findings
from evaluate.report.document import write_report
from evaluate.report.scene_comparison import SCENE_TABLE_TITLE, format_scene_table
from evaluate.report.tables import format_field_table
from evaluate.run_files import load_detector_run
from evaluate.score import score_directory
from evaluate.template import LayoutTemplate, load_template
from license_ocr import Reader

DETECTOR_CHECKPOINT = ROOT / "checkpoints/ctpn_vgg16.keras"
RECOGNIZER_CHECKPOINT = ROOT / "checkpoints/crnn_lite.keras"
TEST_PAGE_COUNT = 5 * len(LAYOUTS)
# No run trains on this seed. The pages use only the fonts and text that pip installs.
_TEST_SET = GenerationOptions(seed=-3, layouts=tuple(LAYOUTS))


def _get_test_directory(directory: Path | None, page_count: int) -> Path:
    return directory or get_cached_pages(_TEST_SET, page_count)


def score_weights(
    detector: Path,
    recognizer: Path,
    directory: Path | None = None,
    page_count: int = TEST_PAGE_COUNT,
    template: LayoutTemplate | None = None,
) -> MetricsRecord:
    """Score a pair of models end to end.

    Args:
        detector: The detector's model file.
        recognizer: The recognizer's model file.
        directory: A labelled directory. Defaults to the generated test set.
        page_count: The size of the generated test set.
        template: The ground truth for the images that have no boxes.

    Returns:
        The `scores`, with the digests of the `weights` and `labels` and a description of the `pages`.
    """
    reader = Reader(detector, recognizer)
    data_directory = _get_test_directory(directory, page_count)
    scores = score_directory(reader, data_directory, template=template).to_dict()
    return {
        "weights": {
            f"{network.config.name} ({path.name})": records.compute_digest(path)
            for network, path in ((reader.detector, detector), (reader.recognizer, recognizer))
        },
        "pages": f"the pages in {directory.resolve().name}" if directory else "generated pages",
        "labels": compute_label_digest(data_directory, template),
        "scores": scores,
    }


def _load_report(path: Path) -> MetricsRecord:
    report = records.load_record(path)
    if missing_keys := {"weights", "labels", "scores"} - report.keys():
        raise DatasetError(f"{path} is not a report.json: missing keys {sorted(missing_keys)}")
    return report


def _create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m evaluate.paper", description=__doc__)
    parser.add_argument(
        "--detector", type=Path, default=DETECTOR_CHECKPOINT, help="default: the shipped VGG16"
    )
    parser.add_argument(
        "--recognizer",
        type=Path,
        default=RECOGNIZER_CHECKPOINT,
        help="default: the shipped crnn_lite",
    )
    parser.add_argument(
        "--data",
        type=Path,
        metavar="DIR",
        help="images with a fields.jsonl, boxes, or both; default: generated pages",
    )
    add_template_argument(parser)
    parser.add_argument(
        "--pages",
        type=int,
        default=TEST_PAGE_COUNT,
        metavar="N",
        help="number of pages to generate",
    )
    parser.add_argument(
        "--earlier",
        type=Path,
        metavar="FILE",
        help="the baseline report.json; default: the one in --out, else a stored result",
    )
    parser.add_argument(
        "--results",
        type=Path,
        default=records.RESULTS_DIRECTORY,
        metavar="DIR",
        help="the results of training.compare",
    )
    parser.add_argument("--out", type=Path, default=Path("runs/report"), metavar="DIR")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    parser = _create_parser()
    args = parser.parse_args(argv)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    if args.pages < 1:
        parser.error(f"--pages must be positive, got {args.pages}")
    if not args.results.is_dir():
        parser.error(f"--results must be a directory, got {args.results}")
    if args.template and not args.data:
        parser.error("--template requires --data")
    with exit_on_input_error(parser):
        results = records.load_results(args.results)
        if args.earlier:
            candidates = [_load_report(args.earlier)]
        else:
            candidates = [*map(_load_report, args.out.glob("report.json")), *results.values()]
        template = args.template and load_template(args.template)
        run = load_detector_run(args.detector)
        current = score_weights(args.detector, args.recognizer, args.data, args.pages, template)
        # The stored results already have these measurements for the shipped weights.
        if args.data or (args.detector, args.recognizer) != (
            DETECTOR_CHECKPOINT,
            RECOGNIZER_CHECKPOINT,
        ):
            directory = _get_test_directory(args.data, args.pages)
            current |= measure_weights(
                args.detector, args.recognizer, run, directory, template is not None
            )
        baseline = next(
            (report for report in candidates if report.get("labels") == current["labels"]), None
        )
        write_report(current, baseline, results, args.out)
    print(format_field_table(current["scores"], baseline and baseline["scores"]))
    print(f"\n{format_findings(check_own_claims(current))}")
    if scene_table := format_scene_table(results):
        print(f"\n{SCENE_TABLE_TITLE}\n\n{scene_table}")
    print(f"\nReport: {args.out / 'report.md'}")


if __name__ == "__main__":
    main()
