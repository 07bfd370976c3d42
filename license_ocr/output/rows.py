"""Convert a page record to a spreadsheet row, for both CSV and XLSX."""

from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any

from license_ocr.output.error_messages import translate_error
from license_ocr.schema.fields import CODE_KEYS, FIELD_SPECS, FieldKey, FieldKind
from license_ocr.schema.issues import RETAKE_WARNINGS
from license_ocr.schema.results import PageRecord, get_page_status
from license_ocr.schema.status import AUXILIARY_KEYS, get_review_keys

Cell = str | int | date | Decimal | None

# The columns that follow a field's own column and hold parts of its typed value.
VALUE_COLUMNS: dict[str, tuple[str, ...]] = {
    FieldKey.REGISTERED_CAPITAL: ("capital_amount", "currency"),
    FieldKey.TERM: ("term_end",),
}
# The key fields, then the business scope, then the remaining fields.
_FIELD_ORDER = sorted(
    (spec for key, spec in FIELD_SPECS.items() if key not in AUXILIARY_KEYS),
    key=lambda spec: (not spec.is_key_field, spec.kind is not FieldKind.PARAGRAPH),
)
# Maps each column, in order, to the key of the field that it shows, or to None. Programs may
# read a CSV file by position, so new columns are appended.
COLUMNS: dict[str, str | None] = {
    **dict.fromkeys(("file", "page", "status", "marks")),
    **{
        column: spec.key
        for spec in _FIELD_ORDER
        for column in (spec.key, *VALUE_COLUMNS.get(spec.key, ()))
    },
    **dict.fromkeys(("title", "copy", "review", "error")),
    **{key: key for key in FIELD_SPECS if key in AUXILIARY_KEYS},
    **dict.fromkeys(("verification", "qr_code", "has_seal", "has_emblem", "text")),
}


def get_entity_code(record: PageRecord) -> str | None:
    """Return the text of the record's credit code, or else of its registration number."""
    fields = record.get("fields", {})
    return next((fields[key]["text"] for key in CODE_KEYS if key in fields), None)


def get_shown_lines(record: PageRecord) -> list[dict[str, Any]]:
    """Return the lines that the row of `record` shows. A license's row shows only its fields."""
    return [] if record.get("is_license") else record.get("lines", [])


def build_row(
    record: PageRecord, messages: dict[str, str], has_repeated_code: bool = False
) -> dict[str, Cell]:
    """Return the cells of `record` in the order of COLUMNS.

    Args:
        record: A page record or an error record.
        messages: The display text in the output's language.
        has_repeated_code: Another row has the same entity code.
    """
    cells = dict.fromkeys(COLUMNS) | build_field_cells(record.get("fields", {}))
    warnings = record.get("warnings", [])
    marks = {
        "repeated": has_repeated_code,
        "expired": record.get("expired"),
        "edited": any(field.get("edited") for field in record.get("fields", {}).values()),
        "retake": not RETAKE_WARNINGS.isdisjoint(warnings),
    } | dict.fromkeys(warnings, True)
    return cells | {
        "file": record["file"],
        "page": record.get("page"),
        "status": messages[f"status_{get_page_status(record)}"],
        "marks": "; ".join(messages[mark] for mark, applies in marks.items() if applies),
        "title": record.get("title"),
        "copy": messages.get(record.get("copy", "")),
        "review": "; ".join(messages[key] for key in get_review_keys(record)),
        "error": record.get("error") and translate_error(record["error"], messages["language"]),
        "verification": "; ".join(
            f"{messages[key]}: {messages[f'verdict_{verdict}']}"
            for key, verdict in (record.get("verification") or {}).items()
        ),
        "qr_code": record.get("qr_code"),
        "text": "\n".join(line["text"] for line in get_shown_lines(record) if line["text"]) or None,
        **{
            key: messages["yes" if record[key] else "no"]
            for key in ("has_seal", "has_emblem")
            if record.get(key) is not None
        },
    }


def build_field_cells(fields: Mapping[str, Mapping[str, Any]]) -> dict[str, Cell]:
    """Return the cells that show a record's `fields`, by column."""
    cells: dict[str, Cell] = {}
    for key, field in fields.items():
        cells[key] = field["text"]
        if not (value := field["value"]):
            continue
        if FIELD_SPECS[key].kind is FieldKind.DATE:
            cells[key] = date.fromisoformat(value)
        elif key == FieldKey.REGISTERED_CAPITAL:
            cells |= {"capital_amount": Decimal(value["amount"]), "currency": value["currency"]}
        elif key == FieldKey.TERM and value["end"]:
            cells["term_end"] = date.fromisoformat(value["end"])
    return cells
