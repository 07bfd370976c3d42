"""Recognized text with its position, and the geometry of rows.

A constant that ends in `_HEIGHTS` is a multiple of the line height.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from crnn_tf.decoding import Frames, Transcript, decode_greedy
from license_ocr.ocr.skew import SkewModel
from ocr_core.geometry import measure_line, split_edges
from ocr_core.samples import Array

# Slightly more than half of a character's width.
_HALF_CJK_HEIGHTS = 0.55
_HALF_ASCII_HEIGHTS = 0.38
_CENTER_TOLERANCE_HEIGHTS = 0.4
# Two spans are on one row within this offset, which grows with the gap between them.
_ROW_TOLERANCE_HEIGHTS = 0.45
_ROW_TOLERANCE_SLOPE = 0.015
_READING_ROW_TOLERANCE_HEIGHTS = 0.55


@dataclass(frozen=True, eq=False)
class Span:
    """A recognized line or a part of one. Spans compare by identity.

    Attributes:
        polygon: Points along the top edge and back along the bottom, in view coordinates.
        frames: The recognizer's CTC posteriors.
        skew: The page's skew. The remaining attributes are in deskewed coordinates.
        left: The x of the left end.
        right: The x of the right end.
        y: The y of the middle of the left end.
        end_y: The y of the middle of the right end.
        height: The line height.
    """

    polygon: Array
    frames: Frames
    skew: SkewModel
    left: float = field(init=False)
    right: float = field(init=False)
    y: float = field(init=False)
    end_y: float = field(init=False)
    height: float = field(init=False)

    def __post_init__(self) -> None:
        top, bottom = split_edges(self.polygon)
        left, y = self.skew.deskew(*((top[0] + bottom[0]) / 2).tolist())
        right, end_y = self.skew.deskew(*((top[-1] + bottom[-1]) / 2).tolist())
        height = measure_line(self.polygon)[1]
        vars(self).update(left=left, right=right, y=y, end_y=end_y, height=height)

    @cached_property
    def transcript(self) -> Transcript:
        """The greedy decoding of `frames`."""
        return decode_greedy(self.frames)

    @property
    def text(self) -> str:
        """The text of `transcript`."""
        return self.transcript.text

    @cached_property
    def confidence(self) -> float:
        """The mean probability of the characters, or 0 if there are none."""
        return float(self.transcript.confidences.mean()) if self.text else 0.0

    @property
    def width(self) -> float:
        """The distance from `left` to `right`."""
        return self.right - self.left

    @cached_property
    def character_xs(self) -> Array:
        """The x of each character's center."""
        return self.left + self.transcript.positions * self.width

    def slice_text(self, start: int, stop: int, trim: bool = False) -> Span:
        """Return the span of `text[start:stop]`. `trim` also removes the line's own margins."""
        positions = self.transcript.positions.tolist()
        is_suffix = stop == len(positions)
        if start == 0 and is_suffix and not trim:
            return self
        start_margin, stop_margin = (
            (_HALF_ASCII_HEIGHTS if self.text[index].isascii() else _HALF_CJK_HEIGHTS)
            * self.height
            / max(self.width, 1)
            for index in (start, stop - 1)
        )
        start_fraction = (positions[start - 1] + positions[start]) / 2 if start else 0
        stop_fraction = 1 if is_suffix else (positions[stop - 1] + positions[stop]) / 2
        if trim or start:
            start_fraction = max(start_fraction, positions[start] - start_margin)
        if trim or not is_suffix:
            stop_fraction = min(stop_fraction, positions[stop - 1] + stop_margin)
        return self._slice_fractions(start_fraction, stop_fraction)

    def trim_margins(self) -> Span:
        """Return the span without the blank margins before and after its text."""
        return self.slice_text(0, len(self.text), trim=True)

    def slice_x(self, left: float, right: float) -> Span:
        """Return the part of the span between two x coordinates."""
        return self._slice_fractions(
            max(self._to_fraction(left), 0), min(self._to_fraction(right), 1)
        )

    def slice_frames(self, left: float, right: float) -> Frames:
        """Return the frames between two x coordinates."""
        return self.frames.slice_range(self._to_fraction(left), self._to_fraction(right))

    def _to_fraction(self, x: float) -> float:
        return (x - self.left) / max(self.width, 1)

    def _slice_fractions(self, start: float, stop: float) -> Span:
        top, bottom = split_edges(self.polygon)
        source, target = np.linspace(0, 1, len(top)), np.linspace(start, stop, len(top))
        top, bottom = (
            np.stack([np.interp(target, source, axis) for axis in edge.T], 1)
            for edge in (top, bottom)
        )
        polygon = np.concatenate([top, bottom[::-1]]).astype(np.float32)
        return Span(polygon, self.frames.slice_range(float(start), float(stop)), self.skew)

    def build_row_polygon(
        self, left: float, right: float, height: float, y_offset: float = 0
    ) -> Array:
        """Return a straight polygon from `left` to `right` along this span's row.

        The row is extrapolated from the span's nearer end and moved down by `y_offset`.
        """
        top, bottom = split_edges(self.polygon)
        end, end_x = (0, self.left) if left < (self.left + self.right) / 2 else (-1, self.right)
        direction = np.array([1, self.skew.get_slope(self.y)])
        normal = np.array([-direction[1], 1])
        origin = (top[end] + bottom[end]) / 2 + y_offset * normal
        start, stop = origin + direction * (left - end_x), origin + direction * (right - end_x)
        half = normal * height / 2
        return np.array([start - half, stop - half, stop + half, start + half], np.float32)

    def resize_polygon(self, height_ratio: float, extensions: Array) -> Array:
        """Return `polygon` scaled in height, with its two ends moved out by `extensions` heights."""
        top, bottom = split_edges(self.polygon)
        center, half = (top + bottom) / 2, (bottom - top) / 2 * height_ratio
        length, height = measure_line(self.polygon)
        step = (center[-1] - center[0]) * (height / max(length, 1))
        center[0] -= step * extensions[0]
        center[-1] += step * extensions[1]
        return np.concatenate([center - half, (center + half)[::-1]])

    def contains_center(self, other: Span) -> bool:
        """Return True if the center of `other` lies on this span."""
        is_same_row = abs(other.y - self.y) < _CENTER_TOLERANCE_HEIGHTS * self.height
        return is_same_row and self.left < (other.left + other.right) / 2 < self.right

    def get_gap(self, other: Span) -> float | None:
        """Return the gap to `other` in line heights, or None unless it follows on the same row."""
        height = min(self.height, other.height)
        gap = (other.left - self.right) / height
        tolerance = (_ROW_TOLERANCE_HEIGHTS + _ROW_TOLERANCE_SLOPE * abs(gap)) * height
        is_same_row = abs(other.y - self.end_y) < tolerance
        return gap if is_same_row and other.left > self.left and other.right > self.right else None


def collect_row(first: Span, spans: Sequence[Span], max_gap: float) -> list[Span]:
    """Return `first` and the `spans` that continue its row across gaps under `max_gap` heights."""
    row = [first]
    while following := [
        span for span in spans if (gap := row[-1].get_gap(span)) is not None and -1 < gap < max_gap
    ]:
        row.append(min(following, key=lambda span: span.left))
    return row


def _is_same_reading_row(first: Span, span: Span) -> bool:
    offset = (span.y + span.end_y - first.y - first.end_y) / 2
    return offset < _READING_ROW_TOLERANCE_HEIGHTS * min(span.height, first.height)


def sort_reading_order(spans: Sequence[Span]) -> list[Span]:
    """Return `spans` sorted into rows from the top, and each row from the left."""
    rows: list[list[Span]] = []
    for span in sorted(spans, key=lambda span: span.y + span.end_y):
        if rows and _is_same_reading_row(rows[-1][0], span):
            rows[-1].append(span)
        else:
            rows.append([span])
    return [span for row in rows for span in sorted(row, key=lambda span: span.left)]
