"""The XLSX workbook: a sheet with a row for each page, and a sheet of the fields to review."""

import base64
import io
import os
import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

import xlsxwriter
from PIL import Image
from xlsxwriter.utility import xl_range, xl_rowcol_to_cell

from license_ocr.output.file_result import FileResult
from license_ocr.output.rows import COLUMNS, Cell, build_row, get_entity_code
from license_ocr.output.snapshots import MAX_CELL_LENGTH, SNAPSHOT_COLUMN, encode_snapshot
from license_ocr.schema.fields import FIELD_SPECS, FieldKey, FieldKind
from license_ocr.schema.results import PageRecord, get_page_status
from license_ocr.schema.status import PageStatus, get_review_keys, get_unverified_keys

# Column widths, in characters.
_DEFAULT_WIDTH = 13
_FIELD_KIND_WIDTHS = {
    FieldKind.CODE: 22,
    FieldKind.FREE_TEXT: 36,
    FieldKind.CATEGORY: 32,
    FieldKind.AMOUNT: 20,
    FieldKind.TERM: 34,
    FieldKind.PARAGRAPH: 50,
}
_MAIN_COLUMN_WIDTHS = {
    **dict.fromkeys(COLUMNS, _DEFAULT_WIDTH),
    **{key: _FIELD_KIND_WIDTHS.get(spec.kind, _DEFAULT_WIDTH) for key, spec in FIELD_SPECS.items()},
    FieldKey.LEGAL_REPRESENTATIVE: 19,
    FieldKey.ADDRESS: 54,
    FieldKey.COMPOSITION: _DEFAULT_WIDTH,
    "file": 26,
    "page": 6,
    "marks": 34,
    "capital_amount": 17,
    "currency": 9,
    "title": 17,
    "review": 30,
    "error": 40,
    "verification": 44,
    "qr_code": 40,
    "text": 60,
    SNAPSHOT_COLUMN: _DEFAULT_WIDTH,
}
_REVIEW_COLUMN_WIDTHS = {
    "file": 24,
    "page": 6,
    "field": 19,
    "read_as": 42,
    "crop": 80,
    "reason": 24,
    "alternatives": 42,
}
_REVIEW_COLUMN_INDICES = {column: index for index, column in enumerate(_REVIEW_COLUMN_WIDTHS)}
# Full-width characters that fit on one line of the review sheet's text columns.
_CHARACTERS_PER_LINE = 19
_MIN_REVIEW_LINES = 2

# Sizes in pixels.
_MAIN_ROW_HEIGHT = 21
_LINE_HEIGHT = 20
_MAX_ROW_HEIGHT = 540
_MAX_CROP_WIDTH, _MAX_CROP_HEIGHT = 550, 500
_CELL_PADDING = 4

_HEADER_FILL, _REVIEW_FILL, _ALERT_FILL, _LINK_COLOR = "#D9E1F2", "#FFE699", "#F8CBAD", "#0563C1"
_STATUS_FILLS = {PageStatus.OK: None, PageStatus.REVIEW: _REVIEW_FILL}

# Excel's limits. It displays a longer cell of number format "@" as "###".
_MAX_LINKS_PER_SHEET = 65_000
_MAX_URL_UTF16_LENGTH = 2000
_MAX_TEXT_FORMAT_LENGTH = 255
_LAST_ROW_INDEX = 1_048_575
# Surrogates stand for the bytes of a file name that is not UTF-8.
_INVALID_XML_CHARACTER = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


