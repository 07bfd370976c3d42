"""Grouping of the spans beside a column of labels into printed rows.

A constant that ends in `_HEIGHTS` is a multiple of the line height.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from license_ocr.extraction.labels import Column, Label
from license_ocr.ocr.spans import Span

# Where a row may start, relative to the column's right edge and its first label.
_MIN_INSET_HEIGHTS, _MAX_INSET_HEIGHTS = -1.3, 5
_MIN_PROTRUSION_HEIGHTS = 0.4
_MAX_RISE_HEIGHTS = 2.5
_MAX_ROW_HEIGHTS = 2

_MIN_GAP_HEIGHTS, _MAX_GAP_HEIGHTS = -1.2, 2
# The parts of a date are widely spaced, and 至 may be a span of its own.
_MAX_DATE_GAP_HEIGHTS = 4.5
_MAX_DATE_PART_LENGTH = 23
_DATE_PART_END = re.compile("[年月日至自]$|^[0-9]{1,4}$")
_COMPLETE_TERM_END = re.compile("至.+日$")
# These exclude a watermark or a stamp that lies along the row.
_MIN_HEIGHT_RATIO, _MAX_HEIGHT_RATIO = 0.7, 1.4
_MIN_CONTINUATION_CONFIDENCE = 0.7


@dataclass(frozen=True)
class Row:
    """One printed line, in deskewed coordinates."""

    spans: tuple[Span, ...]
    text: str
    left: float
    right: float
    y: float
    height: float

    @classmethod
    def from_spans(cls, spans: Sequence[Span]) -> Row:
        """Return the row of `spans`, which are ordered from the left."""
        text = "".join(span.text for span in spans)
        height = max(spans, key=lambda span: len(span.text)).height
        return cls(tuple(spans), text, spans[0].left, spans[-1].right, spans[0].y, height)


def _may_start_row(column: Column, span: Span) -> bool:
    height, edge = column.line_height, column.get_edges(span.y)[1]
    return (
        _MIN_INSET_HEIGHTS < (span.left - edge) / height < _MAX_INSET_HEIGHTS
        and span.right > edge + _MIN_PROTRUSION_HEIGHTS * min(height, span.width)
        and span.y > column.labels[0].y - _MAX_RISE_HEIGHTS * height
        and span.height < _MAX_ROW_HEIGHTS * height
    )


def _find_continuation(last: Span, spans: Sequence[Span], labels: Sequence[Label]) -> Span | None:
    """Return the span that follows `last` in the same print, unless a label is between them."""
    is_incomplete_date = (
        _DATE_PART_END.search(last.text)
        and len(last.text) <= _MAX_DATE_PART_LENGTH
        and not _COMPLETE_TERM_END.search(last.text)
    )
    max_gap = _MAX_DATE_GAP_HEIGHTS if is_incomplete_date else _MAX_GAP_HEIGHTS
    gaps = {
        span: gap
        for span in spans
        if (gap := last.get_gap(span)) is not None
        and _MIN_GAP_HEIGHTS < gap < max_gap
        and _MIN_HEIGHT_RATIO < span.height / last.height < _MAX_HEIGHT_RATIO
        and span.confidence > _MIN_CONTINUATION_CONFIDENCE
    }
    if not gaps:
        return None
    nearest = min(gaps, key=gaps.__getitem__)
    is_blocked = any(
        last.left < label.left < nearest.right and abs(label.y - nearest.y) < label.height
        for label in labels
    )
    return None if is_blocked else nearest


def find_rows(column: Column, spans: Sequence[Span], labels: Sequence[Label]) -> list[Row]:
    """Return the rows of `spans` that start just right of `column`, from the top.

    A row does not continue past any of `labels`.
    """
    starts = [span for span in spans if _may_start_row(column, span)]
    unused_spans = list(spans)
    rows = []
    for start in sorted(starts, key=lambda span: span.left):
        if start not in unused_spans:
            continue
        row_spans: list[Span] = []
        span: Span | None = start
        while span:
            row_spans.append(span)
            unused_spans.remove(span)
            span = _find_continuation(span, unused_spans, labels)
        rows.append(Row.from_spans(row_spans))
    return sorted(rows, key=lambda row: row.y)
