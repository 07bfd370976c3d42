"""The output formats that are written one record at a time: table, JSON lines and CSV."""

import csv
import io
import json
import re
from collections.abc import Iterable

from license_ocr.output.rows import COLUMNS, Cell, build_row
from license_ocr.schema.fields import FIELD_KEYS
from license_ocr.schema.results import PageRecord

# Excel would display such a code as 3.7E+14, or drop its leading zeros.
_NUMERIC_TEXT = re.compile("[0-9]+(E[0-9]+)?")
_FORMULA_PREFIXES = ("=", "+", "-", "@")
_CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f]")
_KEY_COLUMN_WIDTH = max(map(len, FIELD_KEYS)) + 1


def escape_control_characters(text: str) -> str:
    """Return `text` without characters that would break a line or control the terminal."""
    return _CONTROL_CHARACTER.sub(lambda match: ascii(match[0])[1:-1], text)


def format_header(output_format: str, messages: dict[str, str]) -> str:
    """Return the text that precedes the first record in `output_format`."""
    if output_format != "csv":
        return ""
    # Without the byte order mark, Excel decodes a CSV file in the system code page.
    return "\ufeff" + _format_csv_line(messages[column] for column in COLUMNS)


def format_record(output_format: str, record: PageRecord, messages: dict[str, str]) -> str:
    """Return `record` as "table", "jsonl" or "csv" text, including the line ending."""
    if output_format == "csv":
        return _format_csv_line(build_row(record, messages).values())
    if output_format == "table":
        return _format_table(record) + "\n\n"
    return json.dumps(record, ensure_ascii=False) + "\n"


def format_error(record: PageRecord) -> str:
    """Return an error record as one line, without a line ending."""
    return escape_control_characters(f"{record['file']}: {record['error']}")


def _format_table(record: PageRecord) -> str:
    if "error" in record:
        return format_error(record)
    page = f"page {record['page']}" if record["page"] > 1 else None
    expiry = "expired" if record.get("expired") else None
    document_type = (
        (record.get("title"), record.get("copy")) if record["is_license"] else ("not a license",)
    )
    summary = ", ".join(filter(None, (page, *document_type, expiry, *record["warnings"])))
    lines = [f"{escape_control_characters(record['file'])}: {summary}"]
    for key, field in record["fields"].items():
        review_note = f"  <- check: {field['reason']}" if field["review"] else ""
        lines.append(f"  {key:{_KEY_COLUMN_WIDTH}} {field['text'] or '?'}{review_note}")
    if verdicts := record.get("verification"):
        summary = ", ".join(f"{key}: {verdict}" for key, verdict in verdicts.items())
        lines.append(f"  {'verification':{_KEY_COLUMN_WIDTH}} {summary}")
    if not record["is_license"]:
        lines += [f"  {line['text']}" for line in record["lines"]]
    return "\n".join(lines)


def _escape_csv_cell(cell: Cell) -> Cell:
    """Keep Excel from interpreting a text cell as a formula or a number."""
    if not isinstance(cell, str):
        return cell
    if cell.lstrip().startswith(_FORMULA_PREFIXES):
        return "'" + cell
    return cell + "\t" if _NUMERIC_TEXT.fullmatch(cell) else cell


def _format_csv_line(cells: Iterable[Cell]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(_escape_csv_cell, cells))
    return line.getvalue()
