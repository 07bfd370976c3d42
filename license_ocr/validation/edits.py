"""Validation of a person's edits to a record, for the web page, its export and workbook import."""

import re
from collections.abc import Mapping
from typing import Any

from crnn_tf.charset import normalize_text
from license_ocr.schema.fields import FIELD_SPECS, FieldKey, FieldKind, FieldSpec
from license_ocr.schema.issues import Issue
from license_ocr.schema.results import PageRecord, Value
from license_ocr.schema.status import Verdict
from license_ocr.schema.user_input import AmbiguousDateError, clean_input, parse_input
from license_ocr.validation.expected import ExpectedValues
from license_ocr.validation.status import DEFAULT_POLICY, ReviewPolicy, update_status

type FieldRecord = dict[str, Any]

# Real codes of these shapes may fail their check characters, so a person can confirm one.
_CODE_PATTERNS: dict[str, re.Pattern[str]] = {
    FieldKey.CREDIT_CODE: re.compile("[0-9A-Z]{18}"),
    FieldKey.REGISTRATION_NUMBER: re.compile(r"\D*\d[^.]{4,}"),
}


def parse_edit(spec: FieldSpec, text: str) -> Value:
    """Return the value of the typed `text`, or None if it is invalid or ambiguous."""
    try:
        return parse_input(spec, text)
    except AmbiguousDateError:
        return None


def _find_issue(spec: FieldSpec, value: Value, is_confirmed: bool) -> Issue | None:
    """Return the rule that `value` violates. Confirmation waives it if `value` is well formed."""
    issue = spec.rule.issue if spec.rule else Issue.INVALID_DATE if value is None else None
    if value is None or isinstance(value, dict):
        return issue if value is None else None
    if (pattern := _CODE_PATTERNS.get(spec.key)) and not pattern.fullmatch(value):
        return issue
    is_waived = is_confirmed and spec.kind is not FieldKind.DATE
    return None if is_waived or spec.is_valid(normalize_text(value)) else issue


def _is_edited(spec: FieldSpec, field: Mapping[str, Any]) -> bool:
    """Return True if `field` is marked as edited, or its text no longer agrees with its value."""
    text = field.get("text")
    value = spec.parse_value(text) if text else None
    return bool(field.get("edited")) or value != field.get("value", value)


def _validate_field(spec: FieldSpec, field: Mapping[str, Any]) -> FieldRecord | None:
    """Return the validated copy of `field`, or None if a person declared it not printed."""
    is_edited, text = _is_edited(spec, field), clean_input(field.get("text") or "")
    if not is_edited and field.get("review"):
        return {**field, "text": text or None, "value": spec.parse_value(text) if text else None}
    if not text:
        return None
    value = parse_edit(spec, text)
    issue = _find_issue(spec, value, is_confirmed=not is_edited or bool(field.get("confirmed")))
    result = {key: item for key, item in field.items() if key not in ("reason", "alternatives")}
    result |= {"text": text, "value": value, "review": issue is not None}
    # The reader produces neither typed forms nor invalid text without a flag.
    if is_edited or value != spec.parse_value(text):
        result |= {"confidence": None, "box": field.get("box"), "edited": True}
    if issue:
        result |= {"reason": issue.value, "alternatives": field.get("alternatives", [])}
    return result


def _update_verdicts(
    record: Mapping[str, Any], fields: Mapping[str, FieldRecord], expected: ExpectedValues
) -> dict[str, str]:
    verdicts = dict(record.get("verification") or {})
    for key in verdicts:
        if key not in fields or fields[key].get("edited"):
            verdicts[key] = Verdict.UNCERTAIN.value
    for key, expected_value in expected.items():
        field = fields.get(key)
        is_equal = field is not None and expected_value.matches(field["value"])
        if field and not field["review"]:
            verdicts[key] = (Verdict.MATCH if is_equal else Verdict.MISMATCH).value
        # The reader may have confirmed a flagged text from the image.
        elif not (is_equal and verdicts.get(key) == Verdict.MATCH):
            verdicts[key] = Verdict.UNCERTAIN.value
    return verdicts


def validate_edits(
    record: Mapping[str, Any],
    policy: ReviewPolicy = DEFAULT_POLICY,
    expected: ExpectedValues | None = None,
) -> PageRecord:
    """Parse and check the edited fields of `record`, and update all that depends on them.

    A field is edited if it has `edited: true`, or if its `text` and `value` disagree. It loses its
    confidence, and is flagged if and only if it is invalid. With `confirmed: true`, a well-formed
    value is accepted although it fails its field's rule. An edited field without text is removed.

    Args:
        record: A page's record, or an error record, which is returned unchanged.
        policy: Selects the fields that count towards `status`.
        expected: The values to verify against. Without them, the verdict on an edited field
            becomes `uncertain`.

    Returns:
        A new record. Validating it again does not change it.
    """
    if "error" in record:
        return dict(record)
    fields = {
        key: field
        for key, spec in FIELD_SPECS.items()
        if key in record["fields"] and (field := _validate_field(spec, record["fields"][key]))
    }
    result = {**record, "fields": fields}
    if verdicts := _update_verdicts(record, fields, expected or {}):
        result["verification"] = verdicts
    return update_status(result, policy)