class _WorkbookWriter:
    """Appends records to the two sheets of an in-memory workbook."""

    def __init__(self, stream: io.BytesIO, messages: dict[str, str]) -> None:
        self._workbook = xlsxwriter.Workbook(stream, {"in_memory": True})
        self._messages = messages
        self._formats: dict[str, Any] = {}
        self._link_counts: Counter[str] = Counter()
        self._main_sheet = self._add_sheet("licenses", _MAIN_COLUMN_WIDTHS)
        self._review_sheet = self._add_sheet("to_check", _REVIEW_COLUMN_WIDTHS)
        self._main_row_count = self._review_row_count = 0

    def add_record(
        self, record: PageRecord, crops: dict[str, str], url: str | None, has_repeated_code: bool
    ) -> None:
        """Add the row of `record`, linked to `url`, and a review row for each flagged field."""
        self._main_row_count += 1
        sheet, row_index = self._main_sheet, self._main_row_count
        cells = build_row(record, self._messages, has_repeated_code)
        review_keys = get_review_keys(record)
        fills = {column: _REVIEW_FILL for column, key in COLUMNS.items() if key in review_keys} | {
            "status": _STATUS_FILLS.get(get_page_status(record), _ALERT_FILL),
            "marks": _ALERT_FILL if cells["marks"] else None,
        }
        if unverified_keys := get_unverified_keys(record):
            fills |= dict.fromkeys(("verification", *unverified_keys), _ALERT_FILL)
        for column_index, column in enumerate(COLUMNS):
            self._write_cell(sheet, row_index, column_index, cells[column], fills.get(column))
        self._write_cell(sheet, row_index, len(COLUMNS), encode_snapshot(record))
        # Wrapping at a fixed row height keeps long text from spilling into empty cells.
        sheet.set_row_pixels(row_index, _MAIN_ROW_HEIGHT)
        self._write_link(sheet, row_index, 0, url, record["file"])
        for key in review_keys:
            self._add_review_row(record, key, crops.get(key), url)

    def close(self) -> None:
        """Write the workbook to its stream."""
        # The range includes the snapshots, so that they are sorted with their rows.
        self._main_sheet.autofilter(0, 0, self._main_row_count, len(COLUMNS))
        self._workbook.close()

    def _get_format(self, **properties: Any) -> Any:
        if (key := repr(properties)) not in self._formats:
            self._formats[key] = self._workbook.add_format(
                {"valign": "top", "align": "left"}
                | {name: value for name, value in properties.items() if value}
            )
        return self._formats[key]

    def _add_sheet(self, name_key: str, column_widths: dict[str, int]) -> Any:
        sheet = self._workbook.add_worksheet(self._messages[name_key])
        header_format = self._get_format(bold=True, bg_color=_HEADER_FILL)
        for index, (column, width) in enumerate(column_widths.items()):
            sheet.set_column(index, index, width, None, {"hidden": column == SNAPSHOT_COLUMN})
            sheet.write_string(0, index, self._messages[column], header_format)
        sheet.freeze_panes(1, 1)
        all_cells = xl_range(0, 0, _LAST_ROW_INDEX, len(column_widths) - 1)
        sheet.ignore_errors({"number_stored_as_text": all_cells})
        return sheet

    def _write_cell(
        self, sheet: Any, row_index: int, column_index: int, cell: Cell, fill: str | None = None
    ) -> None:
        if isinstance(cell, date):
            cell_format = self._get_format(num_format="yyyy-mm-dd", bg_color=fill)
            sheet.write_datetime(row_index, column_index, cell, cell_format)
        elif not isinstance(cell, str | None):
            number_format = "#,##0" if cell == int(cell) else "#,##0.00"
            cell_format = self._get_format(num_format=number_format, bg_color=fill)
            sheet.write_number(row_index, column_index, float(cell), cell_format)
        elif (text := cell or "") or fill:
            text_format = "@" if len(text) <= _MAX_TEXT_FORMAT_LENGTH else None
            cell_format = self._get_format(num_format=text_format, bg_color=fill, text_wrap=True)
            if len(text) > MAX_CELL_LENGTH:
                text = text[: MAX_CELL_LENGTH - 1] + "…"
            # Unlike `write`, `write_string` never turns text that starts with "=" into a formula.
            sheet.write_string(row_index, column_index, text, cell_format)

    def _write_link(
        self, sheet: Any, row_index: int, column_index: int, url: str | None, text: str
    ) -> None:
        """Write `text` as a link to `url`, or as plain text where Excel allows no link."""
        if (
            url
            and self._link_counts[sheet.name] < _MAX_LINKS_PER_SHEET
            and len(url.encode("utf-16-le")) // 2 <= _MAX_URL_UTF16_LENGTH
        ):
            self._link_counts[sheet.name] += 1
            link_format = self._get_format(font_color=_LINK_COLOR, underline=1)
            sheet.write_url(row_index, column_index, url, link_format, text)
        else:
            self._write_cell(sheet, row_index, column_index, text)

    def _add_review_row(
        self, record: PageRecord, key: str, crop: str | None, url: str | None
    ) -> None:
        self._review_row_count += 1
        sheet, row_index, field = self._review_sheet, self._review_row_count, record["fields"][key]
        text, alternatives = field["text"] or "", "\n".join(field["alternatives"])
        cells = {
            "page": record["page"],
            "read_as": text,
            "reason": self._messages.get(field["reason"], field["reason"]),
            "alternatives": alternatives,
        }
        for column, cell in cells.items():
            self._write_cell(sheet, row_index, _REVIEW_COLUMN_INDICES[column], cell)
        main_cell = xl_rowcol_to_cell(self._main_row_count, list(COLUMNS).index(key))
        links = {
            "file": (url, record["file"]),
            "field": (f"internal:'{self._main_sheet.name}'!{main_cell}", self._messages[key]),
        }
        for column, link in links.items():
            self._write_link(sheet, row_index, _REVIEW_COLUMN_INDICES[column], *link)
        line_count = max(_MIN_REVIEW_LINES, *map(_count_wrapped_lines, (text, alternatives)))
        crop_height = self._insert_crop(row_index, crop) if crop else 0
        row_height = max(_LINE_HEIGHT * line_count, crop_height) + 2 * _CELL_PADDING
        sheet.set_row_pixels(row_index, min(row_height, _MAX_ROW_HEIGHT))

    def _insert_crop(self, row_index: int, crop: str) -> int:
        """Insert the base64 JPEG `crop` into a review row, and return its height in pixels."""
        stream = io.BytesIO(base64.b64decode(crop))
        width, height = Image.open(stream, formats=["JPEG"]).size
        scale = min(1, _MAX_CROP_WIDTH / width, _MAX_CROP_HEIGHT / height)
        options = {
            "image_data": stream,
            "x_scale": scale,
            "y_scale": scale,
            "x_offset": _CELL_PADDING,
            "y_offset": _CELL_PADDING,
            "object_position": 1,  # Move and resize with the cell.
        }
        self._review_sheet.insert_image(
            row_index, _REVIEW_COLUMN_INDICES["crop"], "crop.jpg", options
        )
        return round(height * scale)


