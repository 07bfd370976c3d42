"""Exclusive access to an output file, and the check of what an earlier run left there."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from license_ocr.batch.journal import get_journal_path


class OutputConflictError(ValueError):
    """Writing the output would destroy the results of another run."""


@contextmanager
def lock_output(output_path: Path, resume: bool, overwrite: bool) -> Iterator[None]:
    """Lock `output_path` for the duration of the block.

    The operating system releases the lock of a killed process, so a journal whose lock is free
    belongs to an interrupted run.

    Raises:
        OutputConflictError: Another run holds the lock, or an earlier run's output exists and
            neither `resume` nor `overwrite` applies to it.
    """
    from filelock import FileLock, Timeout

    real_path = Path(os.path.realpath(output_path))
    lock_path = real_path.with_name(f".{real_path.name}.lock")
    try:
        lock = FileLock(lock_path).acquire(blocking=False)
    except Timeout as error:
        raise OutputConflictError(
            f"another run is writing {output_path}: wait for it, or choose another --output"
        ) from error
    with lock:
        try:
            if not overwrite:
                _check_earlier_run(output_path, resume)
            yield
        finally:
            # This is safe under the lock, because filelock rejects a lock on an unlinked file.
            # Windows cannot unlink an open file; there filelock removes it on release.
            with suppress(OSError):
                lock_path.unlink()


def _check_earlier_run(output_path: Path, resume: bool) -> None:
    if get_journal_path(output_path).exists():
        if not resume:
            raise OutputConflictError(
                f"a run into {output_path} was interrupted: "
                "add --resume to finish it, or --overwrite"
            )
    elif output_path.exists():
        if resume:
            raise OutputConflictError(f"{output_path} is finished, so there is nothing to resume")
        raise OutputConflictError(f"{output_path} exists: add --overwrite to replace it")
