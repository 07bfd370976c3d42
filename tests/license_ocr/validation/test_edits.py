import json
from datetime import date, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from license_ocr.schema.fields import FIELD_KEYS
from license_ocr.schema.issues import Issue
from license_ocr.validation.edits import validate_edits
from license_ocr.validation.expected import parse_expected
from license_ocr.validation.status import ReviewPolicy

STORED_RECORD = Path(__file__).parents[1] / "batch/data/release_0_1_0.jsonl"
MISPRINTED_CODE = "91350203M0001QKT19"


def edit_field(key, text, **properties):
    fields = {key: {"text": text, "edited": True, "confidence": 0.99, **properties}}
    return validate_edits({"is_license": True, "warnings": [], "fields": fields})


@pytest.mark.parametrize(
    ("key", "text", "value", "issue"),
    [
        ("established", "20150518", "2015-05-18", None),
        ("registered_capital", "500万RMB", {"amount": "5000000", "currency": "CNY"}, None),
        ("name", " 甲乙（北京）有限公司\n", "甲乙（北京）有限公司", None),
        ("established", "2015年02月30日", None, Issue.INVALID_DATE),
        ("established", "29150518", "2915-05-18", Issue.INVALID_DATE),
        ("issued", "01/02/2024", None, Issue.INVALID_DATE),
        ("credit_code", "9137", "9137", Issue.INVALID_CREDIT_CODE),
        ("credit_code", MISPRINTED_CODE, MISPRINTED_CODE, Issue.INVALID_CREDIT_CODE),
    ],
)
def test_an_edit_is_parsed_checked_and_marked(key, text, value, issue):
    record = edit_field(key, text)
    field = record["fields"][key]
    assert (field["value"], field.get("reason"), field["review"]) == (value, issue, bool(issue))
    assert (field["edited"], field["confidence"]) == (True, None)
    assert record["status"] == ("review" if issue else "ok")


@pytest.mark.parametrize(("text", "status"), [(MISPRINTED_CODE, "ok"), ("9137", "review")])
def test_only_a_well_formed_code_can_be_confirmed(text, status):
    assert edit_field("credit_code", text, confirmed=True)["status"] == status


def test_a_blank_edit_removes_the_field():
    assert edit_field("term", " ")["fields"] == {}


@given(st.sampled_from(FIELD_KEYS), st.text("0123456789年月日万至-./ AW(长期$\u200b", max_size=20))
def test_validation_is_idempotent(key, text):
    record = edit_field(key, text)
    assert validate_edits(record) == record


def test_an_unmarked_edit_is_detected_and_invalidates_its_verdict(build_page):
    record = build_page(name="甲乙公司").to_dict() | {"verification": {"name": "match"}}
    assert validate_edits(record) == record
    record["fields"]["name"]["text"] = "丙丁公司"
    assert validate_edits(record)["verification"] == {"name": "uncertain"}
    verified = validate_edits(record, expected=parse_expected({"name": "丙丁公司"}))
    assert (verified["verification"], verified["status"]) == ({"name": "match"}, "ok")


@pytest.mark.parametrize(("day_offset", "expected"), [(-1, True), (0, False)])
def test_a_term_expires_after_its_last_day(day_offset, expected):
    record = edit_field("term", f"2001-1-1至{date.today() + timedelta(day_offset)}")
    assert record["expired"] is expected


@pytest.mark.parametrize(("end", "expected"), [("2002年1月1日", True), ("长期", None)])
def test_a_flagged_term_never_counts_as_valid(build_page, end, expected):
    page = build_page(reasons={"term": Issue.LOW_CONFIDENCE}, term=f"2001年1月1日至{end}")
    assert page.expired is expected


@pytest.mark.parametrize(("review_fields", "status"), [(None, "ok"), (["authority"], "review")])
def test_auxiliary_fields_count_only_on_request(build_page, review_fields, status):
    page = build_page(reasons={"authority": Issue.LOW_CONFIDENCE}, authority="某局")
    record = validate_edits(page.to_dict(), ReviewPolicy.create(review_fields))
    assert (record["status"], record["expired"]) == (status, None)


def test_a_record_from_version_0_1_only_gains_keys():
    record = json.loads(STORED_RECORD.read_bytes())
    assert validate_edits(record) == record | {"status": "review", "expired": False}
