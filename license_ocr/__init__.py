"""An offline reader of Chinese business licenses."""

from license_ocr.ocr.images import DamagedPagesError, ImageError
from license_ocr.reader import Reader
from license_ocr.schema.results import Field, Line, Page
from ocr_core.config import ModelError

__all__ = ["DamagedPagesError", "Field", "ImageError", "Line", "ModelError", "Page", "Reader"]
