"""Loading of a directory of annotated images, in any mix of the supported formats."""

import json
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from datasets.annotations import formats
from datasets.annotations.delimited import read_delimited
from datasets.annotations.formats import Annotation
from datasets.annotations.image_sizes import map_boxes_to_image
from datasets.annotations.pairing import GROUND_TRUTH_PREFIX, ImageIndex
from datasets.input_files import DatasetError, read_rows, report_errors_at
from ocr_core.samples import PageSample, TextBox

__all__ = ["DatasetError", "NoAnnotationsError", "load_annotated_pages", "load_ground_truth"]

# Shape names are transcriptions if more than this fraction of them are distinct.
MIN_DISTINCT_NAME_FRACTION = 0.5

_PAGE_LISTING, _LINE_LISTING = "label.txt", "rec_gt.txt"
_NAMED_SHAPE_PARSERS: dict[str, Callable[[Path], list[Annotation]]] = {
    ".xml": formats.read_voc,
    ".json": formats.read_labelme,
}
_DELIMITED_SUFFIXES = (".txt", ".tsv", ".csv")
_CLASS_NAME = re.compile("[a-z_ ]+")


class NoAnnotationsError(DatasetError):
    """A directory has no annotation files."""


def load_annotated_pages(directory: Path) -> list[PageSample]:
    """Return every annotated image under `directory`, with boxes in its decoded pixels.

    Label.txt takes precedence over an image's other annotation files. Annotations without an
    image are skipped, with a warning on standard error.

    Raises:
        NoAnnotationsError: `directory` has no annotation files.
        DatasetError: An annotation is invalid or ambiguous, or none has an image.
    """
    if not directory.is_dir():
        raise DatasetError(f"{directory}: no such directory")
    files = sorted(
        path
        for path in directory.rglob("*")
        if path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(directory).parts)
    )
    index = ImageIndex(directory, files)
    listed, sidecars = _read_listings(files), _read_sidecars(files, index)
    annotations = listed + sidecars
    if not annotations:
        raise NoAnnotationsError(f"{directory}: no annotation files found")
    image_paths = index.pair_annotations(listed, sidecars)
    if unpaired := [annotation for annotation in annotations if annotation not in image_paths]:
        name = unpaired[0].image_path if unpaired[0] in listed else unpaired[0].source.stem
        example = f"{unpaired[0].location}: no image found for {name}"
        if not image_paths:
            raise DatasetError(example)
        print(f"Skipped {len(unpaired)} annotations without an image. {example}", file=sys.stderr)

    selected: dict[Path, Annotation] = {}
    for annotation in annotations:
        if path := image_paths.get(annotation):
            _check_consistency(selected.setdefault(path, annotation), annotation, path)
    return [
        PageSample(path, map_boxes_to_image(annotation, path), annotation.is_line)
        for path, annotation in selected.items()
    ]


def _read_listings(files: Sequence[Path]) -> list[Annotation]:
    page_listings = {
        path for path in files if path.name.lower() == _PAGE_LISTING and not _is_class_list(path)
    }
    listing_directories = {path.parent for path in page_listings}
    annotations = []
    for path in files:
        if path in page_listings:
            annotations += formats.read_label_txt(path)
        # The crops that PPOCRLabel exports repeat the lines of its Label.txt.
        elif path.name.lower() == _LINE_LISTING and path.parent not in listing_directories:
            annotations += formats.read_rec_gt(path)
    return annotations


def _is_class_list(path: Path) -> bool:
    """Return True if no row has a file suffix or a tab, as in labelme's list of class names."""
    return not any("." in row or "\t" in row for _, row in read_rows(path))


def _read_sidecars(files: Sequence[Path], index: ImageIndex) -> list[Annotation]:
    annotations: list[Annotation] = []
    named_boxes: list[TextBox] = []
    for path in files:
        suffix = path.suffix.lower()
        if parser := _NAMED_SHAPE_PARSERS.get(suffix):
            for annotation in parser(path):
                annotations.append(annotation)
                named_boxes += [box for box in annotation.boxes if not box.text]
        # Other text files, such as classes.txt, are not annotations.
        elif (
            suffix in _DELIMITED_SUFFIXES
            and path.name.lower() not in (_PAGE_LISTING, _LINE_LISTING)
            and (index.has_stem(path.stem) or path.stem.lower().startswith(GROUND_TRUTH_PREFIX))
        ):
            annotations += read_delimited(path)
    _convert_names_to_text(named_boxes)
    return annotations


def _convert_names_to_text(boxes: Sequence[TextBox]) -> None:
    """Treat the names of VOC and labelme shapes as transcriptions, unless they are class names."""
    if len({box.key for box in boxes}) > MIN_DISTINCT_NAME_FRACTION * len(boxes):
        for box in boxes:
            if not _CLASS_NAME.fullmatch(box.key):
                box.text, box.key = box.key, "other"


def _get_format_name(annotation: Annotation) -> str:
    name = annotation.source.name.lower()
    return name if name in (_PAGE_LISTING, _LINE_LISTING) else annotation.source.suffix.lower()


def _check_consistency(first: Annotation, second: Annotation, image_path: Path) -> None:
    """Reject two different annotations of one image, unless their formats differ."""
    if _get_format_name(first) != _get_format_name(second):
        return
    if len(first.boxes) != len(second.boxes) or any(
        box.text != other.text or not np.array_equal(box.points, other.points)
        for box, other in zip(first.boxes, second.boxes, strict=True)
    ):
        raise DatasetError(
            f"{first.location} and {second.location} annotate {image_path} differently; "
            "remove one of them"
        )


def load_ground_truth(directory: Path) -> dict[Path, dict[str, Any]]:
    """Return the rows of `directory`/fields.jsonl, by image path.

    Raises:
        DatasetError: The file is empty, a row is invalid, or two rows contradict each other.
        OSError: The file cannot be opened.
    """
    path = directory / "fields.jsonl"
    records: dict[Path, dict[str, Any]] = {}
    for location, row in read_rows(path):
        with report_errors_at(location):
            record = json.loads(row)
            if not isinstance(record, dict):
                raise ValueError("expected one JSON object on each line")
            if not isinstance(record["file"], str) or not isinstance(record["fields"], dict):
                raise ValueError('"file" must be a string and "fields" an object')
            for key, text in record["fields"].items():
                if not isinstance(text, str | None):
                    raise ValueError(f"field {key!r} must be a string or null")
            image_path = directory / formats.parse_stored_path(record["file"])
            if records.setdefault(image_path, record) != record:
                raise ValueError(f"{record['file']} already has a different row; remove one")
    if not records:
        raise DatasetError(f"{path}: the file is empty")
    return records
