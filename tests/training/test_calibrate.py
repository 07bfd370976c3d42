import json
import shutil

import pytest
from helpers import ROOT

from license_ocr import Reader
from license_ocr.models import DEFAULT_RECOGNIZER
from training import calibrate


def test_reader_uses_the_calibration_written_for_its_recognizer(samples, sample, tmp_path):
    (tmp_path / "page.jpg").write_bytes(sample.read_bytes())
    row = {"file": "page.jpg", "fields": {"name": samples[sample]["name"]}}
    (tmp_path / "fields.jsonl").write_text(json.dumps(row))
    recognizer_path = shutil.copy(DEFAULT_RECOGNIZER, tmp_path / "model.onnx")
    calibrate.main([str(tmp_path), "--every", "1", "--recognizer", str(recognizer_path)])
    parameters = Reader(recognizer=recognizer_path).calibration.parameters
    assert parameters["scope"] == (1, 0) and parameters["free text"] != (1, 0)


def test_command_refuses_a_directory_without_validation_pages(tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        calibrate.main(
            [str(ROOT / "datasets/samples"), "--out", str(tmp_path / "calibration.json")]
        )
    assert "hold-out" in capsys.readouterr().err and not list(tmp_path.iterdir())
