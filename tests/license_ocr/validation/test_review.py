import pytest
from span_helpers import build_page, build_prediction

from license_ocr.extraction.predictions import FieldPrediction
from license_ocr.schema.fields import FieldKey
from license_ocr.schema.issues import Issue, PageWarning
from license_ocr.validation.calibration import IDENTITY_CALIBRATION
from license_ocr.validation.review import review_field


def review_name(prediction, warnings=()):
    view = build_page().ocr.view
    return review_field(view, FieldKey.NAME.spec, prediction, IDENTITY_CALIBRATION, warnings)


@pytest.mark.parametrize(
    ("options", "warnings", "expected"),
    [
        ({}, [], None),
        ({}, [PageWarning.BLURRED], None),
        ({}, [PageWarning.SEVERAL_LICENSES], Issue.SEVERAL_LICENSES),
        ({"x": 0}, [PageWarning.SEVERAL_LICENSES], Issue.TOUCHES_IMAGE_EDGE),
        ({"x": 0, "confidence": 0.95}, [], Issue.LOW_CONFIDENCE),
        ({"is_prior_dependent": True}, [], Issue.LOW_CONFIDENCE),
        (
            {"confidence": 0.5, "issues": (Issue.INVALID_NAME, Issue.CHARACTER_GAP)},
            [],
            Issue.INVALID_NAME,
        ),
    ],
)
def test_reason_is_the_first_issue_that_applies(options, warnings, expected):
    field = review_name(build_prediction("甲乙(丙)公司", **options), warnings)
    assert (field.text, field.review, field.reason) == ("甲乙（丙）公司", bool(expected), expected)
    assert not isinstance(field.reason, Issue)


@pytest.mark.parametrize(("confidence", "expected"), [(0.99, []), (0.9, ["丙丁公司"])])
def test_alternatives_are_given_only_under_review(confidence, expected):
    prediction = build_prediction("甲乙公司", confidence, alternatives=("丙丁公司",))
    assert review_name(prediction).alternatives == expected


def test_unreadable_field_has_no_text_and_needs_review():
    field = review_name(FieldPrediction(build_prediction("名称").spans))
    assert (field.text, field.review, field.reason) == (None, True, Issue.UNREADABLE)
