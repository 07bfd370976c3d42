"""Stored results, and the identifiers of the code, weights and data that produced them."""

import hashlib
import json
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from datasets.annotations.loader import DatasetError
from ocr_core.files import write_atomically

ROOT = Path(__file__).parents[1]
RESULTS_DIRECTORY = ROOT / "evaluate/results"
DIGEST_LENGTH = 12
MetricsRecord = dict[str, Any]
# Stored results by experiment name.
Results = Mapping[str, MetricsRecord]


def get_git_revision() -> str:
    """Return `git describe` of the checkout, or an empty string outside a Git checkout."""
    command = ["git", "describe", "--always", "--dirty"]
    try:
        return subprocess.run(command, capture_output=True, text=True, cwd=ROOT).stdout.strip()
    except FileNotFoundError:
        return ""


def compute_digest(path: Path) -> str:
    """Return the SHA-256 prefix of a file, or of a directory's files concatenated in path order."""
    hasher = hashlib.sha256()
    for file_path in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if file_path.is_file():
            hasher.update(file_path.read_bytes())
    return hasher.hexdigest()[:DIGEST_LENGTH]


def save_record(record: MetricsRecord, path: Path) -> None:
    """Write `record` atomically as JSON, with one line per key to keep diffs readable."""
    lines = (
        f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}"
        for key, value in record.items()
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(path) as temporary_path:
        temporary_path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


def load_record(path: Path) -> MetricsRecord:
    """Return the JSON object in `path`.

    Raises:
        DatasetError: The file does not contain a JSON object.
    """
    try:
        record = json.loads(path.read_bytes())
    except ValueError as error:
        raise DatasetError(f"{path} is not valid JSON: {error}") from error
    if not isinstance(record, dict):
        raise DatasetError(f"{path} must contain a JSON object, got {type(record).__name__}")
    return record


def load_results(directory: Path) -> Results:
    """Return the record of each JSON file in `directory`, by file stem."""
    return {path.stem: load_record(path) for path in sorted(directory.glob("*.json"))}
