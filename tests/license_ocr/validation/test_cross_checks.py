import numpy as np
import pytest
import zxingcpp
from span_helpers import build_page, build_prediction

from license_ocr.extraction.predictions import ExtractionResult, FieldPrediction
from license_ocr.schema.checksums import complete_credit_code, complete_registration_number
from license_ocr.schema.issues import Issue
from license_ocr.validation.qr_code import read_qr_texts
from license_ocr.validation.validator import validate_fields

CODE = "91350100M000100Y43"
SIMILAR_CODE = complete_credit_code("91350100M000100X")
UNRELATED_CODE = complete_credit_code("91110228MA7KQ59T")
INDIVIDUAL_CODE = complete_credit_code("92350100M000100Y")


def validate(qr_text=None, **predictions):
    image = np.full((400, 600, 3), 200, np.uint8)
    if qr_text:
        barcode = zxingcpp.create_barcode(qr_text, zxingcpp.BarcodeFormat.QRCode)
        symbol = np.asarray(barcode.to_image(scale=4))
        image[200 : 200 + len(symbol), 400 : 400 + len(symbol)] = symbol[..., None]
    original = dict(predictions)
    page = build_page(image=image)
    qr_texts = read_qr_texts(page.ocr.view)
    result = validate_fields(ExtractionResult(page, predictions), qr_texts).predictions
    assert predictions == original
    return result


def get_issues(predictions):
    return {key: prediction.issues for key, prediction in predictions.items() if prediction.issues}


@pytest.mark.parametrize(
    ("qr_code", "confidence", "expected"),
    [
        (CODE, 0.8, (CODE, 0.999, (), ())),
        (SIMILAR_CODE, 0.8, (CODE, 0.8, (SIMILAR_CODE,), (Issue.QR_CODE_MISMATCH,))),
        (SIMILAR_CODE, 0.3, (SIMILAR_CODE, 0.85, (CODE,), (Issue.TAKEN_FROM_QR_CODE,))),
        (SIMILAR_CODE, 1.0, (CODE, 1.0, (SIMILAR_CODE,), (Issue.QR_CODE_MISMATCH,))),
        (UNRELATED_CODE, 0.3, (CODE, 0.3, (), ())),
        (CODE[:-1] + "4", 0.3, (CODE, 0.3, (), ())),
    ],
)
def test_code_is_compared_with_the_qr_code(qr_code, confidence, expected):
    qr_text = f"https://example.invalid/?id=A{qr_code}"
    code = validate(qr_text, credit_code=build_prediction(CODE, confidence))["credit_code"]
    assert (code.text, code.confidence, code.hypothesis.alternatives, code.issues) == expected


@pytest.mark.parametrize("confidence", [0.3, 1.0])
def test_delimited_unrelated_code_flags_the_printed_code(confidence):
    qr_text = f"https://example.invalid/?uniscid={UNRELATED_CODE}"
    code = validate(qr_text, credit_code=build_prediction(CODE, confidence))["credit_code"]
    assert (code.text, code.issues) == (CODE, (Issue.QR_CODE_MISMATCH,))


def test_one_matching_code_among_several_confirms_the_printed_code():
    result = validate(f"{SIMILAR_CODE}|{CODE}", credit_code=build_prediction(CODE))
    assert not get_issues(result)


@pytest.mark.parametrize("qr_digits", ["35010010000001", "35010010000002"])
def test_registration_number_is_compared_with_the_qr_code(qr_digits):
    printed = complete_registration_number("35010010000001")
    qr_number = complete_registration_number(qr_digits)
    result = validate(f"注册号：{qr_number}", registration_number=build_prediction(printed))
    expected = () if qr_number == printed else (Issue.QR_CODE_MISMATCH,)
    assert result["registration_number"].issues == expected


def test_qr_code_replaces_an_invalid_code_and_its_issue():
    invalid = build_prediction(CODE[:-1] + "4", 0.3, (Issue.INVALID_CREDIT_CODE,))
    code = validate(CODE, credit_code=invalid)["credit_code"]
    assert (code.text, code.issues) == (CODE, (Issue.TAKEN_FROM_QR_CODE,))


@pytest.mark.parametrize(
    ("code", "entity_type", "is_mismatch"),
    [
        (CODE, "有限责任公司", False),
        (CODE, "个体工商户", True),
        (INDIVIDUAL_CODE, "个体工商户", False),
        (INDIVIDUAL_CODE, "有限责任公司", True),
    ],
)
def test_code_prefix_must_match_the_type(code, entity_type, is_mismatch):
    result = validate(credit_code=build_prediction(code), type=build_prediction(entity_type))
    assert get_issues(result) == (
        {"credit_code": (Issue.CODE_TYPE_MISMATCH,)} if is_mismatch else {}
    )


def test_invalid_type_does_not_flag_the_code():
    entity_type = build_prediction("个体工", issues=(Issue.UNKNOWN_ENTITY_TYPE,))
    assert not validate(credit_code=build_prediction(CODE), type=entity_type)["credit_code"].issues


@pytest.mark.parametrize(
    ("name", "is_mismatch"), [("甲乙商贸有限公司", False), ("甲乙商贸有", True)]
)
def test_limited_company_name_must_say_so(name, is_mismatch):
    result = validate(name=build_prediction(name), type=build_prediction("有限责任公司"))
    assert get_issues(result) == ({"name": (Issue.NAME_TYPE_MISMATCH,)} if is_mismatch else {})


@pytest.mark.parametrize(
    ("issued", "is_early"),
    [("2019年9月15日", True), ("2019年9月16日", False), ("2020年1月1日", False)],
)
def test_issue_date_must_not_precede_the_founding_date(issued, is_early):
    result = validate(
        established=build_prediction("2019年09月16日"), issued=build_prediction(issued)
    )
    assert get_issues(result) == (
        {"issued": (Issue.ISSUED_BEFORE_ESTABLISHED,)} if is_early else {}
    )


@pytest.mark.parametrize(
    ("established_confidence", "term_confidence", "flagged_keys"),
    [(0.98, 0.99, ["established"]), (0.99, 0.98, ["term"]), (0.999, 0.999, [])],
)
def test_term_start_mismatch_flags_the_less_confident_field(
    established_confidence, term_confidence, flagged_keys
):
    result = validate(
        established=build_prediction("2019年09月16日", established_confidence),
        term=build_prediction("2019年09月18日至长期", term_confidence),
    )
    assert get_issues(result) == dict.fromkeys(flagged_keys, (Issue.TERM_START_MISMATCH,))


def test_matching_term_start_raises_the_founding_date_confidence():
    result = validate(
        established=build_prediction("2019年09月16日", 0.7),
        term=build_prediction("2019年09月16日至长期", 0.99),
    )
    assert (result["established"].confidence, get_issues(result)) == (0.99, {})


def test_name_that_stops_in_its_legal_form_is_flagged_without_a_type():
    result = validate(name=build_prediction("甲乙旅行社有限责任"))
    assert get_issues(result) == {"name": (Issue.NAME_TYPE_MISMATCH,)}


def test_unreadable_field_is_not_checked():
    unreadable = FieldPrediction(build_prediction("名称").spans)
    assert validate(name=unreadable, type=build_prediction("有限责任公司"))["name"] is unreadable
