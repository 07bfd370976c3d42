from random import Random

import numpy as np
import pytest
from helpers import build_frames

from license_ocr.ocr.channels import GRAY
from license_ocr.ocr.general.spaces import restore_spaces
from license_ocr.ocr.images import PageImage
from license_ocr.ocr.skew import SkewModel
from license_ocr.ocr.spans import Span
from license_ocr.ocr.views import View


@pytest.mark.parametrize("is_light", [False, True])
@pytest.mark.parametrize("family", ["song", "hei"])
@pytest.mark.parametrize(
    "text",
    [
        "Hello, world. Room 101 is open",
        "Total: 1,111.50 (2 items)",
        "The quick brown fox jumps over my_file",
        "www.example.com/a1",
        "91110100MA43E9L44N",
        "时间2019-09-16 12:30",
    ],
)
def test_spaces_are_restored_where_they_are_printed(fonts, text, family, is_light):
    mask, centers = fonts.sample_style(Random(0), family).render_text(text)
    image = np.dstack([mask if is_light else 255 - mask] * 3)
    frames = build_frames(*text.replace(" ", ""))
    frames.frame_count = mask.shape[1]
    frames.frame_indices = centers[[character != " " for character in text]].astype(int)
    view = View.from_image(PageImage(image))
    assert restore_spaces(view, Span(view.bounds, frames, SkewModel()), GRAY) == text
