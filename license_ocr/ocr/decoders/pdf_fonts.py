"""A fallback for Chinese fonts that a PDF does not embed and the system does not have.

Without one, PDFium silently omits the text.
"""

import ctypes
from functools import cache
from typing import Any

import pypdfium2 as pdfium
from pylopdf_fonts_zh_cn import serif_path

_CHINESE_CHARSETS = (pdfium.raw.FXFONT_GB2312_CHARSET, pdfium.raw.FXFONT_CHINESEBIG5_CHARSET)
_FACE_NAME = b"Noto Serif SC\0"
# Font handles are opaque pointers, and no system font has this address.
_FALLBACK_HANDLE = 1
# The table tag with which PDFium requests the whole font file.
_WHOLE_FILE_TAG = 0


def _copy_to_buffer(data: bytes, buffer: Any, buffer_size: int) -> int:
    """Copy `data` if it fits, and return its length. PDFium first asks with no buffer."""
    if buffer and buffer_size >= len(data):
        ctypes.memmove(buffer, data, len(data))
    return len(data)


class _FallbackFontProvider(pdfium.PdfSysfontBase):
    """PDFium's FPDF_SYSFONTINFO callbacks. System fonts take precedence."""

    def MapFont(self, this: Any, weight: int, italic: int, charset: int, *arguments: Any) -> Any:
        handle = super().MapFont(this, weight, italic, charset, *arguments)
        return handle or (_FALLBACK_HANDLE if charset in _CHINESE_CHARSETS else None)

    def GetFontData(self, this: Any, handle: Any, tag: int, buffer: Any, buffer_size: int) -> int:
        if handle != _FALLBACK_HANDLE:
            return super().GetFontData(this, handle, tag, buffer, buffer_size)
        if tag != _WHOLE_FILE_TAG:
            return 0
        return _copy_to_buffer(_load_font(), buffer, buffer_size)

    def GetFaceName(self, this: Any, handle: Any, buffer: Any, buffer_size: int) -> int:
        if handle != _FALLBACK_HANDLE:
            return super().GetFaceName(this, handle, buffer, buffer_size)
        return _copy_to_buffer(_FACE_NAME, buffer, buffer_size)

    def GetFontCharset(self, this: Any, handle: Any) -> int:
        if handle != _FALLBACK_HANDLE:
            return super().GetFontCharset(this, handle)
        return pdfium.raw.FXFONT_GB2312_CHARSET

    def DeleteFont(self, this: Any, handle: Any) -> None:
        if handle != _FALLBACK_HANDLE:
            super().DeleteFont(this, handle)


@cache
def _load_font() -> bytes:
    return serif_path().read_bytes()


@cache
def install_fallback_font() -> None:
    """Register the fallback with PDFium, once per process, around any existing provider."""
    _FallbackFontProvider(pdfium.PdfSysfontBase.SINGLETON).setup()
