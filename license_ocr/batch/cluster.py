"""A worker pool on a Dask cluster. Importing this module requires the `cluster` extra."""

import logging
import sys
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager, suppress

from distributed import Client, KilledWorker

from license_ocr.batch.executor import JobFunction, WorkerDiedError, WorkerPool
from license_ocr.batch.jobs import Job
from license_ocr.output.file_result import FileResult

SCHEDULER_TIMEOUT_SECONDS = 10
# How long the cluster may have no workers, which gives them time to start or restart.
WORKER_TIMEOUT_SECONDS = 120
POLL_INTERVAL_SECONDS = 1
PENDING_JOBS_PER_THREAD = 4
MIN_PENDING_JOBS = 8


class ClusterPool(WorkerPool):
    """The workers of the Dask scheduler at `address`.

    The constructor, `submit` and `wait_for_result` raise ConnectionError if the scheduler is
    unreachable. `wait_for_result` raises TimeoutError after WORKER_TIMEOUT_SECONDS without workers.
    """

    def __init__(self, address: str) -> None:
        self._address = address
        self._no_workers_since: float | None = None
        # Dask logs a traceback for each broken connection; the ConnectionError reports it once.
        for logger_name in ("distributed", "distributed.client"):  # Dask configures both.
            logging.getLogger(logger_name).setLevel(logging.CRITICAL)
        with self._translate_errors():
            self._client = Client(address, timeout=SCHEDULER_TIMEOUT_SECONDS, set_as_default=False)
        self._executor = self._client.get_executor(pure=False)
        self._poll_workers()

    def submit(self, function: JobFunction, job: Job) -> Future[FileResult]:
        with self._translate_errors():
            return self._executor.submit(function, job)

    def wait_for_result(self, future: Future[FileResult]) -> FileResult:
        while not wait([future], POLL_INTERVAL_SECONDS).done:
            self._poll_workers()
        self._no_workers_since = None
        try:
            return future.result()
        except KilledWorker as error:
            raise WorkerDiedError from error
        except CancelledError as error:  # Dask cancels all futures when it loses the connection.
            raise self._build_connection_error() from error

    def close(self) -> None:
        # The scheduler cancels the jobs of a client that disconnects.
        with suppress(OSError):
            self._client.close(timeout=SCHEDULER_TIMEOUT_SECONDS)

    def _poll_workers(self) -> None:
        """Fit `max_pending_jobs` to the current workers, and report a cluster that has none."""
        with self._translate_errors():
            thread_counts = self._client.nthreads(callback_timeout=SCHEDULER_TIMEOUT_SECONDS)
        # It never shrinks, because the jobs already submitted stay pending.
        self.max_pending_jobs = max(
            self.max_pending_jobs,
            MIN_PENDING_JOBS,
            PENDING_JOBS_PER_THREAD * sum(thread_counts.values()),
        )
        message = f"the scheduler at {self._address} has no workers"
        if thread_counts:
            self._no_workers_since = None
        elif self._no_workers_since is None:
            self._no_workers_since = time.monotonic()
            print(f"{message}; waiting up to {WORKER_TIMEOUT_SECONDS} s", file=sys.stderr)
        elif time.monotonic() - self._no_workers_since > WORKER_TIMEOUT_SECONDS:
            raise TimeoutError(f"{message}: start them with `dask worker`")

    def _build_connection_error(self) -> ConnectionError:
        return ConnectionError(f"the scheduler at {self._address} has stopped or is unreachable")

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise ConnectionError(f"invalid scheduler address {self._address}: {error}") from error
        except Exception as error:  # A disconnected client's exceptions share no other base class.
            raise self._build_connection_error() from error
