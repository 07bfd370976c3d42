from random import Random

import cv2
import pytest

from datasets.scenes.strokes import WritingStyle


@pytest.mark.parametrize(("join_probability", "path_count"), [(0, 2), (1, 1)])
def test_joined_strokes_form_one_path(resources, join_probability, path_count):
    style = WritingStyle(jitter=0, join_probability=join_probability, thickness=1)
    glyph = resources.stroke_font.render_glyph(Random(0), "二", style)
    assert len(cv2.findContours(glyph, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]) == path_count
