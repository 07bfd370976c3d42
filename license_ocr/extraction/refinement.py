"""Recovery of text that the detector missed: line ends, wrapped characters and whole values.

A constant that ends in `_HEIGHTS` is a multiple of the line height.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from license_ocr.extraction.labels import Label, LabeledPage
from license_ocr.ocr.engine import OcrEngine
from license_ocr.ocr.occlusion import is_blank_occluded
from license_ocr.ocr.spans import Span
from ocr_core.samples import Array

# The test for print in a region, relative to nearby text.
_PROFILE_HEIGHT_PX = 24
_REFERENCE_PERCENTILE = 95
_MIN_STROKE_RATIO = 0.3
_MIN_STROKE_COLUMN_FRACTION = 0.15

# The value beside a label. Offsets are from the label's right edge.
_VALUE_PROBE_START_HEIGHTS, _VALUE_PROBE_END_HEIGHTS = 0.6, 4
_VALUE_START_HEIGHTS, _VALUE_END_HEIGHTS = 0.1, 18
_MIN_VALUE_CONFIDENCE = 0.7
_VALUE_ROW_TOLERANCE_HEIGHTS, _MAX_VALUE_INSET_HEIGHTS = 0.8, 8

# Truncated ends.
_HALF_CHARACTER_HEIGHTS = 0.4
_END_PROBE_LENGTH_HEIGHTS, _END_PROBE_HEIGHTS = 0.6, 0.8
_END_PROBE_OVERLAP_PX = 2
_MAX_EXTENSION_HEIGHTS = 2
_MIN_EXTENSION_CONFIDENCE = 0.9
_MAX_EXTENSION_PITCH_HEIGHTS = 1.2

# Wrapped characters below a full row.
_MIN_FULL_ROW_LENGTH = 12
_WRAP_OFFSETS_HEIGHTS = (0.9, 1.2)
_WRAP_CLEARANCE_HEIGHTS = 0.7
_WRAP_OBSTACLE_WIDTH_HEIGHTS, _WRAP_LABEL_DISTANCE_HEIGHTS = 2, 12
_WRAP_PROBE_HEIGHTS, _WRAP_REFERENCE_LENGTH_HEIGHTS = 0.5, 4
_WRAP_MARGIN_HEIGHTS, _WRAP_LENGTH_HEIGHTS = 0.1, 3
_MIN_WRAP_CONFIDENCE = 0.8


def _get_stroke_profile(engine: OcrEngine, page: LabeledPage, polygon: Array) -> Array:
    """Return the strongest horizontal gradient in each pixel column of `polygon`."""
    crop = page.ocr.view.crop_line(polygon, _PROFILE_HEIGHT_PX, engine.channel)
    return cv2.absdiff(crop[:, 1:], crop[:, :-1]).max(0)


def _has_print(profile: Array, reference: Array) -> bool:
    """Return True if enough of `profile` has strokes comparable to those of `reference`."""
    strength = np.sort(reference)[len(reference) * _REFERENCE_PERCENTILE // 100]
    return len(profile) > 2 and bool(
        np.mean(profile > _MIN_STROKE_RATIO * strength) > _MIN_STROKE_COLUMN_FRACTION
    )


def has_print_beside(engine: OcrEngine, page: LabeledPage, label: Label) -> bool:
    """Return True if anything is printed just right of `label`."""
    last, height = label.parts[-1], label.height
    probe = last.build_row_polygon(
        label.right + _VALUE_PROBE_START_HEIGHTS * height,
        label.right + _VALUE_PROBE_END_HEIGHTS * height,
        height,
    )
    reference = _get_stroke_profile(engine, page, last.polygon)
    return _has_print(_get_stroke_profile(engine, page, probe), reference)


def is_blank_beside(page: LabeledPage, label: Label, unassigned_spans: Sequence[Span]) -> bool:
    """Return False if the value of `label` may be hidden, or be one of `unassigned_spans`."""
    height = label.height
    has_text = any(
        abs(span.y - label.y) < _VALUE_ROW_TOLERANCE_HEIGHTS * height
        and -height < span.left - label.right < _MAX_VALUE_INSET_HEIGHTS * height
        and span.confidence > _MIN_VALUE_CONFIDENCE
        and span.height < 2 * height
        for span in unassigned_spans
    )
    return not has_text and not is_blank_occluded(page.ocr.view, label.parts[-1], label.right)


def recognize_beside(engine: OcrEngine, page: LabeledPage, label: Label) -> Span | None:
    """Return the text right of `label`, up to the next label, or None if it is not legible."""
    last, height = label.parts[-1], label.height
    next_label_xs = [
        other.left
        for other in page.labels
        if other.left > label.right and abs(other.y - label.y) < height
    ]
    right = max(
        min([label.right + _VALUE_END_HEIGHTS * height, *next_label_xs]), label.right + height
    )
    polygon = last.build_row_polygon(label.right + _VALUE_START_HEIGHTS * height, right, height)
    (span,) = engine.recognize_spans(page.ocr.view, [polygon], last.skew)
    is_legible = span.confidence > _MIN_VALUE_CONFIDENCE and len(span.text) > 1
    return span.trim_margins() if is_legible else None


def get_free_margins(page: LabeledPage, span: Span) -> Array:
    """Return the distance from each end of `span` to the next character on its row, in heights."""
    if span not in page.text_spans:  # It is a slice of a longer line.
        return np.zeros(2)
    left_limit, right_limit = -np.inf, np.inf
    for other in (*page.text_spans, *(label.parts[-1] for label in page.labels)):
        half_width = _HALF_CHARACTER_HEIGHTS * other.height
        if other.text and other.get_gap(span) is not None:
            left_limit = max(left_limit, other.character_xs[-1] + half_width)
        if other.text and span.get_gap(other) is not None:
            right_limit = min(right_limit, other.character_xs[0] - half_width)
    return np.maximum((span.left - left_limit, right_limit - span.right), 0) / span.height


def extend_truncated_span(engine: OcrEngine, page: LabeledPage, span: Span) -> Span:
    """Return `span` with the characters that its polygon cut off, or `span` itself if none.

    A truncated line is recognized with high confidence, so only the pixels beyond it reveal it.
    """
    if not (margins := get_free_margins(page, span)).any():
        return span
    probe_lengths = np.minimum(margins, _END_PROBE_LENGTH_HEIGHTS)
    profile = _get_stroke_profile(
        engine, page, span.resize_polygon(_END_PROBE_HEIGHTS, probe_lengths)
    )
    pixels_per_height = _PROFILE_HEIGHT_PX / _END_PROBE_HEIGHTS
    left_width, right_width = (probe_lengths * pixels_per_height).astype(
        int
    ) + _END_PROBE_OVERLAP_PX
    ends = profile[:left_width], profile[len(profile) - right_width :]
    is_truncated = np.array([_has_print(end, profile) for end in ends])
    if not is_truncated.any():
        return span

    polygon = span.resize_polygon(1, np.minimum(margins, _MAX_EXTENSION_HEIGHTS) * is_truncated)
    (extended,) = engine.recognize_spans(page.ocr.view, [polygon], span.skew)
    interior = span.text[1:-1] or span.text
    if (start := extended.text.find(interior)) < 0:
        return span
    stop = start + len(interior)
    is_confident = extended.transcript.confidences > _MIN_EXTENSION_CONFIDENCE
    is_adjacent = np.diff(extended.character_xs) < _MAX_EXTENSION_PITCH_HEIGHTS * span.height
    while start and is_confident[start - 1] and is_adjacent[start - 1]:
        start -= 1
    while stop < len(is_confident) and is_confident[stop] and is_adjacent[stop - 1]:
        stop += 1
    if stop - start < len(span.text) or extended.text[start:stop] == span.text:
        return span
    return extended.slice_text(start, stop, trim=True)


def get_free_wrap_offsets(page: LabeledPage, span: Span) -> list[float]:
    """Return the y offsets below `span`, if it is a full row, at which no other text starts one."""
    if len(span.text) < _MIN_FULL_ROW_LENGTH:
        return []
    height, left = span.height, span.left
    occupied_ys = [
        other.y
        for other in page.text_spans
        if other.left < left + _WRAP_OBSTACLE_WIDTH_HEIGHTS * height
        and other.right > left + height / 2
    ] + [
        label.y
        for label in page.labels
        if 0 < left - label.left < _WRAP_LABEL_DISTANCE_HEIGHTS * height
    ]
    return [
        offset * height
        for offset in _WRAP_OFFSETS_HEIGHTS
        if all(
            abs(span.y + offset * height - y) > _WRAP_CLEARANCE_HEIGHTS * height
            for y in occupied_ys
        )
    ]


def find_wrapped_end(engine: OcrEngine, page: LabeledPage, span: Span) -> Span | None:
    """Return the few undetected characters that wrap below the full row `span`, if any."""
    if not (offsets := get_free_wrap_offsets(page, span)):
        return None
    height, left = span.height, span.left
    probe_height = _WRAP_PROBE_HEIGHTS * height
    probe = span.build_row_polygon(left, left + height, probe_height, offsets[-1])
    reference = span.build_row_polygon(
        left, left + _WRAP_REFERENCE_LENGTH_HEIGHTS * height, probe_height
    )
    if not _has_print(
        *(_get_stroke_profile(engine, page, polygon) for polygon in (probe, reference))
    ):
        return None
    start, stop = left - _WRAP_MARGIN_HEIGHTS * height, left + _WRAP_LENGTH_HEIGHTS * height
    polygons = [span.build_row_polygon(start, stop, height, offset) for offset in offsets]
    candidates = engine.recognize_spans(page.ocr.view, polygons, span.skew)
    best = max(candidates, key=lambda candidate: candidate.confidence)
    if best.confidence < _MIN_WRAP_CONFIDENCE or best.character_xs[0] > left + height:
        return None
    return best.trim_margins()
