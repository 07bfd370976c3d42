from random import Random

import numpy as np
import pytest
from span_helpers import build_page, build_span

from datasets.augment.occlusion import Occluder, occlude_line
from license_ocr.ocr.occlusion import is_blank_occluded, is_line_occluded, is_paper_white
from ocr_core.samples import build_rectangle

PAPER_COLORS = [(253, 240, 231), (160, 155, 148)]
SPAN = build_span("王建国", 200, 100)
FREE_MARGINS = np.full(2, np.inf)


def render_strokes(paper_color, right=260):
    """Return paper with thin vertical strokes on the row of `SPAN`."""
    image = np.full((200, 600, 3), paper_color, np.uint8)
    image[90:110, 200:right:5] = 20
    return image


def get_view(image):
    return build_page(image=image).ocr.view


@pytest.mark.parametrize("paper_color", PAPER_COLORS)
@pytest.mark.parametrize("occluder", Occluder)
@pytest.mark.parametrize("seed", range(3))
def test_covered_end_is_detected(paper_color, occluder, seed):
    image = render_strokes(paper_color, right=280)
    occlude_line(Random(seed), image, build_rectangle(260, 87, 282, 113), occluder)
    assert is_line_occluded(get_view(image), SPAN, FREE_MARGINS)
    assert is_blank_occluded(get_view(image), SPAN, SPAN.right)


def test_covered_start_is_detected_unless_other_text_is_there():
    image = render_strokes(PAPER_COLORS[0])
    image[86:114, 172:200] = (222, 165, 130)
    assert is_line_occluded(get_view(image), SPAN, FREE_MARGINS)
    assert not is_line_occluded(get_view(image), SPAN, np.array([0, np.inf]))


def add_shadow(image):
    image[:, 262:] = image[:, 262:] * 0.7


def add_gradient(image):
    image[:] = image * np.linspace(1, 0.4, image.shape[1])[:, None]


def add_seal_strokes(image):
    for x in range(262, 320, 8):
        image[60:140, x : x + 2] = image[60:140, x : x + 2] * (0.9, 0.2, 0.2)


@pytest.mark.parametrize("paper_color", PAPER_COLORS)
@pytest.mark.parametrize("degrade", [add_shadow, add_gradient, add_seal_strokes])
def test_lighting_and_strokes_are_not_occlusion(paper_color, degrade):
    image = render_strokes(paper_color)
    degrade(image)
    assert not is_line_occluded(get_view(image), SPAN, FREE_MARGINS)


@pytest.mark.parametrize(("color", "expected"), [((254, 255, 250), True), (PAPER_COLORS[0], False)])
def test_white_paper_is_recognized(color, expected):
    assert is_paper_white(get_view(render_strokes(color)), SPAN) is expected
