"""Headings, and whether they are the title of a license or of another document."""

import re
from dataclasses import dataclass
from statistics import median

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from license_ocr.extraction.labels import LabeledPage
from license_ocr.extraction.value_rows import Row
from license_ocr.ocr.spans import collect_row
from license_ocr.schema.fields import TITLES

# A heading's height, as a multiple of the labels' height.
MIN_HEADING_HEIGHT_RATIO = 1.35
# The parts of a title have at least this fraction of the tallest one's height.
MIN_PART_HEIGHT_RATIO = 0.7
_MAX_PART_GAP_HEIGHTS = 1.5
_MIN_TITLE_SIMILARITY = 0.5

_COPY_SUFFIX = re.compile(r"\(?[副正]本\)?")
_OTHER_TITLE = re.compile(
    r".{2,}(许可证|登记证|代码证|身份证|[凭资格]证|证[书明]|[请知托诺]书|报告书?|表|[名清]单|合同|协议|信息|资料|档案)"
    r"(\(.*\))?"
)


def is_other_title(text: str) -> bool:
    """Return True if `text` is worded like the title of a permit, a report or another form."""
    return bool(_OTHER_TITLE.fullmatch(text))


def match_license_title(text: str, min_similarity: float = _MIN_TITLE_SIMILARITY) -> str | None:
    """Return the entry of `TITLES` that `text` resembles, unless it is another title."""
    match = process.extractOne(
        _COPY_SUFFIX.sub("", text),
        TITLES,
        scorer=Levenshtein.normalized_similarity,
        score_cutoff=min_similarity,
    )
    return match[0] if match and not is_other_title(text) else None


@dataclass(frozen=True)
class Heading(Row):
    """A row of large text."""

    @property
    def width(self) -> float:
        """The distance from `left` to `right`."""
        return self.right - self.left

    @property
    def is_other_title(self) -> bool:
        """Whether it names a document other than a license."""
        return is_other_title(self.text)

    def match_license_title(self, min_similarity: float) -> str | None:
        """Return the entry of `TITLES` that it resembles, if any."""
        return match_license_title(self.text, min_similarity)


def find_headings(page: LabeledPage) -> list[Heading]:
    """Return the rows of large text anywhere on a `page` that has labels, from the left."""
    min_height = MIN_HEADING_HEIGHT_RATIO * median(label.height for label in page.labels)
    spans = sorted(
        (span for span in page.text_spans if span.height > min_height), key=lambda span: span.left
    )
    headings = []
    while spans:
        first = spans[0]
        similar = [
            span
            for span in spans
            if MIN_PART_HEIGHT_RATIO < span.height / first.height < 1 / MIN_PART_HEIGHT_RATIO
        ]
        row = tuple(collect_row(first, similar, _MAX_PART_GAP_HEIGHTS))
        text = "".join(span.text for span in row)
        headings.append(Heading(row, text, first.left, row[-1].right, first.y, first.height))
        spans = [span for span in spans if span not in row]
    return headings
