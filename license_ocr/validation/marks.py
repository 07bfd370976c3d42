"""What the image of a license shows besides text. None of it depends on the fields."""

from dataclasses import dataclass

from license_ocr.extraction.labels import LabeledPage
from license_ocr.validation.emblem import has_emblem
from license_ocr.validation.moire import is_screen_photo
from license_ocr.validation.qr_code import read_qr_texts


@dataclass(frozen=True)
class Marks:
    """The content of each QR code, and whether there are an emblem and the moiré of a screen."""

    qr_texts: tuple[str, ...]
    has_emblem: bool
    is_screen_photo: bool


def detect_marks(page: LabeledPage) -> Marks:
    """Return the marks of a `page` for which `is_license` is true."""
    return Marks(read_qr_texts(page.ocr.view), has_emblem(page), is_screen_photo(page.ocr))
