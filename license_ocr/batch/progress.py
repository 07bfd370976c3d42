"""The progress bar and the error messages of a run, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from license_ocr.output.file_result import FileResult
from license_ocr.output.text_formats import format_error


def _print_error(result: FileResult) -> None:
    if "error" in result.records[-1]:
        print(format_error(result.records[-1]), file=sys.stderr)


@contextmanager
def report_progress(
    file_count: int, output_path: Path | None
) -> Iterator[Callable[[FileResult], None]]:
    """Yield the function that reports one finished file of `file_count`."""
    # A progress bar would garble results that go to the same terminal.
    shares_terminal = not output_path and sys.stdout.isatty()
    if file_count == 1 or not sys.stderr.isatty() or shares_terminal:
        yield _print_error
        return
    from tqdm import tqdm

    with tqdm(total=file_count, unit="file") as progress_bar:

        def report_result(result: FileResult) -> None:
            progress_bar.update()
            with tqdm.external_write_mode(sys.stderr):
                _print_error(result)

        yield report_result
