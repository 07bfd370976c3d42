import cv2
import numpy as np
import pytest
from helpers import get_key_fields

from license_ocr.ocr.channels import RED
from license_ocr.ocr.images import PageImage
from license_ocr.ocr.rectification import estimate_text_angle, find_page_corners
from license_ocr.ocr.views import View
from ocr_core.samples import build_rectangle

CORNERS = np.array([[420, 130], [1800, 330], [1750, 1150], [200, 1400]], np.float32)


def warp_page(image, background_color):
    matrix = cv2.getPerspectiveTransform(build_rectangle(0, 0, *image.shape[1::-1]), CORNERS)
    return cv2.warpPerspective(image, matrix, (2000, 1500), borderValue=background_color)


def test_corners_are_found_on_a_dark_background(make_page):
    corners = find_page_corners(
        View.from_image(PageImage(warp_page(make_page().image, (70, 50, 30))))
    )
    assert abs(corners - CORNERS).max() < 15
    assert (
        find_page_corners(View.from_image(PageImage(np.full((300, 400, 3), 200, np.uint8)))) is None
    )


def test_noise_does_not_change_the_text_angle(make_page):
    image = cv2.resize(make_page().image, (800, 566), interpolation=cv2.INTER_AREA)
    image[np.random.default_rng(0).random(image.shape[:2]) < 0.03] = 60
    assert abs((estimate_text_angle(View.from_image(PageImage(image)), RED) + 45) % 90 - 45) < 3


@pytest.mark.parametrize("has_visible_edges", [True, False])
def test_page_in_perspective_is_read(reader, make_page, has_visible_edges):
    page = make_page()
    for edge in (np.s_[:110], np.s_[-60:], np.s_[:, :90], np.s_[:, -90:]):
        page.image[edge] = paper_color = np.median(page.image, (0, 1))
    (result,) = reader.read(
        warp_page(page.image, (70, 50, 30) if has_visible_edges else paper_color.tolist())
    )
    assert get_key_fields(result.fields) == get_key_fields(page.fields)
