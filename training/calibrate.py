"""Fit a recognizer's confidence calibration on real pages that it was not trained on."""

import argparse
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

from tqdm import tqdm

from datasets.annotations.loader import DatasetError, load_ground_truth
from datasets.splits import DEFAULT_HOLD_OUT_INTERVAL, load_validation_records
from evaluate import records
from evaluate.distortions import DISTORTIONS, UNDISTORTED
from evaluate.score import Scores
from license_ocr import ImageError, ModelError, Reader
from license_ocr.ocr.images import load_image
from license_ocr.schema.fields import KEY_FIELDS, CalibrationGroup, FieldKey
from license_ocr.validation.calibration import (
    IDENTITY_CALIBRATION,
    Calibration,
    get_calibration_path,
)
from ocr_core.samples import Array
from training.calibration_fit import FOLD_COUNT, FieldSample, cross_validate, fit_calibration

# Model-labelled issue dates of the public licenses, by file digest. Issue dates have no boxes, so
# no network was trained on them, and those of training pages can be used too.
_ISSUE_DATES_PATH = Path(__file__).with_name("issue_dates.json")
# The validation pages alone have too few errors, so distorted copies are read as well.
_VALIDATION_DISTORTIONS = (UNDISTORTED, "skewed", "slanted", "small")
_THRESHOLDS = (0.8, 0.85, 0.9, 0.93, 0.96, 0.98, 0.99)
# Maps every score to 1, so that only the fields with an issue are flagged.
_SATURATED_CALIBRATION = Calibration({group.value: (0, 20) for group in CalibrationGroup})


class _SampleCollector:
    """Reads labelled pages with one recognizer, or with the bundled ones."""

    def __init__(self, recognizer_path: Path | None) -> None:
        self._score_reader, self._issue_reader = (
            Reader(recognizer=recognizer_path, calibration=calibration)
            for calibration in (IDENTITY_CALIBRATION, _SATURATED_CALIBRATION)
        )
        self._issue_dates = json.loads(_ISSUE_DATES_PATH.read_bytes())

    def _read_page(
        self, path: Path, image: Array, record: records.MetricsRecord | None, issue_date: str | None
    ) -> Iterator[FieldSample]:
        page = self._score_reader.read(image)[0]
        if issue_date and (issued := page.fields.get(FieldKey.ISSUED)) and issued.text:
            yield FieldSample(path, FieldKey.ISSUED, issued.confidence, issued.value == issue_date)
        if record:
            scores, fields = Scores(), self._issue_reader.read(image)[0].fields
            scores.add(path, record, [], page)
            for key, score, is_correct in scores.predictions:
                if not (issue_date and key == FieldKey.ISSUED):
                    yield FieldSample(path, key, score, is_correct, fields[key].review)

    def collect_samples(
        self, directory: Path, hold_out_interval: int, distortions: Sequence[str]
    ) -> Iterator[FieldSample]:
        """Yield the fields of the held-out pages under `distortions`, and every known issue date."""
        validation_records = load_validation_records(directory, hold_out_interval)
        for path in tqdm(load_ground_truth(directory), disable=None):
            record = validation_records.get(path)
            issue_date = self._issue_dates.get(records.compute_digest(path))
            if record or issue_date:
                image = load_image(path)
                for name in distortions if record else (UNDISTORTED,):
                    distorted = DISTORTIONS[name].apply(Random(path.name), image)
                    yield from self._read_page(path, distorted, record, issue_date)


def _print_summary(samples: Sequence[FieldSample], calibration: Calibration) -> None:
    for group, (slope, offset) in calibration.parameters.items():
        outcomes = [sample.is_correct for sample in samples if sample.group == group]
        print(
            f"{group:12} slope {slope}, offset {offset}, "
            f"from {len(outcomes)} samples, {outcomes.count(False)} incorrect"
        )
    key_field_count = sum(sample.key in KEY_FIELDS for sample in samples)
    print(f"\nOf {key_field_count} key fields, in {FOLD_COUNT}-fold cross-validation by page:")
    for threshold, (passed_count, error_count) in cross_validate(samples, _THRESHOLDS).items():
        print(
            f"threshold {threshold:.2f}: {passed_count} unflagged, {error_count} of them incorrect"
        )


def main(argv: Sequence[str] | None = None) -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(prog="python -m training.calibrate", description=__doc__)
    parser.add_argument("directory", type=Path, help="images with a fields.jsonl")
    parser.add_argument(
        "--every",
        type=int,
        default=DEFAULT_HOLD_OUT_INTERVAL,
        metavar="N",
        help="training's --hold-out",
    )
    parser.add_argument(
        "--unseen",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="more labelled images, none of which was trained on; may be repeated",
    )
    parser.add_argument("--recognizer", type=Path, metavar="FILE", help="default: the bundled ones")
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="default: beside the recognizer, where it is read"
    )
    args = parser.parse_args(argv)
    output_path = args.out or get_calibration_path(args.recognizer)
    try:
        collector, interval = _SampleCollector(args.recognizer), max(args.every, 1)
        samples = list(collector.collect_samples(args.directory, interval, _VALIDATION_DISTORTIONS))
        for directory in args.unseen:
            samples += collector.collect_samples(directory, 1, (UNDISTORTED,))
        calibration = fit_calibration(samples)
        records.save_record(dict(calibration.parameters), output_path)
    except (DatasetError, ImageError, ModelError, OSError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")
    _print_summary(samples, calibration)
    print(f"\nWrote {output_path}")


if __name__ == "__main__":
    main()
