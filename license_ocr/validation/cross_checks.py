"""Checks of fields against each other and against the QR code."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from rapidfuzz.distance import Levenshtein

from license_ocr.extraction.predictions import (
    MAX_ALTERNATIVE_COUNT,
    FieldPrediction,
    Hypothesis,
    Predictions,
)
from license_ocr.schema.fields import FieldKey
from license_ocr.schema.formats import is_individual_business
from license_ocr.schema.issues import Issue
from license_ocr.schema.parsers import parse_date, parse_term
from license_ocr.validation.qr_code import (
    find_credit_codes,
    find_registration_numbers,
    is_whole_token,
)

_LIMITED_COMPANY = re.compile(r"(有限|有限责任|股份)(\(.+\))?公司")
_LIMITED_WORD = re.compile("有限(责任?)?公?$")
_INDIVIDUAL_CODE_PREFIX = "92"

# A code in the QR code that differs by more edits than this is not a misreading of the printed one.
_MAX_QR_EDIT_DISTANCE = 5
# Printed text below this confidence is replaced by the QR code's.
_MIN_PRINT_CONFIDENCE = 0.5
_QR_CONFIRMED_CONFIDENCE, _QR_ONLY_CONFIDENCE = 0.999, 0.85
_QR_CODE_FINDERS = {
    FieldKey.CREDIT_CODE: find_credit_codes,
    FieldKey.REGISTRATION_NUMBER: find_registration_numbers,
}
# A term may start after the founding date, so a difference between dates this clear is accepted.
_CLEAR_DATE_CONFIDENCE = 0.995

# Receives the fields that have a hypothesis, and returns those that it changes.
type CrossCheck = Callable[[Predictions], Predictions]


def _set_confidence(prediction: FieldPrediction, confidence: float) -> FieldPrediction:
    assert prediction.hypothesis
    return replace(prediction, hypothesis=replace(prediction.hypothesis, confidence=confidence))


def check_company_name(predictions: Predictions) -> Predictions:
    """Flag a limited company's name that does not say so."""
    name, entity_type = predictions.get(FieldKey.NAME), predictions.get(FieldKey.TYPE)
    is_limited = entity_type and _LIMITED_COMPANY.search(entity_type.text)
    if (
        name
        and (is_limited or _LIMITED_WORD.search(name.text))
        and not _LIMITED_COMPANY.search(name.text)
    ):
        return {FieldKey.NAME: name.add_issue(Issue.NAME_TYPE_MISMATCH)}
    return {}


def _compare_code(printed: FieldPrediction, qr_code: str, qr_text: str) -> FieldPrediction:
    hypothesis = printed.hypothesis
    assert hypothesis
    if qr_code == hypothesis.text:
        return _set_confidence(printed, max(hypothesis.confidence, _QR_CONFIRMED_CONFIDENCE))
    is_similar = Levenshtein.distance(qr_code, hypothesis.text) <= _MAX_QR_EDIT_DISTANCE
    if not is_similar and not is_whole_token(qr_code, qr_text):
        return printed
    others = [text for text in hypothesis.alternatives if text != qr_code][
        : MAX_ALTERNATIVE_COUNT - 1
    ]
    if is_similar and hypothesis.confidence < _MIN_PRINT_CONFIDENCE:
        # The earlier issues concern the text that is replaced.
        replacement = Hypothesis(qr_code, _QR_ONLY_CONFIDENCE, (hypothesis.text, *others))
        return FieldPrediction(printed.spans, replacement, (Issue.TAKEN_FROM_QR_CODE,))
    hypothesis = replace(hypothesis, alternatives=(qr_code, *others))
    return replace(printed, hypothesis=hypothesis).add_issue(Issue.QR_CODE_MISMATCH)


def check_qr_codes(predictions: Predictions, qr_texts: Sequence[str]) -> Predictions:
    """Confirm, replace or flag each printed code by the most similar code in `qr_texts`."""
    qr_text = "\n".join(qr_texts)
    changed: dict[str, FieldPrediction] = {}
    for key, find_codes in _QR_CODE_FINDERS.items():
        if (printed := predictions.get(key)) and (qr_codes := find_codes(qr_text)):
            qr_code = min(qr_codes, key=partial(Levenshtein.distance, printed.text))
            changed[key] = _compare_code(printed, qr_code, qr_text)
    return changed


def check_code_prefix(predictions: Predictions) -> Predictions:
    """Flag a credit code whose prefix contradicts a reliable entity type."""
    code, entity_type = predictions.get(FieldKey.CREDIT_CODE), predictions.get(FieldKey.TYPE)
    if not code or not entity_type or entity_type.issues:
        return {}
    if code.text.startswith(_INDIVIDUAL_CODE_PREFIX) != is_individual_business(entity_type.text):
        return {FieldKey.CREDIT_CODE: code.add_issue(Issue.CODE_TYPE_MISMATCH)}
    return {}


def _get_date(predictions: Predictions, key: FieldKey) -> str | None:
    return parse_date(predictions[key].text) if key in predictions else None


def check_issue_date(predictions: Predictions) -> Predictions:
    """Flag an issue date that precedes the founding date."""
    founding_date = _get_date(predictions, FieldKey.ESTABLISHED)
    issue_date = _get_date(predictions, FieldKey.ISSUED)
    if founding_date and issue_date and issue_date < founding_date:
        return {
            FieldKey.ISSUED: predictions[FieldKey.ISSUED].add_issue(Issue.ISSUED_BEFORE_ESTABLISHED)
        }
    return {}


def check_term_start(predictions: Predictions) -> Predictions:
    """Confirm the founding date by the term's start, or flag the less confident of the two."""
    founding_date, term = (
        _get_date(predictions, FieldKey.ESTABLISHED),
        predictions.get(FieldKey.TERM),
    )
    if not founding_date or not term or not (start := (parse_term(term.text) or {}).get("start")):
        return {}
    if start == founding_date:
        established = predictions[FieldKey.ESTABLISHED]
        confidence = max(established.confidence, term.confidence)
        return {FieldKey.ESTABLISHED: _set_confidence(established, confidence)}
    key = min(FieldKey.ESTABLISHED, FieldKey.TERM, key=lambda key: predictions[key].confidence)
    if predictions[key].confidence < _CLEAR_DATE_CONFIDENCE:
        return {key: predictions[key].add_issue(Issue.TERM_START_MISMATCH)}
    return {}


# Each check receives the results of those before it.
CROSS_CHECKS: tuple[CrossCheck, ...] = (
    check_company_name,
    check_code_prefix,
    check_issue_date,
    check_term_start,
)
