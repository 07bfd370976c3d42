"""Decoding of a page's QR codes, and of the identifiers in them. A URL is never opened."""

import re

import zxingcpp

from license_ocr.ocr.channels import GRAY
from license_ocr.ocr.views import View
from license_ocr.schema.checksums import is_credit_code, is_registration_number

_EMBEDDED_CREDIT_CODE = re.compile("(?=([0-9A-Z]{18}))")
_TOKEN = re.compile("[0-9A-Za-z]+")
_LABELED_REGISTRATION_NUMBER = re.compile(r"注册号\W{0,2}([0-9]{15})(?![0-9A-Z])")


def read_qr_texts(view: View) -> tuple[str, ...]:
    """Return the content of each QR code in the part of the image that `view` covers."""
    # Not a module constant: nanobind reports one as a leak on standard error at exit.
    formats = zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode)
    symbols = zxingcpp.read_barcodes(
        GRAY.convert(view.get_source_pixels()), formats, try_rotate=False, try_invert=False
    )
    return tuple(symbol.text for symbol in symbols)


def find_credit_codes(text: str) -> list[str]:
    """Return every valid credit code in `text`, including one inside a longer token."""
    return list(filter(is_credit_code, _EMBEDDED_CREDIT_CODE.findall(text)))


def find_registration_numbers(text: str) -> list[str]:
    """Return the valid registration numbers that `text` labels as such."""
    return list(filter(is_registration_number, _LABELED_REGISTRATION_NUMBER.findall(text)))


def is_whole_token(code: str, text: str) -> bool:
    """Return True if `code` is delimited in `text`. Part of a longer token may be valid by chance."""
    return code in _TOKEN.findall(text)
