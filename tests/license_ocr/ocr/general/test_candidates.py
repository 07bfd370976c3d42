import numpy as np
import pytest
from helpers import build_frames
from span_helpers import build_line

from license_ocr.ocr.general.candidates import Candidate, select_candidates
from license_ocr.ocr.images import PageImage
from license_ocr.ocr.skew import SkewModel
from license_ocr.ocr.spans import Span
from license_ocr.ocr.views import View

VIEW = View.from_image(PageImage(np.zeros((400, 400, 3), np.uint8)))


def build_candidate(text, x=0, y=100, confidence=0.99, view=VIEW):
    frames = build_frames(*({character: confidence} for character in text))
    return Candidate(view, Span(build_line(text, x, y)[0], frames, SkewModel()), 0.9)


@pytest.mark.parametrize(
    ("text", "confidence", "is_plausible"),
    [
        ("茶", 0.99, True),
        ("茶", 0.7, False),
        ("7", 0.9, False),
        ("11111111", 0.9, False),
        ("13800138", 0.9, True),
        ("项圆圆圆圆圆圆圆", 0.99, False),
        ("第一章............12", 0.8, True),
        ("--..--", 0.99, False),
        ("今天的作业很多", 0.6, True),
    ],
)
def test_short_or_simple_text_needs_more_confidence(text, confidence, is_plausible):
    assert build_candidate(text, confidence=confidence).is_plausible == is_plausible


def test_whole_line_replaces_its_fragments_and_a_crossing_column():
    whole, other_row = build_candidate("人民广场地铁站"), build_candidate("出口", y=130)
    fragments = [build_candidate("人民"), build_candidate("地铁站", x=80)]
    column = build_candidate("广", x=90, y=350, view=VIEW.rotate(270))
    assert select_candidates([*fragments, column, other_row, whole]) == [whole, other_row]


def test_lone_digit_is_kept_only_near_other_text():
    label, near, far = (build_candidate(*item) for item in (("商品数量",), ("1", 150), ("1", 900)))
    assert select_candidates([near, far, label]) == [label, near]
