"""The score by which the orientation search compares views."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from license_ocr.ocr.result import OcrResult
from license_ocr.ocr.spans import Span

_MIN_CHARACTER_CONFIDENCE = 0.9
_FIRST_CJK_CHARACTER = "\u3400"
# Upside-down digits and strokes are often recognized as other digits and letters.
_NON_CJK_WEIGHT = 0.4
_MIN_CONCLUSIVE_SCORE = 12
_MIN_CONCLUSIVE_FRACTION = 0.6


def get_character_weights(text: str) -> list[float]:
    """Return the weight of each character of `text` as evidence that it was really printed."""
    return [1 if character > _FIRST_CJK_CHARACTER else _NON_CJK_WEIGHT for character in text]


def count_confident_characters(span: Span) -> float:
    """Return the total weight of the confidently recognized characters of `span`."""
    is_confident = span.transcript.confidences > _MIN_CHARACTER_CONFIDENCE
    return float((is_confident * get_character_weights(span.text)).sum())


@dataclass(frozen=True, eq=False)
class TextScore:
    """How well `ocr` reads as general text. A subclass adds knowledge of a document type."""

    ocr: OcrResult

    @cached_property
    def _character_count(self) -> float:
        return sum(map(count_confident_characters, self.ocr.legible_spans))

    @property
    def value(self) -> float:
        """The weighted number of confidently recognized characters."""
        return self._character_count

    @property
    def is_conclusive(self) -> bool:
        """Whether the orientation is certain, so that the search can stop."""
        expected_count = self.ocr.expected_character_count
        return self.value > max(_MIN_CONCLUSIVE_SCORE, _MIN_CONCLUSIVE_FRACTION * expected_count)

    @property
    def anchors(self) -> Sequence[Span]:
        """The spans that locate the document and give its text size. General text has none."""
        return ()
