"""Split raster files into pages: JPEG, PNG, BMP, GIF, WebP, TIFF, HEIC and AVIF."""

import hashlib
import io
import itertools
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NoReturn

import numpy as np
from PIL import ExifTags, Image, PngImagePlugin

from license_ocr.ocr.decoders.base import (
    MAX_BYTES,
    MAX_PIXELS,
    ImageError,
    PageDecoder,
    PageImage,
    build_pixel_limit_error,
    check_page_count,
    check_pixel_count,
)
from license_ocr.ocr.decoders.pixels import convert_image, decode_downscaled

Image.MAX_IMAGE_PIXELS = MAX_PIXELS
# Image editors write XMP packets far larger than Pillow's default limit of 1 MB.
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY = MAX_BYTES
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
# A damaged TIFF tag is either harmless or leads to an ImageError.
warnings.filterwarnings("ignore", module="PIL.TiffImagePlugin")

_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "WEBP", "TIFF")
# The additional images of an MPO or a HEIC are previews and depth maps, not pages.
_ANIMATION_FORMATS = ("GIF", "WEBP", "PNG")
_DAMAGED_MESSAGE = "the image is cut off or damaged"

# NewSubfileType bits for a reduced-resolution copy and a transparency mask.
_TIFF_AUXILIARY_BITS = 0b101
# The deprecated SubfileType's value for a reduced-resolution copy.
_TIFF_REDUCED_SUBFILE_TYPE = 2
# Allows for a thumbnail and a mask beside each page.
_MAX_TIFF_FRAMES_PER_PAGE = 3

_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"
_JPEG_PROGRESSIVE_FRAME, _JPEG_SCAN = b"\xff\xc2", b"\xff\xda"
_JPEG_BLOCK_COEFFICIENTS = 64
# Entropy-coded data that differs from libjpeg's zero fill, around all eight restart markers.
_JPEG_FILLER = b"".join(
    bytes(range(0xDB, 0, -3)) * 8 + bytes((0xFF, marker)) for marker in range(0xD0, 0xD8)
)


@contextmanager
def _translate_errors() -> Iterator[None]:
    """Raise Pillow's exceptions as ImageError."""
    try:
        yield
    except ImageError, MemoryError:
        raise
    except Image.DecompressionBombError as error:
        raise build_pixel_limit_error() from error
    except Image.UnidentifiedImageError as error:
        raise ImageError("the file is not an image or a PDF, or its start is damaged") from error
    except Exception as error:  # The plugins' exceptions share no other base class.
        raise ImageError(_DAMAGED_MESSAGE) from error


@contextmanager
def _open_image(content: bytes) -> Iterator[Image.Image]:
    formats: tuple[str, ...] = _FORMATS
    if content[4:8] == b"ftyp":
        import pillow_heif

        pillow_heif.register_heif_opener()
        formats = ("AVIF", "HEIF")
    with _translate_errors(), Image.open(io.BytesIO(content), formats=formats) as image:
        yield image


def split_raster_file(content: bytes, min_long_side: int | None) -> Iterator[PageDecoder]:
    """Yield a decoder for each page of the raster file `content`.

    Raises:
        ImageError: The format is unknown, the header is damaged, or a limit is exceeded.
    """
    with _open_image(content) as image:
        if image.format in _ANIMATION_FORMATS and (frame_count := _count_frames(content)) > 1:
            check_page_count(frame_count)
            check_pixel_count(*image.size)
            yield from _split_animation(image, frame_count, min_long_side)
            return
        # Decoding a large PNG up to its missing end would take seconds.
        if image.format == "PNG" and content.rfind(b"IEND") < 0:
            raise ImageError("the image is cut off")
        frame_indices = _find_tiff_pages(image) if image.format == "TIFF" else [0]
    decode = _decode_jpeg if content.startswith(_JPEG_START) else _decode_frame
    for index in frame_indices:
        yield partial(decode_downscaled, partial(decode, content, index=index), min_long_side)


