"""The one rule for a page's status and expiry. It operates on JSON records."""

from collections.abc import Collection, Mapping
from datetime import date
from enum import StrEnum
from typing import Any

from license_ocr.schema.issues import REVIEW_WARNINGS, PageWarning

# Few applications use these fields, so by default their flags do not affect the status.
AUXILIARY_KEYS = frozenset({"authority", "serial_number"})


class PageStatus(StrEnum):
    """The overall outcome of a page. `FAILED` stands for an error record."""

    OK = "ok"
    REVIEW = "review"
    NOT_LICENSE = "not_license"
    FAILED = "failed"


class Verdict(StrEnum):
    """The result of comparing a field with its expected value."""

    MATCH = "match"
    MISMATCH = "mismatch"
    UNCERTAIN = "uncertain"


def is_review_field(key: str, review_fields: Collection[str] | None) -> bool:
    """Return True if `key` is among `review_fields`. None selects all but `AUXILIARY_KEYS`."""
    return key not in AUXILIARY_KEYS if review_fields is None else key in review_fields


def get_review_keys(record: Mapping[str, Any]) -> list[str]:
    """Return the keys of the flagged fields of `record`."""
    return [key for key, value in record.get("fields", {}).items() if value["review"]]


def get_unverified_keys(record: Mapping[str, Any]) -> list[str]:
    """Return the keys of the fields that have an expected value and do not match it."""
    verdicts = record.get("verification") or {}
    return [key for key, verdict in verdicts.items() if verdict != Verdict.MATCH]


def compute_status(
    record: Mapping[str, Any], review_fields: Collection[str] | None = None
) -> PageStatus:
    """Return the status of a page's `record`, counting the flags of `review_fields` only."""
    if not record["is_license"]:
        # The license may be on a page that could not be decoded.
        is_incomplete = PageWarning.DAMAGED_PAGES in record["warnings"]
        return PageStatus.REVIEW if is_incomplete else PageStatus.NOT_LICENSE
    needs_review = (
        any(is_review_field(key, review_fields) for key in get_review_keys(record))
        or get_unverified_keys(record)
        or not REVIEW_WARNINGS.isdisjoint(record["warnings"])
    )
    return PageStatus.REVIEW if needs_review else PageStatus.OK


def compute_expired(record: Mapping[str, Any]) -> bool | None:
    """Return whether the term ended before today, or None if that is unknown.

    A flagged term may show that a license has expired, but never that it is still valid.
    """
    term = record["fields"].get("term")
    if not term or not term["value"]:
        return None
    end = term["value"]["end"]
    if end is not None and date.fromisoformat(end) < date.today():
        return True
    return None if term["review"] else False
