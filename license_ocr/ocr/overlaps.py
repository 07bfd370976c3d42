"""Removal of the characters that two overlapping detections both contain."""

from collections.abc import Iterator, Sequence

import numpy as np

from license_ocr.ocr.spans import Span

# Characters of two spans that are this close, in line heights, are the same printed character.
_SAME_CHARACTER_HEIGHTS = 0.3
_SAME_ROW_HEIGHTS = 0.35
_MIN_HEIGHT_RATIO = 0.6
# A span inside another is kept only if it has this many characters and different text.
_MIN_NESTED_LENGTH = 4
# Bounds the memory of the pairwise comparison.
_BLOCK_SPAN_COUNT = 256


def _find_overlapping_pairs(spans: Sequence[Span]) -> Iterator[tuple[int, int]]:
    """Yield the indexes of spans on one row of which the second starts inside the first."""
    geometry = np.array([(s.left, s.right, s.y, s.end_y, s.height) for s in spans]).T
    for start in range(0, len(spans), _BLOCK_SPAN_COUNT):
        left, right, y, end_y, height = geometry[:, start : start + _BLOCK_SPAN_COUNT, None]
        other_left, _, other_y, _, other_height = geometry
        row_y = y + (end_y - y) * (other_left - left) / np.maximum(right - left, 1)
        min_height = np.minimum(height, other_height)
        is_same_row = abs(other_y - row_y) < _SAME_ROW_HEIGHTS * min_height
        is_same_size = min_height > _MIN_HEIGHT_RATIO * np.maximum(height, other_height)
        overlaps = (left < other_left) & (other_left < right) & is_same_row & is_same_size
        yield from ((start + first, second) for first, second in np.argwhere(overlaps).tolist())


def _resolve_pair(
    first: Span, second: Span, keywords: tuple[str, ...]
) -> tuple[Span | None, Span | None]:
    tolerance = _SAME_CHARACTER_HEIGHTS * min(first.height, second.height)
    first_xs, second_xs = first.character_xs, second.character_xs
    if second_xs[-1] < first_xs[-1] + tolerance and len(second_xs) < len(first_xs):
        is_duplicate = len(second_xs) < _MIN_NESTED_LENGTH or second.text in first.text
        return first, None if is_duplicate else second
    shared_count = int((first_xs > second_xs[0] - tolerance).sum())
    if not shared_count:
        return first, second
    if first.text.endswith(keywords):
        start = int((second_xs < first_xs[-1] + tolerance).sum())
        return first, second.slice_text(start, len(second_xs)) if start < len(second_xs) else None
    stop = len(first_xs) - shared_count
    return first.slice_text(0, stop) if stop else None, second


def resolve_overlaps(spans: Sequence[Span], keywords: tuple[str, ...] = ()) -> list[Span]:
    """Return `spans` with each printed character in only one of them.

    A shared character goes to the right-hand span, unless the left-hand one ends with one of
    `keywords`.
    """
    resolved: list[Span | None] = list(spans)
    pairs = sorted(_find_overlapping_pairs(spans), key=lambda pair: -spans[pair[0]].left)
    for first_index, second_index in pairs:
        if (first := resolved[first_index]) and (second := resolved[second_index]):
            resolved[first_index], resolved[second_index] = (
                span if span and span.text else None
                for span in _resolve_pair(first, second, keywords)
            )
    return [span for span in resolved if span]
