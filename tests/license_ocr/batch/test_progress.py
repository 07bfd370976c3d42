import sys
from pathlib import Path

import pytest

from license_ocr.batch.progress import report_progress
from license_ocr.output.file_result import FileResult


@pytest.mark.parametrize("is_terminal", [False, True])
def test_errors_are_always_printed_and_the_bar_only_on_a_terminal(capsys, monkeypatch, is_terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    with report_progress(2, Path("results.jsonl")) as report_result:
        report_result(FileResult("a.jpg", [{"file": "a.jpg"}]))
        report_result(FileResult.from_error("b.jpg", "no such file"))
    messages = capsys.readouterr().err
    assert "b.jpg" in messages and "a.jpg" not in messages
    assert ("2/2" in messages) == is_terminal
