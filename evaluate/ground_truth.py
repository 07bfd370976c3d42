"""The pages of a directory to score, each with whichever labels it has."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from datasets.annotations.loader import DatasetError, NoAnnotationsError, load_annotated_pages
from datasets.annotations.pairing import IMAGE_SUFFIXES
from datasets.splits import load_validation_records, split_pages
from evaluate.records import DIGEST_LENGTH, MetricsRecord, compute_digest
from evaluate.template import LayoutTemplate
from license_ocr.batch.discovery import find_files
from license_ocr.schema.fields import LABEL_FIELDS
from ocr_core.samples import PageSample, TextBox


class LabelledPage(NamedTuple):
    """An image and its ground truth."""

    path: Path
    # Its row of fields.jsonl, or an empty dict.
    record: MetricsRecord
    # None if the image has no annotation.
    boxes: list[TextBox] | None


def load_boxed_pages(directory: Path, hold_out_interval: int = 1) -> list[PageSample]:
    """Return the whole pages that have boxes. A class that is a printed label becomes its key.

    Raises:
        DatasetError: An annotation is invalid.
    """
    try:
        if hold_out_interval == 1:
            pages = load_annotated_pages(directory)
        else:
            pages = split_pages(directory, hold_out_interval)[1]
    except NoAnnotationsError:
        return []
    return [
        replace(
            page, boxes=[replace(box, key=LABEL_FIELDS.get(box.key, box.key)) for box in page.boxes]
        )
        for page in pages
        if not page.is_line
    ]


def _find_images(directory: Path) -> list[Path]:
    # PPOCRLabel exports line crops to crop_img/.
    files = map(Path, find_files([str(directory)], directory.rglob("crop_img")))
    return [path for path in files if path.suffix.lower() in IMAGE_SUFFIXES]


def load_labelled_pages(
    directory: Path, hold_out_interval: int = 1, include_unlabelled: bool = False
) -> list[LabelledPage]:
    """Return the images that have a row in fields.jsonl, boxes in any annotation format, or both.

    Args:
        directory: The directory of images and labels.
        hold_out_interval: Select the pages that training holds out at this interval, or all for 1.
        include_unlabelled: Also return the images without labels, if `hold_out_interval` is 1.

    Raises:
        DatasetError: An annotation is invalid, or there is no page to return.
    """
    boxes = {page.path: page.boxes for page in load_boxed_pages(directory, hold_out_interval)}
    has_records = (directory / "fields.jsonl").is_file()
    records = load_validation_records(directory, hold_out_interval) if has_records else {}
    paths = [*records, *boxes]
    if include_unlabelled and hold_out_interval == 1:
        paths += _find_images(directory)
    if paths:
        return [
            LabelledPage(path, records.get(path, {}), boxes.get(path))
            for path in dict.fromkeys(paths)
        ]
    if hold_out_interval != 1:
        raise DatasetError(
            f"{directory}: no page is held out at an interval of {hold_out_interval}"
        )
    if include_unlabelled:
        raise DatasetError(f"{directory}: no images found")
    raise DatasetError(
        f"{directory}: found neither a fields.jsonl nor pages with boxes. Score unlabelled pages "
        "with --template, and line crops with python -m evaluate.lines"
    )


def compute_label_digest(directory: Path, template: LayoutTemplate | None = None) -> str:
    """Return a digest that identifies the ground truth of `directory`, to match up reports."""
    if not template and (directory / "fields.jsonl").is_file():
        return compute_digest(directory / "fields.jsonl")
    pages = [
        (page.path.name, page.record, [(box.key, box.points.tolist()) for box in page.boxes or ()])
        for page in load_labelled_pages(directory, include_unlabelled=template is not None)
    ]
    regions = template and {key: points.tolist() for key, points in template.regions.items()}
    return hashlib.sha256(json.dumps([pages, regions]).encode()).hexdigest()[:DIGEST_LENGTH]
