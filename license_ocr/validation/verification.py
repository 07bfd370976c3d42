"""Verification of a license's fields against expected values.

A reading that needs no review and equals the expected value is a match. Otherwise the expected
text competes with every other text that the recognizer proposes, on several crops of the print.
"""

import math
from collections.abc import Collection, Sequence

import numpy as np

from crnn_tf.charset import normalize_text
from crnn_tf.decoding import decode_beam_search
from license_ocr.extraction.crop_variants import recognize_variants
from license_ocr.extraction.ngrams import build_prior
from license_ocr.extraction.predictions import ExtractionResult
from license_ocr.ocr.engine import OcrEngine
from license_ocr.ocr.timing import Stage, time_stage
from license_ocr.schema.fields import FIELD_SPECS, FieldKind, FieldSpec
from license_ocr.schema.issues import Issue, PageWarning
from license_ocr.schema.status import Verdict
from license_ocr.validation.calibration import Calibration
from license_ocr.validation.expected import ExpectedValue, ExpectedValues
from license_ocr.validation.field_checks import FIELD_CHECKS
from license_ocr.validation.likelihood import (
    Observation,
    compute_log_likelihoods,
    compute_log_prior,
)
from license_ocr.validation.review import find_issues

# Limits on the log-odds of the expected value against its best alternative.
MIN_MATCH_LOG_ODDS = math.log(3)
MAX_MISMATCH_LOG_ODDS = math.log(1e-2)
MAX_FLAGGED_MISMATCH_LOG_ODDS = math.log(1e-4)
# Print with a lower calibrated confidence is too poor to refute a value.
MIN_MISMATCH_CONFIDENCE = 0.5

# Several crops are stronger evidence than one, so the language model counts less than in decoding.
_PRIOR_WEIGHT = 0.5
# The prior of a code that fails its check characters, and of text that cannot be parsed.
_INVALID_LOG_PRIOR = math.log(1e-3)
_BEAM_WIDTH, _PRUNE_THRESHOLD = 24, 2e-4
# An expected text that is longer than this multiple of the reading cannot be in the crops.
_MAX_LENGTH_RATIO = 3

# These concern single characters, which the crops can settle either way.
_CHARACTER_ISSUES = {
    Issue.LOW_CONFIDENCE,
    Issue.POSSIBLE_MISPRINT,
    Issue.INVALID_CREDIT_CODE,
    Issue.INVALID_REGISTRATION_NUMBER,
    Issue.TERM_START_MISMATCH,
}
# With these the wrong print may have been read. Agreement rules that out; a difference does not.
# Any other issue, such as occlusion, means that the print may say more than the crops show.
_LOCATION_ISSUES = {
    Issue.LABEL_INFERRED,
    Issue.RESEMBLES_OTHER_FIELD,
    Issue.LAST_LINE_RECOVERED,
    Issue.OVERPRINTS_LABEL,
    Issue.TAKEN_FROM_QR_CODE,
    Issue.CODE_TYPE_MISMATCH,
    Issue.UNKNOWN_ENTITY_TYPE,
    Issue.UNKNOWN_COMPOSITION,
    Issue.INVALID_DATE,
    Issue.INVALID_TERM,
    Issue.INVALID_AMOUNT,
}


def _compute_field_prior(spec: FieldSpec, text: str) -> float:
    if spec.ngram_table:
        return _PRIOR_WEIGHT * compute_log_prior(build_prior(spec.ngram_table), text)
    is_invalid = not spec.is_valid(text) and spec.kind is not FieldKind.FREE_TEXT
    return _INVALID_LOG_PRIOR if is_invalid else 0