def decode_pillow_image(image: Image.Image, min_long_side: int | None) -> PageImage:
    """Convert the current frame of `image`, which is left unchanged.

    Raises:
        ImageError: `image` is empty, damaged or over the pixel limit.
    """
    if not all(image.size):
        raise ImageError("the image is empty")
    check_pixel_count(*image.size)
    with _translate_errors():
        frame = image.copy()
        frame.format = image.format
        return decode_downscaled(partial(convert_image, frame), min_long_side)


def _decode_frame(content: bytes, min_long_side: int | None, index: int) -> PageImage:
    with _open_image(content) as image:
        if index:
            image.seek(index)
        return convert_image(image, min_long_side)


def _decode_jpeg(content: bytes, min_long_side: int | None, index: int) -> PageImage:
    """Decode a JPEG, accepting one that lacks its end marker but no pixels."""
    try:
        return _decode_frame(content, min_long_side, index)
    except ImageError:
        # Given an end marker, libjpeg fills in missing pixels without an error. The data is
        # complete only if bytes inserted before the marker do not affect the result.
        content = content.removesuffix(b"\xff")
        page_image = _decode_frame(content + _JPEG_END, min_long_side, index)
        padded = _decode_frame(content + _JPEG_FILLER + _JPEG_END, min_long_side, index)
        if not np.array_equal(page_image.image, padded.image) or _has_missing_scans(content):
            raise
        return page_image


def _has_missing_scans(content: bytes) -> bool:
    """Return True if a progressive JPEG lacks the final scan of any coefficient."""
    with _open_image(content) as image:
        if not image.info.get("progressive"):
            return False
        missing_count = _JPEG_BLOCK_COEFFICIENTS * len(image.getbands())
        frame_start = content.rfind(_JPEG_PROGRESSIVE_FRAME)
        for scan in re.compile(_JPEG_SCAN).finditer(content, frame_start):
            component_count = content[scan.end() + 2]
            offset = scan.end() + 3 + 2 * component_count
            first_coefficient, last_coefficient, approximation = content[offset : offset + 3]
            if approximation & 0x0F == 0:  # The scan holds the least significant bit.
                missing_count -= component_count * (last_coefficient - first_coefficient + 1)
    return missing_count > 0


def _find_tiff_pages(image: Any) -> list[int]:
    """Return the indices of the frames that are pages, including damaged ones."""
    page_indices: list[int] = []
    for index in itertools.count():
        try:
            image.seek(index)
        except EOFError:
            break
        except Exception:  # Decoding this frame reports the error.
            page_indices.append(index)
            if image.tell() != index:  # The chain of directories is broken.
                break
        else:
            if not _is_auxiliary_frame(image.tag_v2):
                page_indices.append(index)
        check_page_count(max(len(page_indices), index // _MAX_TIFF_FRAMES_PER_PAGE))
    return page_indices or [0]


def _is_auxiliary_frame(tags: Any) -> bool:
    return bool(
        tags.get(ExifTags.Base.NewSubfileType, 0) & _TIFF_AUXILIARY_BITS
        or tags.get(ExifTags.Base.SubfileType) == _TIFF_REDUCED_SUBFILE_TYPE
    )


def _count_frames(content: bytes) -> int:
    """Return an animation's frame count, up to and including its first damaged frame."""
    with _open_image(content) as image:
        try:
            return getattr(image, "n_frames", 1)
        except Exception:  # Counting a GIF's frames parses each of their headers.
            return image.tell() + 2


def _split_animation(
    image: Image.Image, frame_count: int, min_long_side: int | None
) -> Iterator[PageDecoder]:
    """Yield a decoder for each distinct frame. Frames build on each other, so damage ends it."""
    digests: set[bytes] = set()
    for index in range(frame_count):
        try:
            image.seek(index)
            frame = image.convert("RGBA")
        except Exception:
            yield _raise_damaged
            return
        if (digest := hashlib.sha256(frame.tobytes()).digest()) not in digests:
            digests.add(digest)
            yield partial(decode_pillow_image, frame, min_long_side)


def _raise_damaged() -> NoReturn:
    raise ImageError(_DAMAGED_MESSAGE)
