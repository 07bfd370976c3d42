import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from license_ocr.output.messages import get_messages
from license_ocr.output.text_formats import format_record
from license_ocr.schema.results import Line

MESSAGES = get_messages("en")


@given(st.text(), st.text())
def test_an_error_is_one_line_of_table_and_of_jsonl(file, error):
    record = {"file": file, "error": error}
    assert format_record("table", record, MESSAGES).count("\n") == 2
    line = format_record("jsonl", record, MESSAGES)
    assert line.count("\n") == 1 and json.loads(line) == record


@pytest.mark.parametrize(
    ("text", "expected"),
    [(" =1+1", "' =1+1"), ("@a", "'@a"), ("-", "'-"), ("12E3", "12E3\t"), ('a,"b\n', 'a,"b\n')],
)
def test_csv_text_stays_text(text, expected):
    (row,) = csv.reader(io.StringIO(format_record("csv", {"file": text, "error": ""}, MESSAGES)))
    assert row[0] == expected


def test_the_table_shows_warnings_and_review_reasons(build_page):
    page = build_page(["blurred"], {"name": "not a name"}, name="甲")
    assert format_record("table", page.to_dict(), MESSAGES).splitlines()[:2] == [
        "a.jpg: 营业执照, duplicate, blurred",
        "  name                  甲  <- check: not a name",
    ]


def test_csv_has_the_text_of_another_document_but_not_of_a_license(build_page):
    page = build_page()
    page.lines = [Line("=1+1", 0.9, []), Line("人民广场", 0.9, [])]
    cells = [
        next(csv.reader(io.StringIO(format_record("csv", record, get_messages("en")))))[-1]
        for record in (page.to_dict(), page.to_dict() | {"is_license": False})
    ]
    assert cells == ["", "'=1+1\n人民广场"]
