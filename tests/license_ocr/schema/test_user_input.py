from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from license_ocr.schema.fields import FIELD_SPECS
from license_ocr.schema.user_input import AmbiguousDateError, parse_input

DATE_FORMATS = (
    "{0:%Y%m%d}|{0} 00:00:00|{0.year}/{0.month}/{0.day}|{0:%Y. %m. %d}|{0:%Y}年{0.month}月{0.day}号"
)


@given(st.dates(date(1900, 1, 1), date(2100, 1, 1)), st.sampled_from(DATE_FORMATS.split("|")))
def test_any_date_parses_in_any_typed_form(day, template):
    assert parse_input(FIELD_SPECS["established"], template.format(day)) == day.isoformat()


@pytest.mark.parametrize(
    ("key", "text", "expected"),
    [
        ("established", "２０１５－５－１８", "2015-05-18"),
        ("established", "18/05/2015", "2015-05-18"),
        ("established", "2015年02月30日", None),
        ("established", "2015518", None),
        ("established", "8-May-2015", "2015-05-08"),
        ("established", "September 8, 2015", "2015-09-08"),
        ("registered_capital", "1.5E+11", {"amount": "150000000000", "currency": "CNY"}),
        ("credit_code", "\u200b9111 0100 ma43e9l44n\t", "91110100MA43E9L44N"),
        ("registered_capital", "500万RMB", {"amount": "5000000", "currency": "CNY"}),
        ("registered_capital", "500w", {"amount": "5000000", "currency": "CNY"}),
        ("registered_capital", "￥5,000,000.00", {"amount": "5000000", "currency": "CNY"}),
        ("registered_capital", "HK$ 1.5万", {"amount": "15000", "currency": "HKD"}),
        ("registered_capital", "20万 usd", {"amount": "200000", "currency": "USD"}),
        ("registered_capital", "RMB 20万美元", None),
        (
            "term",
            "20150518-20350517",
            {"start": "2015-05-18", "end": "2035-05-17", "indefinite": False},
        ),
        ("term", "2015-5-18 — 长期有效", {"start": "2015-05-18", "end": None, "indefinite": True}),
        ("term", "2015-05-18", None),
    ],
)
def test_typed_forms(key, text, expected):
    assert parse_input(FIELD_SPECS[key], text) == expected


def test_the_order_of_day_and_month_is_not_guessed():
    with pytest.raises(AmbiguousDateError):
        parse_input(FIELD_SPECS["established"], "01/02/2024")
