import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from license_ocr.ocr.images import PageImage
from license_ocr.ocr.views import View
from ocr_core.geometry import transform_points


@given(st.floats(-360, 360), st.booleans())
def test_rendered_pixels_agree_with_the_transform(degrees, mirrored):
    image = np.zeros((200, 300, 3), np.uint8)
    image[40:60, 210:230] = 255
    view = View.from_image(PageImage(image, 2)).rotate(degrees)
    view = view.mirror() if mirrored else view
    pixels = view.render_to_fit(150)[..., 0]
    center = (np.argwhere(pixels > 127).mean(0)[::-1] + 0.5) * view.size / pixels.shape[::-1]
    assert transform_points(center, view.to_input) == pytest.approx([440, 100], abs=3)
