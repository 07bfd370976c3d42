import numpy as np
import pytest

from datasets.scenes.pages.painting import fill_image, paint_mask


@pytest.mark.parametrize(
    ("left", "top", "pixel_count"), [(1, 1, 9), (-2, -1, 2), (4, 3, 2), (-3, 0, 0), (0, 5, 0)]
)
def test_mask_is_blended_and_clipped_to_the_image(left, top, pixel_count):
    image = fill_image((5, 5), np.array([100, 100, 100]))
    paint_mask(image, np.full((3, 3), 51, np.uint8), np.array([200, 0, 100]), left, top)
    assert (image == [120, 80, 100]).all(-1).sum() == pixel_count
    assert (image == 100).all(-1).sum() == 25 - pixel_count
