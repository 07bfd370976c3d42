"""Runs that are interrupted by signals or by a full disk."""

import json
import os
import signal
import subprocess

import openpyxl
import pytest
from helpers import INFER, run_infer, start_process, wait_until

from license_ocr.batch.journal import get_journal_path

pytestmark = pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals and limits")


def load_output(path):
    if path.suffix != ".xlsx":
        return path.read_bytes()
    return [(list(sheet.values), len(sheet._images)) for sheet in openpyxl.load_workbook(path)]


def count_journal_lines(output_path):
    path = get_journal_path(output_path)
    return path.read_bytes().count(b"\n") if path.exists() else 0


@pytest.mark.parametrize("suffix", ["txt", "csv", "xlsx"])
def test_each_format_resumes_to_the_same_rows(small_directory, interrupt_run, run_command, suffix):
    expected, resumed = (small_directory.parent / f"{name}.{suffix}" for name in ("a", "b"))
    run_command("in", "--output", expected)
    interrupt_run("in", "--output", resumed)
    assert run_command("in", "--output", resumed, "--resume") == (0, ["in/c.jpg"])
    assert load_output(resumed) == load_output(expected)


def test_a_killed_run_resumes_to_the_same_rows(large_directory):
    expected, resumed = (large_directory.parent / f"{name}.xlsx" for name in ("a", "b"))
    assert run_infer(large_directory, "--output", expected).returncode == 1
    arguments = (large_directory, "--output", resumed)
    for signal_number, line_count in ((signal.SIGINT, 3), (signal.SIGKILL, 5)):
        with start_process(*INFER, *arguments, "--resume", stderr=subprocess.PIPE) as process:
            wait_until(lambda count=line_count: count_journal_lines(resumed) >= count)
            process.send_signal(signal_number)
            # The pipe closes only after every worker has exited.
            assert b"Traceback" not in process.communicate(timeout=30)[1]
    assert b"was interrupted" in run_infer(*arguments).stderr
    other_options = run_infer(*arguments, "--resume", "--corners", "0,0,99,0,99,99,0,99")
    assert other_options.returncode == 2 and b"corners was None" in other_options.stderr
    assert run_infer(*arguments, "--resume").returncode == 1
    assert load_output(resumed) == load_output(expected)
    assert not get_journal_path(resumed).exists()


def test_a_run_resumes_after_a_full_disk(large_directory):
    import resource

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    output_path = large_directory.parent / "full.jsonl"
    process = run_infer(large_directory, "--output", output_path, preexec_fn=limit_file_size)
    assert process.returncode == 1
    assert b"--resume" in process.stderr and b"Traceback" not in process.stderr
    run_infer(large_directory, "--output", output_path, "--resume")
    files = [json.loads(line)["file"] for line in output_path.read_bytes().splitlines()]
    assert files == sorted(map(str, large_directory.iterdir()))


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="requires /dev/full")
@pytest.mark.parametrize("output_format", ["csv", "xlsx"])
def test_a_write_error_is_reported(sample, run_command, capsys, output_format):
    assert run_command(sample, "--format", output_format, "--output", "/dev/full")[0] == 1
    assert "No space" in capsys.readouterr().err
