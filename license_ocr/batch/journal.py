"""The journal for --resume: a cache of finished results, keyed by input content."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import crnn_tf
import ctpn_tf
import license_ocr
import ocr_core
from license_ocr.batch.jobs import JobOptions
from license_ocr.output.file_result import FileResult, get_display_path
from license_ocr.validation.calibration import get_calibration_path

# Format 1 identified inputs by path alone, so its entries are never reused.
JOURNAL_FORMAT = 2
_READABLE_FORMATS = (1, JOURNAL_FORMAT)


class JournalError(ValueError):
    """The run cannot be resumed from the existing journal."""


def get_journal_path(output_path: Path) -> Path:
    """Return the path of the journal that belongs to `output_path`."""
    return output_path.with_name(output_path.name + ".progress")


def compute_reader_digest(options: JobOptions) -> str:
    """Return a hash of the reader's code, its data, and the models, calibration and threshold in use."""
    packages = (license_ocr, ctpn_tf, crnn_tf, ocr_core)
    directories = [Path(package.__path__[0]) for package in packages]
    file_groups: list[Iterable[Path]] = [directory.rglob("*.py") for directory in directories]
    file_groups.append((directories[0] / "data").iterdir())
    for model in (options.detector, options.recognizer):
        file_groups.append([model, *model.rglob("*")] if model else [])
    file_groups.append([get_calibration_path(options.recognizer)])
    digest = hashlib.sha256(repr(options.policy.threshold).encode())
    for paths in file_groups:
        for path in sorted(filter(Path.is_file, paths)):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        digest.update(b"\0")
    return digest.hexdigest()


class Journal:
    """A JSON lines file: a header with the run's options, then one entry per finished file.

    An entry is reused only for the same input bytes, expected values, review threshold, models and
    code, under any path.

    Args:
        path: The journal file.
        run_options: The options that a resumed run must repeat, by their header keys.
        reader_digest: The result of `compute_reader_digest`.
        resume: Keep the entries of an existing file instead of replacing it.

    Raises:
        JournalError: The existing file is not a journal or has other `run_options`.
    """

    def __init__(
        self, path: Path, run_options: dict[str, Any], reader_digest: str, resume: bool
    ) -> None:
        self.path = path
        self._reader_digest = reader_digest
        # The file offset of each reusable entry, by content digest.
        self._offsets: dict[str, int] = {}
        header_line = _encode_line({"format": JOURNAL_FORMAT, **run_options})
        valid_size = self._load_index(json.loads(header_line)) if resume and path.exists() else 0
        self._file = path.open("r+b" if valid_size else "w+b")
        self._file.truncate(valid_size)
        if not valid_size:
            self._append_line(header_line)

    @property
    def has_reusable_entries(self) -> bool:
        """An earlier run left entries that `find_result` can return."""
        return bool(self._offsets)

    def find_result(
        self, path: str, content_digest: str, drawing_key: str | None = None
    ) -> FileResult | None:
        """Return an earlier run's result for this content, relabeled with `path`, or None.

        With a `drawing_key`, the entry must have been added with the same key.
        """
        offset = self._offsets.get(_build_entry_key(content_digest, drawing_key))
        if offset is None:
            return None
        self._file.seek(offset)
        entry = json.loads(self._file.readline())
        records = [record | {"file": get_display_path(path)} for record in entry["records"]]
        return FileResult(path, records, entry["crops"])

    def add_result(self, result: FileResult, drawing_key: str | None = None) -> None:
        """Append `result` if it has a content digest. `drawing_key` identifies its drawings."""
        if result.content_digest:
            entry = {
                "reader": self._reader_digest,
                "content": result.content_digest,
                "drawings": drawing_key,
                "records": result.records,
                "crops": result.crops,
            }
            self._append_line(_encode_line(entry))

    def close(self) -> None:
        """Close the file and keep it for a later --resume."""
        self._file.close()

    def delete(self) -> None:
        """Close and remove the file, which marks the run as finished."""
        self.close()
        self.path.unlink(missing_ok=True)

    def _append_line(self, line: bytes) -> None:
        self._file.seek(0, os.SEEK_END)
        self._file.write(line)
        self._file.flush()

    def _load_index(self, expected_header: dict[str, Any]) -> int:
        """Index the existing entries, and return the size in bytes of the part to keep."""
        with self.path.open("rb") as file:
            header_line = file.readline()
            if not header_line.endswith(b"\n"):
                return 0
            if self._check_header(header_line, expected_header) != JOURNAL_FORMAT:
                return 0
            offset = len(header_line)
            for line in file:
                if not line.endswith(b"\n"):  # The run was killed during this write.
                    break
                entry = _decode_line(line)
                if entry.get("reader") == self._reader_digest:
                    for drawing_key in (None, entry["drawings"]):
                        self._offsets[_build_entry_key(entry["content"], drawing_key)] = offset
                offset += len(line)
        return offset

    def _check_header(self, line: bytes, expected_header: dict[str, Any]) -> int:
        """Return the journal's format version."""
        header = _decode_line(line)
        if header.get("format") not in _READABLE_FORMATS:
            raise JournalError(
                f"{self.path} is not a journal that this version can read: "
                "use --overwrite to start again"
            )
        for key, value in expected_header.items():
            if key != "format" and header.get(key) != value:
                raise JournalError(
                    f"{self.path} is from a run with other options: "
                    f"{key} was {header.get(key)!r}, and is now {value!r}"
                )
        return header["format"]


def _build_entry_key(content_digest: str, drawing_key: str | None) -> str:
    return content_digest + (drawing_key or "")


def _encode_line(value: dict[str, Any]) -> bytes:
    return json.dumps(value).encode() + b"\n"


def _decode_line(line: bytes) -> dict[str, Any]:
    """Return the JSON object on `line`, or an empty one for the garbage that a power cut leaves."""
    try:
        value = json.loads(line)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}
