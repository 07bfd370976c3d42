"""Recognition of an uncertain field from several crops, and the vote among the results."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from license_ocr.extraction.crop_variants import recognize_variants
from license_ocr.extraction.decoding import decode_field
from license_ocr.extraction.labels import LabeledPage
from license_ocr.extraction.predictions import HIGH_CONFIDENCE, MAX_ALTERNATIVE_COUNT, Hypothesis
from license_ocr.ocr.engine import OcrEngine
from license_ocr.ocr.spans import Span
from license_ocr.schema.fields import FieldKind, FieldSpec

# Two equal hypotheses this confident end the retries.
_MIN_AGREEMENT_CONFIDENCE = 0.9
# A valid hypothesis below this confidence may exist only because the rule selected it.
_MIN_VALID_CONFIDENCE = 0.7


def should_retry(spec: FieldSpec, hypothesis: Hypothesis) -> bool:
    """Return True if other crops may improve `hypothesis`."""
    if spec.kind is FieldKind.PARAGRAPH or hypothesis.is_possible_misprint:
        return False
    return hypothesis.confidence < HIGH_CONFIDENCE or hypothesis.is_prior_dependent


def _is_confirmed(first: Hypothesis, second: Hypothesis) -> bool:
    return (
        first.text == second.text
        and not (first.is_prior_dependent and second.is_prior_dependent)
        and min(first.confidence, second.confidence) > _MIN_AGREEMENT_CONFIDENCE
    )


def combine_hypotheses(spec: FieldSpec, hypotheses: Sequence[Hypothesis]) -> Hypothesis:
    """Return the winner of a confidence-weighted vote. Credible valid hypotheses exclude others."""
    valid = [hypothesis for hypothesis in hypotheses if not hypothesis.violates_format]
    is_credible = any(
        spec.kind is FieldKind.CODE or hypothesis.confidence > _MIN_VALID_CONFIDENCE
        for hypothesis in valid
    )
    voters = valid if is_credible else hypotheses
    votes: dict[str, float] = defaultdict(float)
    for voter in voters:
        votes[voter.text] += voter.confidence
    winner = max(voters, key=lambda voter: votes[voter.text])
    ranking = dict.fromkeys([*sorted(votes, key=lambda text: -votes[text]), *winner.alternatives])
    return replace(
        winner,
        # An excluded hypothesis counts as half a vote against.
        confidence=votes[winner.text] / ((len(voters) + len(hypotheses)) / 2),
        alternatives=tuple(text for text in ranking if text and text != winner.text)[
            :MAX_ALTERNATIVE_COUNT
        ],
        is_prior_dependent=all(
            voter.is_prior_dependent for voter in voters if voter.text == winner.text
        ),
    )


def retry_field(
    engine: OcrEngine, page: LabeledPage, spec: FieldSpec, spans: Sequence[Span], first: Hypothesis
) -> Hypothesis:
    """Recognize other crops of `spans` with `engine`, and combine the results with `first`."""
    hypotheses = [first]
    for lines in recognize_variants(engine, page, spans):
        hypotheses.append(decode_field(spec, lines))
        if _is_confirmed(first, hypotheses[1]):
            break
    return combine_hypotheses(spec, hypotheses)
