"""The picklable unit of work: read one file."""

import atexit
import gc
import hashlib
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from license_ocr.ocr.images import ImageError, read_file
from license_ocr.output.file_result import FileResult, get_display_path
from license_ocr.output.visualization import build_review_crops, draw_boxes, encode_jpeg
from license_ocr.reader import Corners, Reader
from license_ocr.validation.status import DEFAULT_POLICY, ReviewPolicy


@dataclass(frozen=True)
class JobOptions:
    """The settings that all jobs of a run share.

    Attributes:
        detector: The detector's path, or None for the default.
        recognizer: The recognizer's path, or None for the default.
        corners: The page's corners in every input, or None to detect them.
        thread_count: Inference threads per worker, or None for the default.
        include_crops: Fill `FileResult.crops`.
        include_drawings: Fill `FileResult.drawings`.
        policy: The review options.
    """

    detector: Path | None = None
    recognizer: Path | None = None
    corners: Corners | None = None
    thread_count: int | None = None
    include_crops: bool = False
    include_drawings: bool = False
    policy: ReviewPolicy = DEFAULT_POLICY


@dataclass(frozen=True)
class Job:
    """One input file.

    Attributes:
        path: The file's path.
        content: Its bytes, if the worker cannot open `path` itself.
        expected: The texts to verify, by field key.
    """

    path: str
    content: bytes | None = None
    expected: dict[str, str] | None = None


@cache
def get_shared_reader(
    detector: Path | None, recognizer: Path | None, thread_count: int | None
) -> Reader:
    """Return this process's `Reader` for these arguments, loading it on first use."""
    # The final garbage collection would delay the exit by about 50 ms.
    atexit.register(gc.freeze)
    return Reader(detector, recognizer, thread_count)


def compute_content_digest(content: bytes, expected: dict[str, str] | None = None) -> str:
    """Return the hash that identifies an input and its `expected` values in the journal."""
    digest = hashlib.sha256(content).hexdigest()
    return (
        digest + hashlib.sha256(json.dumps(expected).encode()).hexdigest() if expected else digest
    )


def run_job(options: JobOptions, job: Job) -> FileResult:
    """Read one file. A failure adds an error record after the pages that were read.

    Only a result without an error has a `content_digest`: a failure may be transient, so a resumed
    run retries the file.

    Raises:
        ModelError: A model cannot be loaded.
    """
    reader = get_shared_reader(options.detector, options.recognizer, options.thread_count)
    result = FileResult(job.path)
    try:
        content = read_file(job.path) if job.content is None else job.content
        for page, page_image in reader.iter_pages(
            content,
            options.corners,
            expected=job.expected,
            review_fields=options.policy.fields,
            review_threshold=options.policy.threshold,
        ):
            page.file = get_display_path(job.path)
            if options.include_drawings:
                result.drawings[page.page] = encode_jpeg(draw_boxes(page, page_image))
            result.crops.append(
                build_review_crops(page, page_image) if options.include_crops else {}
            )
            result.records.append(page.to_dict())
        result.content_digest = compute_content_digest(content, job.expected)
    except ImageError as error:
        result.add_error(str(error))
    except MemoryError:
        result.add_error("there is not enough memory to read it")
    except Exception as error:  # One file must not abort the run.
        result.add_error(f"an internal error: {type(error).__name__}: {error}")
    return result
