"""The state that all requests share, and the page-by-page reading of uploads."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from license_ocr import ImageError, Reader
from license_ocr.ocr.images import MAX_PAGES
from license_ocr.output.error_messages import translate_error
from license_ocr.schema.results import PageRecord
from license_ocr.web.limits import FULL_SIZE_PREVIEW_COUNT
from license_ocr.web.models import ReadOptions
from license_ocr.web.parsing import Upload
from license_ocr.web.previews import build_preview
from license_ocr.web.scheduler import Scheduler


@dataclass(frozen=True)
class Service:
    """One application's models, scheduler and configuration.

    Attributes:
        token: The API token. If empty, only loopback clients are served.
        feedback_directory: Where corrections are stored. None disables corrections.
    """

    reader: Reader
    scheduler: Scheduler
    token: str = field(repr=False)
    feedback_directory: Path | None

    def read_uploads(
        self,
        uploads: Iterable[Upload],
        options: ReadOptions,
        yield_slot: Callable[[], None],
        include_previews: bool,
    ) -> list[PageRecord]:
        """Read every page of `uploads`.

        Args:
            uploads: The files.
            options: The expected values and the review options.
            yield_slot: Called between pages and between files, to let other requests run.
            include_previews: Add `preview` to the first MAX_PAGES records, which covers any
                one file.

        Returns:
            For each file, a record per decoded page, then an error record if any page failed.
        """
        records: list[PageRecord] = []
        for upload in uploads:
            if records:
                yield_slot()
            pages = self.reader.iter_pages(
                upload.content,
                expected=options.expected,
                review_fields=options.review_fields,
                review_threshold=options.review_threshold,
            )
            try:
                for page_index, (page, page_image) in enumerate(pages):
                    record = page.to_dict() | {"file": upload.name, "text": page.text}
                    if include_previews and len(records) < MAX_PAGES:
                        record["preview"] = build_preview(
                            page,
                            page_image,
                            include_line_crops=self.feedback_directory is not None,
                            is_reduced=len(records) >= FULL_SIZE_PREVIEW_COUNT,
                        )
                    records.append(record)
                    # Only the next iteration reveals the end of a file. The slot is kept after
                    # the first page, so that a single image does not wait in the queue twice.
                    if page_index > 0:
                        yield_slot()
            except ImageError as error:
                chinese = translate_error(str(error), "zh")
                records.append({"file": upload.name, "error": str(error), "error_zh": chinese})
        return records
