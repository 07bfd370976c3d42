"""The recognizer's character set, and the normalization of text to it."""

import re
import unicodedata
from functools import cache
from pathlib import Path

_HOMOGLYPH_MAP = str.maketrans("—–―−‐○•・‧’‘”“", "-----〇···''\"\"")
_REDUNDANT_SPACE = re.compile(r"(?<![A-Za-z]) | (?![A-Za-z])")


@cache
def load_default_charset() -> str:
    """Return the characters of the default recognizer, in class index order."""
    return Path(__file__).with_name("charset.txt").read_text("utf-8").replace("\n", "")


@cache
def normalize_character(character: str) -> str:
    """Apply NFKC and merge homoglyphs, which cannot be distinguished reliably in print."""
    return unicodedata.normalize("NFKC", character).translate(_HOMOGLYPH_MAP)


def normalize_text(text: str) -> str:
    """Normalize each character, and remove all whitespace except one space between Latin words."""
    text = unicodedata.normalize("NFC", text)  # joins a letter with its combining accents
    return _REDUNDANT_SPACE.sub("", " ".join("".join(map(normalize_character, text)).split()))
