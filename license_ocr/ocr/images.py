"""Load the pages of a file, a byte string or an in-memory image. Formats are detected by content."""

import io
import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image

from license_ocr.ocr.decoders.base import (
    MAX_BYTES,
    MAX_PAGES,
    DamagedPagesError,
    ImageError,
    PageDecoder,
    PageImage,
    check_byte_count,
)
from license_ocr.ocr.decoders.pdf import is_pdf, split_pdf
from license_ocr.ocr.decoders.pixels import MIN_LONG_SIDE
from license_ocr.ocr.decoders.raster import decode_pillow_image, split_raster_file
from license_ocr.ocr.decoders.unsupported import reject_unsupported_type
from ocr_core.samples import Array

__all__ = [
    "MAX_PAGES",
    "DamagedPagesError",
    "ImageError",
    "PageImage",
    "Source",
    "load_image",
    "load_pages",
    "read_file",
    "read_stream",
]

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | Image.Image | Array

_READ_CHUNK_BYTES = 1 << 22


def read_stream(stream: IO[bytes]) -> bytes:
    """Return the remaining bytes of `stream`.

    Raises:
        ImageError: `stream` has more than MAX_BYTES bytes.
    """
    chunks, byte_count = [], 0
    while chunk := stream.read(min(_READ_CHUNK_BYTES, MAX_BYTES + 1 - byte_count)):
        chunks.append(chunk)
        byte_count += len(chunk)
        check_byte_count(byte_count)
    return b"".join(chunks)


def read_file(path: str | os.PathLike[str]) -> bytes:
    """Return the content of the file at `path`.

    Raises:
        ImageError: The file cannot be read or has more than MAX_BYTES bytes.
    """
    try:
        check_byte_count(os.stat(path).st_size)
        with open(path, "rb") as file:
            return read_stream(file)
    except FileNotFoundError as error:
        raise ImageError("no such file") from error
    except OSError as error:
        raise ImageError((error.strerror or str(error)).lower()) from error


def load_pages(source: Source, min_long_side: int | None = MIN_LONG_SIDE) -> Iterator[PageImage]:
    """Decode the pages of `source` one at a time, skipping any that is damaged.

    Args:
        source: A path, a file's bytes, a binary file object (read from its start if it is
            seekable), a Pillow image (its current frame), or a uint8 gray, RGB or RGBA array.
        min_long_side: A larger raster image is downscaled by an integer factor, to a long side
            of no fewer pixels than this. None keeps the stored size.

    Raises:
        DamagedPagesError: After the last page, if some but not all pages were skipped.
        ImageError: No page could be decoded.
        TypeError: `source` has an unsupported type.
    """
    errors: dict[int, ImageError] = {}
    number = 0
    for number, decoder in enumerate(_split_source(source, min_long_side), 1):
        try:
            page_image = _decode_page(decoder, number)
        except ImageError as error:
            errors[number] = error
        else:
            yield page_image
    if not number:
        raise ImageError("the file has no pages")
    if errors:
        first_error = next(iter(errors.values()))
        if len(errors) == number:
            raise first_error
        pages = f"page{'s' * (len(errors) > 1)} {', '.join(map(str, errors))}"
        raise DamagedPagesError(f"{pages} could not be read: {first_error}", list(errors))


def load_image(path: Path) -> Array:
    """Return the first page of the file at `path` at its stored size, for training and scoring.

    Raises:
        ImageError: The page cannot be decoded. The message starts with `path`.
    """
    try:
        page_image = next(load_pages(path, None))
        if page_image.number != 1:
            raise ImageError("page 1 could not be read")
    except ImageError as error:
        raise ImageError(f"{path}: {error}") from error
    return page_image.image


def _decode_page(decoder: PageDecoder, number: int) -> PageImage:
    page_image = decoder()
    page_image.number = number
    return page_image


def _split_source(source: Source, min_long_side: int | None) -> Iterable[PageDecoder]:
    if isinstance(source, np.ndarray):
        source = _convert_array(source)
    if isinstance(source, Image.Image):
        return [partial(decode_pillow_image, source, min_long_side)]
    content = _read_content(source)
    check_byte_count(len(content))
    if not content:
        raise ImageError("the file is empty")
    reject_unsupported_type(content)
    return split_pdf(content) if is_pdf(content) else split_raster_file(content, min_long_side)


def _read_content(source: Source) -> bytes:
    if isinstance(source, str | os.PathLike):
        return read_file(source)
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if isinstance(source, io.TextIOBase | Image.Image | np.ndarray) or not hasattr(source, "read"):
        raise TypeError(
            "source must be a path, bytes, a file opened in binary mode, a Pillow image or an "
            f"array, got {type(source).__name__}"
        )
    if hasattr(source, "seekable") and source.seekable():
        source.seek(0)
    return read_stream(source)


def _convert_array(array: Array) -> Image.Image:
    has_image_shape = array.ndim >= 2 and array.shape[2:] in ((), (1,), (3,), (4,))
    if array.dtype != np.uint8 or not array.size or not has_image_shape:
        raise ImageError(
            f"an array must be uint8 gray, RGB or RGBA, got {array.dtype} of shape {array.shape}"
        )
    return Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array)
