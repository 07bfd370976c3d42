import string
from random import Random

import cv2
import numpy as np
import pytest

from datasets.scenes.lines.dot_matrix import DotMatrixStyle


@pytest.fixture
def faces(resources):
    return vars(resources.fonts.sample_style(Random(0)))


@pytest.mark.parametrize(
    ("character", "has_slashed_zero", "expected_dot_count"),
    [("-", True, 5), (":", True, 8), ("L", True, 11), ("0", False, 16), ("0", True, 19)],
)
def test_glyph_has_separate_dots(faces, character, has_slashed_zero, expected_dot_count):
    style = DotMatrixStyle(**faces, dot_radius=0.25, has_slashed_zero=has_slashed_zero)
    glyph = style.render_glyph(character, 80)
    assert cv2.connectedComponents((glyph > 127).astype(np.uint8))[0] - 1 == expected_dot_count


def test_glyphs_are_distinct_and_other_characters_use_the_font(faces):
    characters = string.digits + string.ascii_uppercase + "年月日a"
    glyphs = [DotMatrixStyle(**faces).render_glyph(character, 40) for character in characters]
    assert len({glyph.tobytes() for glyph in glyphs}) == len(characters)
    assert all(glyph.any() for glyph in glyphs)
