"""Options and error handling shared by the evaluation commands."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from datasets.annotations.loader import DatasetError
from license_ocr import ImageError, ModelError


@contextmanager
def exit_on_input_error(parser: argparse.ArgumentParser) -> Iterator[None]:
    """Report an invalid annotation, image, model or path in one line, and exit with status 2."""
    try:
        yield
    except (DatasetError, ImageError, ModelError, OSError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")


def add_template_argument(parser: argparse.ArgumentParser) -> None:
    """Add `--template FILE`, the argument of `evaluate.template.load_template`."""
    parser.add_argument(
        "--template",
        type=Path,
        metavar="FILE",
        help='score pages without boxes against fixed regions: {"size": [width, height], '
        '"fields": {"name": [left, top, right, bottom]}}',
    )
