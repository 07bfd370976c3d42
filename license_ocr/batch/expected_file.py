"""The file of --expected: a table with each input's expected field values."""

import os
import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from license_ocr.batch.tables import Row, Table, TableError, read_tables
from license_ocr.output.text_formats import escape_control_characters
from license_ocr.schema.fields import CODE_KEYS, FIELD_KEYS, FIELD_SPECS
from license_ocr.validation.expected import parse_expected
from license_ocr.validation.status import check_field_keys

_ROUNDED_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
_MAX_WARNING_COUNT = 10
# Any other unknown header may be a mistyped field, which must not go unverified.
_IGNORED_HEADER = re.compile(
    r"\s*(remarks?|notes?|comments?|id|no\.?|备注|序号|#.*)\s*", re.IGNORECASE
)


def _normalize_path(path: str) -> str:
    """Return `path` in a form that is equal across operating systems."""
    return unicodedata.normalize("NFC", path).replace("\\", "/").casefold()


class _FileIndex:
    """Finds the input to which a `file` cell refers."""

    def __init__(self, files: Iterable[str], table_directory: Path) -> None:
        self._directories = (Path(), table_directory)
        self._by_absolute_path = {os.path.abspath(file): file for file in files}
        self._by_suffix: dict[str, set[str]] = defaultdict(set)
        for absolute_path, file in self._by_absolute_path.items():
            path = PurePosixPath(_normalize_path(absolute_path))
            self._by_suffix[path.stem].add(file)
            for start in range(len(path.parts)):
                self._by_suffix[str(PurePosixPath(*path.parts[start:]))].add(file)

    def find_files(self, name: str) -> list[str]:
        """Return the input at the path `name`, or else all whose paths end with `name`."""
        for directory in self._directories:
            if file := self._by_absolute_path.get(os.path.abspath(directory / name)):
                return [file]
        return sorted(self._by_suffix.get(str(PurePosixPath(_normalize_path(name))), ()))


def _check_columns(table: Table) -> None:
    headers = [text for text in table.unknown_headers if not _IGNORED_HEADER.fullmatch(text)]
    headers += [key for key in table.columns if key != "file"]
    if not headers:
        raise TableError(f'{table.location} has no column besides "file"')
    try:
        check_field_keys("the header", headers)
    except ValueError as error:
        raise TableError(
            f"{table.location}: {error}. Start a header with # to ignore its column"
        ) from error


def _read_values(row: Row, warnings: list[str]) -> dict[str, str]:
    values = {key: text for key in FIELD_KEYS if (text := row.get_text(key))}
    for key in CODE_KEYS:
        if _ROUNDED_NUMBER.fullmatch(values.get(key, "")):
            raise TableError(
                f"{row.location}: {key} was rounded to the number {values[key]}: "
                "format the column as text and enter it again"
            )
    try:
        parsed_values = parse_expected(values)
    except ValueError as error:
        raise TableError(f"{row.location}: {error}") from error
    warnings += [
        f"{row.location}: {key} {parsed.text!r} is not a valid "
        f"{FIELD_SPECS[key].kind.name.lower()}, so it cannot match"
        for key, parsed in parsed_values.items()
        if parsed.value is None
    ]
    return values


def _print_warnings(warnings: Sequence[str]) -> None:
    for warning in warnings[:_MAX_WARNING_COUNT]:
        print(escape_control_characters(warning), file=sys.stderr)
    if len(warnings) > _MAX_WARNING_COUNT:
        print(f"... and {len(warnings) - _MAX_WARNING_COUNT} more warnings", file=sys.stderr)


def load_expected_file(path: Path, files: Sequence[str]) -> dict[str, dict[str, str]]:
    """Return the expected texts by field key, for each of `files` that has any.

    Rows without an input, inputs without values, and values that cannot be parsed are reported on
    standard error.

    Raises:
        TableError: The table is invalid, a row fits several inputs, two rows contradict each
            other, or no row fits any input.
    """
    index = _FileIndex(files, path.parent)
    expected: dict[str, dict[str, str]] = {}
    warnings: list[str] = []
    for table in read_tables(path):
        _check_columns(table)
        for row in table.rows:
            name, values = row.get_text("file"), _read_values(row, warnings)
            if not name:
                raise TableError(f"{row.location}: the file cell is empty")
            if len(matches := index.find_files(name)) > 1:
                raise TableError(
                    f"{row.location}: {name!r} fits both {matches[0]} and {matches[1]}: "
                    "add its directory"
                )
            if not matches:
                warnings.append(f"{row.location}: {name!r} is not among the inputs")
            elif values and expected.setdefault(matches[0], values) != values:
                raise TableError(f"{row.location}: an earlier row has other values for {name!r}")
    if not expected:
        raise TableError(f"{path} has no values for any input, such as {files[0]}")
    warnings += [f"{path} has no values for {file}" for file in files if file not in expected]
    _print_warnings(warnings)
    return expected
