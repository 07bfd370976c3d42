"""Conversion of printed text to typed values. Each parser returns None for invalid text."""

import re
import unicodedata
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Any

from license_ocr.schema.numerals import DIGIT_VALUES, GROUP_UNITS, parse_numeral, to_arabic_digits

MIN_YEAR = 1900

_DIGIT = f"[{''.join(DIGIT_VALUES)}]"
_MONTH_OR_DAY = f"[{''.join(DIGIT_VALUES)}十廿卅]{{1,3}}"
_DATE = re.compile(f"({_DIGIT}{{4}})[年./-]({_MONTH_OR_DAY})[月./-]({_MONTH_OR_DAY})日?")
_INDEFINITE = "长期|永久|永续经营|不约定期限|无固定期限|不限"
_TERM = re.compile(
    f"/?自?(?P<start>{_DATE.pattern})?起?[至到~-]?"
    f"(?:(?P<end>{_DATE.pattern})止?|(?P<indefinite>{_INDEFINITE})|年月日|[*※#-]*)。?"
)
CURRENCY_CODES = {
    "人民币": "CNY", "美元": "USD", "美金": "USD", "港元": "HKD", "港币": "HKD", "欧元": "EUR", "日元": "JPY",
    "英镑": "GBP", "新加坡元": "SGD", "澳大利亚元": "AUD", "澳元": "AUD", "加拿大元": "CAD", "加元": "CAD",
    "韩元": "KRW", "新台币": "TWD", "瑞士法郎": "CHF", "澳门元": "MOP",
}  # fmt: skip
_CURRENCY = "|".join(CURRENCY_CODES)
_NUMERAL = "[零壹贰貳叁參肆伍陆陸柒捌玖拾佰仟一二两三四五六七八九十百千万萬亿点]"
_CAPITAL = re.compile(
    rf"(?:\(?(?P<prefix>{_CURRENCY})\)?:?)?[¥]?"
    rf"(?:(?P<arabic>(?:[0-9]{{1,3}}(?:,[0-9]{{3}}){{1,4}}|[0-9]{{1,15}})(?:\.[0-9]{{1,8}})?)\(?(?P<unit>[万萬亿]?)|(?P<chinese>{_NUMERAL}{{1,40}}))"
    rf"[元圆]?\)?(?:零?(?P<tenths>{_DIGIT})角)?(?:零?(?P<cents>{_DIGIT})分)?[整正]?(?:\(?(?P<suffix>{_CURRENCY})\)?)?[元整]?[。*]*"
)
_CHINESE_DECIMAL = re.compile(f"(?P<whole>[^点]+)点(?P<fraction>{_DIGIT}+)(?P<unit>[万萬亿]?)")
_TO_FULL_WIDTH = str.maketrans("(),:;?!", "（），：；？！")


def _normalize_text(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).split())


def _parse_date_part(text: str) -> int | None:
    if all(character in DIGIT_VALUES for character in text):
        return int(to_arabic_digits(text))
    return parse_numeral(text)


@lru_cache(1024)
def parse_date(text: str) -> str | None:
    """Return the ISO date of `text`, in Arabic or Chinese numerals, or None if it is invalid."""
    if not (match := _DATE.fullmatch(_normalize_text(text))):
        return None
    year, month, day = (_parse_date_part(part) or 0 for part in match.groups())
    try:
        return date(year, month, day).isoformat() if year >= MIN_YEAR else None
    except ValueError:
        return None


def parse_term(text: str) -> dict[str, Any] | None:
    """Return {"start", "end", "indefinite"} for a business term, or None if it is invalid.

    An end that is blank or filled with asterisks means an indefinite term.
    """
    match = _TERM.fullmatch(_normalize_text(text))
    if not match or not (match["start"] or match["end"] or match["indefinite"]):
        return None
    start, end = (parse_date(match[group]) if match[group] else None for group in ("start", "end"))
    has_invalid_date = (match["start"] and not start) or (match["end"] and not end)
    if has_invalid_date or (start and end and end < start):
        return None
    if not (end or match["indefinite"] or "至" in text):
        return None  # A start date alone means that the remainder was not recognized.
    return {"start": start, "end": end, "indefinite": end is None}


def _parse_chinese_amount(text: str) -> Decimal | None:
    match = _CHINESE_DECIMAL.fullmatch(text)
    if (whole := parse_numeral(match["whole"] if match else text)) is None:
        return None
    if not match:
        return Decimal(whole)
    mantissa = Decimal(f"{whole}.{to_arabic_digits(match['fraction'])}")
    return mantissa * GROUP_UNITS.get(match["unit"], 1)


def parse_capital(text: str) -> dict[str, Any] | None:
    """Return {"amount", "currency"} for an amount of money, or None if it is invalid.

    `amount` is a decimal string in whole units, and `currency` is an ISO 4217 code.
    """
    if not (match := _CAPITAL.fullmatch(_normalize_text(text))):
        return None
    amount = (
        Decimal(match["arabic"].replace(",", "")) * GROUP_UNITS.get(match["unit"], 1)
        if match["arabic"]
        else _parse_chinese_amount(match["chinese"])
    )
    if amount is None:
        return None
    amount += Decimal("0." + to_arabic_digits((match["tenths"] or "0") + (match["cents"] or "0")))
    return {
        "amount": f"{amount.normalize():f}",
        "currency": CURRENCY_CODES[match["prefix"] or match["suffix"] or "人民币"],
    }


def restore_punctuation(text: str) -> str:
    """Return `text` with full-width punctuation where it is Chinese.

    The recognizer has one class for the half-width and full-width forms of each mark.
    """
    if not re.search("[\u3400-\u9fff]", text):
        return text
    text = re.sub('"([^"]*)"', r"“\1”", text)
    return re.sub(
        r"(?<![0-9A-Za-z])[,:;?!]|[,:;?!](?![0-9A-Za-z/])|[()]",
        lambda mark: mark[0].translate(_TO_FULL_WIDTH),
        text,
    )
