"""Detection of a finger, a mosaic, a patch or glare on a row, by comparison with the paper.

A morphological closing removes print, seals and watermarks, and leaves filled areas. Lighting
changes the paper above and below a row as well, whereas most occluders are confined to the row.
Contrasts are fractions of the paper's brightness. A constant that ends in `_PX` refers to a crop
in which the row is `_ROW_HEIGHT_PX` high.
"""

import cv2
import numpy as np

from license_ocr.ocr.channels import RGB
from license_ocr.ocr.spans import Span
from license_ocr.ocr.views import View
from ocr_core.samples import Array

_ROW_HEIGHT_PX = 16
# A crop is this many rows high, and extends as far beyond each end of a line.
_CONTEXT_HEIGHTS = 3
_STROKE_KERNEL = np.ones((5, 5), np.uint8)
# The pixel rows above, on and below the line.
_BANDS = slice(2, 8), slice(20, 28), slice(40, 46)
# The paper is sampled from this range of distances before a probe.
_PAPER_ROWS, _PAPER_START_PX, _PAPER_STOP_PX = slice(8, 40, 2), 32, 4
_PROBE_LENGTH_PX, _BLANK_PROBE_LENGTH_PX = 20, 40
_HALF_CJK_PX, _HALF_ASCII_PX = 7, 4
_MIN_GAP_PITCH_PX = 24
# The bold strokes of a label darken the paper around it.
_LABEL_CLEARANCE_PX = 8

# The minimum widths of an occluder. Weaker evidence must extend further.
_NARROW_PX, _MEDIUM_PX, _WIDE_PX = 7, 9, 15
# Darker than the paper on all three sides, or on two of them.
_MIN_DARK_CONTRAST, _MIN_TWO_SIDED_DARK_CONTRAST = 0.04, 0.08
_MIN_BRIGHT_CONTRAST = 0.05
# An object that also covers the adjacent rows must be darker than a shadow, or have another hue.
_MIN_OBJECT_CONTRAST, _MIN_OBJECT_CHROMA = 0.4, 0.15
_EXPECTED_TEXT_GAIN = 2.5
_MIN_GLARE_LEVEL, _MAX_GLARE_PAPER_LEVEL = 250, 238
# On paper this bright in every channel, a white patch is invisible.
_WHITE_PAPER_LEVEL = 255 / (1 + _MIN_BRIGHT_CONTRAST)


def _crop_surface(view: View, polygon: Array) -> Array:
    """Return the crop of `polygon`, which is `_CONTEXT_HEIGHTS` rows high, without its strokes."""
    crop = view.crop_line(polygon, _CONTEXT_HEIGHTS * _ROW_HEIGHT_PX, RGB)
    return cv2.morphologyEx(crop, cv2.MORPH_CLOSE, _STROKE_KERNEL)


def _has_run(is_set: Array, length: int) -> bool:
    return b"\1" * length in is_set.tobytes()


def _average_bands(surface: Array) -> Array:
    """Return the color of each pixel column above, on and below the row."""
    return np.array(
        [cv2.reduce(surface[band], 0, cv2.REDUCE_AVG)[0] for band in _BANDS], np.float32
    )


