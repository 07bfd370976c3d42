from types import SimpleNamespace

import numpy as np
import pytest
from helpers import build_frames
from span_helpers import build_line, build_page

from crnn_tf.decoding import decode_beam_search
from license_ocr.extraction.decoding import decode_field
from license_ocr.extraction.predictions import ExtractionResult, FieldPrediction
from license_ocr.ocr.skew import SkewModel
from license_ocr.ocr.spans import Span
from license_ocr.schema.fields import FIELD_SPECS
from license_ocr.schema.issues import Issue
from license_ocr.validation.calibration import IDENTITY_CALIBRATION
from license_ocr.validation.expected import parse_expected
from license_ocr.validation.likelihood import compute_log_likelihoods
from license_ocr.validation.verification import verify_fields

PERSON = "legal_representative"


def verify_text(key, text, slots, variant_slots=None, issue=None):
    """Return the verdict where the first crop gives `slots` and the others `variant_slots`."""
    span = Span(build_line("字" * len(slots), 100, 100)[0], build_frames(*slots), SkewModel())
    hypothesis = decode_field(FIELD_SPECS[key], [span.frames])
    prediction = FieldPrediction.from_hypothesis((span,), hypothesis)
    predictions = {key: prediction.add_issue(issue) if issue else prediction}
    variant_frames = [build_frames(*(variant_slots or slots))]
    recognizer = SimpleNamespace(recognize=lambda *arguments: variant_frames)
    engine = SimpleNamespace(recognizer=recognizer, channel=None)
    extraction = ExtractionResult(build_page(), predictions)
    expected = parse_expected({key: text})
    return verify_fields(engine, extraction, IDENTITY_CALIBRATION, (), expected)[key]


@pytest.mark.parametrize(
    ("probability", "text", "expected"),
    [
        (0.9, "王天明", "match"),
        (0.9, "王大明", "uncertain"),
        (0.9, "王天亮", "mismatch"),
        (0.9, "王天", "mismatch"),
        (0.6, "王天明", "uncertain"),
        (0.6, "王大明", "uncertain"),
        (0.999, "王大明", "mismatch"),
    ],
)
def test_a_match_requires_a_margin_over_every_alternative(probability, text, expected):
    slots = ["王", {"天": probability, "大": 1 - probability}, "明"]
    assert verify_text(PERSON, text, slots) == expected


def test_other_crops_confirm_a_value_that_was_misread():
    slots, variant_slots = (
        ["王", item] for item in ({"大": 0.6, "天": 0.4}, {"天": 0.95, "大": 0.05})
    )
    verdicts = [verify_text(PERSON, text, slots, variant_slots) for text in ("王天", "王大")]
    assert verdicts == ["match", "uncertain"]


@pytest.mark.parametrize("text", ["向秀", "向秀亮"])
def test_occluded_print_neither_confirms_nor_refutes(text):
    assert verify_text(PERSON, text, "向秀", issue=Issue.POSSIBLY_OCCLUDED) == "uncertain"


@pytest.mark.parametrize(("text", "expected"), [("伍佰万元", "match"), ("伍佰万", "uncertain")])
def test_a_minor_issue_does_not_conceal_a_truncation(text, expected):
    assert verify_text("registered_capital", "500万", text, issue=Issue.LABEL_INFERRED) == expected


def test_a_flagged_date_is_compared_by_value():
    slots = [*"2015年05月1", {"8": 0.9, "3": 0.1}, "日"]
    verdicts = [verify_text("established", text, slots) for text in (20150518, 20150513, 20160518)]
    assert verdicts == ["match", "uncertain", "mismatch"]


def test_a_clear_code_matches_as_printed_despite_its_check_character():
    assert verify_text("credit_code", "91350203m0001qkt19", "91350203M0001QKT19") == "match"


@pytest.mark.parametrize(
    ("key", "text", "printed", "expected"),
    [
        ("name", "甲乙 (北京) 有限公司", "甲乙（北京）有限公司***", True),
        ("name", "", "***", False),
        ("registered_capital", 5e6, "伍佰万元整", True),
        ("registered_capital", "500万", "500万美元", True),
        ("registered_capital", "500万元", "500万美元", False),
        ("term", "长期", "2015年5月18日至长期", True),
        ("term", "2035-5-17", "2015年5月18日至2035年5月17日", True),
        ("term", "2016-5-18至长期", "2015年5月18日至长期", False),
        ("established", "2015-02-30", "2015年2月30日", False),
    ],
)
def test_only_the_stated_parts_are_compared(key, text, printed, expected):
    value = FIELD_SPECS[key].parse_value(printed)
    assert parse_expected({key: text})[key].matches(value) is expected


@pytest.mark.parametrize("seed", range(5))
def test_likelihoods_equal_those_of_an_exhaustive_beam_search(seed):
    rng = np.random.default_rng(seed)
    slots = [dict(zip("甲乙", rng.dirichlet([2, 2]), strict=True)) for _ in range(5)]
    frames = build_frames(*slots)
    frames.frame_indices = np.cumsum(rng.integers(1, 3, len(slots)))
    frames.nonblank_probabilities = rng.uniform(0.2, 0.9, len(slots))
    texts, probabilities = zip(*decode_beam_search([frames], 1000, 1e-12), strict=True)
    assert np.exp(compute_log_likelihoods([frames], texts)) == pytest.approx(
        probabilities, abs=1e-4
    )
