"""Recover the records of a workbook that a person has corrected, with the edits marked."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from license_ocr.batch.row_records import (
    build_empty_record,
    get_page_number,
    has_status,
    parse_names,
    reconstruct_record,
)
from license_ocr.batch.tables import Row, TableError, find_message_key, read_tables
from license_ocr.output.messages import COPY_TYPES
from license_ocr.output.rows import VALUE_COLUMNS, build_field_cells
from license_ocr.output.snapshots import SNAPSHOT_COLUMN, decode_snapshot
from license_ocr.schema.fields import FIELD_KEYS, FIELD_SPECS, FieldKey, FieldKind
from license_ocr.schema.results import PageRecord, get_page_status
from license_ocr.schema.status import PageStatus
from license_ocr.schema.user_input import clean_input
from license_ocr.validation.edits import parse_edit
from license_ocr.validation.expected import format_input

# A file name and a page number, which is None for a failed file.
type PageId = tuple[str, int | None]


def _get_row_id(row: Row) -> PageId:
    if not (name := row.get_text("file")):
        raise TableError(f"{row.location}: the file cell is empty")
    return name, get_page_number(row)


def _get_record_id(record: PageRecord) -> PageId:
    return (record.get("file") or "").strip(), record.get("page")


def _is_changed(key: str, text: str, field: Mapping[str, Any]) -> bool:
    spec = FIELD_SPECS[key]
    # A date's cell shows its value instead of its printed text.
    if spec.kind is FieldKind.DATE and field.get("value"):
        return parse_edit(spec, text) != field["value"]
    return clean_input(text) != clean_input(field.get("text") or "")


def _read_value_columns(key: str, row: Row, field: Mapping[str, Any]) -> str | None:
    """Return the field's text according to its value columns, or None if those are unchanged."""
    columns = VALUE_COLUMNS.get(key, ())
    original_cells = build_field_cells({key: field}) if field else {}
    original_texts = [format_input(original_cells.get(column)) for column in columns]
    texts = [
        row.get_text(column) or text for column, text in zip(columns, original_texts, strict=True)
    ]
    if texts == original_texts:
        return None
    if key == FieldKey.TERM:
        value = parse_edit(FIELD_SPECS[key], row.get_text(key)) or field.get("value")
        texts = [(isinstance(value, dict) and value["start"]) or "", "至", *texts]
    text = " ".join(filter(None, texts))
    return (
        None
        if field.get("value") and parse_edit(FIELD_SPECS[key], text) == field["value"]
        else text
    )


def _find_edit(
    key: str, row: Row, field: Mapping[str, Any], review_row: Row | None, has_snapshot: bool
) -> str | None:
    """Return the text that a person entered for the field `key`, or None if it is unchanged."""
    texts = [row.get_text(key)] if key in row.cells else []
    texts += [review_row.get_text("read_as")] if review_row else []
    edits = [text for text in texts if _is_changed(key, text, field)]
    if (value_text := _read_value_columns(key, row, field)) is not None:
        # Without a snapshot, either of two cells that disagree may be the edited one.
        edits.append(value_text if has_snapshot else row.get_text(key) or value_text)
    values = [parse_edit(FIELD_SPECS[key], text) or text for text in edits]
    if any(value != values[0] for value in values):
        raise TableError(
            f"{row.location}: {key} was changed in two cells, to different values: make them agree"
        )
    return edits[0] if edits else None


def _is_confirmed(key: str, row: Row, original: PageRecord) -> bool:
    """Return True if a person took `key` off the fields to check, or set the status to ok."""
    if "review" in row.cells:
        listed_keys = parse_names(row.get_text("review"))
        # An unknown name may be a mistyped field.
        if key not in listed_keys and None not in listed_keys:
            return True
    was_under_review = get_page_status(original) is PageStatus.REVIEW
    return (
        was_under_review
        and has_status(row, PageStatus.OK)
        and bool(original["fields"][key]["text"])
    )


