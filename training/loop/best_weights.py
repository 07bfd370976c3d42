"""The weights with a run's highest validation score.

The score is a member of the .keras archive, so that one atomic write replaces both.
"""

import json
import zipfile
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from ocr_core.files import write_atomically

RECORD_MEMBER_NAME = "validation.json"


@dataclass(frozen=True)
class BestRecord:
    """The validation that selected a weights file. The file stores these attribute names."""

    step: int
    score: float
    # True for the weights before the run's first step.
    is_initial: bool


def load_best_record(path: Path) -> BestRecord | None:
    """Return the record in the .keras file at `path`, or None if there is no file or no record."""
    try:
        with zipfile.ZipFile(path) as archive:
            return BestRecord(**json.loads(archive.read(RECORD_MEMBER_NAME)))
    except FileNotFoundError, KeyError, zipfile.BadZipFile:
        return None


def update_best_weights(
    path: Path, record: BestRecord, save_weights: Callable[[Path], None]
) -> None:
    """Write the current weights to `path`, unless it has weights of this run with a higher score."""
    stored_record = None if record.is_initial else load_best_record(path)
    if stored_record and stored_record.score > record.score:
        return
    with write_atomically(path) as temporary_path:
        save_weights(temporary_path)
        with zipfile.ZipFile(temporary_path, "a") as archive:
            archive.writestr(RECORD_MEMBER_NAME, json.dumps(asdict(record)))
