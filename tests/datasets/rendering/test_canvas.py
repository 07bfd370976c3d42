from random import Random

import cv2
import numpy as np
import pytest

from datasets.rendering.canvas import TextLayer, TextStyle, composite_mask
from datasets.rendering.fonts import FontStyle


def test_box_encloses_justified_text_after_an_offset(fonts):
    layer = TextLayer(Random(0), 400, 200)
    style = TextStyle(FontStyle(fonts.faces, fonts.faces), size=0.1)
    assert layer.draw_text(style, "名称", 0.1, 0.5, "label", width=0.5) == pytest.approx(0.6)
    layer.apply_offset(0.1, 0.1, degrees=0)
    left, top, width, height = cv2.boundingRect(layer.mask)
    (box,) = layer.boxes
    margins = [*((left, top) - box.points[0]), *(box.points[2] - (left + width, top + height))]
    assert all(0 < margin < 6 for margin in margins)


@pytest.mark.parametrize(("is_opaque", "expected"), [(False, [100, 0, 0]), (True, [255, 0, 0])])
def test_blend_modes(is_opaque, expected):
    image = np.full((1, 2, 3), 100, np.uint8)
    composite_mask(image, np.array([[255, 0]], np.uint8), (255, 0, 0), is_opaque=is_opaque)
    assert image.tolist() == [[expected, [100, 100, 100]]]