def _measure_paper(surface: Array, x: int) -> Array:
    pixels = surface[_PAPER_ROWS, max(x - _PAPER_START_PX, 0) : x - _PAPER_STOP_PX : 2]
    sorted_pixels = np.sort(pixels.reshape(-1, 3), 0)
    return sorted_pixels[len(sorted_pixels) // 2].astype(np.float32)


def _is_covered_after(surface: Array, bands: Array, x: int, length: int, gain: float = 1) -> bool:
    """Return True if the `length` columns from `x` differ from the paper before and around them.

    Differences in brightness are multiplied by `gain`.
    """
    paper = _measure_paper(surface, x)
    brightness = float(paper.sum()) / 3 + 1
    above, center, below = (bands[:, x : x + length] - paper) * (gain / brightness)
    lower, upper = np.minimum(above, below), np.maximum(above, below)
    darkest, brightest, middle = (
        np.minimum(lower, 0),
        np.maximum(upper, 0),
        upper.clip(None, lower.clip(0)),
    )
    if (
        _has_run((darkest - center).sum(1) > 3 * _MIN_DARK_CONTRAST, _NARROW_PX)
        or _has_run((middle - center).sum(1) > 3 * _MIN_TWO_SIDED_DARK_CONTRAST, _NARROW_PX)
        or _has_run((center - brightest).max(1) > _MIN_BRIGHT_CONTRAST, _MEDIUM_PX)
        or _has_run(center.min(1) < -_MIN_OBJECT_CONTRAST, _WIDE_PX)
    ):
        return True
    color = bands[1, x : x + length]
    chroma = np.ptp(color / (color.sum(1, keepdims=True) / 3 + 1) - paper / brightness, axis=1)
    return _has_run(chroma > _MIN_OBJECT_CHROMA, _WIDE_PX) or (
        brightness < _MAX_GLARE_PAPER_LEVEL
        and _has_run(color.min(1) > _MIN_GLARE_LEVEL, _MEDIUM_PX)
    )


def _is_text_covered(bands: Array) -> bool:
    """Return True if part of the line is a dark area, which may be recognized as a character."""
    above, center, below = bands.sum(2)
    return _has_run(center < (1 - _MIN_OBJECT_CONTRAST) * np.minimum(above, below), _MEDIUM_PX)


def is_line_occluded(view: View, span: Span, free_margins: Array) -> bool:
    """Return True if something covers part of `span`, a gap in it, or the space at either end.

    Args:
        view: The coordinate frame of `span`.
        span: A line with at least one character.
        free_margins: The distance from each end to other text, in line heights.
    """
    surface = _crop_surface(
        view, span.resize_polygon(_CONTEXT_HEIGHTS, np.full(2, _CONTEXT_HEIGHTS))
    )
    bands, width = _average_bands(surface), surface.shape[1]
    margin = _CONTEXT_HEIGHTS * _ROW_HEIGHT_PX
    xs = (margin + span.transcript.positions * (width - 2 * margin)).round().astype(int).tolist()
    halves = [_HALF_ASCII_PX if character.isascii() else _HALF_CJK_PX for character in span.text]
    left_limit, right_limit = np.minimum(free_margins * _ROW_HEIGHT_PX, margin) - margin + width
    # Each probe has a direction, a start and a limit.
    probes = [
        (-1, width - xs[0] + halves[0], left_limit - _LABEL_CLEARANCE_PX),
        (1, xs[-1] + halves[-1], right_limit),
        *(
            (1, xs[index] + halves[index], xs[index + 1] - halves[index + 1])
            for index in np.flatnonzero(np.diff(xs) > _MIN_GAP_PITCH_PX)
        ),
    ]
    return _is_text_covered(bands[:, margin : width - margin]) or any(
        _is_covered_after(surface[:, ::step], bands[:, ::step], start, length)
        for step, start, limit in probes
        if (length := min(int(limit - start), _PROBE_LENGTH_PX)) >= _NARROW_PX
    )


def _crop_blank(view: View, span: Span, x: float, y_offset: float) -> Array:
    context = _CONTEXT_HEIGHTS * span.height
    return _crop_surface(view, span.build_row_polygon(x - context, x + context, context, y_offset))


def is_blank_occluded(
    view: View, span: Span, x: float, y_offset: float = 0, is_text_expected: bool = False
) -> bool:
    """Return True if something covers a space where no text was recognized.

    Args:
        view: The coordinate frame of `span`.
        span: A line whose row the space is on.
        x: The left end of the space.
        y_offset: The distance of the space below that row.
        is_text_expected: The space is rarely blank, so a fainter occluder suffices.
    """
    surface = _crop_blank(view, span, x, y_offset)
    start = surface.shape[1] // 2
    gain = _EXPECTED_TEXT_GAIN if is_text_expected else 1
    return _is_covered_after(surface, _average_bands(surface), start, _BLANK_PROBE_LENGTH_PX, gain)


def is_paper_white(view: View, span: Span) -> bool:
    """Return True if a white patch after `span` could not be told from the paper."""
    surface = _crop_blank(view, span, span.right, 0)
    return bool(_measure_paper(surface, surface.shape[1] // 2).min() > _WHITE_PAPER_LEVEL)
