import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from license_ocr.ocr.skew import SkewModel
from ocr_core.geometry import transform_points
from ocr_core.samples import build_rectangle


@given(st.floats(-0.08, 0.08))
def test_fit_recovers_the_slope_despite_an_outlier(slope):
    def shear(polygon, slope):
        return transform_points(polygon, np.array([[1, 0, 0], [slope, 1, 0], [0, 0, 1]]))

    polygons = [shear(build_rectangle(0, y, 400, y + 20), slope) for y in range(0, 400, 40)]
    skew = SkewModel.fit([*polygons, shear(build_rectangle(0, 100, 200, 120), 0.6)])
    assert skew.slope == pytest.approx(slope, abs=0.003)


@given(st.floats(0, 1000), st.floats(0, 1000))
def test_reskew_inverts_deskew(x, y):
    skew = SkewModel(500, 500, 0.05, 1e-4)
    assert skew.reskew(*skew.deskew(x, y)) == pytest.approx((x, y), abs=0.01)
