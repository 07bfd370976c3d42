"""Run the trainers in the test process, which saves importing TensorFlow for every run."""

import io
import runpy
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from unittest.mock import patch

import keras
from helpers import ROOT

# A --config file that reduces any recognizer recipe to a network that compiles quickly.
TINY_RECOGNIZER_TOML = """
[model_config]
convolutions = [{ channels = 4, kernel = 8, stride = [8, 8] }]
column_size = 0
lstm_units = []
skip_connection = false
bottleneck_size = 4
"""


def run_trainer(script, *arguments, cwd):
    """Run `script` as `__main__`, and return its exit status and output as a CompletedProcess."""
    argv, status = [script, *map(str, arguments)], 0
    with (
        chdir(cwd),
        patch.object(sys, "argv", argv),
        patch("training.recognizer.VALIDATION_LINE_COUNT", 8),
        redirect_stdout(io.StringIO()) as stdout,
        redirect_stderr(io.StringIO()) as stderr,
    ):
        try:
            runpy.run_path(str(ROOT / script), run_name="__main__")
        except SystemExit as error:
            status = error.code
        finally:
            keras.config.set_dtype_policy("float32")
    return subprocess.CompletedProcess(argv, status, stdout.getvalue(), stderr.getvalue())
