"""A record packed into one hidden workbook cell, so that an import can tell what was edited.

The cell moves with its row when rows are sorted, and disappears when the row is deleted.
"""

import base64
import json
import zlib

from license_ocr.schema.results import PageRecord

SNAPSHOT_COLUMN = "snapshot"
# Excel's limit for one cell.
MAX_CELL_LENGTH = 32_767
_MAX_RECORD_BYTES = 1_000_000
# The text of the whole page is too long for a cell.
_OMITTED_KEYS = ("lines", "text")


def encode_snapshot(record: PageRecord) -> str | None:
    """Return `record` without its lines as cell text, or None if it does not fit in a cell."""
    content = json.dumps(
        {key: value for key, value in record.items() if key not in _OMITTED_KEYS},
        ensure_ascii=False,
    ).encode(errors="replace")
    text = base64.b64encode(zlib.compress(content)).decode()
    return text if len(text) <= MAX_CELL_LENGTH else None


def decode_snapshot(text: str) -> PageRecord | None:
    """Return the record in `text`, or None if `text` is empty or was altered."""
    decompressor = zlib.decompressobj()
    try:
        record = json.loads(decompressor.decompress(base64.b64decode(text), _MAX_RECORD_BYTES))
    except ValueError, zlib.error:
        return None
    # zlib verifies its checksum only at the end of the stream.
    if not decompressor.eof or not isinstance(record, dict):
        return None
    return record if "error" in record else record | {"lines": []}
