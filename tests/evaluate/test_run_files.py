import json
import zipfile

import pytest
from helpers import ROOT

from datasets.annotations.loader import DatasetError
from evaluate import run_files


def test_run_of_the_first_release_opens(tmp_path):
    with zipfile.ZipFile(ROOT / "tests/training/release_0_1_0.zip") as archive:
        archive.extractall(tmp_path)
    directory = tmp_path / "command-run"
    loss_row, validation_row = json.loads((directory / "history.json").read_bytes())
    run = run_files.load_detector_run(directory / "model.keras")
    assert run["history"]["classification"] == [pytest.approx(loss_row["classification"], 1e-4)]
    assert run["validation"] == [(validation_row["step"], validation_row["val_hit_rate"])]
    assert not run_files.is_training_data(directory, tmp_path)
    assert run_files.load_detector_run(tmp_path / "recognizer-run/model.keras") is None


def test_history_of_a_snapshot_ends_at_its_step(tmp_path):
    rows = [{"step": step, "rate": 1, "classification": 1} for step in (50, 100, 150)]
    (tmp_path / "history.json").write_text(json.dumps(rows))
    for name in ("model-100.keras", "model-100 copy.keras", "model.keras"):
        (tmp_path / name).touch()
    assert run_files.find_snapshots(tmp_path) == {100: tmp_path / "model-100.keras"}
    assert run_files.load_detector_run(tmp_path / "model-100.keras")["history"]["step"] == [50, 100]


@pytest.mark.parametrize("content", ["[", "[1]", '[{"rate": 1}]'])
def test_invalid_history_is_named(content, tmp_path):
    (tmp_path / "history.json").write_text(content)
    with pytest.raises(DatasetError, match=r"history\.json: "):
        run_files.load_detector_run(tmp_path / "model.keras")
