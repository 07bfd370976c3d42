"""Run jobs on a worker pool in input order, and recover from the death of a worker."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from itertools import islice

from license_ocr.batch.jobs import Job
from license_ocr.output.file_result import FileResult

JobFunction = Callable[[Job], FileResult]

# How often a job is retried alone after its worker has died.
MAX_RETRIES = 2


class WorkerDiedError(Exception):
    """A worker died while the job was pending. Another job may have been the cause."""


class WorkerPool:
    """The interface of a pool. This base class runs each job in the calling thread.

    Attributes:
        max_pending_jobs: How many jobs to submit before waiting for the oldest.
    """

    max_pending_jobs = 1

    def submit(self, function: JobFunction, job: Job) -> Future[FileResult]:
        """Start `function(job)`."""
        return _create_finished_future(function(job))

    def wait_for_result(self, future: Future[FileResult]) -> FileResult:
        """Return the result of `future`, or raise WorkerDiedError."""
        return future.result()

    def restart(self) -> None:
        """Make the pool usable again after a WorkerDiedError."""

    def close(self) -> None:
        """Release the workers, abandoning any pending jobs."""


def run_jobs(
    function: JobFunction, jobs: Iterable[Job | FileResult], pool: WorkerPool
) -> Generator[FileResult]:
    """Yield `function(job)` for each of `jobs`, in order.

    An item that already is a result is passed through. A job that keeps killing its worker gets
    an error result.
    """
    remaining_jobs = iter(jobs)
    pending: deque[tuple[Job, Future[FileResult]]] = deque()
    while True:
        # A worker's death fails every pending job. No new job starts until those have been
        # retried one at a time, which isolates the cause.
        if not any(_has_failed(future) for _, future in pending):
            for job in islice(remaining_jobs, pool.max_pending_jobs - len(pending)):
                if isinstance(job, FileResult):
                    pending.append((Job(job.path), _create_finished_future(job)))
                else:
                    pending.append((job, pool.submit(function, job)))
        if not pending:
            return
        yield _wait_with_retries(function, *pending.popleft(), pool)


def _wait_with_retries(
    function: JobFunction, job: Job, future: Future[FileResult], pool: WorkerPool
) -> FileResult:
    for retry_count in range(MAX_RETRIES + 1):
        try:
            return pool.wait_for_result(pool.submit(function, job) if retry_count else future)
        except WorkerDiedError:
            # The first failure may come from a pool that has been restarted since.
            if retry_count:
                pool.restart()
    return FileResult.from_error(job.path, "the worker that was reading it died")


def _has_failed(future: Future[FileResult]) -> bool:
    return future.cancelled() or (future.done() and future.exception() is not None)


def _create_finished_future(result: FileResult) -> Future[FileResult]:
    future: Future[FileResult] = Future()
    future.set_result(result)
    return future
