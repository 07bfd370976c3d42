"""The extent of one form in an image, estimated from its title and its left column of labels.

A form is symmetric about its title, so the distance from the left column to the title's center,
the `offset`, gives its scale. A constant that ends in `_OFFSETS` is a multiple of that distance.
"""

from collections.abc import Sequence

import numpy as np

from license_ocr.extraction.labels import Label, LabeledPage, group_columns
from license_ocr.extraction.notice_column import find_notice_column
from license_ocr.extraction.titles import Heading, find_headings
from license_ocr.ocr.spans import Span
from ocr_core.samples import Array, build_rectangle

_HALF_WIDTH_OFFSETS = 1.45
# From the title's center to the right edge of the two-page duplicate.
_SPREAD_WIDTH_OFFSETS = 4
_TOP_MARGIN_TITLE_HEIGHTS = 2
_LANDSCAPE_DEPTH_OFFSETS, _PORTRAIT_DEPTH_OFFSETS = 1.5, 3.6
# A wider title belongs to a portrait form or to an older one.
_MAX_LANDSCAPE_TITLE_WIDTH_OFFSETS = 1.05
# The labels may start this far right of the title's left end.
_MAX_COLUMN_INSET_TITLE_WIDTHS = 0.15
_MIN_COLUMN_LABEL_COUNT = 2
_MIN_TITLE_SIMILARITY = 0.7
_TEXT_MARGIN_HEIGHTS = 4


def _find_left_column_x(title: Heading, labels: Sequence[Label]) -> float | None:
    """Return the left edge of the nearest column that starts left of `title`."""
    max_x = title.left + _MAX_COLUMN_INSET_TITLE_WIDTHS * title.width
    return max(
        (
            left
            for column in group_columns(labels)
            if len(column.labels) >= _MIN_COLUMN_LABEL_COUNT
            and (left := column.get_edges(title.y)[0]) < max_x
        ),
        default=None,
    )


def _estimate_bounds(page: LabeledPage, title: Heading, titles: Sequence[Heading]) -> Array | None:
    """Return the deskewed rectangle of the form that has `title`. Other `titles` limit it."""
    center = title.left + title.width / 2
    next_top = min(
        (
            other.y - other.height
            for other in titles
            if other.y > title.y + title.height and other.left < center < other.right
        ),
        default=np.inf,
    )
    labels = [label for label in page.all_labels if title.y < label.y < next_top]
    if (column_x := _find_left_column_x(title, labels)) is None:
        return None
    offset = center - column_x
    is_landscape = title.width < _MAX_LANDSCAPE_TITLE_WIDTH_OFFSETS * offset
    depth = offset * (_LANDSCAPE_DEPTH_OFFSETS if is_landscape else _PORTRAIT_DEPTH_OFFSETS)
    is_spread = find_notice_column(page) is not None
    return build_rectangle(
        center - offset * _HALF_WIDTH_OFFSETS,
        title.y - _TOP_MARGIN_TITLE_HEIGHTS * title.height,
        center + offset * (_SPREAD_WIDTH_OFFSETS if is_spread else _HALF_WIDTH_OFFSETS),
        min(title.y + depth, next_top),
    )


def find_titles(page: LabeledPage) -> list[Heading]:
    """Return the headings that name a document, those of licenses first."""
    titles = [
        heading
        for heading in find_headings(page)
        if heading.is_other_title or heading.match_license_title(_MIN_TITLE_SIMILARITY)
    ]
    return sorted(titles, key=lambda title: title.is_other_title)


def estimate_sheet(page: LabeledPage, titles: Sequence[Heading]) -> Array | None:
    """Return the corners, in view coordinates, of the first form that one of `titles` heads."""
    for title in titles:
        if (bounds := _estimate_bounds(page, title, titles)) is not None:
            skew = title.spans[0].skew
            return np.array([skew.reskew(x, y) for x, y in bounds], np.float32)
    return None


def enclose_text(spans: Sequence[Span]) -> Array:
    """Return a rectangle around `spans`, with a margin."""
    points = np.vstack([span.polygon for span in spans])
    margin = _TEXT_MARGIN_HEIGHTS * float(np.median([span.height for span in spans]))
    return build_rectangle(*points.min(0) - margin, *points.max(0) + margin)
