"""Parsers of the files that labeling tools save. Each returns one `Annotation` per image."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any
from xml.etree import ElementTree
from xml.parsers.expat import errors as expat_errors

import cv2

from datasets.annotations.boxes import build_box
from datasets.input_files import ENCODING_REMEDY, DatasetError, read_rows, report_errors_at
from ocr_core.samples import TextBox, build_rectangle

_AREA_SHAPES = ("rectangle", "polygon", "rotation", "quadrilateral", "oriented_rectangle")
_SKIPPED_SHAPES = ("circle", "line", "linestrip", "point", "points", "mask", "cuboid")


@dataclass(frozen=True, eq=False)
class Annotation:
    """The boxes of one image, as an annotation file states them.

    Attributes:
        source: The annotation file.
        location: The file and, in a file that lists many images, the line.
        boxes: Boxes in the pixels that the labeling tool displayed.
        image_path: The image's path on the machine that ran the tool; empty if not stated.
        image_size: The width and height that the tool displayed, if stated.
        may_ignore_exif: Whether some versions of the tool ignore the EXIF orientation.
        is_line: Whether the image is a crop of one text line.
    """

    source: Path
    location: str
    boxes: list[TextBox]
    image_path: PurePosixPath = field(default_factory=PurePosixPath)
    image_size: tuple[float, float] | None = None
    may_ignore_exif: bool = False
    is_line: bool = False


def parse_stored_path(text: str) -> PurePosixPath:
    """Parse a Windows or POSIX path from an annotation file."""
    return PurePosixPath(text.strip().replace("\\", "/"))


def _parse_size(width: Any, height: Any) -> tuple[float, float] | None:
    """Return the stated size, or None if it is absent or 0, which tools write when unknown."""
    size = tuple(float(str(value or "").strip() or 0) for value in (width, height))
    if not all(0 <= side < math.inf for side in size):
        raise ValueError(f"the image size must be positive, got {width}x{height}")
    return (size[0], size[1]) if all(size) else None


def _read_listing(path: Path) -> Iterator[tuple[str, PurePosixPath, str]]:
    """Yield the location, the image path and the label of each row."""
    for location, row in read_rows(path):
        name, tab, label = row.lstrip().partition("\t")
        if not tab:
            raise DatasetError(f"{location}: expected an image path, a tab and a label")
        # Spreadsheets quote a cell that contains quotation marks, and double those marks.
        label = label.strip()
        if label.startswith('"') and label.endswith('"') and _is_quoted_cell(name, label):
            label = label[1:-1].replace('""', '"').strip()
        yield location, parse_stored_path(name.strip('"')), label


def _is_quoted_cell(name: str, label: str) -> bool:
    return name.startswith('"') or '""' in label[1:-1] or label == '"[]"'


def read_label_txt(path: Path) -> list[Annotation]:
    """Parse PPOCRLabel's Label.txt.

    Raises:
        DatasetError: A row is invalid.
    """
    annotations = []
    for location, image_path, label in _read_listing(path):
        with report_errors_at(location):
            if not label.startswith("["):
                raise ValueError(
                    "expected a JSON list of boxes after the tab; "
                    "if this file lists line crops and their text, rename it to rec_gt.txt"
                )
            boxes = [
                build_box(
                    shape["points"],
                    shape["transcription"],
                    shape.get("key_cls"),
                    shape.get("difficult"),
                )
                for shape in json.loads(label)
            ]
        annotations.append(Annotation(path, location, boxes, image_path))
    return annotations


def read_rec_gt(path: Path) -> list[Annotation]:
    """Parse PPOCRLabel's list of line crops, rec_gt.txt.

    Raises:
        DatasetError: A row is invalid.
    """
    annotations = []
    for location, image_path, text in _read_listing(path):
        if "\t" in text:
            raise DatasetError(f"{location}: expected 2 columns, an image path and its text")
        box = TextBox(build_rectangle(0, 0, 1, 1), text)
        annotations.append(Annotation(path, location, [box], image_path, is_line=True))
    return annotations


def _parse_xml(path: Path) -> ElementTree.Element:
    """Return the root element, with tags in lower case and without namespaces."""
    try:
        # Scripts declare encodings that do not exist, such as "ANSI".
        root = ElementTree.parse(path, ElementTree.XMLParser(encoding="utf-8")).getroot()
    except ElementTree.ParseError as error:
        message = f"{path}: {error}"
        if error.code == expat_errors.codes[expat_errors.XML_ERROR_INVALID_TOKEN]:
            message += f". If the file is not UTF-8, {ENCODING_REMEDY}"
        raise DatasetError(message) from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    return root


def _parse_voc_object(element: ElementTree.Element) -> TextBox:
    # A <part> has a name and a box of its own.
    values = {
        descendant.tag: descendant.text or ""
        for child in element
        if child.tag not in ("part", "attributes")
        for descendant in child.iter()
    }
    if "cx" in values:
        x, y, width, height, angle = (float(values[tag]) for tag in ("cx", "cy", "w", "h", "angle"))
        points: Any = cv2.boxPoints(((x, y), (width, height), math.degrees(angle)))
    else:
        points = [float(values[tag]) for tag in ("xmin", "ymin", "xmax", "ymax")]
    return build_box(points, "", values["name"], values.get("difficult"))


def read_voc(path: Path) -> list[Annotation]:
    """Parse a LabelImg or roLabelImg file. An object's name becomes its box's `key`.

    Returns:
        One annotation, or none if the file is another kind of XML.

    Raises:
        DatasetError: The file is invalid.
    """
    root = _parse_xml(path)
    if root.tag != "annotation":
        return []
    boxes = []
    for number, element in enumerate(root.iter("object"), 1):
        with report_errors_at(f"{path}: object {number}"):
            boxes.append(_parse_voc_object(element))
    with report_errors_at(f"{path}: size"):
        size = _parse_size(root.findtext("size/width"), root.findtext("size/height"))
    image_path = parse_stored_path(root.findtext("filename", ""))
    return [Annotation(path, str(path), boxes, image_path, size, may_ignore_exif=True)]


def read_labelme(path: Path) -> list[Annotation]:
    """Parse a labelme or X-AnyLabeling file, skipping shapes that cannot enclose a text line.

    Returns:
        One annotation, or none if the file is another kind of JSON.

    Raises:
        DatasetError: The file is invalid.
    """
    with report_errors_at(path):
        document = json.loads(path.read_bytes())
        if not isinstance(document, dict) or "shapes" not in document:
            return []
        shapes = [] if document["shapes"] is None else document["shapes"]
        if not isinstance(shapes, list):
            raise ValueError(f'"shapes" must be a list, got {type(shapes).__name__}')
        size = _parse_size(document.get("imageWidth"), document.get("imageHeight"))
        image_path = parse_stored_path(document.get("imagePath") or "")
    boxes = []
    for number, shape in enumerate(shapes, 1):
        with report_errors_at(f"{path}: shape {number}"):
            shape_type = shape.get("shape_type") or "polygon"
            if shape_type in _AREA_SHAPES:
                text = shape.get("description") or shape.get("text")
                boxes.append(
                    build_box(shape["points"], text, shape["label"], shape.get("difficult"))
                )
            elif shape_type not in _SKIPPED_SHAPES:
                raise ValueError(f"unknown shape_type {shape_type!r}")
    return [Annotation(path, str(path), boxes, image_path, size)]
