import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from license_ocr.ocr.channels import PRINCIPAL_COMPONENT

COLORS = st.tuples(*[st.integers(0, 255)] * 3)


@given(COLORS, COLORS)
def test_principal_component_separates_any_two_colors(first, second):
    levels = PRINCIPAL_COMPONENT.convert(np.array([[first, second]], np.uint8))[0].astype(int)
    assert abs(levels[0] - levels[1]) >= abs(np.subtract(first, second)).mean() - 1


def test_principal_component_keeps_a_gray_image():
    gray = np.arange(256, dtype=np.uint8).reshape(8, 32)
    assert (PRINCIPAL_COMPONENT.convert(np.dstack([gray] * 3)) == gray).all()
