"""Score a detector on word boxes with DetEval (Wolf and Jolion 2006), the ICDAR 2013 protocol."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ctpn_tf.detector import Detector
from datasets.annotations.loader import load_annotated_pages
from evaluate.cli import exit_on_input_error
from evaluate.metrics import Counts, compute_bounds, compute_intersection_areas
from license_ocr.models import DEFAULT_DETECTOR
from license_ocr.ocr.images import load_image
from ocr_core.samples import Array, PageSample, TextBox

# Fraction of a ground-truth box that must be covered.
MIN_AREA_RECALL = 0.8
# Fraction of a predicted box that must be text.
MIN_AREA_PRECISION = 0.4
# Weight of a one-to-many match. One-to-one and many-to-one matches have weight 1.
SPLIT_MATCH_WEIGHT = 0.8
_AREA_EPSILON = 1e-9


def _compute_area_ratios(expected: Array, predicted: Array) -> tuple[Array, Array]:
    """Return the pairwise area recall and area precision of two arrays of bounds."""
    intersections = compute_intersection_areas(expected, predicted)
    expected_areas, predicted_areas = (
        np.maximum((bounds[:, 2:] - bounds[:, :2]).prod(1), _AREA_EPSILON)
        for bounds in (expected, predicted)
    )
    return intersections / expected_areas[:, None], intersections / predicted_areas


@dataclass
class DetEval:
    """Weighted match counts, accumulated over pages."""

    recall_sum: float = 0.0
    precision_sum: float = 0.0
    expected_count: int = 0
    predicted_count: int = 0
    # The (weighted matches, boxes) of each page, under "precision" and "recall".
    page_counts: dict[str, list[Counts]] = field(
        default_factory=lambda: {"precision": [], "recall": []}
    )

    def add(self, boxes: Sequence[TextBox], polygons: Sequence[Array]) -> None:
        """Score one page's predicted `polygons` against its ground-truth `boxes`."""
        expected = compute_bounds([box.points for box in boxes if not box.ignore])
        ignored = compute_bounds([box.points for box in boxes if box.ignore])
        predicted = compute_bounds(polygons)
        is_ignored = (_compute_area_ratios(ignored, predicted)[1] > MIN_AREA_PRECISION).any(0)
        predicted = predicted[~is_ignored]
        previous_recall_sum, previous_precision_sum = self.recall_sum, self.precision_sum
        self.expected_count += len(expected)
        self.predicted_count += len(predicted)
        recall, precision = _compute_area_ratios(expected, predicted)

        def record_match(rows: Array, columns: Array, weight: float) -> None:
            self.recall_sum += weight * len(rows)
            self.precision_sum += weight * len(columns)
            recall[rows] = precision[rows] = recall[:, columns] = precision[:, columns] = 0

        meets_thresholds = (recall >= MIN_AREA_RECALL) & (precision >= MIN_AREA_PRECISION)
        overlaps = recall > 0
        is_one_to_one = (overlaps.sum(1, keepdims=True) == 1) & (overlaps.sum(0) == 1)
        rows, columns = np.nonzero(meets_thresholds & is_one_to_one)
        record_match(rows, columns, 1)
        for row in range(len(expected)):
            columns = np.flatnonzero(precision[row] >= MIN_AREA_PRECISION)
            if len(columns) > 1 and recall[row, columns].sum() >= MIN_AREA_RECALL:
                record_match(np.array([row]), columns, SPLIT_MATCH_WEIGHT)
        for column in range(len(predicted)):
            rows = np.flatnonzero(recall[:, column] >= MIN_AREA_RECALL)
            if precision[rows, column].sum() >= MIN_AREA_PRECISION:
                record_match(rows, np.array([column]), 1)
        for name, match_sum, count in (
            ("precision", self.precision_sum - previous_precision_sum, len(predicted)),
            ("recall", self.recall_sum - previous_recall_sum, len(expected)),
        ):
            self.page_counts[name].append((round(match_sum, 1), count))

    def compute_scores(self) -> tuple[float, float, float]:
        """Return precision, recall and F-measure."""
        precision = self.precision_sum / max(self.predicted_count, 1)
        recall = self.recall_sum / max(self.expected_count, 1)
        return precision, recall, 2 * precision * recall / (precision + recall or 1)


def score_word_detection(
    detector: Detector, pages: Sequence[PageSample], long_side: int | None = None
) -> DetEval:
    """Return the match counts of `detector` on `pages`.

    `long_side` is the input size in pixels, and defaults to the model's.
    """
    evaluation = DetEval()
    for page in tqdm(pages, disable=None, leave=False):
        image = load_image(page.path)
        lines = detector.detect_lines(image, long_side and long_side / max(image.shape))
        evaluation.add(page.boxes, [line.polygon for line in lines])
    return evaluation


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m evaluate.deteval", description=__doc__)
    parser.add_argument("directory", type=Path, help="annotated images")
    parser.add_argument("--detector", type=Path, default=DEFAULT_DETECTOR)
    parser.add_argument("--long-side", type=int, metavar="PIXELS", help="default: the model's")
    args = parser.parse_args(argv)
    with exit_on_input_error(parser):
        evaluation = score_word_detection(
            Detector.open(args.detector), load_annotated_pages(args.directory), args.long_side
        )
    print("precision {:.3f}, recall {:.3f}, F {:.3f}".format(*evaluation.compute_scores()))


if __name__ == "__main__":
    main()
