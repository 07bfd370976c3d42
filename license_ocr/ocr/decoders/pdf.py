"""Render the pages of a PDF with PDFium."""

import math
import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache, partial
from typing import Any

import numpy as np

from license_ocr.ocr.decoders.base import (
    MAX_DECODED_PIXELS,
    MAX_PAGE_ASPECT_RATIO,
    ImageError,
    PageDecoder,
    PageImage,
    check_page_count,
)

# A page's long side in pixels: for the first pass and for box coordinates, and for small print.
PDF_LONG_SIDE = 2400
HIGH_RESOLUTION_PDF_LONG_SIDE = 4800
# The longest bitmap that an elongated page is rendered to, in pixels.
MAX_RENDERED_SIDE = 60_000
# How far after any leading padding the header may start, in bytes.
MAX_HEADER_OFFSET = 1024
# A null byte this close to the start marks a binary format that merely contains a PDF.
_SIGNATURE_BYTES = 16

_HEADER, _END_MARKER = b"%PDF-", b"%%EOF"
_PADDING = re.compile(rb"[\0\s]*")
_OBJECT_HEADER = re.compile(rb"\d \d{1,5} obj\b")
# PDFium is not thread-safe.
_PDFIUM_LOCK = threading.Lock()


def is_pdf(content: bytes) -> bool:
    """Return True if `content` has a PDF header near its start, ignoring padding."""
    padding = _PADDING.match(content)
    start = padding.end() if padding else 0
    header_offset = content.find(_HEADER, start, start + MAX_HEADER_OFFSET)
    signature = content[start : min(header_offset, start + _SIGNATURE_BYTES)]
    return header_offset >= 0 and b"\0" not in signature


def split_pdf(content: bytes) -> Iterator[PageDecoder]:
    """Yield a decoder for each page of the PDF `content`.

    Raises:
        ImageError: The PDF is truncated, damaged, encrypted or over the page limit.
    """
    end_offset = content.rfind(_END_MARKER)
    # PDFium would repair a truncated file and render its missing pages blank. A linearized or
    # updated file has earlier end markers, so objects after the last one also mean truncation.
    if end_offset < 0 or _OBJECT_HEADER.search(content, end_offset):
        raise ImageError("the PDF is cut off")
    content = content[content.find(_HEADER) : end_offset + len(_END_MARKER)] + b"\n"
    with _open_pdf(content) as document:
        page_count = len(document)
    check_page_count(page_count)
    for index in range(page_count):
        yield partial(_decode_page, content, index)


@contextmanager
def _open_pdf(content: bytes) -> Iterator[Any]:
    import pypdfium2 as pdfium

    from license_ocr.ocr.decoders.pdf_fonts import install_fallback_font

    try:
        with _PDFIUM_LOCK:
            install_fallback_font()
            with closing(pdfium.PdfDocument(content)) as document:
                document.init_forms()  # Form fields are not rendered without this.
                yield document
    except (pdfium.PdfiumError, ValueError) as error:
        if "password" in str(error):
            raise ImageError("the PDF is protected by a password") from error
        raise ImageError("the PDF is damaged") from error


def _decode_page(content: bytes, index: int) -> PageImage:
    page_image = _render_page(content, index, PDF_LONG_SIDE)
    page_image.decode_high_resolution = cache(
        partial(_render_page, content, index, HIGH_RESOLUTION_PDF_LONG_SIDE)
    )
    return page_image


def _render_page(content: bytes, index: int, long_side: float) -> PageImage:
    # An open document caches every page that it has rendered, so each page reopens it.
    with _open_pdf(content) as document:
        page = document[index]
        short_points, long_points = sorted(max(side, 1) for side in page.get_size())
        aspect_ratio = long_points / short_points
        long_side = min(
            long_side * max(1, aspect_ratio / MAX_PAGE_ASPECT_RATIO),
            math.sqrt(MAX_DECODED_PIXELS * aspect_ratio),
            MAX_RENDERED_SIDE,
        )
        bitmap = page.render(long_side / long_points, rev_byteorder=True)
        image = np.ascontiguousarray(bitmap.to_numpy()[..., :3])  # Python owns this buffer.
        bitmap.close()
    return PageImage(image, PDF_LONG_SIDE / long_side)
