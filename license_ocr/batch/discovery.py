"""Expand the paths on the command line to the list of input files."""

import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

STANDARD_INPUT = "-"
# "~$" marks Microsoft Office's lock files.
_HIDDEN_PREFIXES = (".", "~$")
_SYSTEM_NAMES = {
    "thumbs.db",
    "ehthumbs.db",
    "desktop.ini",
    "icon\r",
    "__macosx",
    "@eadir",
    "$recycle.bin",
    "system volume information",
}
_HIDDEN_WINDOWS_ATTRIBUTES = stat.FILE_ATTRIBUTE_HIDDEN | stat.FILE_ATTRIBUTE_SYSTEM


def find_files(paths: Iterable[str], excluded_paths: Iterable[Path] = ()) -> list[str]:
    """Return the input files without duplicates.

    Args:
        paths: Files, directories or STANDARD_INPUT. Directories are searched recursively in order
            of name, skipping hidden and system entries, pipes and devices.
        excluded_paths: Files and directories that the search skips, such as the run's outputs.
    """
    skipped_paths = {os.path.realpath(path) for path in excluded_paths}
    files: dict[str, str] = {}
    for path in paths:
        is_directory = path != STANDARD_INPUT and os.path.isdir(path)
        for file in _walk_directory(path, skipped_paths) if is_directory else [path]:
            files.setdefault(os.path.abspath(file), file)
    return list(files.values())


def _is_hidden(entry: os.DirEntry[str]) -> bool:
    if entry.name.startswith(_HIDDEN_PREFIXES) or entry.name.lower() in _SYSTEM_NAMES:
        return True
    if os.name != "nt":
        return False
    attributes = getattr(entry.stat(follow_symlinks=False), "st_file_attributes", 0)
    return bool(attributes & _HIDDEN_WINDOWS_ATTRIBUTES)


def _walk_directory(directory: str, skipped_paths: set[str]) -> Iterator[str]:
    """Yield the files under `directory`. Visited directories are added to `skipped_paths`."""
    skipped_paths.add(os.path.realpath(directory))
    try:
        entries = sorted(os.scandir(directory), key=lambda entry: entry.name)
    except OSError:
        yield directory  # Reading it as a file reports the error.
        return
    for entry in entries:
        if _is_hidden(entry) or os.path.realpath(entry.path) in skipped_paths:
            continue
        if os.path.isdir(entry.path):
            yield from _walk_directory(entry.path, skipped_paths)
        elif os.path.isfile(entry.path) or not os.path.exists(entry.path):
            yield entry.path  # A broken link gets an error record.