def _apply_row(
    row: Row, original: PageRecord, review_rows: Mapping[str, Row], has_snapshot: bool
) -> PageRecord:
    if "error" in original:
        if not any(map(row.get_text, FIELD_KEYS)):
            return original | {"file": row.get_text("file")}
        original = build_empty_record(row)
    fields = dict(original["fields"])
    for key in FIELD_KEYS:
        field = fields.get(key, {})
        if (text := _find_edit(key, row, field, review_rows.get(key), has_snapshot)) is not None:
            fields[key] = {"box": field.get("box"), "text": text, "edited": True}
        elif field.get("review") and _is_confirmed(key, row, original):
            fields[key] = field | {"review": False, "confirmed": True}
    record = original | {"file": row.get_text("file"), "fields": fields}
    record["is_license"] = original["is_license"] or bool(fields)
    if texts := format_input(row.cells.get("text")).splitlines():
        record["lines"] = [{"text": text, "confidence": None, "box": None} for text in texts]
    if "title" in row.cells:
        record["title"] = row.get_text("title") or None
    if (copy := find_message_key(row.get_text("copy"))) in COPY_TYPES:
        record["copy"] = copy
    return record


def _find_snapshots(rows: Sequence[Row]) -> list[PageRecord | None]:
    """Return each row's snapshot. A sort that left out the hidden column moved it to another row."""
    snapshots = [decode_snapshot(row.get_text(SNAPSHOT_COLUMN)) for row in rows]
    by_id = {_get_record_id(snapshot): snapshot for snapshot in snapshots if snapshot}
    row_ids = set(map(_get_row_id, rows))
    results = []
    for row, snapshot in zip(rows, snapshots, strict=True):
        row_id, snapshot_id = _get_row_id(row), _get_record_id(snapshot) if snapshot else None
        if snapshot_id != row_id:
            # A snapshot that belongs to no row by name is that of its own row, which was renamed.
            snapshot = by_id.get(row_id, None if snapshot_id in row_ids else snapshot)
        results.append(snapshot)
    return results


def _group_review_rows(rows: Sequence[Row]) -> dict[PageId, list[tuple[str, Row]]]:
    groups = defaultdict(list)
    for row in rows:
        if (key := find_message_key(row.get_text("field"))) in FIELD_KEYS:
            groups[_get_row_id(row)].append((key, row))
    return groups


def _check_unedited(
    review_rows: Sequence[tuple[str, Row]], snapshots: Sequence[PageRecord]
) -> None:
    """Reject an edit on the second sheet that could belong to any of `snapshots`."""
    for key, row in review_rows:
        fields = [snapshot["fields"].get(key, {}) for snapshot in snapshots]
        if fields and all(_is_changed(key, row.get_text("read_as"), field) for field in fields):
            raise TableError(
                f"{row.location}: several rows have this file name and page: "
                "enter the correction on the first sheet instead"
            )


def read_workbook(path: Path) -> list[PageRecord]:
    """Return a record for each row of the workbook at `path`, ready for `validate_edits`.

    Raises:
        TableError: The file is not a workbook of results, or a row is invalid or contradictory.
    """
    tables = read_tables(path)
    main_tables = [table for table in tables if {"page", "status"} <= set(table.columns)]
    if not main_tables:
        raise TableError(f"{path} is not a workbook of results: it has no Page and Status columns")
    rows = [row for table in main_tables for row in table.rows]
    review_groups = _group_review_rows(
        [row for table in tables if "read_as" in table.columns for row in table.rows]
    )
    snapshots = _find_snapshots(rows)
    for page_id, count in Counter(map(_get_row_id, rows)).items():
        if count > 1 and page_id in review_groups:
            candidates = [item for item in snapshots if item and _get_record_id(item) == page_id]
            _check_unedited(review_groups.pop(page_id), candidates)
    records = []
    for row, snapshot in zip(rows, snapshots, strict=True):
        page_id = _get_record_id(snapshot) if snapshot else _get_row_id(row)
        review_rows = dict(review_groups.get(page_id, ()))
        original = snapshot or reconstruct_record(row, review_rows)
        records.append(_apply_row(row, original, review_rows, snapshot is not None))
    return records
