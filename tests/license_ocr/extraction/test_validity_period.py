import pytest
from span_helpers import FORM_LINES, assign_text, build_line, build_page

from license_ocr.extraction.validity_period import find_validity_period

START = "执照有效期:自2008年4月2日"


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([START, "至2012年4月1日"], "自2008年4月2日至2012年4月1日"),
        ([START, "至长期年月日", "原发照日期2006年2月20日"], "自2008年4月2日至长期"),
        ([START, "原发照日期2006年2月20日"], "自2008年4月2日"),
        (["执照有效期限:2064年7月22日止", "2014年7月23日"], "2064年7月22日止"),
    ],
)
def test_validity_period_is_the_term(texts, expected):
    lines = [
        build_line(text, 220 if index else 100, 320 + 28 * index)
        for index, text in enumerate(texts)
    ]
    assert assign_text(FORM_LINES + lines)["term"] == expected


def test_printed_term_takes_precedence():
    term = [build_line("营业期限", 100, 300, 100), build_line("长期", 210, 300)]
    assert assign_text([*FORM_LINES, *term, build_line(START, 210, 328)])["term"] == "长期"


def test_expiry_of_a_permit_in_the_scope_is_not_the_term():
    page = build_page([*FORM_LINES, build_line("有效期至2017年3月17日)", 210, 320)])
    assert find_validity_period(page)[1] is None
