from random import Random

import cv2
import numpy as np
import pytest

from license_ocr.ocr.polarity import estimate_light_text_logit, make_text_dark


@pytest.mark.parametrize("margin_px", [0, 4])
@pytest.mark.parametrize("outline_level", [None, 250])
@pytest.mark.parametrize("text", ["人民广场", "HOTEL", "0571-8888"])
def test_text_becomes_dark(fonts, text, outline_level, margin_px):
    mask = fonts.sample_style(Random(0), "hei").render_text(text)[0]
    left, top, width, height = cv2.boundingRect(mask)
    mask = np.pad(mask[top : top + height, left : left + width], margin_px)
    line = np.tile(np.linspace(150, 190, mask.shape[1]), (len(mask), 1))
    if outline_level:
        line += cv2.dilate(mask, np.ones((3, 3), np.uint8)) / 255 * (outline_level - line)
    line = (line + mask / 255 * (30 - line)).astype(np.uint8)
    assert np.array_equal(make_text_dark(line), line)
    assert np.array_equal(make_text_dark(255 - line), line)


@pytest.mark.parametrize("shape", [(32, 1), (1, 1), (32, 7), (48, 300)])
def test_inversion_negates_the_logit(shape):
    line = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    logit = estimate_light_text_logit(line)
    assert estimate_light_text_logit(255 - line) == pytest.approx(-logit, abs=1e-3)


def test_uniform_line_has_no_polarity():
    assert estimate_light_text_logit(np.full((32, 90), 77, np.uint8)) == pytest.approx(0, abs=1e-6)
