"""Parsing of field values as people type them, which is less regular than print."""

import re
import unicodedata
from decimal import Decimal
from typing import Any

from license_ocr.schema.fields import FieldKind, FieldSpec
from license_ocr.schema.parsers import CURRENCY_CODES, parse_capital, parse_date, parse_term
from license_ocr.schema.results import Value

_MONTH_NAMES = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split()
_DASH_MAP = str.maketrans("—–―−‐〜", "-----~")
_TIME_OF_DAY = re.compile(r"[T ]\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M|Z|[+-]\d\d:\d\d)?")
_YEAR_FIRST_DATE = re.compile(
    r"(?<!\d)(\d{4})(?:(\d\d)(\d\d)|(?: ?[年./-] ?| )(\d\d?)(?: ?[月./-] ?| )(\d\d?))(?!\d)(?: ?[日号])?"
)
_YEAR_LAST_DATE = re.compile(r"(?<![\d./-])(\d\d?)([./-])(\d\d?)\2(\d{4})(?![\d./])")
_MONTH_NAME = f"({'|'.join(_MONTH_NAMES)})[A-Z]*\\.?"
_NAMED_MONTH_DATE = re.compile(
    rf"\b(?:(\d\d?)[ -]{_MONTH_NAME}|{_MONTH_NAME} (\d\d?)),?[ -](\d{{4}})\b"
)
_RANGE_SEPARATOR = re.compile(r"(?<=日)\s*(?:-+|~|TO|到)\s*")
_INDEFINITE_SYNONYM = re.compile(r"长期有效|无期限|LONG[ -]?TERM|INDEFINITE")

# The Chinese name of each way to type a currency.
_CURRENCY_NAMES = {code: name for name, code in reversed(CURRENCY_CODES.items())} | {
    "RMB": "人民币", "¥": "人民币", "US$": "美元", "HK$": "港元", "$": "美元", "€": "欧元", "£": "英镑",
}  # fmt: skip
_CURRENCY_SYMBOL = re.compile("|".join(map(re.escape, _CURRENCY_NAMES)))
_CURRENCY_NAME = re.compile("|".join([*CURRENCY_CODES, "[元圆]"]))
_EXPONENT_NUMBER = re.compile(r"\d(\.\d+)?E\+\d\d?")
_TEN_THOUSAND_ABBREVIATION = re.compile(r"(?<=\d)W")


class AmbiguousDateError(ValueError):
    """A date such as 01/02/2024 may start with its day or with its month."""


def clean_input(text: str) -> str:
    """Return `text` trimmed, without invisible characters, and with single spaces only."""
    words = (
        "".join(char for char in word if unicodedata.category(char) not in ("Cc", "Cf", "Cs"))
        for word in text.split()
    )
    return " ".join(filter(None, words))


def _normalize_input(text: str) -> str:
    return unicodedata.normalize("NFKC", clean_input(text)).translate(_DASH_MAP).upper()


def _rewrite_year_last_date(match: re.Match[str]) -> str:
    month, day = sorted((int(match[1]), int(match[3])))
    if month != day and day <= len(_MONTH_NAMES):
        raise AmbiguousDateError(f"{match[0]} is ambiguous: write it as YYYY-MM-DD")
    return f"{match[4]}年{month}月{day}日"


def _rewrite_named_month_date(match: re.Match[str]) -> str:
    month = _MONTH_NAMES.index(match[2] or match[3]) + 1
    return f"{match[5]}年{month}月{match[1] or match[4]}日"


def _rewrite_dates(text: str) -> str:
    """Return `text` with each date in the printed form 2015年5月18日."""
    text = _YEAR_LAST_DATE.sub(_rewrite_year_last_date, _TIME_OF_DAY.sub("", text))
    text = _NAMED_MONTH_DATE.sub(_rewrite_named_month_date, text)
    return _YEAR_FIRST_DATE.sub(
        lambda match: "{}年{}月{}日".format(*filter(None, match.groups())), text
    )


def _parse_term_input(text: str) -> dict[str, Any] | None:
    text = _RANGE_SEPARATOR.sub("至", _rewrite_dates(text))
    return parse_term(_INDEFINITE_SYNONYM.sub("长期", text))


def _rewrite_currency(text: str) -> str:
    return _CURRENCY_SYMBOL.sub(lambda match: _CURRENCY_NAMES[match[0]], text.replace(" ", ""))


def _parse_amount_input(text: str) -> dict[str, Any] | None:
    text = f"{Decimal(text):f}" if _EXPONENT_NUMBER.fullmatch(text) else _rewrite_currency(text)
    if len({code for name, code in CURRENCY_CODES.items() if name in text}) > 1:
        return None
    return parse_capital(_TEN_THOUSAND_ABBREVIATION.sub("万", text))


def has_currency(text: str) -> bool:
    """Return True if the amount `text` states a currency. 元 alone means CNY."""
    return bool(_CURRENCY_NAME.search(_rewrite_currency(_normalize_input(text))))


def parse_input(spec: FieldSpec, text: str) -> Value:
    """Return the value of `text` for the field `spec`, or None if it cannot be parsed.

    Every printed form is accepted, and also 20150518, 500万RMB or a code in lower case.

    Raises:
        AmbiguousDateError: The order of a date's day and month cannot be determined.
    """
    normalized = _normalize_input(text)
    match spec.kind:
        case FieldKind.CODE:
            return re.sub("[ -]", "", normalized)
        case FieldKind.DATE:
            return parse_date(_rewrite_dates(normalized))
        case FieldKind.TERM:
            return _parse_term_input(normalized)
        case FieldKind.AMOUNT:
            return _parse_amount_input(normalized)
        case _:
            return clean_input(text)
