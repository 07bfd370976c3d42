"""The search for the credit code or the registration number, which is outside the columns.

A constant that ends in `_HEIGHTS` is a multiple of the label's height.
"""

import re
from collections.abc import Mapping, Sequence

from license_ocr.extraction.labels import Label
from license_ocr.ocr.spans import Span, collect_row
from license_ocr.schema.checksums import is_credit_code, is_registration_number
from license_ocr.schema.fields import FieldKey

_CODE_RUN = re.compile("[0-9A-Za-z](?:[^()/\u3400-\u9fff]|.(?=[0-9A-Z]{3})){7,}(?<=[0-9A-Za-z])")
_COPY_NUMBER = re.compile(r"\(.{0,5}$|(?<=[0-9A-Z]{15})[0-9]?([/-][0-9]){1,2}\)?$")
_CREDIT_CODE_SHAPE = re.compile("9[123][0-9A-Z]{15,17}")
_REGION_CODE_PATTERNS = {
    FieldKey.CREDIT_CODE: re.compile("9[123]([1-6][0-9]{5})"),
    FieldKey.REGISTRATION_NUMBER: re.compile("([1-6][0-9]{5})[0-9]{7}"),
}

# The distance of a candidate beside its label.
_BESIDE_X_WEIGHT = 0.15
# The distance of a candidate below its label.
_BELOW_X_WEIGHT, _BELOW_Y_WEIGHT = 0.2, 0.5
_BELOW_OFFSET_HEIGHTS, _BELOW_MIN_OFFSET_HEIGHTS, _BELOW_PENALTY_HEIGHTS = 1.2, 0.4, 0.3
_VALID_CODE_BONUS_HEIGHTS = 0.8
_MAX_DISTANCE_HEIGHTS = 2
# A code with wide letter spacing may be detected in several spans.
_MAX_GAP_HEIGHTS = 1.5


def _slice_code(span: Span) -> Span | None:
    """Return the part of `span` that may be a code, without a copy number after it."""
    text = _COPY_NUMBER.sub("", span.text)
    run = _CODE_RUN.search(text)
    return span.slice_text(*run.span()) if run and "编号" not in text[: run.start()] else None


def _get_distance(label: Label, code: Span) -> float:
    """Return how far `code` is from where `label` expects it, in label heights."""
    distance = abs(code.y - label.y) + _BESIDE_X_WEIGHT * abs(code.left - label.right)
    if code.y > label.y + _BELOW_MIN_OFFSET_HEIGHTS * label.height:
        distance = min(
            distance,
            _BELOW_Y_WEIGHT * abs(code.y - label.y - _BELOW_OFFSET_HEIGHTS * label.height)
            + _BELOW_X_WEIGHT * abs(code.left - label.left)
            + _BELOW_PENALTY_HEIGHTS * label.height,
        )
    return distance / label.height - _VALID_CODE_BONUS_HEIGHTS * is_credit_code(code.text)


def _is_alphanumeric(text: str) -> bool:
    return text.isalnum() and text.isascii()


def _join_code_parts(
    source: Span, code: Span, spans: Sequence[Span], length: int
) -> tuple[Span, ...]:
    """Return `code` with the neighbors of its `source` line, if that brings it nearer `length`."""
    following = [
        span.slice_text(0, len(text))
        for span in collect_row(source, spans, _MAX_GAP_HEIGHTS)[1:]
        if _is_alphanumeric(text := _COPY_NUMBER.sub("", span.text))
    ]
    preceding = [
        span
        for span in spans
        if _is_alphanumeric(span.text)
        and (gap := span.get_gap(source)) is not None
        and -1 < gap < _MAX_GAP_HEIGHTS
    ]
    parts = (*preceding[:1], code, *following)
    is_better = abs(sum(len(part.text) for part in parts) - length) < abs(len(code.text) - length)
    return parts if is_better else (code,)


def _find_unlabeled_code(codes: Mapping[Span, Span], top: float) -> dict[str, tuple[Span, ...]]:
    """Return the first code that is valid, or that has the right shape and is above `top`."""
    for source, code in codes.items():
        is_above = code.y < top
        if is_credit_code(code.text) or (is_above and _CREDIT_CODE_SHAPE.fullmatch(code.text)):
            return {FieldKey.CREDIT_CODE: (code,)}
        if is_above and is_registration_number(code.text) and "编" not in source.text:
            return {FieldKey.REGISTRATION_NUMBER: (code,)}
    return {}


def find_codes(labels: Sequence[Label], spans: Sequence[Span]) -> dict[str, tuple[Span, ...]]:
    """Return, by field key, the `spans` beside or below each code label, possibly none.

    If no label has a code, the result is any text that is evidently one.
    """
    codes = {span: code for span in spans if (code := _slice_code(span))}
    result: dict[str, tuple[Span, ...]] = {}
    for label in (label for label in labels if label.is_code):
        distances = {source: _get_distance(label, code) for source, code in codes.items()}
        source = min(distances, key=distances.__getitem__, default=None)
        result[label.key] = (
            _join_code_parts(source, codes[source], spans, label.spec.code_length)
            if source and distances[source] < _MAX_DISTANCE_HEIGHTS
            else ()
        )
    if any(result.values()):
        return result
    return _find_unlabeled_code(codes, min(label.y for label in labels)) or result


def get_region_code(value_spans: Mapping[str, Sequence[Span]]) -> str:
    """Return the six-digit division code in the credit code or the registration number, or ""."""
    for key, pattern in _REGION_CODE_PATTERNS.items():
        if match := pattern.match("".join(span.text for span in value_spans.get(key, ()))):
            return match[1]
    return ""