def compute_log_odds(
    expected: ExpectedValue, reading: str, observations: Sequence[Observation]
) -> float:
    """Return the log-odds of `expected` against the most probable text that differs from it.

    Args:
        expected: The value to test.
        reading: The decoded text of the field.
        observations: The field's frames from each set of crops.
    """
    spec = FIELD_SPECS[expected.key]
    texts = [reading]
    # A date, a term or an amount has many printed forms, so only the proposed ones are scored.
    if isinstance(expected.value, str) and spec.kind is not FieldKind.DATE:
        if len(expected.value) <= _MAX_LENGTH_RATIO * len(reading):
            texts.append(normalize_text(expected.value))
    for lines in observations:
        candidates = decode_beam_search(lines, _BEAM_WIDTH, _PRUNE_THRESHOLD, spec.character_map)
        texts += [text for text, _ in candidates]
    texts = list(dict.fromkeys(texts))
    log_likelihoods = [
        compute_log_likelihoods(lines, texts, spec.character_map) for lines in observations
    ]
    scores = np.mean(log_likelihoods, 0) + [_compute_field_prior(spec, text) for text in texts]
    is_expected = np.array([expected.matches(spec.parse_value(text)) for text in texts])
    if not np.isfinite(scores[is_expected]).any():
        return -math.inf
    return float(
        np.logaddexp.reduce(scores[is_expected]) - scores[~is_expected].max(initial=-np.inf)
    )


def choose_verdict(log_odds: float, issues: Collection[Issue], confidence: float) -> Verdict:
    """Return the verdict for `log_odds`, given the reading's `issues` and its `confidence`."""
    if not issues:
        # The record reports another text without a flag, so a match would contradict it.
        return Verdict.MISMATCH if log_odds < MAX_MISMATCH_LOG_ODDS else Verdict.UNCERTAIN
    other_issues = set(issues) - _CHARACTER_ISSUES
    if log_odds >= MIN_MATCH_LOG_ODDS and other_issues <= _LOCATION_ISSUES:
        return Verdict.MATCH
    can_refute = not other_issues and confidence >= MIN_MISMATCH_CONFIDENCE
    is_refuted = can_refute and log_odds < MAX_FLAGGED_MISMATCH_LOG_ODDS
    return Verdict.MISMATCH if is_refuted else Verdict.UNCERTAIN


def _verify_field(
    engine: OcrEngine,
    extraction: ExtractionResult,
    calibration: Calibration,
    warnings: Collection[PageWarning],
    expected: ExpectedValue,
) -> Verdict:
    spec, prediction = FIELD_SPECS[expected.key], extraction.predictions.get(expected.key)
    if not prediction or not prediction.text:
        return Verdict.UNCERTAIN
    confidence = calibration.get_probability(spec.calibration_group, prediction.confidence)
    # The default threshold applies, so that a lower one cannot make a match less safe.
    issues = find_issues(extraction.page.ocr.view, prediction, confidence, warnings)
    if prediction.issues:
        # Validation stops at a field's first issue, which may be less serious than a later one.
        page = extraction.page
        issues += [issue for issue, check in FIELD_CHECKS.items() if check(page, spec, prediction)]
    if not issues and expected.matches(spec.parse_value(prediction.text)):
        return Verdict.MATCH
    # A field without a label is not printed as a plain line, and a paragraph is too long.
    if not spec.labels or spec.kind is FieldKind.PARAGRAPH:
        return Verdict.UNCERTAIN if issues else Verdict.MISMATCH
    observations = [
        [span.frames for span in prediction.spans],
        *recognize_variants(engine, extraction.page, prediction.spans),
    ]
    log_odds = compute_log_odds(expected, prediction.text, observations)
    return choose_verdict(log_odds, issues, confidence)


@time_stage(Stage.VALIDATION)
def verify_fields(
    engine: OcrEngine,
    extraction: ExtractionResult,
    calibration: Calibration,
    warnings: Collection[PageWarning],
    expected: ExpectedValues,
) -> dict[str, str]:
    """Return the `Verdict` on each of `expected`, by field key.

    Args:
        engine: Recognizes further crops of the fields in question.
        extraction: The license's validated fields.
        calibration: The calibration of the recognizer.
        warnings: The page's warnings.
        expected: The values to verify.
    """
    return {
        key: _verify_field(engine, extraction, calibration, warnings, value).value
        for key, value in expected.items()
    }
