"""The result of the OCR stage."""

from dataclasses import dataclass
from functools import cached_property

from license_ocr.ocr.spans import Span
from license_ocr.ocr.views import View

MIN_LEGIBLE_CONFIDENCE = 0.85


@dataclass(frozen=True, eq=False)
class OcrResult:
    """The lines of one view.

    Attributes:
        view: The coordinate frame of `spans`.
        spans: The recognized lines, none of them empty.
        scale: The detector's pixels per unit of view length.
    """

    view: View
    spans: tuple[Span, ...]
    scale: float

    @cached_property
    def legible_spans(self) -> tuple[Span, ...]:
        """The confidently recognized spans of more than one character."""
        return tuple(
            span
            for span in self.spans
            if span.confidence > MIN_LEGIBLE_CONFIDENCE and len(span.text) > 1
        )

    @property
    def expected_character_count(self) -> float:
        """The total length of the spans in line heights, which estimates their characters."""
        return sum(span.width / span.height for span in self.spans)
