"""Validate the records that a client sends back, and convert them into JSON or XLSX."""

import base64
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from license_ocr.output.file_result import FileResult
from license_ocr.output.messages import get_messages
from license_ocr.output.workbook import build_workbook
from license_ocr.schema.results import PageRecord
from license_ocr.validation.edits import validate_edits
from license_ocr.validation.expected import parse_expected
from license_ocr.validation.status import ReviewPolicy
from license_ocr.web.models import ExportRequest, StatusOptions, ValidationRequest

# Keys that the service adds to a record for transport or display.
_TRANSPORT_KEYS = ("more_pages", "preview")


def _flatten_records(records: Iterable[Mapping[str, Any]]) -> Iterator[Mapping[str, Any]]:
    """Yield each of `records`, followed by its `more_pages`."""
    for record in records:
        yield record
        yield from _flatten_records(record.get("more_pages", ()))


def _validate_page(edited: Mapping[str, Any], options: StatusOptions) -> PageRecord:
    record = {key: value for key, value in edited.items() if key not in _TRANSPORT_KEYS}
    policy = ReviewPolicy.create(options.review_fields)
    return validate_edits(record, policy, parse_expected(options.expected or {}))


def _encode_json(value: object) -> bytes:
    # Pass-through keys are not validated, and may contain lone surrogates.
    return json.dumps(value, ensure_ascii=False, indent=1).encode(errors="replace")


def validate_record(body: ValidationRequest) -> bytes:
    """Return `body.record` as JSON, with its edits validated as in an export."""
    return _encode_json(_validate_page(body.record, body))


def _build_file_result(edited: Mapping[str, Any], options: StatusOptions) -> FileResult:
    name = edited.get("file") or ""
    if "error" in edited:
        return FileResult.from_error(name, edited["error"])
    record = _validate_page(edited, options) | {"file": name}
    crops = edited["preview"]["crops"] if edited.get("preview") else {}
    return FileResult(
        name, [record], [{key: base64.b64encode(crop).decode() for key, crop in crops.items()}]
    )


def export_records(body: ExportRequest, language: str) -> bytes:
    """Return a file in `body.format` with one entry per page. `language` applies to XLSX only."""
    results = [_build_file_result(record, body) for record in _flatten_records(body.records)]
    if body.format == "xlsx":
        return build_workbook(results, get_messages(language))
    return _encode_json([record for result in results for record in result.records])
