import base64
import io

import numpy as np
from PIL import Image

from license_ocr.ocr.images import PageImage
from license_ocr.output.visualization import REVIEW_COLOR, build_review_crops, draw_boxes


def test_only_fields_under_review_are_cropped(build_page):
    image = np.full((100, 150, 3), 255, np.uint8)
    image[10:20, 10:60] = 0  # The fields' box, at half of the input's resolution.
    page = build_page(reasons={"name": "not a name"}, name="甲", address="乙")
    crops = build_review_crops(page, PageImage(image, scale=2))
    assert list(crops) == ["name"]
    crop = np.asarray(Image.open(io.BytesIO(base64.b64decode(crops["name"]))).convert("L"))
    assert crop[len(crop) // 2, 20:-20].max() < 30 and crop[0].min() > 200


def test_the_drawing_is_upright_and_leaves_the_input_unchanged(build_page):
    page_image = PageImage(np.zeros((1000, 1400, 3), np.uint8))
    page = build_page(reasons={"name": "not a name"}, name="甲")
    page.rotation = 90
    drawing = draw_boxes(page, page_image)
    assert drawing.shape == (1400, 1000, 3) and not page_image.image.any()
    assert tuple(drawing[70, 999 - 20]) == REVIEW_COLOR
