"""Score a directory: fields against its fields.jsonl, and lines against its boxes or a template."""

import argparse
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from tqdm import tqdm

from datasets.annotations.loader import DatasetError
from evaluate.cli import add_template_argument, exit_on_input_error
from evaluate.ground_truth import load_labelled_pages
from evaluate.metrics import (
    AccuracyCounter,
    HitCounter,
    count_character_errors,
    normalize_field_text,
    remove_punctuation,
)
from evaluate.records import MetricsRecord, save_record
from evaluate.report.error_page import FieldMismatch, write_error_page
from evaluate.report.plots import plot_risk_coverage
from evaluate.report.summary import format_hit_matrix, format_summary
from evaluate.template import LayoutTemplate, load_template
from license_ocr import ImageError, Page, Reader
from license_ocr.ocr.images import load_image
from license_ocr.schema.fields import CODE_KEYS, FIELD_KEYS, KEY_FIELDS, FieldKey
from ocr_core.geometry import compute_polygon_iou
from ocr_core.samples import Array, TextBox

# Data sets may leave these unlabelled although they are printed.
_OPTIONALLY_LABELLED_KEYS = (FieldKey.ISSUED, FieldKey.AUTHORITY, FieldKey.SERIAL_NUMBER)


def _get_line_polygons(page: Page) -> list[Array]:
    return [np.array(line.box, np.float32) for line in page.lines]


@dataclass
class Scores:
    """End-to-end accuracy counts, accumulated over pages."""

    fields: AccuracyCounter = field(default_factory=AccuracyCounter)
    hits: HitCounter = field(default_factory=HitCounter)
    layout_hits: dict[str, AccuracyCounter] = field(
        default_factory=lambda: defaultdict(AccuracyCounter)
    )
    # Key fields that were not flagged for review.
    unflagged_fields: AccuracyCounter = field(default_factory=AccuracyCounter)
    # A page is correct if all of its key fields are.
    pages: AccuracyCounter = field(default_factory=AccuracyCounter)
    # Pages whose key fields are all legible. One is correct if none of them is flagged.
    legible_pages: AccuracyCounter = field(default_factory=AccuracyCounter)
    # The (correct, total) key fields of each page that has a row in fields.jsonl.
    key_field_page_counts: list[tuple[int, int]] = field(default_factory=list)
    page_count: int = 0
    # Labelled key fields that the result has no key for, and that are therefore not flagged.
    missing_field_count: int = 0
    # Unflagged key fields that are not printed on the page.
    unflagged_spurious_count: int = 0
    # By image, the best IoU of each template region with a line.
    template_ious: dict[Path, dict[str, float]] = field(default_factory=dict)
    scope_error_count: int = 0
    scope_length: int = 0
    # Predicted fields that are not printed on the page.
    spurious_field_count: int = 0
    # (key, confidence, is_correct) of each labelled field that has a predicted text.
    predictions: list[tuple[str, float, bool]] = field(default_factory=list)
    mismatches: list[FieldMismatch] = field(default_factory=list)

    def add(self, path: Path, record: MetricsRecord, boxes: Sequence[TextBox], page: Page) -> None:
        """Score one page.

        Args:
            path: The image file.
            record: Its row of fields.jsonl, or an empty dict if it has none. A null field is
                printed but illegible, and not scored.
            boxes: Its ground-truth boxes, which may be empty.
            page: The prediction.
        """
        self.page_count += 1
        self.hits.add_page(boxes, _get_line_polygons(page))
        if boxes:
            self.layout_hits[str(record.get("layout", "all pages"))].update(self.hits.pages[-1])
        if "fields" in record:
            self._add_fields(path, record["fields"], boxes, page)
            self._add_review_flags(record["fields"], page)

    def add_template_ious(self, path: Path, regions: Sequence[TextBox], page: Page) -> None:
        """Record the best IoU of each of the template's `regions` with a line of `page`."""
        polygons = _get_line_polygons(page)
        self.template_ious[path] = {
            region.key: max(
                (compute_polygon_iou(region.points, polygon) for polygon in polygons), default=0
            )
            for region in regions
        }

    def _add_review_flags(self, texts: Mapping[str, str | None], page: Page) -> None:
        labelled_texts = {key: texts[key] for key in KEY_FIELDS if key in texts}
        flags = {key: page.fields[key].review for key in KEY_FIELDS if key in page.fields}
        self.missing_field_count += sum(
            bool(text) and key not in flags for key, text in labelled_texts.items()
        )
        self.unflagged_spurious_count += sum(
            not is_flagged and key not in texts for key, is_flagged in flags.items()
        )
        if labelled_texts and None not in labelled_texts.values():
            # A license that was not found has no flags, but does not pass either.
            self.legible_pages.add("all", page.is_license and not any(flags.values()))

    def _add_fields(
        self, path: Path, texts: Mapping[str, str | None], boxes: Sequence[TextBox], page: Page
    ) -> None:
        page_fields = AccuracyCounter()
        for key in FIELD_KEYS:
            prediction, expected = page.fields.get(key), texts.get(key)
            text = (prediction.text or "") if prediction else ""
            if expected is None:
                is_correct = not text or key in texts or key in _OPTIONALLY_LABELLED_KEYS
                self.spurious_field_count += not is_correct
            elif key == "business_scope":
                expected_scope = remove_punctuation(expected)
                error_count = count_character_errors(expected_scope, remove_punctuation(text))
                self.scope_error_count += error_count
                self.scope_length += len(expected_scope)
                is_correct = not error_count
            else:
                is_correct = normalize_field_text(key, text) == normalize_field_text(key, expected)
                page_fields.add(key, is_correct)
                if key in KEY_FIELDS and prediction and not prediction.review:
                    self.unflagged_fields.add(key, is_correct)
            if prediction and text and expected is not None:
                self.predictions.append((key, prediction.confidence, is_correct))
            if not is_correct:
                expected_polygons = [box.points for box in boxes if box.key == key]
                self.mismatches.append(
                    FieldMismatch(path, key, expected, prediction, expected_polygons)
                )
        self.fields.update(page_fields)
        correct_count, total_count = page_fields.get_counts(*KEY_FIELDS)
        self.key_field_page_counts.append((correct_count, total_count))
        self.pages.add("all", correct_count == total_count)

    def to_dict(self) -> MetricsRecord:
        """Return the content of scores.json, in which each count pair is (correct, total)."""
        correct_count, unflagged_count = self.unflagged_fields.get_counts()
        return {
            "page_count": self.page_count,
            "key_fields": self.fields.get_counts(*KEY_FIELDS),
            "fields": self.fields.get_counts_by_key(FIELD_KEYS),
            "hits": self.hits.get_counts_by_key(FIELD_KEYS),
            "recall": self.hits.get_counts(),
            "hits_by_layout": {
                layout: counter.get_counts_by_key(FIELD_KEYS)
                for layout, counter in sorted(self.layout_hits.items())
            },
            "unflagged": self.unflagged_fields.get_counts(),
            "wrong_unflagged": unflagged_count - correct_count,
            "missing": self.missing_field_count,
            "spurious_unflagged": self.unflagged_spurious_count,
            "unflagged_pages": self.legible_pages.get_counts(),
            "whole_pages": self.pages.get_counts(),
            "scope_errors": (self.scope_error_count, self.scope_length),
            "invented": self.spurious_field_count,
            "template_pages": len(self.template_ious),
            "by_page": {
                "hits": self.hits.get_page_counts_by_key(FIELD_KEYS),
                "key_fields": self.key_field_page_counts,
            },
        }


