"""Images of results: a page annotated with its boxes, and crops of single boxes."""

import base64

import cv2
import numpy as np

from license_ocr.ocr.images import PageImage
from license_ocr.schema.results import Box, Page
from ocr_core.cropping import crop_line
from ocr_core.geometry import measure_line
from ocr_core.samples import Array

JPEG_QUALITY = 85
# Review crops, in output pixels. A line is enlarged to at least the minimum line height.
MIN_CROP_LINE_HEIGHT = 44
MIN_CROP_HEIGHT, MAX_CROP_SIDE = 8, 900
# A review crop's margin as a fraction of the line height, which is capped at a fraction of the
# page's long side.
CROP_MARGIN_FRACTION = 0.25
MAX_LINE_HEIGHT_FRACTION = 0.03
# The page size, in pixels, at which the stroke widths below apply.
STROKE_REFERENCE_SIDE = 1400
LINE_STROKE_WIDTH, FIELD_STROKE_WIDTH = 1, 2
LINE_COLOR, FIELD_COLOR, REVIEW_COLOR = (70, 130, 230), (0, 150, 60), (240, 110, 0)


def encode_jpeg(image: Array) -> bytes:
    """Encode the RGB `image` as a JPEG."""
    bgr_image = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr_image, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))[1].tobytes()


def crop_box(page_image: PageImage, box: Box, height: int, margin: float = 0) -> Array:
    """Return `box` rectified to `height` pixels, with `margin` input pixels on every side."""
    points = np.array(box, np.float32)
    x_offset, y_offset = (
        vector / max(float(np.hypot(*vector)), 1) * margin
        for vector in (points[1] - points[0], points[3] - points[0])
    )
    points += np.array(
        [-x_offset - y_offset, x_offset - y_offset, x_offset + y_offset, y_offset - x_offset]
    )
    return crop_line(page_image.image, points / page_image.scale, height)


def encode_box_crop(page_image: PageImage, box: Box, line_count: int = 1) -> bytes:
    """Return a JPEG of `box`, which holds `line_count` lines, at a legible size."""
    width, height = measure_line(np.array(box, np.float32))
    long_side = max(page_image.image.shape) * page_image.scale
    margin = CROP_MARGIN_FRACTION * min(height / line_count, MAX_LINE_HEIGHT_FRACTION * long_side)
    zoom = min(
        max(MIN_CROP_LINE_HEIGHT * line_count / max(height, 1), 1 / page_image.scale),
        MAX_CROP_SIDE / (width + 2 * margin + 1),
    )
    crop_height = max(MIN_CROP_HEIGHT, min(round((height + 2 * margin) * zoom), MAX_CROP_SIDE))
    return encode_jpeg(crop_box(page_image, box, crop_height, margin))


def build_review_crops(page: Page, page_image: PageImage) -> dict[str, str]:
    """Return the base64 JPEG of each field of `page` that needs review, by field key."""
    return {
        key: base64.b64encode(
            encode_box_crop(page_image, field.review_box, len(field.lines) or 1)
        ).decode()
        for key, field in page.fields.items()
        if field.review
    }


def draw_boxes(page: Page, page_image: PageImage) -> Array:
    """Return the upright page with lines in blue, fields in green and review fields in orange."""
    image = page_image.image.copy()
    # An elongated screenshot has text of an ordinary size, so its length is ignored.
    stroke_scale = min(max(image.shape), 2 * min(image.shape[:2])) / STROKE_REFERENCE_SIDE

    def draw_box(box: Box, color: tuple[int, int, int], stroke_width: float) -> None:
        points = (np.array(box) / page_image.scale).round().astype(np.int32)
        thickness = max(1, round(stroke_width * stroke_scale))
        cv2.polylines(image, [points], True, color, thickness, cv2.LINE_AA)

    for line in page.lines:
        draw_box(line.box, LINE_COLOR, LINE_STROKE_WIDTH)
    for field in page.fields.values():
        draw_box(field.box, REVIEW_COLOR if field.review else FIELD_COLOR, FIELD_STROKE_WIDTH)
    return rotate_clockwise(image, page.rotation)


def rotate_clockwise(image: Array, rotation: int) -> Array:
    """Rotate `image` clockwise by `rotation`, a multiple of 90 degrees."""
    return cv2.rotate(image, rotation // 90 - 1) if rotation else image
