"""Parsers of the optional files in a corpus directory."""

import csv
import math
from collections.abc import Sequence
from pathlib import Path

from datasets.input_files import DatasetError, read_rows, report_errors_at

CORPUS_FILE_NAMES = (
    "company_names.txt",
    "street_addresses.txt",
    "business_scopes.txt",
    "scope_phrases.tsv",
    "char_freq.tsv",
    "familyname.csv",
    "givenname.csv",
)


def _parse_count(cell: str) -> float:
    try:
        count = float(cell)
    except ValueError:
        count = math.nan
    if not 0 <= count < math.inf:
        raise ValueError(f"expected a count such as 1200 or 3.5, got {cell!r}")
    return count


def _unquote_cell(cell: str) -> str:
    """Undo the quoting that a spreadsheet applies to a whole cell."""
    content = cell[1:-1]
    if len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in content.replace('""', ""):
        return content.replace('""', '"')
    return cell


class CorpusFiles:
    """A corpus directory. A file that is absent reads as empty, and names ignore letter case.

    The read methods raise `DatasetError` for an invalid file.

    Raises:
        FileNotFoundError: `directory` does not exist, or has none of `file_names`.
    """

    def __init__(
        self, directory: Path | None, file_names: Sequence[str] = CORPUS_FILE_NAMES
    ) -> None:
        self._paths: dict[str, Path] = {}
        if directory is None:
            return
        if not directory.is_dir():
            raise FileNotFoundError(f"{directory}: no such corpus directory")
        self._paths = {path.name.lower(): path for path in sorted(directory.iterdir())}
        if self._paths.keys().isdisjoint(file_names):
            raise FileNotFoundError(f"{directory}: expected one of {', '.join(file_names)}")

    def _read_rows(self, name: str) -> list[tuple[str, str]]:
        return read_rows(self._paths[name]) if name in self._paths else []

    def read_lines(self, name: str) -> list[str]:
        """Return the entries of a file that has one on each line."""
        entries = (_unquote_cell(row.strip()) for _, row in self._read_rows(name))
        return [entry for entry in entries if entry]

    def read_counts(self, name: str, is_character_table: bool = False) -> list[tuple[str, float]]:
        """Return the rows of a file that has an item, a tab and a count on each line."""
        counts = []
        for location, row in self._read_rows(name):
            item, tab, count = row.rstrip().rpartition("\t")
            # A phrase keeps trailing spaces, which are rendered but are not part of a label.
            item = _unquote_cell(item.strip() if is_character_table else item.lstrip())
            with report_errors_at(location):
                if not tab or "\t" in item:
                    raise ValueError("expected an item, a tab and its count")
                counts.append((item, _parse_count(_unquote_cell(count))))
                if is_character_table and len(item) > 1:
                    raise ValueError(f"expected one character before the tab, got {len(item)}")
        return [(item, count) for item, count in counts if item]

    def read_columns(
        self, name: str, item_column: str, count_column: str
    ) -> list[tuple[str, float]]:
        """Return the Chinese items and the counts of a CSV file that has a header row."""
        counts = []
        header: list[str] = []
        for location, row in self._read_rows(name):
            cells = [cell.strip() for cell in next(csv.reader([row], skipinitialspace=True))]
            if not any(cells):
                continue
            if not header:
                header = [cell.lower() for cell in cells]
                if not {item_column, count_column} <= set(header):
                    raise DatasetError(
                        f"{location}: expected a comma-separated header with the columns "
                        f"{item_column} and {count_column}"
                    )
                continue
            with report_errors_at(location):
                if any(cells[len(header) :]):
                    raise ValueError(f"expected {len(header)} columns, got {len(cells)}")
                values = dict(zip(header, cells, strict=False))
                if values[item_column].isascii():
                    raise ValueError(f"{item_column} must be Chinese, got {values[item_column]!r}")
                counts.append((values[item_column], _parse_count(values[count_column])))
        return counts
