"""The result of reading one file, as the output writers consume it."""

import os
from dataclasses import dataclass, field

from license_ocr.schema.results import PageRecord


@dataclass
class FileResult:
    """The records of one input file.

    Attributes:
        path: The input's path, which the workbook links to.
        records: One record for each decoded page, followed by an error record if any page failed.
        crops: For each record, the base64 JPEG of each field under review, by field key.
        drawings: The annotated JPEG of each page, by page number.
        content_digest: The hash of the input and its expected values, if it is to be journaled.
    """

    path: str
    records: list[PageRecord] = field(default_factory=list)
    crops: list[dict[str, str]] = field(default_factory=list)
    drawings: dict[int, bytes] = field(default_factory=dict)
    content_digest: str | None = None

    @classmethod
    def from_error(cls, path: str, message: str) -> FileResult:
        """Return a result whose only record is the error `message`."""
        result = cls(path)
        result.add_error(message)
        return result

    def add_error(self, message: str) -> None:
        """Append an error record with `message`."""
        self.records.append({"file": get_display_path(self.path), "error": message})
        self.crops.append({})


def get_display_path(path: str) -> str:
    """Return `path` with bytes that are not UTF-8 escaped, so that any format can store it."""
    return os.fsencode(path).decode(errors="backslashreplace")
