"""Mapping of boxes from the image size that an annotation states to the decoded image."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image

from datasets.annotations.boxes import normalize_polygon
from datasets.annotations.formats import Annotation
from datasets.input_files import DatasetError
from ocr_core.samples import Array, TextBox

# Resizing rounds each side to whole pixels.
MAX_ROUNDING_ERROR_PIXELS = 1.0

# For each EXIF orientation: whether to swap x and y, and then whether to mirror x and y.
_EXIF_TRANSFORMS = {
    1: (False, (False, False)),
    2: (False, (True, False)),
    3: (False, (True, True)),
    4: (False, (False, True)),
    5: (True, (False, False)),
    6: (True, (True, False)),
    7: (True, (True, True)),
    8: (True, (False, True)),
}


def _read_header(path: Path) -> tuple[Array, int]:
    """Return the width and height after EXIF orientation, and that orientation."""
    pillow_heif.register_heif_opener()
    try:
        with Image.open(path) as image:
            size = np.array(image.size)
            orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
            # Pillow reports a TIFF's size with the orientation already applied.
            is_size_oriented = image.format == "TIFF"
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise DatasetError(f"{path}: cannot read the image size: {error}") from error
    if orientation not in _EXIF_TRANSFORMS:
        return size, 1
    swaps_axes = _EXIF_TRANSFORMS[orientation][0]
    return (size[::-1] if swaps_axes and not is_size_oriented else size), orientation


def _have_same_aspect_ratio(first_size: Array, second_size: Array) -> bool:
    smaller, larger = sorted((first_size, second_size), key=np.max)
    error = np.abs(larger * (smaller.max() / larger.max()) - smaller).max()
    return bool(error <= MAX_ROUNDING_ERROR_PIXELS)


def map_boxes_to_image(annotation: Annotation, image_path: Path) -> list[TextBox]:
    """Return the annotation's boxes in the pixels of the image after EXIF orientation.

    Boxes are scaled if the image was resized, and rotated if the tool ignored the orientation.

    Raises:
        DatasetError: The stated size does not determine where the boxes are.
    """
    if annotation.image_size is None or not annotation.boxes:
        return annotation.boxes
    stated_size = np.array(annotation.image_size)
    size, orientation = _read_header(image_path)
    swaps_axes, mirrored_axes = _EXIF_TRANSFORMS[orientation]
    prefix = f"{annotation.location}: the stated size is {stated_size[0]:g}x{stated_size[1]:g}"
    for number, box in enumerate(annotation.boxes, 1):
        if (box.points.min(0) >= stated_size).any():
            raise DatasetError(f"{prefix}, but box {number} lies outside it; correct the size")

    matches_oriented = _have_same_aspect_ratio(stated_size, size)
    matches_stored = orientation != 1 and _have_same_aspect_ratio(
        stated_size, size[::-1] if swaps_axes else size
    )
    if not matches_oriented and not matches_stored:
        raise DatasetError(
            f"{prefix}, but {image_path} is {size[0]}x{size[1]}; "
            "restore the image that was annotated, or annotate this one"
        )
    if matches_oriented and matches_stored and annotation.may_ignore_exif:
        raise DatasetError(
            f"{prefix}, which does not show whether the boxes follow EXIF orientation "
            f"{orientation} of {image_path}; save the image as the labeling tool displayed it, "
            "without an orientation tag"
        )
    if matches_oriented and (stated_size == size).all():
        return annotation.boxes

    def map_points(points: Array) -> Array:
        fractions = points / stated_size
        if not matches_oriented:
            fractions = fractions[:, ::-1] if swaps_axes else fractions
            fractions = np.where(mirrored_axes, 1 - fractions, fractions)
        return normalize_polygon(fractions * size)

    return [replace(box, points=map_points(box.points)) for box in annotation.boxes]