def _count_wrapped_lines(text: str) -> int:
    return sum(len(line) // _CHARACTERS_PER_LINE + 1 for line in text.split("\n"))


def _build_file_url(path: str, base_directory: Path) -> str | None:
    """Return a link to `path`, relative if possible so that it survives moving both together."""
    if not os.path.isfile(path):
        return None
    is_same_drive = Path(path).absolute().drive == base_directory.absolute().drive
    target = os.path.relpath(path, base_directory) if is_same_drive else os.path.abspath(path)
    if _INVALID_XML_CHARACTER.search(target):
        return None
    # XlsxWriter tests the second character for a drive letter's colon, so there must be one.
    if len(target) == 1:
        target = f"./{target}"
    return "external:" + re.sub('[%# "<>^`{}[\\]]', lambda match: f"%{ord(match[0]):02x}", target)


def build_workbook(
    results: Sequence[FileResult],
    messages: dict[str, str],
    base_directory: Path | None = None,
) -> bytes:
    """Return the content of an XLSX file.

    Args:
        results: The results in row order.
        messages: The display text in the workbook's language.
        base_directory: The directory to which links to the inputs are relative. None for no links.
    """
    code_counts = Counter(get_entity_code(record) for item in results for record in item.records)
    stream = io.BytesIO()
    writer = _WorkbookWriter(stream, messages)
    for result in results:
        url = _build_file_url(result.path, base_directory) if base_directory else None
        for record, crops in zip(result.records, result.crops, strict=True):
            code = get_entity_code(record)
            writer.add_record(record, crops, url, bool(code) and code_counts[code] > 1)
    writer.close()
    return stream.getvalue()
