"""The orientation score for licenses, which adds their labels to the general text score."""

from collections.abc import Sequence
from functools import cached_property

from license_ocr.extraction.label_matching import match_labels
from license_ocr.extraction.labels import LabeledPage
from license_ocr.ocr.scoring import TextScore
from license_ocr.ocr.spans import Span

# The score of one label, in characters.
_LABEL_WEIGHT = 10
# With this many labels, the page is a form and the view is upright.
_MIN_LABEL_COUNT = 3


class LicenseScore(TextScore):
    """How well an OCR result reads as a license."""

    @cached_property
    def page(self) -> LabeledPage:
        """The OCR result with its labels matched, which extraction continues from."""
        return match_labels(self.ocr)

    @property
    def value(self) -> float:
        """The text score plus a bonus per label."""
        return super().value + _LABEL_WEIGHT * len(self.page.labels)

    @property
    def is_conclusive(self) -> bool:
        """Whether the labels or the amount of legible text prove the orientation."""
        column_label_count = sum(not label.is_code for label in self.page.labels)
        return column_label_count >= _MIN_LABEL_COUNT or super().is_conclusive

    @property
    def anchors(self) -> Sequence[Span]:
        """One span per label, if there are enough labels."""
        labels = self.page.labels
        return [label.parts[-1] for label in labels] if len(labels) >= _MIN_LABEL_COUNT else ()
