"""Reading of the files that a trainer leaves in a run's directory."""

import json
import math
import re
from pathlib import Path

from datasets.input_files import read_rows, report_errors_at
from evaluate.records import MetricsRecord

HISTORY_FILE_NAME, RECORD_FILE_NAME = "history.json", "run.jsonl"
_SNAPSHOT_NAME = re.compile(r"model-(\d+)\.keras")


def _get_snapshot_step(path: Path) -> int | None:
    match = _SNAPSHOT_NAME.fullmatch(path.name)
    return int(match[1]) if match else None


def find_snapshots(directory: Path) -> dict[int, Path]:
    """Return the weights that `--snapshots` kept in `directory`, by step."""
    return {step: path for path in directory.iterdir() if (step := _get_snapshot_step(path))}


def load_run_record(directory: Path, last_step: float = math.inf) -> MetricsRecord:
    """Return the first row of run.jsonl, if there is one, with the history up to `last_step`.

    Returns:
        `history` maps "step", "seconds" and each loss name to a list. `validation` lists the
        (step, hit rate) of each validation of a detector.

    Raises:
        DatasetError: A file is invalid.
        OSError: history.json cannot be opened.
    """
    record: MetricsRecord = {}
    if (directory / RECORD_FILE_NAME).is_file():
        for location, row in read_rows(directory / RECORD_FILE_NAME)[:1]:
            with report_errors_at(location):
                record = json.loads(row)
                settings = record["recipe"]["settings"]
                if "charset" in settings:
                    settings["charset"] = len(settings["charset"])
    with report_errors_at(directory / HISTORY_FILE_NAME):
        rows = json.loads((directory / HISTORY_FILE_NAME).read_bytes())
        rows = [row for row in rows if row["step"] <= last_step]
        loss_rows = [row for row in rows if "rate" in row]
        names = [name for row in loss_rows[:1] for name in row if name != "rate"]
        # Five significant digits keep the stored results short.
        history = {name: [float(f"{row[name]:.5g}") for row in loss_rows] for name in names}
        history["step"] = [row["step"] for row in loss_rows]
        validation = [
            (row["step"], float(row["val_hit_rate"])) for row in rows if "val_hit_rate" in row
        ]
    return record | {"history": history, "validation": validation}


def load_detector_run(weights_path: Path) -> MetricsRecord | None:
    """Return `load_run_record` for the directory of `weights_path`, if it has a detector's losses.

    The history of a snapshot ends at its step.
    """
    if not (weights_path.parent / HISTORY_FILE_NAME).is_file():
        return None
    run = load_run_record(weights_path.parent, _get_snapshot_step(weights_path) or math.inf)
    return run if "classification" in run["history"] else None


def is_training_data(run_directory: Path, data_directory: Path) -> bool:
    """Return True if `data_directory` was a `--data` argument of the run in `run_directory`.

    Raises:
        DatasetError: The run's arguments.json is invalid.
    """
    if not (path := run_directory / "arguments.json").is_file():
        return False
    with report_errors_at(path):
        entries = json.loads(path.read_bytes())["data"]
        return any(Path(entry["path"]).resolve() == data_directory.resolve() for entry in entries)
