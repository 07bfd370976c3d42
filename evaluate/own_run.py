"""The measurements that check the papers' claims on a user's own weights."""

from collections.abc import Sequence
from pathlib import Path

from ctpn_tf.detector import Detector
from datasets.annotations.loader import DatasetError
from evaluate import detection, lines
from evaluate.distortions import UNDISTORTED
from evaluate.ground_truth import load_boxed_pages, load_labelled_pages
from evaluate.photos import score_distortions
from evaluate.records import MetricsRecord
from evaluate.report.checks import FULL_LONG_SIDE_PX, REDUCED_LONG_SIDE_PX, select_early_step
from evaluate.report.verdicts import MIN_PAGE_COUNT
from evaluate.run_files import find_snapshots, is_training_data
from license_ocr import Reader
from ocr_core.samples import PageSample

_ROTATION_NAMES = (UNDISTORTED, "turned 90", "turned 180", "turned 270")


def _score_input_sizes(
    detector: Detector, pages: Sequence[PageSample], default_scores: MetricsRecord
) -> MetricsRecord:
    return {
        str(long_side): default_scores
        if long_side == detector.config.long_side
        else detection.score_detector(detector, pages, long_side)
        for long_side in (REDUCED_LONG_SIDE_PX, FULL_LONG_SIDE_PX)
    }


def _score_early_snapshot(
    run: MetricsRecord, run_directory: Path, pages: Sequence[PageSample]
) -> dict[int, MetricsRecord]:
    snapshots = find_snapshots(run_directory)
    step = select_early_step(list(snapshots), run["history"]["step"][-1])
    return {step: detection.score_detector(Detector.open(snapshots[step]), pages)} if step else {}


def measure_weights(
    detector_path: Path,
    recognizer_path: Path,
    run: MetricsRecord | None,
    directory: Path,
    include_unlabelled: bool = False,
) -> MetricsRecord:
    """Take every measurement that the weights, their run and the pages allow.

    Args:
        detector_path: The detector's model file.
        recognizer_path: The recognizer's model file.
        run: The result of `load_detector_run`.
        directory: The pages to measure on.
        include_unlabelled: Also use images without labels, where none are needed.

    Returns:
        Any of `run`, `joining`, `input_sizes`, `rotations`, `parameters` and `lines`. `skipped`
        gives the reason for each of the others, and `is_training_data` says whether the run
        trained on `directory`.
    """
    reader, pages = Reader(detector_path, recognizer_path), load_boxed_pages(directory)
    values: MetricsRecord = {"is_training_data": is_training_data(detector_path.parent, directory)}
    skipped: dict[str, str] = {}
    config = reader.detector.config

    if run:
        values["run"] = run
    else:
        skipped["run"] = "there is no history.json beside the detector"

    if len(pages) < MIN_PAGE_COUNT:
        reason = f"a verdict needs {MIN_PAGE_COUNT} pages with boxes, got {len(pages)}"
        skipped |= dict.fromkeys(("joining", "input_sizes"), reason)
    else:
        scores_by_rule = detection.score_joining_rules(reader.detector, pages, detection.JOIN_RULES)
        scores = scores_by_rule["ours"]
        if run:
            snapshots = _score_early_snapshot(run, detector_path.parent, pages)
            values["run"] = run | {"scores": scores, "snapshots": snapshots}
        if config.anchor_widths:
            skipped["joining"] = "an RPN has no side-refinement"
        else:
            values["joining"] = scores_by_rule
        if config.fixed_size:
            skipped["input_sizes"] = "the export has a fixed input size"
        else:
            values["input_sizes"] = _score_input_sizes(reader.detector, pages, scores)

    images = load_labelled_pages(directory, include_unlabelled=include_unlabelled)
    if len(images) < MIN_PAGE_COUNT:
        skipped["rotations"] = f"a verdict needs {MIN_PAGE_COUNT} pages, got {len(images)}"
    else:
        records = {image.path: image.record for image in images}
        values["rotations"] = score_distortions(reader, records, _ROTATION_NAMES)

    if recognizer_path.suffix == ".keras":
        values["parameters"] = lines.count_parameters(recognizer_path)
    else:
        skipped["parameters"] = "give `--recognizer` as a .keras file"

    try:
        values["lines"] = lines.score_recognizer(reader.recognizer, directory)
    except DatasetError:
        skipped["lines"] = "no box has a transcription"
    return values | {"skipped": skipped}
