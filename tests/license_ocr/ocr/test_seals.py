from random import Random

import cv2
import numpy as np
import pytest

from datasets.rendering import overlays
from datasets.rendering.canvas import composite_mask
from license_ocr.ocr.images import PageImage
from license_ocr.ocr.seals import ARC_DEGREES, Arc, Seal, SealPatch, iter_seals
from license_ocr.ocr.views import View

RED, BLACK = (225, 45, 55), (40, 40, 40)
RADIUS_PX = 80


def render_seals(fonts, *seals):
    image, rng = np.full((400, 600, 3), 235, np.uint8), Random(0)
    seal_mask = overlays.render_seal(rng, fonts.sample_style(rng), "福州市市场监督管理局")
    for x, y, color in seals:
        mask = np.zeros(image.shape[:2], np.uint8)
        scale = RADIUS_PX / (overlays.SEAL_RING_RADIUS * len(seal_mask))
        overlays.paste_centered(mask, seal_mask, x, y, scale)
        composite_mask(image, mask, color, 0.8)
    return image


def find_seals(image):
    view = View.from_image(PageImage(image))
    return list(iter_seals(view, np.array([0, 0, *view.size]), 45, 130))


@pytest.mark.parametrize("color", [RED, BLACK])
@pytest.mark.parametrize("stretch", [1, 1.2])
def test_ring_is_fitted(fonts, color, stretch):
    image = cv2.resize(render_seals(fonts, (250, 210, color)), None, fx=stretch, fy=1)
    (seal,) = find_seals(image)
    assert seal.is_red == (color == RED)
    assert seal.center == pytest.approx([250 * stretch, 210], abs=3)
    assert seal.axes == pytest.approx(np.diag([stretch, 1]) * RADIUS_PX, abs=4)


def test_red_seal_precedes_black_seal(fonts):
    seals = find_seals(render_seals(fonts, (150, 200, BLACK), (400, 180, RED)))
    assert [round(seal.center[0], -1) for seal in seals] == [400, 150]


def test_text_and_noise_have_no_seal():
    image = np.random.default_rng(0).normal(200, 6, (400, 600, 3)).astype(np.uint8)
    for y in range(30, 400, 32):
        cv2.putText(image, "No 0 or O is a seal: 2019-09-16", (20, y), 0, 1, BLACK, 2)
    assert find_seals(image) == []


def test_arc_is_unwrapped_clockwise_with_its_outer_edge_on_top():
    image = np.full((240, 240, 3), 255, np.uint8)
    cv2.circle(image, (120 + 85, 120), 3, (0, 0, 0), -1)
    patch = SealPatch(image, Seal(np.full(2, 120.0), 100 * np.eye(2)))
    line = patch.unwrap_arc(Arc(1, 0.4, 10))
    assert line.shape == (32, 320, 3)
    assert np.argwhere(line[..., 0] < 128).mean(0) == pytest.approx(
        [8, 320 * (0.5 + 90 / ARC_DEGREES)], abs=1.5
    )
