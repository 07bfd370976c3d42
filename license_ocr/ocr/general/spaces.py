"""Restoration of the spaces in Latin text from the gaps in its image.

The recognizer's labels have spaces only between two letters, so it outputs none beside a digit or
a punctuation mark.
"""

import re
from itertools import pairwise

import cv2
import numpy as np

from license_ocr.ocr.channels import Channel
from license_ocr.ocr.spans import Span
from license_ocr.ocr.views import View
from ocr_core.samples import Array

_CROP_HEIGHT_PX = 48
# A space is wider than the line's usual gap between characters by this fraction of the height of
# its glyphs.
_MIN_EXTRA_GAP_HEIGHTS = 0.19
# These have wide side bearings in most fonts.
_NARROW_CHARACTERS, _NARROW_BEARING_HEIGHTS = "1Iijl.,:;!", 0.07
_MIN_ROW_INK_FRACTION = 0.02
# A row above the baseline has this fraction of the ink of the densest row.
_MIN_BODY_ROW_FRACTION = 0.4
# Pairs of characters that a space may separate. In Chinese text, punctuation is full-width.
_SEPARABLE_PAIR = re.compile(r"(?![(_])[!-~]{2}(?<![,.:;!?)%_])")
_SEPARABLE_PAIR_IN_CHINESE = re.compile("[0-9A-Za-z]{2}")


def _binarize_text(image: Array) -> Array:
    """Return the mask of the text, which is the class that is rarer on the top and bottom edges."""
    mask = cv2.threshold(image, 0, 1, cv2.THRESH_OTSU)[1].astype(bool)
    return mask if mask[[0, -1]].mean() < mask.mean() else ~mask


def _measure_gaps(mask: Array, positions: Array) -> Array:
    """Return the widest blank interval between each two `positions`, in glyph heights."""
    row_means = mask.mean(1)
    # The descender of a j or a y reaches into the space before it.
    baseline = np.flatnonzero(row_means >= _MIN_BODY_ROW_FRACTION * row_means.max())[-1]
    ink_xs = np.flatnonzero(mask[: baseline + 1].any(0))
    widths, centers = np.diff(ink_xs) - 1, (ink_xs[1:] + ink_xs[:-1]) / 2 / mask.shape[1]
    gaps = [
        widths[(centers > start) & (centers <= stop)].max(initial=0)
        for start, stop in pairwise(positions)
    ]
    return np.array(gaps) / max(int((row_means > _MIN_ROW_INK_FRACTION).sum()), 1)


def restore_spaces(view: View, span: Span, channel: Channel) -> str:
    """Return the text of `span`, with a space at each wide gap between two ASCII characters."""
    text = span.text.strip()
    pattern = _SEPARABLE_PAIR if text.isascii() else _SEPARABLE_PAIR_IN_CHINESE
    pairs = list(map("".join, pairwise(span.text)))
    indices = [index for index, pair in enumerate(pairs) if pattern.fullmatch(pair)]
    if not indices:
        return text
    mask = _binarize_text(view.crop_line(span.polygon, _CROP_HEIGHT_PX, channel))
    narrow_counts = np.array([sum(map(_NARROW_CHARACTERS.__contains__, pair)) for pair in pairs])
    gaps = _measure_gaps(mask, span.transcript.positions) - _NARROW_BEARING_HEIGHTS * narrow_counts
    min_gap = max(np.median(gaps[indices]), 0) + _MIN_EXTRA_GAP_HEIGHTS
    characters = list(span.text)
    for index in indices:
        if gaps[index] > min_gap:
            characters[index] += " "
    return "".join(characters).strip()
