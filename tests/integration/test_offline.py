"""No entry point enables telemetry or writes to the home directory."""

import os
import subprocess
import sys

import pytest
from helpers import INFER, ROOT

REPORT_VARIABLE_AT_IMPORT = """
import os, sys

def report_variable(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)

sys.addaudithook(report_variable)
import {module}
import onnxruntime
"""


@pytest.fixture
def default_environment(tmp_path):
    """A user's environment, with `tmp_path` as HOME."""
    inherited = {key: os.environ[key] for key in ("PATH", "SYSTEMROOT") if key in os.environ}
    return inherited | {"HOME": str(tmp_path), "PYTHONPATH": str(ROOT)}


@pytest.mark.parametrize("worker_count", [1, 2])
def test_reading_leaves_home_empty(default_environment, tmp_path, samples, worker_count):
    command = [*INFER, *map(str, list(samples)[:2]), "--workers", str(worker_count)]
    process = subprocess.run(command, env=default_environment, check=True, capture_output=True)
    assert len(process.stderr.splitlines()) == 1  # The summary, and no message of a dependency.
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "module", ["license_ocr", "license_ocr.web.app", "training.conversion", "evaluate.engines"]
)
def test_telemetry_is_disabled_before_onnx_runtime_is_imported(default_environment, module):
    command = [sys.executable, "-c", REPORT_VARIABLE_AT_IMPORT.format(module=module)]
    assert subprocess.check_output(command, env=default_environment, text=True).strip() == "1"
