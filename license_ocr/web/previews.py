"""Build a page's preview: the upright image, its boxes and its crops."""

import base64

import cv2
import numpy as np

from license_ocr.ocr.images import PageImage
from license_ocr.output.visualization import (
    build_review_crops,
    crop_box,
    encode_jpeg,
    rotate_clockwise,
)
from license_ocr.schema.fields import FieldKey
from license_ocr.schema.results import Box, Line, Page
from license_ocr.web.responses import LineCrop, Preview
from ocr_core.scaling import resize_image

LONG_SIDE_PIXELS = 2000
# An elongated image keeps this short side, so that its text stays legible.
MIN_SHORT_SIDE_PIXELS = 1000
MAX_LONG_SIDE_PIXELS = 16_000
# The size of a reduced preview, as a fraction of the three limits above.
REDUCED_SIZE_FRACTION = 0.6
LINE_CROP_HEIGHT_PIXELS = 40
# Their text would be an incorrect label: the issue date's crop often excludes 年, 月 or 日, and
# the authority's crop is a round seal.
_KEYS_WITHOUT_LINE_CROPS = (FieldKey.ISSUED, FieldKey.AUTHORITY)


def _compute_zoom(width: int, height: int, size_fraction: float) -> float:
    short_side, long_side = sorted((width, height))
    zoom = max(LONG_SIDE_PIXELS / long_side, MIN_SHORT_SIDE_PIXELS / short_side)
    return min(1, size_fraction * min(zoom, MAX_LONG_SIDE_PIXELS / long_side))


def _transform_box(box: Box, scale: float, size: tuple[int, int], rotation: int) -> Box:
    """Scale `box`, then rotate it clockwise with an image of `size` (width, height)."""
    points, (width, height) = np.array(box) * scale, size
    for _ in range(rotation // 90):
        points = np.stack([height - points[:, 1], points[:, 0]], 1)
        width, height = height, width
    return [[round(x), round(y)] for x, y in points.tolist()]


def _build_line_crop(page_image: PageImage, line: Line) -> LineCrop:
    image = cv2.cvtColor(crop_box(page_image, line.box, LINE_CROP_HEIGHT_PIXELS), cv2.COLOR_RGB2BGR)
    return {"text": line.text, "image": base64.b64encode(cv2.imencode(".png", image)[1]).decode()}


def _build_line_crops(page: Page, page_image: PageImage) -> dict[str, list[LineCrop]]:
    """Return the crops of each field of a license, or else of each line, by its index."""
    if not page.is_license:
        return {
            str(index): [_build_line_crop(page_image, line)]
            for index, line in enumerate(page.lines)
        }
    return {
        key: [_build_line_crop(page_image, line) for line in field.lines]
        for key, field in page.fields.items()
        if field.lines and key not in _KEYS_WITHOUT_LINE_CROPS
    }


def build_preview(
    page: Page, page_image: PageImage, include_line_crops: bool, is_reduced: bool = False
) -> Preview:
    """Return the preview of `page`.

    Args:
        page: The result.
        page_image: The image that was read.
        include_line_crops: Add the crops that a correction needs.
        is_reduced: Scale the image's size limits by REDUCED_SIZE_FRACTION.
    """
    height, width = page_image.image.shape[:2]
    zoom = _compute_zoom(width, height, REDUCED_SIZE_FRACTION if is_reduced else 1)
    size = (max(1, round(width * zoom)), max(1, round(height * zoom)))
    image = rotate_clockwise(resize_image(page_image.image, size), page.rotation)

    def to_preview_pixels(box: Box) -> Box:
        return _transform_box(box, zoom / page_image.scale, size, page.rotation)

    return {
        "image": base64.b64encode(encode_jpeg(image)).decode(),
        "width": image.shape[1],
        "height": len(image),
        "boxes": {key: to_preview_pixels(field.review_box) for key, field in page.fields.items()},
        "line_boxes": [to_preview_pixels(line.box) for line in page.lines],
        "crops": build_review_crops(page, page_image),
        "line_crops": _build_line_crops(page, page_image) if include_line_crops else {},
    }
