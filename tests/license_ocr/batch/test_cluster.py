"""Runs on a Dask cluster whose processes all listen on 127.0.0.1."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from helpers import INFER, ROOT, start_process, wait_until

from license_ocr.batch import cluster
from license_ocr.batch.writer import ResultWriter
from license_ocr.cli import main

pytestmark = pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals")

LOOPBACK_OPTIONS = (
    *("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"),
    *("--no-dashboard", "--protocol", "tcp"),
)


class LocalCluster:
    def __init__(self, stack, scheduler_file):
        self._stack = stack
        self.scheduler = self._start("scheduler", "--port", 0, "--scheduler-file", scheduler_file)
        wait_until(lambda: scheduler_file.exists() and scheduler_file.read_text().endswith("}"))
        self.address = json.loads(scheduler_file.read_text())["address"]
        assert self.address.startswith("tcp://127.0.0.1:")

    def start_worker(self):
        return self._start("worker", self.address, "--no-nanny", "--nthreads", 1)

    def _start(self, role, *arguments):
        command = (sys.executable, "-m", f"distributed.cli.dask_{role}", *LOOPBACK_OPTIONS)
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = self._stack.enter_context(
            start_process(*command, *arguments, cwd=ROOT, **streams)
        )
        self._stack.callback(process.kill)
        return process


@pytest.fixture
def local_cluster(tmp_path):
    with ExitStack() as stack:
        yield LocalCluster(stack, tmp_path / "scheduler.json")


@pytest.fixture
def call_after_first_result(monkeypatch):
    def register(callback):
        write = ResultWriter.write

        def write_and_call(writer, result):
            write(writer, result)
            monkeypatch.setattr(ResultWriter, "write", write)
            callback()

        monkeypatch.setattr(ResultWriter, "write", write_and_call)

    return register


def test_a_run_survives_a_killed_worker(
    local_cluster, large_directory, call_after_first_result, monkeypatch
):
    # The paths are relative to a directory that the workers are not in.
    monkeypatch.chdir(large_directory.parent)
    workers = [local_cluster.start_worker() for _ in range(2)]
    call_after_first_result(workers[0].kill)
    assert main(["in", "--output", "remote.jsonl", "--scheduler", local_cluster.address]) == 1
    main(["in", "--output", "local.jsonl"])
    assert Path("remote.jsonl").read_bytes() == Path("local.jsonl").read_bytes()


def test_a_cluster_without_workers_is_reported(local_cluster, small_directory, monkeypatch, capfd):
    monkeypatch.setattr(cluster, "WORKER_TIMEOUT_SECONDS", 0)
    assert main(["in", "--output", "out.jsonl", "--scheduler", local_cluster.address]) == 1
    notice, error = capfd.readouterr().err.splitlines()
    assert "has no workers; waiting" in notice
    assert "`dask worker`" in error and "--resume" in error


@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGKILL"])
def test_a_stopped_scheduler_is_reported(local_cluster, sample, tmp_path, signal_name):
    (tmp_path / "in").mkdir()
    for index in range(100):
        (tmp_path / f"in/{index}.jpg").symlink_to(sample)
    output_path = tmp_path / "out.jsonl"
    local_cluster.start_worker()
    # Dask's log handler bypasses pytest's capture, so the command runs in its own process.
    command = (
        *INFER,
        tmp_path / "in",
        "--output",
        output_path,
        "--scheduler",
        local_cluster.address,
    )
    with start_process(*command, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: output_path.exists() and output_path.stat().st_size)
        local_cluster.scheduler.send_signal(getattr(signal, signal_name))
        errors = process.communicate(timeout=60)[1]
    assert process.returncode == 1
    assert errors.endswith("has stopped or is unreachable. Add --resume to finish the run.\n")
    assert "Traceback" not in errors
