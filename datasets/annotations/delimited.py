"""Parser of delimited box files: ICDAR 2013, ICDAR 2015, and indexed rows with a class name."""

import csv
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from datasets.annotations.boxes import build_box
from datasets.annotations.formats import Annotation
from datasets.input_files import read_rows, report_errors_at
from ocr_core.samples import TextBox

# Every quadrilateral row also matches as a rectangle, so a rectangle match counts for less.
RECTANGLE_MATCH_WEIGHT = 0.4

_DELIMITERS = (",", "\t", ";", "，", " ")
_NUMBER = r"[-+]?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?"
_NUMBER_CELL = rf'{_NUMBER}|"{_NUMBER}"'
_EMPTY_ROW = re.compile(r'[\s,;"]*')


@dataclass(frozen=True)
class _RowFormat:
    delimiter: str
    coordinate_count: int
    is_indexed: bool = False

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        delimiter = self.delimiter
        separator = r"\s+" if delimiter == " " else rf"[^\S\t]*{delimiter}[^\S\t]*"
        coordinates = separator.join([f"({_NUMBER_CELL})"] * self.coordinate_count)
        if not self.is_indexed:
            return re.compile(rf"{coordinates}(?:{separator}(?P<text>.*))?")
        # A class name never starts with a digit, unlike the end of a text such as 1,000,000.
        key = rf"(?P<key>(?:[^\d{delimiter}][^{delimiter}]*)?)"
        return re.compile(
            rf"(?:{_NUMBER_CELL}){separator}{coordinates}{separator}(?P<text>.*){delimiter}{key}"
        )

    def score_rows(self, rows: list[str]) -> float:
        weight = RECTANGLE_MATCH_WEIGHT if self.coordinate_count == 4 else 1
        return weight * sum(bool(self.pattern.fullmatch(row)) for row in rows)

    def strip_padding(self, rows: list[str]) -> list[str]:
        """Remove a delimiter that ends every row, or empty cells that pad rows to one length."""
        cell_counts = {len(next(csv.reader([row], delimiter=self.delimiter))) for row in rows}
        if len(rows) < 2:
            return rows
        if len(cell_counts) > 1:
            is_terminated = not self.is_indexed and all(
                row.endswith(self.delimiter) for row in rows
            )
            return [row[:-1] for row in rows] if is_terminated else rows
        extra_count = cell_counts.pop() - self.coordinate_count - (3 if self.is_indexed else 1)
        padding = re.compile(f'(?:{self.delimiter}(?:"")?){{0,{max(extra_count, 0)}}}$')
        return [padding.sub("", row) for row in rows]

    def parse_row(self, row: str) -> TextBox:
        if not (match := self.pattern.fullmatch(row)):
            raise ValueError(
                f"expected {self.coordinate_count} coordinates and then the text, "
                f"separated by {self.delimiter!r}"
            )
        coordinates = [float(cell.strip('"')) for cell in match.groups()[: self.coordinate_count]]
        if 0 < max(coordinates[1:]) <= 1:
            raise ValueError("coordinates must be in pixels; YOLO's fractions are not supported")
        text = (match["text"] or "").strip()
        if (self.delimiter == "\t" and "\t" in text) or re.search(
            f'(?<!["\\\\])"{self.delimiter}"', text
        ):
            raise ValueError("the text is split across several columns; join them into one")
        key = _unquote_cell(match["key"]) if self.is_indexed else None
        return build_box(coordinates, _unquote_cell(text), key)


# In order of precedence, for formats that match equally many rows.
_ROW_FORMATS = (
    *(_RowFormat(delimiter, 8, is_indexed=True) for delimiter in _DELIMITERS if delimiter != " "),
    *(_RowFormat(delimiter, count) for count in (8, 4) for delimiter in _DELIMITERS),
)


def _unquote_cell(cell: str) -> str:
    """Remove enclosing quotation marks, and the CSV or ICDAR escapes inside them."""
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] == '"':
        return re.sub(r'["\\]"', '"', cell[1:-1])
    return cell


def read_delimited(path: Path) -> list[Annotation]:
    """Parse a file that has one box on each row.

    A text may contain numbers and delimiters, so the format that matches most rows is used.

    Raises:
        DatasetError: A row does not match that format.
    """
    located_rows = {
        location: row.lstrip() for location, row in read_rows(path) if not _EMPTY_ROW.fullmatch(row)
    }
    rows = list(located_rows.values())
    row_format = max(_ROW_FORMATS, key=lambda candidate: candidate.score_rows(rows))
    boxes = []
    for location, row in zip(located_rows, row_format.strip_padding(rows), strict=True):
        with report_errors_at(location):
            boxes.append(row_format.parse_row(row.rstrip(" ")))
    return [Annotation(path, str(path), boxes)]
