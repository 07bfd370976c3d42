import os
import sys
from contextlib import closing

from license_ocr.batch.executor import WorkerPool, run_jobs
from license_ocr.batch.jobs import Job
from license_ocr.batch.process_pool import ProcessPool
from license_ocr.output.file_result import FileResult


def exit_on_jobs_7_and_8(job):
    if job.path in ("7", "8"):
        os._exit(1)
    return FileResult(job.path, [{}])


def test_only_a_job_that_kills_its_worker_fails():
    paths = [str(index) for index in range(40)]
    with closing(ProcessPool(2)) as pool:
        results = list(run_jobs(exit_on_jobs_7_and_8, map(Job, paths), pool))
    assert [result.path for result in results] == paths
    assert [result.records for result in results if result.records[0]] == [
        [{"file": path, "error": "the worker that was reading it died"}] for path in "78"
    ]


def test_finished_results_keep_their_position():
    finished = FileResult("b", [{"cached": True}])
    results = run_jobs(exit_on_jobs_7_and_8, [Job("a"), finished, Job("c")], WorkerPool())
    assert list(results) == [FileResult("a", [{}]), finished, FileResult("c", [{}])]


def test_the_worker_count_is_limited_on_windows_only(monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    assert ProcessPool(128).worker_count == 128
    monkeypatch.setattr(sys, "platform", "win32")
    assert ProcessPool(128).worker_count == 61
