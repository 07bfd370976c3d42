"""One run of the command: lock the output, obtain the results, and write them."""

import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from license_ocr.batch.discovery import STANDARD_INPUT
from license_ocr.batch.executor import WorkerPool, run_jobs
from license_ocr.batch.expected_file import load_expected_file
from license_ocr.batch.jobs import (
    Job,
    JobOptions,
    compute_content_digest,
    get_shared_reader,
    run_job,
)
from license_ocr.batch.journal import Journal, compute_reader_digest, get_journal_path
from license_ocr.batch.output_lock import lock_output
from license_ocr.batch.progress import report_progress
from license_ocr.batch.workbook_import import read_workbook
from license_ocr.batch.writer import DrawingWriter, ResultWriter, is_regular_output
from license_ocr.ocr.images import ImageError, read_file, read_stream
from license_ocr.output.file_result import FileResult
from license_ocr.reader import Corners
from license_ocr.schema.status import PageStatus
from license_ocr.validation.edits import validate_edits
from license_ocr.validation.expected import parse_expected
from license_ocr.validation.status import ReviewPolicy, update_status
from ocr_core.runners import get_usable_core_count

# Fewer files are read in less time than worker processes take to start.
MIN_FILES_FOR_PROCESSES = 12
MAX_DEFAULT_WORKERS = 8
MAX_THREADS_PER_WORKER = 4


@dataclass(frozen=True, kw_only=True)
class BatchConfig:
    """The command line's options. docs/reading.md and docs/batches.md describe them."""

    output_format: str
    language: str
    output_path: Path | None
    overwrite: bool
    resume: bool
    drawing_directory: Path | None
    worker_count: int | None
    scheduler_address: str | None
    corners: Corners | None
    detector: Path | None
    recognizer: Path | None
    expected_path: Path | None
    policy: ReviewPolicy


def run_batch(files: Sequence[str], config: BatchConfig) -> int:
    """Read `files` into the output, report on standard error, and return how many failed.

    Raises:
        OutputConflictError: The output belongs to another run.
        JournalError: The journal does not match `config`.
        TableError: The file of expected values is invalid.
        ModelError: A model cannot be loaded.
        OSError: The output cannot be written, or the cluster is unavailable.
    """
    output_path = config.output_path
    expected = load_expected_file(config.expected_path, files) if config.expected_path else {}
    with ExitStack() as stack:
        journal_path = None
        if output_path and is_regular_output(output_path):
            stack.enter_context(lock_output(output_path, config.resume, config.overwrite))
            journal_path = get_journal_path(output_path)
        # An invalid model or scheduler must fail before any output is replaced.
        get_shared_reader(config.detector, config.recognizer, None)
        pool, thread_count = _create_pool(config, len(files))
        stack.enter_context(closing(pool))
        options = JobOptions(
            config.detector,
            config.recognizer,
            config.corners,
            thread_count,
            include_crops=config.output_format == "xlsx",
            include_drawings=config.drawing_directory is not None,
            policy=config.policy,
        )
        drawings = DrawingWriter(config.drawing_directory) if config.drawing_directory else None
        journal = None
        if journal_path:
            run_options = {"output": config.output_format, "corners": config.corners}
            journal = Journal(
                journal_path, run_options, compute_reader_digest(options), config.resume
            )
            stack.enter_context(closing(journal))
        writer = ResultWriter(config.output_format, config.language, output_path)
        stack.enter_context(closing(writer))

        is_remote = config.scheduler_address is not None
        jobs = (
            _prepare_job(Job(path, expected=expected.get(path)), is_remote, journal, drawings)
            for path in files
        )
        report_result = stack.enter_context(report_progress(len(files), output_path))
        for result in run_jobs(partial(run_job, options), jobs, pool):
            if drawings:
                drawings.write(result)
            if journal:
                journal.add_result(result, drawings.get_key(result.path) if drawings else None)
            # A journaled result may be from another day, or from other review fields.
            result.records = [update_status(record, config.policy) for record in result.records]
            writer.write(result)
            report_result(result)
        writer.finish()
        if journal:
            journal.delete()
    if len(files) > 1 or output_path:
        print(writer.format_summary(), file=sys.stderr)
    return writer.status_counts[PageStatus.FAILED]


def run_import(workbook_path: Path, config: BatchConfig) -> None:
    """Write the validated records of a corrected workbook, and report on standard error.

    Raises:
        TableError: The workbook or the file of expected values is invalid.
        OutputConflictError: The output belongs to another run.
        OSError: The output cannot be written.
    """
    records, output_path, expected = read_workbook(workbook_path), config.output_path, {}
    if config.expected_path and records:
        expected = load_expected_file(config.expected_path, [record["file"] for record in records])
    with ExitStack() as stack:
        if output_path and is_regular_output(output_path):
            stack.enter_context(lock_output(output_path, False, config.overwrite))
            get_journal_path(output_path).unlink(missing_ok=True)
        writer = ResultWriter(config.output_format, config.language, output_path)
        stack.enter_context(closing(writer))
        for record in records:
            values = parse_expected(expected.get(record["file"], {}))
            validated_record = validate_edits(record, config.policy, values)
            writer.write(FileResult(record["file"], [validated_record], [{}]))
        writer.finish()
    print(writer.format_summary(), file=sys.stderr)


def _create_pool(config: BatchConfig, file_count: int) -> tuple[WorkerPool, int | None]:
    """Return the pool and the number of inference threads per worker."""
    if config.scheduler_address is not None:
        from license_ocr.batch.cluster import ClusterPool

        return ClusterPool(config.scheduler_address), 1
    if config.worker_count is None and file_count < MIN_FILES_FOR_PROCESSES:
        return WorkerPool(), None
    from license_ocr.batch.process_pool import ProcessPool

    core_count = get_usable_core_count()
    pool = ProcessPool(min(config.worker_count or min(core_count, MAX_DEFAULT_WORKERS), file_count))
    return pool, max(1, min(core_count // pool.worker_count, MAX_THREADS_PER_WORKER))


def _prepare_job(
    job: Job, is_remote: bool, journal: Journal | None, drawings: DrawingWriter | None
) -> Job | FileResult:
    """Return `job` ready to run, or its result if that is journaled or the file is unreadable."""
    path = job.path
    # A worker cannot open a remote file or this process's pipes.
    must_send_content = is_remote or path == STANDARD_INPUT or not os.path.isfile(path)
    if not must_send_content and not (journal and journal.has_reusable_entries):
        return job
    try:
        content = read_stream(sys.stdin.buffer) if path == STANDARD_INPUT else read_file(path)
    except ImageError as error:
        return FileResult.from_error(path, str(error))
    if journal:
        drawing_key = drawings.get_key(path) if drawings else None
        result = journal.find_result(
            path, compute_content_digest(content, job.expected), drawing_key
        )
        if result and (not drawings or drawings.has_drawings(result)):
            return result
    return replace(job, content=content) if must_send_content else job
