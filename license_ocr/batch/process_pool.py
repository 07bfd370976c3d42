"""The pool of local worker processes."""

import multiprocessing
import os
import signal
import sys
import threading
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from multiprocessing.process import BaseProcess

import cv2

from license_ocr.batch.executor import JobFunction, WorkerDiedError, WorkerPool
from license_ocr.batch.jobs import Job
from license_ocr.output.file_result import FileResult
from ocr_core.allocator import configure_malloc

# ProcessPoolExecutor rejects more on Windows, where WaitForMultipleObjects takes 64 handles.
MAX_WINDOWS_WORKERS = 61
# Queued jobs keep the other workers busy while the oldest job is slow.
PENDING_JOBS_PER_PROCESS = 8


class ProcessPool(WorkerPool):
    """Local worker processes: `worker_count` of them, or as many as the platform allows."""

    def __init__(self, worker_count: int) -> None:
        if sys.platform == "win32":
            worker_count = min(worker_count, MAX_WINDOWS_WORKERS)
        self.worker_count = worker_count
        self.max_pending_jobs = PENDING_JOBS_PER_PROCESS * worker_count
        self._executor: ProcessPoolExecutor | None = None
        self._pending_futures: set[Future[FileResult]] = set()

    def submit(self, function: JobFunction, job: Job) -> Future[FileResult]:
        if self._executor is None:
            # On import, OpenBLAS starts a thread per core, and each spins for about 0.1 s.
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
            context = multiprocessing.get_context("spawn")
            self._executor = ProcessPoolExecutor(self.worker_count, context, _initialize_worker)
        try:
            future = self._executor.submit(function, job)
        except BrokenExecutor as error:
            future = Future()
            future.set_exception(error)
        self._pending_futures.add(future)
        future.add_done_callback(self._pending_futures.discard)
        return future

    def wait_for_result(self, future: Future[FileResult]) -> FileResult:
        try:
            return future.result()
        except BrokenExecutor as error:
            raise WorkerDiedError from error

    def restart(self) -> None:
        if self._executor:
            self._executor.shutdown()
        self._executor = None

    def close(self) -> None:
        if self._executor and (self._pending_futures or sys.exception()):
            self._executor.terminate_workers()  # A job on a long PDF could take minutes.
        self.restart()


def _initialize_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
    cv2.setNumThreads(1)
    configure_malloc()
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_exit_with_parent, args=(parent,), daemon=True).start()


def _exit_with_parent(parent: BaseProcess) -> None:
    parent.join()
    os._exit(1)
