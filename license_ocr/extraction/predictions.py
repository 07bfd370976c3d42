"""The results of extraction."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from license_ocr.extraction.labels import LabeledPage
from license_ocr.ocr.spans import Span
from license_ocr.schema.issues import Issue

# A hypothesis with this uncalibrated confidence needs no second opinion.
HIGH_CONFIDENCE = 0.97
MAX_ALTERNATIVE_COUNT = 3


@dataclass(frozen=True)
class Hypothesis:
    """The decoded text of a field.

    Attributes:
        text: The text, with half-width punctuation.
        confidence: An uncalibrated score from 0 to 1.
        alternatives: The next most probable texts.
        issue: The decoder's objection to `text`.
        is_prior_dependent: The recognizer alone is undecided or prefers other text, so the
            language model may be concealing a misprint.
    """

    text: str
    confidence: float
    alternatives: tuple[str, ...] = ()
    issue: Issue | None = None
    is_prior_dependent: bool = False

    @property
    def is_possible_misprint(self) -> bool:
        """Whether the print is clear and valid, but the language model expects other text."""
        return self.issue is Issue.POSSIBLE_MISPRINT

    @property
    def violates_format(self) -> bool:
        """Whether `text` fails its field's rule."""
        return self.issue is not None and not self.is_possible_misprint


@dataclass(frozen=True)
class FieldPrediction:
    """A field's location, text and issues.

    Attributes:
        spans: The lines of the value, with their CTC frames. Without a hypothesis, they mark
            where the value should be.
        hypothesis: The decoded text, or None if it is unreadable.
        issues: The reasons for review so far. The first one is reported.
    """

    spans: tuple[Span, ...]
    hypothesis: Hypothesis | None = None
    issues: tuple[Issue, ...] = ()

    @classmethod
    def from_hypothesis(cls, spans: tuple[Span, ...], hypothesis: Hypothesis) -> FieldPrediction:
        """Return a prediction whose issues start with that of `hypothesis`."""
        return cls(spans, hypothesis, (hypothesis.issue,) if hypothesis.issue else ())

    @property
    def text(self) -> str:
        """The text of `hypothesis`, or "" if there is none."""
        return self.hypothesis.text if self.hypothesis else ""

    @property
    def confidence(self) -> float:
        """The confidence of `hypothesis`, or 0 if there is none."""
        return self.hypothesis.confidence if self.hypothesis else 0.0

    def add_issue(self, issue: Issue) -> FieldPrediction:
        """Return a copy with `issue` appended."""
        return replace(self, issues=(*self.issues, issue))


type Predictions = Mapping[str, FieldPrediction]


@dataclass(frozen=True)
class ExtractionResult:
    """The fields of a license.

    Attributes:
        page: The page with its refined labels and spans.
        predictions: The fields, in output order.
        has_seal: The registration authority's seal was found, whether or not it is legible.
        qr_texts: The content of each QR code on the page. Validation sets it.
    """

    page: LabeledPage
    predictions: Predictions
    has_seal: bool = False
    qr_texts: tuple[str, ...] = ()

    @property
    def qr_text(self) -> str | None:
        """The content of the first QR code, or None if none was decoded."""
        return self.qr_texts[0] if self.qr_texts else None
