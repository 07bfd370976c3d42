"""The column of numbered notices (须知) on the right page of the older two-page duplicate.

A constant that ends in `_HEIGHTS` is a multiple of the line height.
"""

import re
from dataclasses import dataclass
from statistics import median

from license_ocr.extraction.labels import LabeledPage
from license_ocr.ocr.spans import Span

_NOTICE_START = re.compile(
    r"[1-9][.、,]{0,2}(《?(企业法人|个体工商户|合伙企业)?营业执照|登记事项|每年.{1,2}月|办理注销)"
)
_MIN_NOTICE_COUNT = 2
# From the center of an item's number to the column's edge.
_NUMBER_MARGIN_HEIGHTS = 0.6
# From the start of the last item that was recognized to the column's bottom.
_BOTTOM_MARGIN_HEIGHTS = 6
# The notices of other forms are below the values, and start near the labels.
_MIN_LABEL_DISTANCE_HEIGHTS = 8


@dataclass(frozen=True)
class NoticeColumn:
    """The left and the bottom edge of the notices, in deskewed coordinates."""

    left: float
    bottom: float

    def find_start(self, span: Span) -> int:
        """Return the index at which `span` enters the notices, or its length if it does not."""
        if span.end_y > self.bottom:
            return len(span.text)
        match = _NOTICE_START.search(span.text)
        return match.start() if match else int((span.character_xs < self.left).sum())


def find_notice_column(page: LabeledPage) -> NoticeColumn | None:
    """Return the column of notices, or None if `page` has none."""
    items = [
        (span.character_xs[match.start()] - _NUMBER_MARGIN_HEIGHTS * span.height, span)
        for span in page.text_spans
        if (match := _NOTICE_START.search(span.text))
    ]
    if len(items) < _MIN_NOTICE_COUNT:
        return None
    left = float(median(x for x, _ in items))
    label = min(page.labels, key=lambda label: label.left)
    if left - label.right < _MIN_LABEL_DISTANCE_HEIGHTS * label.height:
        return None
    bottom = max(span.end_y + _BOTTOM_MARGIN_HEIGHTS * span.height for _, span in items)
    return NoticeColumn(left, bottom)


def split_notices(page: LabeledPage) -> tuple[LabeledPage, list[Span]]:
    """Return `page` with each line divided where it runs into the notices, and their spans."""
    if (column := find_notice_column(page)) is None:
        return page, []
    notices = []
    for span in page.text_spans:
        if (start := column.find_start(span)) < len(span.text):
            notices.append(span.slice_text(start, len(span.text)))
            if start:
                page = page.replace_span(span, span.slice_text(0, start)).add_span(notices[-1])
    return page, notices
