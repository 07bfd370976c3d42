import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from datasets.annotations.boxes import build_box, normalize_polygon

QUADRILATERAL = [[10, 20], [110, 25], [108, 55], [8, 50]]


@given(st.permutations(QUADRILATERAL))
def test_points_are_ordered_clockwise_from_the_top_left(points):
    assert normalize_polygon(points).tolist() == QUADRILATERAL


def test_non_finite_coordinate_is_rejected():
    with pytest.raises(ValueError, match="not a finite number"):
        normalize_polygon([1, 2, 5, np.nan])


def test_curved_line_keeps_its_points():
    points = [[0, 5], [50, 0], [100, 5], [100, 25], [50, 20], [0, 25]]
    assert normalize_polygon(points).tolist() == points


@pytest.mark.parametrize("points", [[], [1, 2], [1, 2, 1, 9]])
def test_polygon_without_area_is_rejected(points):
    with pytest.raises(ValueError, match="no area"):
        normalize_polygon(points)


@pytest.mark.parametrize(
    ("text", "key", "difficult", "expected"),
    [
        ("a", None, "0", False),
        ("a", None, "True", True),
        ("###", None, 0, True),
        ("", "###", 0, True),
    ],
)
def test_ignore_flag(text, key, difficult, expected):
    assert build_box(QUADRILATERAL, text, key, difficult).ignore is expected
