"""Read the tables in a CSV or XLSX file that a person or a spreadsheet program saved."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from typing import Any

from license_ocr.output.messages import LANGUAGES, get_messages
from license_ocr.schema.fields import FIELD_SPECS, LABEL_FIELDS, FieldKind
from license_ocr.schema.user_input import clean_input
from license_ocr.validation.expected import format_input

MAX_TABLE_BYTES = 1_000_000_000
# Title rows and blank rows may precede the header.
MAX_HEADER_ROW = 20

_ZIP_SIGNATURE, _OLE_SIGNATURE = b"PK", b"\xd0\xcf\x11\xe0"
_DELIMITERS = ",;\t|"
_FILE_HEADERS = ("filename", "文件名", "文件名称")
# A spreadsheet keeps 15 significant digits of a number.
_MAX_EXACT_NUMBER = 10**15
# A date in a cell without a date format is a day count. Five digits cover 1927 to 2173.
_DAY_COUNT_EPOCH, _DAY_COUNT = date(1899, 12, 30), re.compile("[1-9][0-9]{4}")
_FORMULA_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!)")
# The ways in which a CSV file keeps a spreadsheet program from converting text.
_ESCAPED_TEXT = re.compile(r"""="(.*)"|'([-=+@\d].*)""", re.DOTALL)

type Cells = Sequence[Any]


class TableError(ValueError):
    """A table cannot be used. The message names the file and, where known, the row."""


@dataclass(frozen=True)
class Row:
    """A row below the header: its location for messages, and the cell of each known column."""

    location: str
    cells: dict[str, Any]

    def get_text(self, column: str) -> str:
        """Return the cell of `column` as a person would type it. A missing column gives "".

        Raises:
            TableError: The cell holds a formula's error value.
        """
        cell = self.cells.get(column)
        kind = FIELD_SPECS[column].kind if column in FIELD_SPECS else None
        if isinstance(cell, int | float) and cell >= _MAX_EXACT_NUMBER:
            return f"{cell:E}"
        text = format_input(cell).strip()
        if kind in (FieldKind.DATE, FieldKind.TERM) and _DAY_COUNT.fullmatch(text):
            return format_input(_DAY_COUNT_EPOCH + timedelta(int(text)))
        if _FORMULA_ERROR.fullmatch(text):
            raise TableError(f"{self.location}: {column} is the spreadsheet error {text}")
        return match[1] or match[2] or "" if (match := _ESCAPED_TEXT.fullmatch(text)) else text


@dataclass(frozen=True)
class Table:
    """One sheet.

    Attributes:
        location: The file and the sheet, for messages.
        columns: The key of each column whose header is known.
        unknown_headers: The other headers. A column with values and no header has its number.
        rows: The rows that are not blank, including those that a filter hides.
    """

    location: str
    columns: list[str]
    unknown_headers: list[str]
    rows: list[Row]


def _normalize_name(name: object) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", str(name or "")).casefold())


@cache
def _load_message_keys() -> dict[str, str]:
    names = dict.fromkeys(_FILE_HEADERS, "file") | LABEL_FIELDS
    for language in LANGUAGES:
        for key, text in get_messages(language).items():
            # Statuses come later than the headings with which they share a text.
            names.setdefault(_normalize_name(text), key)
    return {_normalize_name(key): key for key in get_messages("en")} | names


def find_message_key(text: object) -> str | None:
    """Return the key of a header or another display `text`, in either language, or None."""
    return _load_message_keys().get(_normalize_name(text))


def _is_blank(cell: object) -> bool:
    return cell is None or not clean_input(str(cell))


def _build_table(location: str, rows: Iterable[Cells]) -> Table | None:
    """Return the table below the first row that has a `file` header, or None if there is none."""
    numbered_rows = enumerate(rows, 1)
    for row_number, header in numbered_rows:
        if row_number > MAX_HEADER_ROW:
            return None
        if "file" in (keys := list(map(find_message_key, header))):
            break
    else:
        return None
    columns = list(filter(None, keys))
    if repeated := [key for key in columns if columns.count(key) > 1]:
        raise TableError(f"{location}, row {row_number}: there are two columns for {repeated[0]}")
    headers = {index: str(cell) for index, cell in enumerate(header) if not _is_blank(cell)}
    table_rows = []
    for row_number, cells in numbered_rows:
        used_indices = [index for index, cell in enumerate(cells) if not _is_blank(cell)]
        # Files that were concatenated repeat their header.
        if not used_indices or all(
            index in headers and cells[index] == header[index] for index in used_indices
        ):
            continue
        for index in used_indices:
            headers.setdefault(index, f"(no header, column {index + 1}, row {row_number})")
        row = dict.fromkeys(columns) | {
            key: cell for key, cell in zip(keys, cells, strict=False) if key
        }
        table_rows.append(Row(f"{location}, row {row_number}", row))
    unknown_headers = [
        text for index, text in headers.items() if index >= len(keys) or not keys[index]
    ]
    return Table(location, columns, unknown_headers, table_rows)


def _read_csv(path: Path, content: bytes) -> Iterator[Table | None]:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise TableError(f'{path} is not UTF-8: save it as "CSV UTF-8" or as XLSX') from error
    if "\0" in text:
        raise TableError(f'{path} is not UTF-8: save it as "CSV UTF-8" or as XLSX')
    tables = []
    for delimiter in _DELIMITERS:
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        try:
            tables.append(_build_table(str(path), rows))
        except csv.Error as error:
            raise TableError(f"{path}, line {rows.line_num}: {error}") from error
    yield max(filter(None, tables), key=lambda table: len(table.columns), default=None)


def _read_xlsx(path: Path, content: bytes) -> Iterator[Table | None]:
    import openpyxl  # Deferred, because it takes longer to import than a page takes to read.

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_size(path, sum(member.file_size for member in archive.infolist()))
        # openpyxl warns of each feature that it would lose when saving.
        with warnings.catch_warnings(action="ignore"):
            for sheet in openpyxl.load_workbook(
                io.BytesIO(content), read_only=True, data_only=True
            ).worksheets:
                sheet.reset_dimensions()  # Some programs store a wrong extent.
                yield _build_table(f"{path}, sheet {sheet.title!r}", sheet.values)
    except TableError:
        raise
    except Exception as error:  # openpyxl's exceptions share no other base class.
        raise TableError(
            f"{path} is damaged or is not an XLSX workbook: save it as XLSX"
        ) from error


def _check_size(path: Path, byte_count: int) -> None:
    if byte_count > MAX_TABLE_BYTES:
        raise TableError(f"{path} is over the limit of {MAX_TABLE_BYTES // 10**6} MB uncompressed")


def read_tables(path: Path) -> list[Table]:
    """Return each sheet of the CSV or XLSX file `path` that has a `file` column.

    Raises:
        TableError: The file cannot be read, or has no such sheet.
    """
    try:
        _check_size(path, path.stat().st_size)
        content = path.read_bytes()
    except OSError as error:
        raise TableError(f"{path}: {error.strerror}") from error
    if content.startswith(_OLE_SIGNATURE):
        raise TableError(f"{path} is an XLS file or has a password: save it as XLSX without one")
    read = _read_xlsx if content.startswith(_ZIP_SIGNATURE) else _read_csv
    if not (tables := list(filter(None, read(path, content)))):
        raise TableError(f'{path} has no "file" column in its first {MAX_HEADER_ROW} rows')
    return tables
