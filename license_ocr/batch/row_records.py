"""Reconstruct the record of a row that has no snapshot: one from version 0.1, or an added one."""

import re
from collections.abc import Mapping
from typing import Any

from crnn_tf.charset import normalize_text
from license_ocr.batch.tables import Row, TableError, find_message_key
from license_ocr.output.messages import LANGUAGES, get_messages
from license_ocr.schema.fields import FIELD_KEYS, FIELD_SPECS
from license_ocr.schema.issues import Issue, PageWarning
from license_ocr.schema.results import Page, PageRecord
from license_ocr.schema.status import PageStatus, Verdict
from license_ocr.validation.status import update_status

_BOOLEANS: dict[str | None, bool] = {"yes": True, "no": False}
_SEPARATOR = re.compile("[;；,，、\n]")


def parse_names(text: str) -> list[str | None]:
    """Return the message key of each name in a list such as "Name; Address"."""
    return [find_message_key(name) for name in _SEPARATOR.split(text) if name.strip()]


def has_status(row: Row, status: PageStatus) -> bool:
    """Return True if the row's status cell shows `status`, in either language."""
    texts = (get_messages(language)[f"status_{status}"] for language in LANGUAGES)
    return row.get_text("status").casefold() in texts


def get_page_number(row: Row) -> int | None:
    """Return the row's page number, or None if the cell is blank.

    Raises:
        TableError: The cell is not a positive integer.
    """
    text = row.get_text("page")
    if text and not (text.isdecimal() and int(text)):
        raise TableError(f"{row.location}: page must be a positive integer, got {text!r}")
    return int(text) if text else None


def build_empty_record(row: Row) -> PageRecord:
    """Return the record of `row` without any fields."""
    warnings = [str(key) for key in parse_names(row.get_text("marks")) if key in PageWarning]
    is_license = not has_status(row, PageStatus.NOT_LICENSE)
    page_number = get_page_number(row) or 1
    page = Page(row.get_text("file"), page_number, is_license, None, None, 0, warnings, {}, {}, [])
    page.qr_code = row.get_text("qr_code") or None
    page.has_seal, page.has_emblem = (
        _BOOLEANS.get(find_message_key(row.get_text(key))) for key in ("has_seal", "has_emblem")
    )
    return page.to_dict() | {"rotation": None}


def _build_field(key: str, row: Row, review_row: Row | None) -> dict[str, Any] | None:
    spec, text = FIELD_SPECS[key], (review_row or row).get_text("read_as" if review_row else key)
    alternatives = review_row.get_text("alternatives").splitlines() if review_row else []
    if text in alternatives:  # A person picked it on the second sheet, so the first is unchanged.
        text = row.get_text(key)
    is_flagged = review_row is not None or key in parse_names(row.get_text("review"))
    if not text and not is_flagged:
        return None
    field = {
        "text": text or None,
        "value": spec.parse_value(text) if text else None,
        "confidence": None,
        "review": is_flagged,
        "box": None,
    }
    if not is_flagged:
        # The reader flags all invalid text, so a person must have typed this.
        return field if spec.is_valid(normalize_text(text)) else field | {"edited": True}
    reason = find_message_key(review_row.get_text("reason")) if review_row else None
    return field | {
        "reason": reason if reason in Issue else Issue.LOW_CONFIDENCE.value,
        "alternatives": alternatives,
    }


def _parse_verdicts(text: str) -> dict[str, str]:
    verdicts = {}
    for entry in text.split(";"):
        name, _, verdict = entry.partition(":")
        if (key := find_message_key(name)) in FIELD_KEYS:
            verdict = (find_message_key(verdict) or "").removeprefix("verdict_")
            verdicts[key] = verdict if verdict in Verdict else Verdict.UNCERTAIN.value
    return verdicts


def reconstruct_record(row: Row, review_rows: Mapping[str, Row]) -> PageRecord:
    """Return the record from which `row` was written, as far as the workbook shows it.

    Args:
        row: A row of the first sheet.
        review_rows: Its rows on the second sheet, by field key. They hold the original readings.
    """
    if error := row.get_text("error"):
        return {"file": row.get_text("file"), "error": error}
    record = build_empty_record(row)
    for key in FIELD_KEYS:
        if field := _build_field(key, row, review_rows.get(key)):
            record["fields"][key] = field
    if verdicts := _parse_verdicts(row.get_text("verification")):
        record["verification"] = verdicts
    return update_status(record)
