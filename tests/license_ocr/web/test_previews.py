import base64
import io

import numpy as np
import pytest
from PIL import Image

from license_ocr import Page
from license_ocr.ocr.images import PageImage
from license_ocr.schema.results import Line
from license_ocr.web.previews import build_preview


def build_page(rotation=0, lines=()):
    return Page(None, 1, False, None, None, rotation, [], {}, {}, list(lines))


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_boxes_follow_the_scaled_and_rotated_image(rotation):
    image = np.full((100, 200, 3), 255, np.uint8)
    image[10:30, 20:60] = 0
    line = Line("a", 1.0, [[40, 20], [120, 20], [120, 60], [40, 60]])
    preview = build_preview(build_page(rotation, [line]), PageImage(image, scale=2), False)
    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(preview["image"]))).convert("L"))
    rows, columns = np.nonzero(pixels < 128)
    box = np.array(preview["line_boxes"][0])
    assert [*box.min(0), *box.max(0)] == [
        columns.min(),
        rows.min(),
        columns.max() + 1,
        rows.max() + 1,
    ]


@pytest.mark.parametrize(
    ("size", "expected"), [((2800, 2100), (2000, 1500)), ((1200, 6000), (1000, 5000))]
)
def test_an_elongated_image_keeps_a_legible_width(size, expected):
    preview = build_preview(build_page(), PageImage(np.zeros((*size[::-1], 3), np.uint8)), False)
    assert (preview["width"], preview["height"]) == expected
