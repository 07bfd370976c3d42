"""Atomic file writes."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary sibling of `path`, and rename it to `path` if the block succeeds.

    The block may create a file or a directory. If it raises, `path` is left unchanged.
    """
    temporary_path = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
    try:
        yield temporary_path
        if not temporary_path.is_dir():
            with temporary_path.open("rb+") as file:
                os.fsync(file.fileno())
        elif path.is_dir():
            shutil.rmtree(path)
        temporary_path.replace(path)
    finally:
        if temporary_path.is_dir():
            shutil.rmtree(temporary_path)
        temporary_path.unlink(missing_ok=True)
