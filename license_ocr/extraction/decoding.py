"""Decoding of a field's CTC frames under its character map, format rule and language model.

Rules and priors only choose among hypotheses that the recognizer supports. Clear print is never
rewritten: if it violates a rule, it is kept and gets an issue.
"""

from collections.abc import Sequence

from crnn_tf.decoding import Frames, Prior, Transcript, decode_beam_search, decode_greedy
from license_ocr.extraction import ngrams
from license_ocr.extraction.address_decoding import correct_address, discount_unknown_names
from license_ocr.extraction.predictions import MAX_ALTERNATIVE_COUNT, Hypothesis
from license_ocr.schema.fields import FieldKey, FieldKind, FieldSpec
from license_ocr.schema.issues import Issue

# The beam width and the pruning threshold.
_DEFAULT_BEAM = (12, 2e-3)
_CODE_BEAM = (48, 2e-4)
_PARAGRAPH_BEAM = (4, 0.01)

# A valid candidate needs this fraction of the best candidate's probability.
_MIN_RELATIVE_PROBABILITY = 1e-3
# Only check characters may override print this clear, since other rules can be met by chance.
_RULE_OVERRIDE_MAX_CLARITY = 0.99
# For print this clear, the language model only supplies an alternative.
_PRIOR_OVERRIDE_MAX_CLARITY = 0.9
# The language model may omit a character up to this confidence, since it may be spurious.
_MAX_OMITTED_CONFIDENCE = 0.99
# With a second character this probable in any frame, the language model decides the text.
_AMBIGUOUS_FRAME_PROBABILITY = 0.1
_MAX_INVALID_CONFIDENCE = 0.5
# Invalid candidates keep this fraction of their probability, because licenses have misprints.
_INVALID_WEIGHT = 0.03
# A credit code has two check characters, so a valid candidate is stronger evidence.
_INVALID_CREDIT_CODE_WEIGHT = 0.003

# A paragraph's line with this clarity is decoded greedily.
_PARAGRAPH_GREEDY_CLARITY = 0.98
_MAX_PARAGRAPH_ALTERNATIVE_COUNT = 2


def _has_ambiguous_frame(frames: Frames) -> bool:
    return bool(
        (
            frames.nonblank_probabilities * frames.probabilities[:, 1]
            > _AMBIGUOUS_FRAME_PROBABILITY
        ).any()
    )


def _select_valid(spec: FieldSpec, candidates: Sequence[tuple[str, float]]) -> dict[str, float]:
    """Return the probability of each valid candidate, merging those that differ in trailing *."""
    valid: dict[str, float] = {}
    for text, probability in candidates:
        if probability >= _MIN_RELATIVE_PROBABILITY * candidates[0][1] and spec.is_valid(text):
            key = next((other for other in valid if other.rstrip("*") == text.rstrip("*")), text)
            valid[key] = valid.get(key, 0) + probability
    return valid


def _drop_deletions(
    candidates: list[tuple[str, float]], transcripts: Sequence[Transcript]
) -> list[tuple[str, float]]:
    """Remove the candidates that omit a clear character, which a prior favors if it is rare."""
    text = "".join(transcript.text for transcript in transcripts)
    confidences = (value for transcript in transcripts for value in transcript.confidences)
    deletions = {
        text[:index] + text[index + 1 :]
        for index, confidence in enumerate(confidences)
        if confidence > _MAX_OMITTED_CONFIDENCE
    }
    return [candidate for candidate in candidates if candidate[0] not in deletions] or candidates


