from dataclasses import replace

import numpy as np
import pytest
from span_helpers import build_page, build_prediction, build_span

from license_ocr.extraction.labels import Label
from license_ocr.schema.fields import FIELD_SPECS
from license_ocr.schema.issues import Issue
from license_ocr.validation.field_checks import check_field


def get_issues(key, prediction, page=None):
    return check_field(page or build_page(), FIELD_SPECS[key], prediction).issues


@pytest.mark.parametrize(
    ("key", "text", "issue"),
    [
        ("legal_representative", "某某市某某区某某村", Issue.RESEMBLES_OTHER_FIELD),
        ("address", "甲乙丙丁有限公司", Issue.RESEMBLES_OTHER_FIELD),
        ("name", "王建国", Issue.RESEMBLES_OTHER_FIELD),
        ("address", "某某市某某路8号商务中心", None),
        ("name", "某某市某某路甲乙商店", None),
        ("legal_representative", "JOHN SMITH", None),
        ("registered_capital", "伍拾万", Issue.MISSING_UNIT),
        ("registered_capital", "伍拾万元", None),
        ("established", "2019年09月1", Issue.POSSIBLY_INCOMPLETE),
        ("established", "2019-09-1", None),
    ],
)
def test_text_checks(key, text, issue):
    assert get_issues(key, build_prediction(text)) == ((issue,) if issue else ())


@pytest.mark.parametrize(("gap", "expected"), [(0, ()), (40, (Issue.CHARACTER_GAP,))])
def test_gap_in_a_name(gap, expected):
    spans = (build_span("甲乙丙丁", 100, 100), build_span("有限公司", 180 + gap, 100))
    assert (
        get_issues("name", replace(build_prediction("甲乙丙丁有限公司"), spans=spans)) == expected
    )


@pytest.mark.parametrize("level", [10, 255])
def test_dark_or_glaring_patch_after_a_value(level):
    image = np.full((400, 600, 3), 200, np.uint8)
    image[84:116, 160:200] = level
    prediction = build_prediction("王建国")
    page = build_page(image=image).add_span(prediction.spans[0])
    assert get_issues("legal_representative", prediction, page) == (Issue.POSSIBLY_OCCLUDED,)


@pytest.mark.parametrize(
    ("paper_level", "patch_level", "is_indefinite"),
    [(200, 200, True), (200, 255, False), (200, 190, False), (255, 255, False)],
)
def test_term_is_indefinite_only_if_its_end_is_visibly_blank(
    paper_level, patch_level, is_indefinite
):
    image = np.full((400, 600, 3), paper_level, np.uint8)
    image[84:116, 302:400] = patch_level
    spec = FIELD_SPECS["term"]
    term = check_field(build_page(image=image), spec, build_prediction("2011年9月4日至"))
    assert bool(spec.parse_value(term.text)) is is_indefinite
    assert term.issues == (() if is_indefinite else (Issue.POSSIBLY_OCCLUDED,))


def test_unclear_term_without_an_end_is_not_indefinite():
    spec = FIELD_SPECS["term"]
    term = check_field(build_page(), spec, build_prediction("2011年9月4日至", confidence=0.8))
    assert (spec.parse_value(term.text), term.issues) == (None, (Issue.POSSIBLY_OCCLUDED,))


def test_inferred_label_takes_precedence():
    label = Label("名称", (build_span("名", 20, 100),), is_inferred=True)
    page = replace(build_page(), labels=(label,))
    assert get_issues("name", build_prediction("王建国"), page) == (Issue.LABEL_INFERRED,)
