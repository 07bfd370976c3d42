import pytest
from hypothesis import given
from hypothesis import strategies as st

from license_ocr.schema.numerals import parse_numeral
from license_ocr.schema.parsers import parse_capital

DIGITS = "零一二三四五六七八九"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("一万五", 15_000),
        ("一万零五", 10_005),
        ("两千三", 2_300),
        ("三百四", 340),
        ("十五", 15),
        ("廿五", 25),
        ("一亿五", 150_000_000),
        ("一万五千三", 15_300),
        ("壹拾万伍", 105_000),
        ("二十五万", 250_000),
        ("壹仟零伍万", 10_050_000),
        ("壹仟零拾万", 10_100_000),
        ("參佰萬", 3_000_000),
    ],
)
def test_numeral_value(text, expected):
    assert parse_numeral(text) == expected
    if "廿" not in text:
        assert parse_capital(f"{text}元")["amount"] == str(expected)


@pytest.mark.parametrize(
    "text", ["万", "伍伍万", "伍伍万伍", "伍拾佰万伍", "一千一千五", "一万万五", "壹仟伍万"]
)
def test_malformed_or_ambiguous_numeral_is_rejected(text):
    assert parse_numeral(text) is None


@given(
    st.integers(1, 9),
    st.sampled_from([("百", 100), ("千", 1000), ("万", 10**4), ("亿", 10**8)]),
    st.integers(1, 9),
)
def test_last_digit_has_next_lower_unit_unless_zero_precedes_it(first, unit, last):
    prefix, value = DIGITS[first] + unit[0], first * unit[1]
    assert parse_numeral(prefix + DIGITS[last]) == value + last * unit[1] // 10
    assert parse_numeral(f"{prefix}零{DIGITS[last]}") == value + last
