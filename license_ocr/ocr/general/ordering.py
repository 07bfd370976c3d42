"""The reading order of general text: by rows, except that a column of prose is read whole."""

from collections.abc import Sequence
from statistics import median

from license_ocr.ocr.spans import Span, sort_reading_order

# A column of prose has this many lines of this length, in line heights, that fill its width.
_MIN_PROSE_LINE_COUNT, _MIN_PROSE_LINE_HEIGHTS = 4, 10
_MIN_FULL_WIDTH_FRACTION = 0.85
_MIN_FULL_LINE_FRACTION = 0.6
_MAX_INDENT_HEIGHTS = 3
# A gutter is looked for just right of this many of the lines, which bounds the time.
_MAX_GUTTER_COUNT = 40


def _is_prose(spans: Sequence[Span]) -> bool:
    if len(spans) < _MIN_PROSE_LINE_COUNT:
        return False
    left = min(span.left for span in spans)
    ends = sorted(
        span.right for span in spans if span.left < left + _MAX_INDENT_HEIGHTS * span.height
    )
    min_width = max(
        _MIN_FULL_WIDTH_FRACTION * (ends[-1] - left),
        _MIN_PROSE_LINE_HEIGHTS * median(span.height for span in spans),
    )
    full_count = sum(span.width > min_width for span in spans)
    return full_count >= max(_MIN_PROSE_LINE_COUNT, _MIN_FULL_LINE_FRACTION * len(spans))


def _split_at_gutter(spans: Sequence[Span], x: float) -> list[list[Span]] | None:
    """Return the blocks of `spans` in reading order, if `x` lies between columns of prose.

    A line that crosses `x`, such as a heading, ends the columns above it.
    """
    sections: list[list[Span]] = [[]]
    for span in sorted(spans, key=lambda span: span.y):
        if span.left < x < span.right:
            sections += [[span], []]
        else:
            sections[-1].append(span)
    for index, section in enumerate(sections):
        left = [span for span in section if span.right <= x]
        right = [span for span in section if span.right > x]
        if _is_prose(left) and _is_prose(right):
            above, below = (
                [span for other in others for span in other]
                for others in (sections[:index], sections[index + 1 :])
            )
            return [above, left, right, below]
    return None


def sort_blocks(spans: Sequence[Span]) -> list[Span]:
    """Return `spans` in reading order. Tables and forms are read by rows."""
    long_spans = [span for span in spans if span.width > _MIN_PROSE_LINE_HEIGHTS * span.height]
    step = len(long_spans) // _MAX_GUTTER_COUNT + 1
    for x in sorted(span.right + span.height / 2 for span in long_spans[::step]):
        if blocks := _split_at_gutter(spans, x):
            return [span for block in blocks for span in sort_blocks(block)]
    return sort_reading_order(spans)
