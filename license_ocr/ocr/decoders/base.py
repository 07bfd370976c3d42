"""The types, errors and input limits that all decoders share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ocr_core.samples import Array

MAX_PIXELS = 200_000_000
MAX_BYTES = 200_000_000
MAX_PAGES = 500
# The largest area, in pixels, that a page keeps after downscaling.
MAX_DECODED_PIXELS = 100_000_000
# Beyond this ratio of long to short side, the short side determines a page's resolution.
MAX_PAGE_ASPECT_RATIO = 2


class ImageError(ValueError):
    """The input cannot be read. The message states the cause, for display to the user."""


class DamagedPagesError(ImageError):
    """Some pages of a file could not be decoded. All others have been yielded.

    Attributes:
        page_numbers: The 1-based numbers of the pages that failed.
    """

    def __init__(self, message: str, page_numbers: Sequence[int] = ()) -> None:
        super().__init__(message)
        self.page_numbers = tuple(page_numbers)


@dataclass
class PageImage:
    """One decoded page.

    Attributes:
        image: The RGB uint8 pixels, with the EXIF orientation applied.
        scale: Input pixels per pixel of `image`.
        finer: Decodes the page again at a higher resolution; None if the input has no more.
        number: The 1-based page number in the file.
    """

    image: Array
    scale: float = 1.0
    decode_high_resolution: Callable[[], PageImage] | None = None
    number: int = 1


# Decodes one page, or raises ImageError.
PageDecoder = Callable[[], PageImage]


def check_byte_count(byte_count: int) -> None:
    """Raise ImageError if `byte_count` exceeds MAX_BYTES."""
    if byte_count > MAX_BYTES:
        raise ImageError(f"the file is over the limit of {MAX_BYTES // 10**6} MB")


def check_page_count(page_count: int) -> None:
    """Raise ImageError if `page_count` exceeds MAX_PAGES."""
    if page_count > MAX_PAGES:
        raise ImageError(f"the file is over the limit of {MAX_PAGES} pages")


def build_pixel_limit_error() -> ImageError:
    """Return the error for a page of more than MAX_PIXELS pixels."""
    return ImageError(f"the image is over the limit of {MAX_PIXELS // 10**6} megapixels")


def check_pixel_count(width: int, height: int) -> None:
    """Raise ImageError if `width` times `height` exceeds MAX_PIXELS."""
    if width * height > MAX_PIXELS:
        raise build_pixel_limit_error()
