import pytest
from helpers import build_frames

from license_ocr.extraction.decoding import decode_field
from license_ocr.schema.fields import FIELD_SPECS
from license_ocr.schema.issues import Issue

CODE = "91350100M000100Y43"


def decode_characters(key, *characters):
    return decode_field(FIELD_SPECS[key], [build_frames(*characters)])


def decode_name(probabilities):
    return decode_characters("name", *"某某商贸有", probabilities, *"公司")


def test_check_characters_resolve_an_unclear_code():
    hypothesis = decode_characters(
        "credit_code", *CODE[:9], {"D": 0.6, "0": 0.3, "Q": 0.1}, *CODE[10:]
    )
    assert (hypothesis.text, hypothesis.issue) == (CODE, None)


@pytest.mark.parametrize(
    ("key", "text", "issue"),
    [
        ("credit_code", "91350203M0001QKT19", Issue.INVALID_CREDIT_CODE),
        ("registration_number", "110108000000017", Issue.INVALID_REGISTRATION_NUMBER),
        ("established", "2019年02月31日", Issue.INVALID_DATE),
        ("established", "2919年02月01日", Issue.INVALID_DATE),
        ("term", "2019年02月01日", Issue.INVALID_TERM),
        ("registered_capital", "伍伍万元", Issue.INVALID_AMOUNT),
        ("legal_representative", "王", Issue.INVALID_NAME),
        ("type", "有限责任", Issue.UNKNOWN_ENTITY_TYPE),
        ("composition", "个人", Issue.UNKNOWN_COMPOSITION),
        ("address", "某路8号(集群", Issue.UNBALANCED_BRACKETS),
    ],
)
def test_clear_invalid_text_is_kept_with_an_issue(key, text, issue):
    hypothesis = decode_characters(key, *text)
    assert (hypothesis.text, hypothesis.issue) == (text, issue)


def test_prior_resolves_unclear_print_and_keeps_clear_print():
    assert decode_name({"很": 0.6, "限": 0.4}).text == "某某商贸有限公司"
    assert decode_name({"很": 0.999, "限": 0.001}).text == "某某商贸有很公司"
    hypothesis = decode_name({"很": 0.95, "限": 0.05})
    assert (hypothesis.text, hypothesis.alternatives) == ("某某商贸有很公司", ("某某商贸有限公司",))
    assert hypothesis.issue is Issue.POSSIBLE_MISPRINT


@pytest.mark.parametrize(("probability", "expected"), [(0.4, True), (0.15, True), (0.02, False)])
def test_ambiguous_character_makes_the_text_prior_dependent(probability, expected):
    hypothesis = decode_name({"限": 1 - probability, "很": probability})
    assert (hypothesis.text, hypothesis.is_prior_dependent) == ("某某商贸有限公司", expected)


def test_rule_resolves_an_unclear_bracket():
    hypothesis = decode_characters("address", *"某路8号(门面", {"1": 0.6, ")": 0.4})
    assert (hypothesis.text, hypothesis.issue) == ("某路8号(门面)", None)


def test_scope_confidence_ignores_punctuation():
    assert (
        decode_characters("business_scope", *"销售", {",": 0.5, ";": 0.5}, *"服务").confidence == 1
    )
    assert decode_characters("business_scope", {"销": 0.5, "零": 0.5}, "售").confidence < 0.97


def test_language_model_does_not_omit_a_clear_rare_character():
    frames = build_frames(*"某某商贸有鬣限公司")
    frames.nonblank_probabilities[5] = 0.995
    hypothesis = decode_field(FIELD_SPECS["name"], [frames])
    assert (hypothesis.text, hypothesis.issue) == ("某某商贸有鬣限公司", None)
