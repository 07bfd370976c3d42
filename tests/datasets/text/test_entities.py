from datetime import date

import pytest

from datasets.text.entities import format_date, format_financial_numerals


@pytest.mark.parametrize(
    ("number", "expected"), [(105, "壹佰零伍"), (15000, "壹万伍仟"), (100010000, "壹亿零壹万")]
)
def test_financial_numerals(number, expected):
    assert format_financial_numerals(number) == expected


@pytest.mark.parametrize(
    ("day", "style", "expected"),
    [
        (date(2009, 3, 5), "padded", "2009年03月05日"),
        (date(2009, 3, 5), "plain", "2009年3月5日"),
        (date(2009, 10, 21), "〇", "二〇〇九年十月二十一日"),
        (date(2008, 12, 30), "零", "二零零八年十二月卅日"),
    ],
)
def test_date_styles(day, style, expected):
    assert format_date(day, style) == expected
