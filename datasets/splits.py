"""The hold-out split that training, calibration and evaluation share.

A directory's pages are the images that have boxes or a row in fields.jsonl. They are sorted by
path, and every Nth is held out, so the order of rows in any file has no effect.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from datasets.annotations.loader import (
    DatasetError,
    NoAnnotationsError,
    load_annotated_pages,
    load_ground_truth,
)
from ocr_core.samples import PageSample

DEFAULT_HOLD_OUT_INTERVAL = 5
# A directory with fewer pages is used for training in full.
MIN_PAGES_FOR_HOLD_OUT = 20


def split_pages(directory: Path, interval: int) -> tuple[list[PageSample], list[PageSample]]:
    """Return the training pages and the validation pages of `directory`.

    Args:
        directory: A directory of annotated images. Line crops are never held out.
        interval: Every `interval`-th page is held out. 0 holds out none.

    Raises:
        DatasetError: An annotation is invalid, or `directory` has none.
    """
    pages = load_annotated_pages(directory)
    validation_paths = _select_validation_paths(directory, pages, interval)
    return (
        [page for page in pages if page.path not in validation_paths],
        [page for page in pages if page.path in validation_paths],
    )


def load_validation_records(directory: Path, interval: int) -> dict[Path, dict[str, Any]]:
    """Return the fields.jsonl rows of the pages that `split_pages` holds out, by image path.

    Args:
        directory: A directory with a fields.jsonl. Boxes are optional.
        interval: The interval that training used. 1 selects every row.

    Raises:
        DatasetError: An annotation is invalid, or no row is held out.
    """
    records = load_ground_truth(directory)
    if interval == 1:
        return records
    try:
        pages = load_annotated_pages(directory)
    except NoAnnotationsError:
        pages = []
    validation_paths = _select_validation_paths(directory, pages, interval)
    if not validation_paths & records.keys():
        raise DatasetError(
            f"{directory}: no row of fields.jsonl is held out at an interval of {interval}; "
            f"a hold-out split needs at least {MIN_PAGES_FOR_HOLD_OUT} pages"
        )
    return {path: record for path, record in records.items() if path in validation_paths}


def _select_validation_paths(
    directory: Path, pages: Sequence[PageSample], interval: int
) -> set[Path]:
    paths = {page.path for page in pages if not page.is_line}
    if (directory / "fields.jsonl").is_file():
        paths |= load_ground_truth(directory).keys()
    if interval <= 0 or len(paths) < MIN_PAGES_FOR_HOLD_OUT:
        return set()
    # Path objects sort case-insensitively on Windows; their parts sort the same everywhere.
    return set(sorted(paths, key=lambda path: path.parts)[interval - 1 :: interval])
