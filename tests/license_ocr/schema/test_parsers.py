from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from datasets.text import entities
from license_ocr.schema.parsers import parse_capital, parse_date, parse_term, restore_punctuation


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2019年09月16日", "2019-09-16"),
        ("２００９ 年 4 月 1 日", "2009-04-01"),
        ("二〇一一年十一月十一日", "2011-11-11"),
        ("二0一0年八月廿五日", "2010-08-25"),
        ("二零一零年三月卅日", "2010-03-30"),
        ("2019年02月29日", None),
        ("19年9月16日", None),
    ],
)
def test_date_is_parsed(text, expected):
    assert parse_date(text) == expected


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("长期", None, None),
        ("/长期", None, None),
        ("2015年07月22日至  年 月 日", "2015-07-22", None),
        ("2004年03月19日至******", "2004-03-19", None),
        ("自2015年01月12日至2065年01月11日止", "2015-01-12", "2065-01-11"),
        ("至2030年1月2日", None, "2030-01-02"),
    ],
)
def test_term_is_parsed(text, start, end):
    assert parse_term(text) == {"start": start, "end": end, "indefinite": end is None}


@pytest.mark.parametrize(
    "text",
    ["", "至", "2015年07月22日", "2020年1月1日至2010年1月1日", "2015年07月22日至2035年13月1日"],
)
def test_invalid_term_is_rejected(text):
    assert parse_term(text) is None


@pytest.mark.parametrize(
    ("text", "amount", "currency"),
    [
        ("伍仟零壹拾捌万圆整", "50180000", "CNY"),
        ("柒亿贰仟零玖拾万圆整", "720900000", "CNY"),
        ("叁佰贰拾陆万玖仟陆佰元整", "3269600", "CNY"),
        ("拾万元（人民币）", "100000", "CNY"),
        ("人民币1000.0000万元整", "10000000", "CNY"),
        ("1.6万元", "16000", "CNY"),
        ("1,200万美元", "12000000", "USD"),
        ("港币伍拾万元", "500000", "HKD"),
        ("壹万元伍角", "10000.5", "CNY"),
    ],
)
def test_capital_is_parsed(text, amount, currency):
    assert parse_capital(text) == {"amount": amount, "currency": currency}


@pytest.mark.parametrize("text", ["万元", "伍伍万元", "伍拾佰万元", "100万卢布", "1.2.3万元"])
def test_invalid_capital_is_rejected(text):
    assert parse_capital(text) is None


@given(st.integers(1, 10**12 - 1))
def test_capital_numerals_round_trip(number):
    assert (
        Decimal(parse_capital(entities.format_financial_numerals(number) + "元整")["amount"])
        == number
    )


@given(
    st.dates(date(1950, 1, 1), date(2099, 1, 1)),
    st.sampled_from(["padded", "plain", "〇", "零", "0"]),
)
def test_dates_round_trip(value, style):
    assert parse_date(entities.format_date(value, style)) == value.isoformat()


def test_punctuation_is_full_width_in_chinese_text():
    assert restore_punctuation("网址:http://a.cn,(甲)1,000") == "网址：http://a.cn，（甲）1,000"
    assert restore_punctuation('土名"低田"地段 5"') == '土名“低田”地段 5"'


@given(st.text() | st.text("0123456789〇零一二十廿壹伍拾佰仟万亿点元角整年月日至长期.,()*²٣ "))
def test_any_text_gives_none_or_a_well_formed_value(text):
    if iso_date := parse_date(text):
        assert date.fromisoformat(iso_date).year >= 1900
    if term := parse_term(text):
        assert term["indefinite"] == (term["end"] is None)
    if capital := parse_capital(text):
        assert Decimal(capital["amount"]) >= 0 and len(capital["currency"]) == 3


@given(st.sampled_from(["2019年09月16日", "2015年01月12日至长期", "伍拾万元整"]), st.integers(0, 5))
def test_inserted_foreign_character_invalidates_a_value(text, index):
    text = f"{text[:index]}甲{text[index:]}"
    assert (parse_date(text), parse_term(text), parse_capital(text)) == (None, None, None)
