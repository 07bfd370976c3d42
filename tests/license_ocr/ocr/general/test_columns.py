from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from datasets.rendering.overlays import paste_mask
from license_ocr.ocr.general.columns import rotate_characters


@pytest.mark.parametrize("pitch", [1.0, 1.25, 1.6])
@pytest.mark.parametrize("text", ["中国第二十三分店", "一品香", "星空音乐会"])
def test_cropped_column_is_read_at_any_spacing(reader, fonts, text, pitch):
    style, column = fonts.sample_style(Random(0), "hei"), np.zeros((700, 50), np.uint8)
    for index, character in enumerate(text):
        paste_mask(column, style.render_text(character, 40)[0], 5, round(40 * pitch * index))
    (page,) = reader.read(column[: round(40 * pitch * (len(text) - 1)) + 50])
    assert (page.rotation, page.text) == (0, text)


@given(arrays(np.uint8, array_shapes(min_dims=1, max_dims=1, max_side=60).map(lambda n: (32, *n))))
def test_any_image_keeps_its_height(line):
    assert len(rotate_characters(line)) == 32
