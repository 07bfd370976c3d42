"""The values that a caller expects on a license, and their comparison with a text."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from crnn_tf.charset import normalize_text
from license_ocr.schema.fields import FIELD_SPECS, FieldKind, FieldSpec
from license_ocr.schema.results import Value
from license_ocr.schema.user_input import AmbiguousDateError, has_currency, parse_input
from license_ocr.validation.status import check_field_keys

MAX_EXPECTED_LENGTH = 10_000
_BRACKET_MAP = str.maketrans("【[〔】]〕", "((()))")
# Forms fill the rest of a line with these.
_TRAILING_FILLERS = "*※〓■。"

type InputValue = str | int | float | Decimal | date | None


def _get_comparison_key(spec: FieldSpec, text: str) -> str:
    text = normalize_text(text).replace(" ", "").upper()
    if spec.kind is FieldKind.PARAGRAPH:
        return "".join(filter(str.isalnum, text))
    return text.translate(_BRACKET_MAP).rstrip(_TRAILING_FILLERS)


@dataclass(frozen=True)
class ExpectedValue:
    """What one field should say.

    Attributes:
        key: The field's key.
        text: The text as the caller gave it.
        value: The parsed value, or None if `text` cannot be parsed. An amount has no `currency`
            key, and a term no `start` key, unless `text` states one.
    """

    key: str
    text: str
    value: Value

    def matches(self, value: Value) -> bool:
        """Return True if a field's parsed `value` agrees with all that is expected."""
        if not self.value or not value:
            return False
        if isinstance(self.value, dict) or isinstance(value, dict):
            assert isinstance(self.value, dict) and isinstance(value, dict)
            return self.value.items() <= value.items()
        spec = FIELD_SPECS[self.key]
        return _get_comparison_key(spec, self.value) == _get_comparison_key(spec, value)


type ExpectedValues = Mapping[str, ExpectedValue]


def format_input(value: InputValue) -> str:
    """Return a number, a date or a text as a person would type it."""
    if isinstance(value, date):
        return value.isoformat()[: len("YYYY-MM-DD")]
    if isinstance(value, float | Decimal):
        return f"{Decimal(str(value)).normalize():f}"
    return "" if value is None else str(value)


def _parse_expected_value(key: str, input_value: InputValue) -> ExpectedValue:
    if isinstance(input_value, bool) or not isinstance(input_value, InputValue.__value__):
        raise ValueError(
            f"expected {key} must be a string, a number or a date, got {type(input_value).__name__}"
        )
    spec, text = FIELD_SPECS[key], format_input(input_value)
    if len(text) > MAX_EXPECTED_LENGTH:
        raise ValueError(f"expected {key} is over the limit of {MAX_EXPECTED_LENGTH} characters")
    try:
        value = parse_input(spec, text)
        if value is None and spec.kind is FieldKind.TERM:
            value = parse_input(spec, f"至{text}")  # A single date is the term's end.
    except AmbiguousDateError as error:
        raise ValueError(f"expected {key}: {error}") from error
    if isinstance(value, dict):
        if value.get("start", "") is None:
            del value["start"]
        if spec.kind is FieldKind.AMOUNT and not has_currency(text):
            del value["currency"]
    return ExpectedValue(key, text, value)


def parse_expected(expected: Mapping[str, InputValue]) -> dict[str, ExpectedValue]:
    """Parse the values of `expected`, by field key. Those that are None are omitted.

    Raises:
        ValueError: A key is not a field, or a value has an unsupported type, is too long or is an
            ambiguous date. The message names the key.
    """
    if not isinstance(expected, Mapping):
        raise ValueError(f"expected must map field keys to values, got {type(expected).__name__}")
    check_field_keys("expected", expected)
    return {
        key: _parse_expected_value(key, value)
        for key, value in expected.items()
        if value is not None
    }
