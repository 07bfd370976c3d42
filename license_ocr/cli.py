"""Read Chinese business licenses from photos, scans and PDFs."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from license_ocr.batch.discovery import find_files
from license_ocr.batch.journal import JournalError, get_journal_path
from license_ocr.batch.output_lock import OutputConflictError
from license_ocr.batch.runner import MAX_DEFAULT_WORKERS, BatchConfig, run_batch, run_import
from license_ocr.batch.tables import TableError
from license_ocr.batch.writer import OUTPUT_FORMATS
from license_ocr.output.messages import LANGUAGES
from license_ocr.reader import Corners, normalize_corners
from license_ocr.validation.review import REVIEW_THRESHOLD
from license_ocr.validation.status import ReviewPolicy
from ocr_core.config import ModelError

EXIT_SUCCESS, EXIT_FAILURE, EXIT_USAGE, EXIT_INTERRUPTED = 0, 1, 2, 130
_SUFFIX_FORMATS = {f".{name}": name for name in OUTPUT_FORMATS} | {
    ".json": "jsonl",
    ".ndjson": "jsonl",
}
# The argparse destinations of the options that require images.
_READING_OPTIONS = (
    "resume draw workers scheduler corners detector recognizer review_threshold".split()
)


def _parse_corners(text: str) -> Corners:
    try:
        numbers = [float(number) for number in text.replace("，", ",").replace(",", " ").split()]
        points = normalize_corners(list(zip(numbers[::2], numbers[1::2], strict=True)))
    except ValueError as error:
        raise argparse.ArgumentTypeError(
            f"expected the four X,Y vertices of a convex quadrilateral, in order, got {text!r}"
        ) from error
    return tuple(map(tuple, points.tolist()))


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="The exit code is 0 if every file was read, 1 if some failed, 2 for a usage error.",
    )
    add_argument = parser.add_argument
    add_argument(
        "paths", nargs="*", metavar="PATH", help="files, directories, or - for standard input"
    )
    add_argument(
        "--format", choices=OUTPUT_FORMATS, help="default: by the suffix of --output, else table"
    )
    add_argument("--output", type=Path, metavar="FILE", help="default: standard output")
    add_argument("--overwrite", action="store_true", help="replace --output if it exists")
    add_argument("--resume", action="store_true", help="finish an interrupted run into --output")
    add_argument("--language", choices=LANGUAGES, default="en", help="of CSV and XLSX headers")
    add_argument(
        "--expected",
        type=Path,
        metavar="FILE",
        help="verify against this CSV or XLSX table, with a file column and a column per field",
    )
    add_argument(
        "--review-fields",
        metavar="KEY,...",
        help="the fields that count towards status; default: all but authority and serial_number",
    )
    add_argument(
        "--review-threshold",
        type=float,
        metavar="P",
        help=f"flag fields with a lower confidence; default: {REVIEW_THRESHOLD}",
    )
    add_argument(
        "--import-workbook",
        type=Path,
        metavar="FILE",
        help="validate the rows of a corrected workbook, instead of reading images",
    )
    add_argument("--draw", type=Path, metavar="DIR", help="save each page with its boxes in DIR")
    add_argument(
        "--workers",
        type=int,
        metavar="N",
        help=f"worker processes; default: one per core, up to {MAX_DEFAULT_WORKERS}",
    )
    add_argument("--scheduler", metavar="ADDRESS", help="read on this Dask cluster")
    add_argument(
        "--corners",
        type=_parse_corners,
        metavar="X,Y,...",
        help="the page's four corners, in the image's pixels",
    )
    for option in ("--detector", "--recognizer"):
        add_argument(
            option, type=Path, metavar="PATH", help="a Keras, ONNX, SavedModel or TFLite model"
        )
    return parser


def _build_config(arguments: argparse.Namespace) -> BatchConfig:
    suffix = arguments.output.suffix.lower() if arguments.output else ""
    return BatchConfig(
        output_format=arguments.format or _SUFFIX_FORMATS.get(suffix, "table"),
        language=arguments.language,
        output_path=arguments.output,
        overwrite=arguments.overwrite,
        resume=arguments.resume,
        drawing_directory=arguments.draw,
        worker_count=arguments.workers,
        scheduler_address=arguments.scheduler or None,
        corners=arguments.corners,
        detector=arguments.detector,
        recognizer=arguments.recognizer,
        expected_path=arguments.expected,
        policy=ReviewPolicy.create(arguments.review_fields, arguments.review_threshold),
    )


def _find_mode_error(arguments: argparse.Namespace) -> str | None:
    """Return a message unless the arguments select either reading or importing."""
    if not arguments.import_workbook:
        return None if arguments.paths else "the following arguments are required: PATH"
    if arguments.paths:
        return f"--import-workbook takes no PATH, got {arguments.paths[0]}"
    for name in _READING_OPTIONS:
        if (value := getattr(arguments, name)) is not None and value is not False:
            return f"--{name.replace('_', '-')} cannot be combined with --import-workbook"
    return None


def _find_usage_error(input_paths: Sequence[str], config: BatchConfig) -> str | None:
    """Return the message for the first invalid combination of options, or None."""
    output_path, drawing_directory = config.output_path, config.drawing_directory
    if config.worker_count is not None and config.worker_count < 1:
        return f"--workers must be at least 1, got {config.worker_count}"
    if config.resume and (not output_path or config.overwrite):
        return "--resume requires --output, and cannot be combined with --overwrite"
    if drawing_directory and os.path.realpath(drawing_directory) in map(
        os.path.realpath, input_paths
    ):
        return f"--draw {drawing_directory} is also an input directory"
    if not output_path:
        is_binary_on_terminal = config.output_format == "xlsx" and sys.stdout.isatty()
        return "--format xlsx requires --output" if is_binary_on_terminal else None
    if output_path.suffix.lower() == ".xls":
        return f"--output {output_path}: the .xls format is not supported, use .xlsx"
    if output_path.is_dir():
        return f"--output {output_path} is a directory"
    if not output_path.parent.is_dir():
        return f"{output_path.parent}: no such directory"
    if output_path.exists() and any(map(output_path.samefile, filter(os.path.exists, input_paths))):
        return f"--output {output_path} is also an input"
    return None


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command with `argv` and return its exit code. A usage error raises SystemExit."""
    parser = _build_parser()
    arguments = parser.parse_intermixed_args(argv)
    try:
        config = _build_config(arguments)
    except ValueError as error:
        parser.error(str(error).replace("review_", "--review-"))
    table_paths = list(filter(None, (arguments.expected, arguments.import_workbook)))
    input_paths = [*arguments.paths, *map(str, table_paths)]
    if message := _find_mode_error(arguments) or _find_usage_error(input_paths, config):
        parser.error(message)
    journal_path = get_journal_path(config.output_path) if config.output_path else None
    written_paths = filter(None, (config.output_path, journal_path, config.drawing_directory))
    files = find_files(arguments.paths, [*written_paths, *table_paths])
    if arguments.paths and not files:
        parser.error("there are no files to read in " + ", ".join(arguments.paths))
    try:
        if arguments.import_workbook:
            run_import(arguments.import_workbook, config)
            return EXIT_SUCCESS
        return EXIT_FAILURE if run_batch(files, config) else EXIT_SUCCESS
    except (ModelError, JournalError, OutputConflictError, TableError) as error:
        parser.exit(EXIT_USAGE, f"{parser.prog}: {error}\n")
    except ModuleNotFoundError as error:
        if not config.scheduler_address:
            raise
        message = f'{error.name} is not installed; --scheduler needs pip install ".[cluster]"'
        parser.exit(EXIT_USAGE, f"{parser.prog}: {message}\n")
    except BrokenPipeError:
        # Python flushes standard output at exit, which would raise again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return EXIT_FAILURE
    except (OSError, KeyboardInterrupt) as error:
        is_interrupted = isinstance(error, KeyboardInterrupt)
        advice = (
            " Add --resume to finish the run." if journal_path and journal_path.exists() else ""
        )
        print(f"{parser.prog}: {'stopped' if is_interrupted else error}.{advice}", file=sys.stderr)
        return EXIT_INTERRUPTED if is_interrupted else EXIT_FAILURE
