"""Write a run's results: the output file or stream, and the annotated images."""

import hashlib
import os
import sys
from collections import Counter
from pathlib import Path
from typing import BinaryIO

from license_ocr.batch.discovery import STANDARD_INPUT
from license_ocr.output.file_result import FileResult
from license_ocr.output.messages import get_messages
from license_ocr.output.rows import get_shown_lines
from license_ocr.output.text_formats import format_header, format_record
from license_ocr.schema.results import PageRecord, get_page_status
from license_ocr.schema.status import PageStatus
from ocr_core.files import write_atomically

OUTPUT_FORMATS = ("table", "jsonl", "csv", "xlsx")
# These keep a drawing's name within the 255 bytes that file systems allow.
_PATH_HASH_LENGTH, _MAX_STEM_LENGTH = 10, 50


def is_regular_output(path: Path) -> bool:
    """Return True unless `path` is a device or a pipe, which is written to directly."""
    return path.is_file() or not path.exists()


class DrawingWriter:
    """Saves annotated pages in `directory`, which it creates."""

    def __init__(self, directory: Path) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self._directory = directory

    def get_key(self, input_path: str) -> str:
        """Return the common prefix of an input's drawings. It is unique to the absolute path."""
        path_hash = hashlib.sha256(os.fsencode(os.path.abspath(input_path))).hexdigest()
        stem = "stdin" if input_path == STANDARD_INPUT else Path(input_path).stem[:_MAX_STEM_LENGTH]
        return os.path.abspath(self._directory / f"{stem}.{path_hash[:_PATH_HASH_LENGTH]}")

    def has_drawings(self, result: FileResult) -> bool:
        """Return True if every page of `result` has a drawing on disk."""
        return all(
            self._get_path(result.path, record["page"]).exists() for record in result.records
        )

    def write(self, result: FileResult) -> None:
        """Save the drawings of `result`."""
        for page_number, content in result.drawings.items():
            with write_atomically(self._get_path(result.path, page_number)) as temporary_path:
                temporary_path.write_bytes(content)

    def _get_path(self, input_path: str, page_number: int) -> Path:
        return Path(f"{self.get_key(input_path)}.p{page_number}.jpg")


class ResultWriter:
    """Writes a text format as results arrive, or a workbook at the end.

    Args:
        output_format: One of OUTPUT_FORMATS.
        language: The language of spreadsheet headers and statuses.
        path: The output, or None for standard output.

    Attributes:
        status_counts: The number of records written, by `PageStatus`.
    """

    def __init__(self, output_format: str, language: str, path: Path | None) -> None:
        self._format, self._messages, self._path = output_format, get_messages(language), path
        self.status_counts: Counter[PageStatus] = Counter()
        self._workbook_results: list[FileResult] = []
        self._stream: BinaryIO | None = None
        if output_format != "xlsx":
            self._stream = path.open("wb") if path else sys.stdout.buffer
            self._stream.write(format_header(output_format, self._messages).encode())

    def write(self, result: FileResult) -> None:
        """Append the records of `result`."""
        self.status_counts.update(map(get_page_status, result.records))
        if self._stream is None:
            # Lines are most of a record's memory, and the workbook shows at most their text.
            records: list[PageRecord] = [
                record | {"lines": [{"text": line["text"]} for line in get_shown_lines(record)]}
                for record in result.records
            ]
            self._workbook_results.append(FileResult(result.path, records, result.crops))
            return
        # Standard error already shows failures to whoever reads the table on a terminal.
        omit_errors = self._format == "table" and not self._path
        for record in result.records:
            if not (omit_errors and "error" in record):
                self._stream.write(format_record(self._format, record, self._messages).encode())
        self._stream.flush()

    def finish(self) -> None:
        """Complete the output and flush it to disk."""
        if self._stream is None:
            self._write_workbook()
        elif self._path and is_regular_output(self._path):
            self._stream.flush()
            os.fsync(self._stream.fileno())

    def close(self) -> None:
        """Close the output file, whether or not it is complete."""
        if self._stream and self._path:
            self._stream.close()

    def format_summary(self) -> str:
        """Return the counts of pages and failed files as one line."""
        counts = self.status_counts
        parts = [
            f"{counts.total() - counts[PageStatus.FAILED]} pages read",
            f"{counts[PageStatus.REVIEW]} to review",
        ]
        if counts[PageStatus.NOT_LICENSE]:
            parts.append(f"{counts[PageStatus.NOT_LICENSE]} not licenses")
        return ", ".join([*parts, f"{counts[PageStatus.FAILED]} files failed"])

    def _write_workbook(self) -> None:
        from license_ocr.output.workbook import build_workbook

        base_directory = self._path.parent if self._path else Path()
        content = build_workbook(self._workbook_results, self._messages, base_directory)
        if not self._path:
            sys.stdout.buffer.write(content)
        elif is_regular_output(self._path):
            with write_atomically(self._path) as temporary_path:
                temporary_path.write_bytes(content)
        else:
            self._path.write_bytes(content)
