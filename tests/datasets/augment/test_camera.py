from random import Random

import numpy as np
import pytest

from datasets.augment.camera import simulate_capture
from datasets.pages.license_page import GeneratedPage
from ocr_core.cropping import crop_line
from ocr_core.samples import TextBox, build_rectangle


@pytest.mark.parametrize("seed", range(8))
def test_boxes_follow_the_captured_pixels(fonts, seed):
    image = np.full((560, 800, 3), 255, np.uint8)
    image[260:300, 200:600] = 0
    boxes = [TextBox(build_rectangle(200, top, 600, top + 40)) for top in (260, 310)]
    page = GeneratedPage(image.copy(), boxes, {}, "document")
    captured = simulate_capture(Random(seed), fonts, page, long_side=500)
    black, white = (
        np.median(crop_line(captured.image[..., 1], box.points, 16)) for box in captured.boxes
    )
    assert max(captured.image.shape) == 500
    assert black < white / 2
    assert np.array_equal(page.image, image)