def _decode_value(spec: FieldSpec, lines: Sequence[Frames], prior: Prior | None) -> Hypothesis:
    transcripts = [decode_greedy(frames) for frames in lines]
    greedy_text = "".join(transcript.text for transcript in transcripts)
    # The probability of the least probable character.
    clarity = min((float(t.confidences.min(initial=1)) for t in transcripts), default=1)
    is_code = spec.kind is FieldKind.CODE
    width, prune_threshold = _CODE_BEAM if is_code else _DEFAULT_BEAM
    candidates = decode_beam_search(lines, width, prune_threshold, spec.character_map, prior)
    if prior:
        candidates = _drop_deletions(candidates, transcripts)
    if spec.key == FieldKey.ADDRESS:
        candidates = discount_unknown_names(candidates, spec.region_code)
    best_text, best_probability = candidates[0]
    # With a prior, the probabilities are only relative.
    total = sum(probability for _, probability in candidates) if prior else 1.0

    valid = _select_valid(spec, candidates)
    is_clear = clarity > _RULE_OVERRIDE_MAX_CLARITY and not is_code
    if not valid or (is_clear and not spec.is_valid(best_text)):
        top_texts = [text for text, _ in candidates[: MAX_ALTERNATIVE_COUNT + 1]]
        return Hypothesis(
            greedy_text,
            min(best_probability / total, _MAX_INVALID_CONFIDENCE),
            tuple(text for text in top_texts if text and text != greedy_text)[
                :MAX_ALTERNATIVE_COUNT
            ],
            spec.rule.issue if spec.rule else None,
        )

    text, *alternatives = sorted(valid, key=valid.__getitem__, reverse=True)
    is_overridden = text != greedy_text
    if (
        prior
        and is_overridden
        and clarity > _PRIOR_OVERRIDE_MAX_CLARITY
        and spec.is_valid(greedy_text)
    ):
        return Hypothesis(greedy_text, clarity, (text,), Issue.POSSIBLE_MISPRINT)
    valid_total = sum(valid.values())
    invalid_weight = (
        _INVALID_CREDIT_CODE_WEIGHT if spec.key == FieldKey.CREDIT_CODE else _INVALID_WEIGHT
    )
    confidence = valid[text] / (valid_total + invalid_weight * max(total - valid_total, 0))
    if prior:
        # Discount the probability of the characters outside each frame's top candidates.
        for frames in lines:
            confidence *= float(
                (1 - frames.nonblank_probabilities * (1 - frames.probabilities.sum(1))).prod()
            )
    return Hypothesis(
        text,
        confidence,
        tuple(alternatives[:MAX_ALTERNATIVE_COUNT]),
        is_prior_dependent=bool(prior) and (is_overridden or any(map(_has_ambiguous_frame, lines))),
    )


def _build_prior(spec: FieldSpec, preceding_text: str = "") -> Prior | None:
    return ngrams.build_prior(spec.ngram_table, preceding_text) if spec.ngram_table else None


def _strip_punctuation(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _decode_paragraph(spec: FieldSpec, lines: Sequence[Frames]) -> Hypothesis:
    """Decode line by line. The confidence ignores punctuation, since ; and , look alike."""
    texts: list[str] = []
    confidence = 1.0
    # The probability, the line index and the text of each alternative line.
    variants: list[tuple[float, int, str]] = []
    for index, frames in enumerate(lines):
        transcript = decode_greedy(frames)
        if min(transcript.confidences, default=1) > _PARAGRAPH_GREEDY_CLARITY:
            texts.append(transcript.text)
            continue
        candidates = decode_beam_search(
            [frames], *_PARAGRAPH_BEAM, prior=_build_prior(spec, "".join(texts))
        )
        total = sum(probability for _, probability in candidates)
        texts.append(candidates[0][0])
        best_words = _strip_punctuation(texts[-1])
        line_variants = [
            (probability / total, index, text)
            for text, probability in candidates
            if _strip_punctuation(text) != best_words
        ]
        confidence *= 1 - sum(probability for probability, _, _ in line_variants)
        variants += line_variants
    alternatives = tuple(
        "".join([*texts[:index], text, *texts[index + 1 :]])
        for _, index, text in sorted(variants, reverse=True)[:_MAX_PARAGRAPH_ALTERNATIVE_COUNT]
    )
    return Hypothesis("".join(texts), confidence, alternatives)


def decode_field(spec: FieldSpec, lines: Sequence[Frames]) -> Hypothesis:
    """Return the best text for the field `spec`, given the frames of its `lines` in order."""
    if spec.kind is FieldKind.PARAGRAPH:
        return _decode_paragraph(spec, lines)
    hypothesis = _decode_value(spec, lines, _build_prior(spec))
    if spec.key == FieldKey.ADDRESS and not hypothesis.issue:
        return correct_address(hypothesis, lines, spec.region_code)
    return hypothesis
