"""Recognize archives and office documents, in order to tell the user how to convert them."""

import io
import zipfile

from license_ocr.ocr.decoders.base import ImageError

_EXPORT_REMEDY = "export it as a PDF"
_EXTRACT_REMEDY = "extract it and read the files in it"

_ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
# A lower-case member name that identifies each ZIP-based document format.
_ZIP_DOCUMENT_TYPES = {
    "ofd.xml": "an OFD document",
    "word/document.xml": "a Word document (DOCX)",
    "xl/workbook.xml": "an Excel workbook (XLSX)",
    "ppt/presentation.xml": "a PowerPoint presentation (PPTX)",
}
_SIGNATURE_TYPES = {
    b"\xd0\xcf\x11\xe0": ("an Office or WPS document (DOC, XLS or PPT)", _EXPORT_REMEDY),
    b"Rar!\x1a\x07": ("a RAR archive", _EXTRACT_REMEDY),
    b"7z\xbc\xaf\x27\x1c": ("a 7z archive", _EXTRACT_REMEDY),
    b"\x1f\x8b\x08": ("a gzip archive", _EXTRACT_REMEDY),
} | dict.fromkeys(_ZIP_SIGNATURES, ("a ZIP archive", _EXTRACT_REMEDY))


def reject_unsupported_type(content: bytes) -> None:
    """Raise an ImageError with the type and the remedy if `content` is an archive or a document."""
    if content.startswith(_ZIP_SIGNATURES) and (document_type := _get_document_type(content)):
        raise ImageError(f"the file is {document_type}: {_EXPORT_REMEDY}")
    for signature, (file_type, remedy) in _SIGNATURE_TYPES.items():
        if content.startswith(signature):
            raise ImageError(f"the file is {file_type}: {remedy}")


def _get_document_type(content: bytes) -> str | None:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            member_names = {name.lower() for name in archive.namelist()}
    except zipfile.BadZipFile, NotImplementedError, ValueError:
        return None
    return next((name for key, name in _ZIP_DOCUMENT_TYPES.items() if key in member_names), None)
