import cv2
import numpy as np
import pytest


def crop_established_date(page):
    right = min(box.points[1, 0] for box in page.boxes if box.key == "established")
    return page.image[:, : int(right) - 30]


DEGRADATIONS = {
    "blurred": lambda page: cv2.GaussianBlur(page.image, (0, 0), 2.4),
    "black_and_white": lambda page: cv2.cvtColor(page.image, cv2.COLOR_RGB2GRAY),
    "cut_off": crop_established_date,
    "several_licenses": lambda page: np.vstack([page.image, page.image]),
}


@pytest.mark.parametrize("warning", DEGRADATIONS)
def test_degraded_image_gets_its_warning(reader, make_page, warning):
    (page,) = reader.read(DEGRADATIONS[warning](make_page("landscape-original")))
    assert warning in page.warnings
