"""The validity period (执照有效期) at the foot of older forms, which stands in for the term.

Its label is outside the columns, and its end date is usually on a second row.
"""

import re
from dataclasses import dataclass

from license_ocr.extraction.labels import LabeledPage
from license_ocr.ocr.spans import Span, collect_row

_LABEL = re.compile(r"^(?:营业|本)?(?:[执照]{1,2}有效[期限]{1,2}|执照.{1,2}期限?)[:;]?")
_DATE_TEXT = re.compile("[0-9〇零一二三四五六七八九十廿年月日自至长久]")
_OTHER_DATE_LABEL = re.compile("日期|机关|年度")
# 年, 月 and 日 are preprinted, so they also follow a word that stands for the end date.
_UNUSED_DATE_UNITS = re.compile("(?:长期|永久)([年月日]+)$")
_COMPLETE_END = re.compile("至.+[日期久]|止")
# In line heights.
_MAX_GAP_HEIGHTS = 3
_MIN_ROW_OFFSET_HEIGHTS, _MAX_ROW_OFFSET_HEIGHTS = 0.6, 2
_MAX_INDENTATION_HEIGHTS = 2.5


@dataclass(frozen=True)
class ValidityPeriod:
    """The label 执照有效期, and the spans of its value, of which there may be none."""

    label: Span
    spans: tuple[Span, ...]

    @property
    def all_spans(self) -> tuple[Span, ...]:
        """`label` and `spans`."""
        return (self.label, *self.spans)


def _collect_rows(label: Span, spans: list[Span]) -> tuple[Span, ...]:
    dates = [
        span
        for span in spans
        if span is not label
        and _DATE_TEXT.search(span.text)
        and not _OTHER_DATE_LABEL.search(span.text)
    ]
    first_row = collect_row(label, dates, _MAX_GAP_HEIGHTS)[1:]
    if _COMPLETE_END.search("".join(span.text for span in first_row)):
        return tuple(first_row)
    starts = [
        span
        for span in dates
        if _MIN_ROW_OFFSET_HEIGHTS < (span.y - label.end_y) / label.height < _MAX_ROW_OFFSET_HEIGHTS
        and label.left - label.height
        < span.left
        < label.right + _MAX_INDENTATION_HEIGHTS * label.height
    ]
    start = min(starts, key=lambda span: span.left, default=None)
    return (*first_row, *(collect_row(start, dates, _MAX_GAP_HEIGHTS) if start else ()))


def find_validity_period(page: LabeledPage) -> tuple[LabeledPage, ValidityPeriod | None]:
    """Return `page` with the label split from its value, and the validity period if it has one."""
    for span in page.text_spans:
        if match := _LABEL.match(span.text):
            label = span.slice_text(0, match.end())
            page = page.replace_span(span, label)
            if match.end() < len(span.text):
                page = page.add_span(span.slice_text(match.end(), len(span.text)))
            spans = _collect_rows(label, list(page.text_spans))
            if spans and (units := _UNUSED_DATE_UNITS.search(spans[-1].text)):
                spans = (*spans[:-1], spans[-1].slice_text(0, units.start(1)))
            return page, ValidityPeriod(label, spans)
    return page, None
