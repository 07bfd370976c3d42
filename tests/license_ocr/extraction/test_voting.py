import pytest

from license_ocr.extraction.predictions import Hypothesis
from license_ocr.extraction.voting import combine_hypotheses, should_retry
from license_ocr.schema.fields import FieldKey
from license_ocr.schema.issues import Issue


@pytest.mark.parametrize(
    ("key", "hypothesis", "expected"),
    [
        (FieldKey.NAME, Hypothesis("甲", 0.99), False),
        (FieldKey.NAME, Hypothesis("甲", 0.9), True),
        (FieldKey.NAME, Hypothesis("甲", 0.99, is_prior_dependent=True), True),
        (FieldKey.NAME, Hypothesis("甲", 0.92, issue=Issue.POSSIBLE_MISPRINT), False),
        (FieldKey.BUSINESS_SCOPE, Hypothesis("甲", 0.5), False),
    ],
)
def test_retry_decision(key, hypothesis, expected):
    assert should_retry(key.spec, hypothesis) == expected


def test_disagreement_lowers_the_confidence_of_the_majority():
    hypotheses = [Hypothesis("甲", 0.99), Hypothesis("乙", 0.9), Hypothesis("乙", 0.9)]
    winner = combine_hypotheses(FieldKey.NAME.spec, hypotheses)
    assert (winner.text, winner.confidence, winner.alternatives) == (
        "乙",
        pytest.approx(0.6),
        ("甲",),
    )


@pytest.mark.parametrize(("confidence", "expected"), [(0.8, "乙"), (0.6, "甲")])
def test_valid_hypothesis_wins_only_if_credible(confidence, expected):
    invalid = Hypothesis("甲", 0.5, issue=Issue.INVALID_NAME)
    hypotheses = [invalid, invalid, Hypothesis("乙", confidence)]
    assert combine_hypotheses(FieldKey.NAME.spec, hypotheses).text == expected
