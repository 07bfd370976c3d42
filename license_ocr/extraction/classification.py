"""Classification of a page: whether it is a license, its title, and which copy it is."""

import re
from statistics import median

from license_ocr.extraction.labels import LabeledPage
from license_ocr.extraction.titles import (
    MIN_HEADING_HEIGHT_RATIO,
    MIN_PART_HEIGHT_RATIO,
    is_other_title,
    match_license_title,
)
from license_ocr.ocr.spans import Span, sort_reading_order
from license_ocr.schema.fields import FieldKey

# Preprinted on licenses. Forms and reports that quote a license lack it.
_LICENSE_WORDING = re.compile(
    r"发照机关|公示系统网址|(监督|行政)管理总局监?制|扫描.{0,8}码|执照有效期|^\(副本\)$|公示年度报告"
)
_OLDER_LABELS = frozenset(
    "字号名称 经营者姓名 法定代表人姓名 投资人姓名 公司类型 合伙企业类型 经济性质 资金数额 实收资本 经营范围及方式".split()
)
_OLDER_WORDING = re.compile("发照机关|执照有效期|年度检验情况")
_ELECTRONIC_MARK = re.compile("数字签名|本营业执照于|电子营业执照文件")
_DUPLICATE_MARK = re.compile(
    r"副本|^\(副|^本\)$|^须知$|年度检验情况|^\([0-9][/-][0-9]\)$|^市场主体应当于"
)

_MIN_COLUMN_LABEL_COUNT = 2
# Without a title: one point per label, one more for a code's label, one for license wording.
_MIN_UNTITLED_POINTS = 5
# A justified label of two characters is at least this wide, in label heights.
_MIN_JUSTIFIED_WIDTH_HEIGHTS = 2.7
# A heading this long and this confident is not a misread part of a license's title.
_MIN_HEADING_LENGTH, _MIN_HEADING_CONFIDENCE = 4, 0.9


def _find_header_spans(page: LabeledPage, min_height_ratio: float) -> list[Span]:
    """Return the text above the columns that has `min_height_ratio` times the labels' height."""
    min_height = min_height_ratio * median(label.height for label in page.labels)
    top = min(label.y for label in page.labels if not label.is_code)
    return sort_reading_order(
        [span for span in page.text_spans if span.height > min_height and span.y < top]
    )


def find_title(page: LabeledPage) -> str | None:
    """Return the entry of `TITLES` that is printed above the labels of a license, if any."""
    headings = _find_header_spans(page, MIN_HEADING_HEIGHT_RATIO)
    min_height = MIN_PART_HEIGHT_RATIO * max((span.height for span in headings), default=0)
    joined_text = "".join(span.text for span in headings if span.height > min_height)
    texts = (joined_text, *(span.text for span in headings))
    return next(filter(None, map(match_license_title, texts)), None)


def _has_justified_label(page: LabeledPage) -> bool:
    return any(
        len(label.text) == 2
        and label.right - label.left > _MIN_JUSTIFIED_WIDTH_HEIGHTS * label.height
        for label in page.labels
    )


def is_license(page: LabeledPage) -> bool:
    """Return True for a business license. Labels alone do not suffice: other forms share them.

    Without a legible title, the page needs a license's preprinted wording, or else its justified
    labels and no title of another kind.
    """
    if sum(not label.is_code for label in page.labels) < _MIN_COLUMN_LABEL_COUNT:
        return False
    if find_title(page):
        return True
    headings = _find_header_spans(page, MIN_HEADING_HEIGHT_RATIO)
    has_wording = any(_LICENSE_WORDING.search(span.text) for span in page.ocr.spans)
    has_code = any(label.is_code for label in page.labels)
    if len(page.labels) + has_wording + has_code < _MIN_UNTITLED_POINTS or any(
        is_other_title(span.text) for span in headings
    ):
        return False
    has_title = any(is_other_title(span.text) for span in _find_header_spans(page, 0)) or any(
        len(span.text) >= _MIN_HEADING_LENGTH and span.confidence > _MIN_HEADING_CONFIDENCE
        for span in headings
    )
    return has_wording or (_has_justified_label(page) and not has_title)


def is_older_form(page: LabeledPage) -> bool:
    """Return True for a license from before 2014, whose labels are preprinted."""
    return (
        any(label.text in _OLDER_LABELS for label in page.labels)
        or any(_OLDER_WORDING.match(span.text) for span in page.text_spans)
    ) and not any(label.key == FieldKey.CREDIT_CODE for label in page.labels)


def classify_copy(page: LabeledPage) -> str:
    """Return "electronic", "duplicate" or "original" for a license."""
    for copy, mark in (("electronic", _ELECTRONIC_MARK), ("duplicate", _DUPLICATE_MARK)):
        if any(mark.search(span.text) for span in page.text_spans):
            return copy
    return "original"