def _build_template_boxes(
    template: LayoutTemplate, path: Path, record: MetricsRecord, page: Page
) -> list[TextBox]:
    """Return the template's regions, without those of fields that `record` says are not printed."""
    height, width = load_image(path).shape[:2]
    printed_keys = set(record.get("fields", FIELD_KEYS))
    if not printed_keys.isdisjoint(CODE_KEYS):
        printed_keys.update(CODE_KEYS)
    boxes = template.build_boxes(width, height, page.rotation)
    return [box for box in boxes if box.key in printed_keys]


def score_directory(
    reader: Reader,
    directory: Path,
    hold_out_interval: int = 1,
    template: LayoutTemplate | None = None,
) -> Scores:
    """Score `reader` on a labelled directory.

    Args:
        reader: The reader to score.
        directory: Images with a fields.jsonl, boxes in any annotation format, or both.
        hold_out_interval: Score only the pages that training holds out at this interval.
            1 scores every page.
        template: The ground truth for the images that have no boxes.

    Raises:
        DatasetError: An annotation is invalid, or no page can be scored.
        ImageError: An image cannot be decoded.
    """
    labelled_pages = load_labelled_pages(directory, hold_out_interval, template is not None)
    scores = Scores()
    for path, record, boxes in tqdm(labelled_pages, disable=None, leave=False):
        try:
            page = reader.read(path)[0]
        except ImageError as error:
            raise ImageError(f"{path}: {error}") from error
        if boxes is None:
            boxes = _build_template_boxes(template, path, record, page) if template else []
            if boxes:
                scores.add_template_ious(path, boxes, page)
        scores.add(path, record, boxes, page)
    if template and not scores.hits.pages:
        shape = "landscape" if template.is_landscape else "portrait"
        raise DatasetError(f"{directory}: no {shape} page has a field of the template")
    return scores


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m evaluate.score", description=__doc__)
    parser.add_argument("directory", type=Path, help="images with a fields.jsonl, boxes, or both")
    add_template_argument(parser)
    parser.add_argument("--detector", type=Path)
    parser.add_argument("--recognizer", type=Path)
    parser.add_argument(
        "--every",
        type=int,
        default=1,
        metavar="N",
        help="score only the pages that training holds out with --hold-out N",
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("runs/score"),
        metavar="DIR",
        help="output directory for errors.html, coverage.png, scores.json and hits.md",
    )
    args = parser.parse_args(argv)
    with exit_on_input_error(parser):
        template = args.template and load_template(args.template)
        scores = score_directory(
            Reader(args.detector, args.recognizer), args.directory, max(args.every, 1), template
        )
        counts = scores.to_dict()
        args.out.mkdir(parents=True, exist_ok=True)
        write_error_page(scores.mismatches, args.out / "errors.html")
        plot_risk_coverage(scores.predictions, counts).savefig(args.out / "coverage.png")
        save_record(counts, args.out / "scores.json")
        if scores.template_ious:
            matrix = format_hit_matrix(scores.template_ious, args.directory)
            (args.out / "hits.md").write_text(matrix + "\n", "utf-8")
            print(f"IoU by page and field: {args.out / 'hits.md'}", file=sys.stderr)
    print(format_summary(counts))
    print(f"Errors and their crops: {args.out / 'errors.html'}", file=sys.stderr)


if __name__ == "__main__":
    main()
