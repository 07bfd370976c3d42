"""Misprints in the standard wording of a type or a name, such as 有限贵任公司.

The recognizer has learned that wording, so in context it reads the usual character. Some uncertainty
remains in that character's frame, and a crop of the character alone shows what is printed.
"""

import re
from dataclasses import replace

import numpy as np
from rapidfuzz.distance import Hamming

from license_ocr.extraction.labels import LabeledPage
from license_ocr.extraction.predictions import MAX_ALTERNATIVE_COUNT, FieldPrediction
from license_ocr.ocr.engine import OcrEngine
from license_ocr.ocr.spans import Span
from license_ocr.schema.fields import FieldKey, FieldKind, FieldSpec
from license_ocr.schema.issues import Issue

_LEGAL_FORMS = ("有限责任公司", "股份有限公司")
_LEGAL_FORM = re.compile("|".join((*_LEGAL_FORMS, "有限公司")))
# A character under this confidence is read alone.
_MAX_CONTEXT_CONFIDENCE = 0.99
# The print is clear if the other characters of the line have this mean confidence.
_MIN_LINE_CONFIDENCE = 0.99
_MIN_ISOLATED_CONFIDENCE = 0.98
# The half-widths of the crops of one character, in character pitches.
_CROP_HALF_WIDTHS = (0.5, 0.6)


def _get_wording_indexes(spec: FieldSpec, text: str) -> range:
    """Return the indexes of the characters of `text` that are standard wording."""
    if spec.kind is FieldKind.CATEGORY:
        return range(len(text))
    match = _LEGAL_FORM.search(text) if spec.key == FieldKey.NAME else None
    return range(*match.span()) if match else range(0)


def _recognize_alone(engine: OcrEngine, page: LabeledPage, span: Span, index: int) -> str | None:
    """Return character `index` of `span` as read without context, or None unless it is clear."""
    x, pitch = span.character_xs[index], np.median(np.diff(span.character_xs))
    polygons = [
        span.slice_x(x - half * pitch, x + half * pitch).polygon for half in _CROP_HALF_WIDTHS
    ]
    first, second = engine.recognize_spans(page.ocr.view, polygons, span.skew)
    is_clear = min(first.confidence, second.confidence) > _MIN_ISOLATED_CONFIDENCE
    is_one_character = len(first.text) == 1 and not first.text.isascii()
    return first.text if is_clear and is_one_character and first.text == second.text else None


def _restore_print(
    engine: OcrEngine, page: LabeledPage, spec: FieldSpec, prediction: FieldPrediction
) -> str:
    """Return the text of `prediction` with each misprinted character as it is printed."""
    characters = list(prediction.text)
    positions = [(span, index) for span in prediction.spans for index in range(len(span.text))]
    if len(positions) != len(characters):
        return prediction.text
    for text_index in _get_wording_indexes(spec, prediction.text):
        span, index = positions[text_index]
        confidences, character = span.transcript.confidences, characters[text_index]
        is_uncertain = confidences[index] < _MAX_CONTEXT_CONFIDENCE or span.text[index] != character
        if (
            is_uncertain
            and character.isalpha()
            and len(confidences) > 1
            and np.delete(confidences, index).mean() > _MIN_LINE_CONFIDENCE
        ):
            characters[text_index] = _recognize_alone(engine, page, span, index) or character
    return "".join(characters)


def _correct_legal_form(name: str) -> str:
    """Return `name` with a legal form at its end that is wrong in one character corrected."""
    for form in _LEGAL_FORMS:
        ending = name[-len(form) :]
        if ending.startswith(form[0]) and Hamming.distance(ending, form) == 1:
            return name[: -len(form)] + form
    return name


def check_misprint(
    engine: OcrEngine, page: LabeledPage, spec: FieldSpec, prediction: FieldPrediction
) -> FieldPrediction:
    """Return `prediction` as printed and flagged if its standard wording has a clear misprint."""
    hypothesis = prediction.hypothesis
    if hypothesis is None or prediction.issues:
        return prediction
    printed = _restore_print(engine, page, spec, prediction)
    usual = _correct_legal_form(hypothesis.text) if spec.key == FieldKey.NAME else hypothesis.text
    if printed == usual:
        return prediction
    others = (text for text in hypothesis.alternatives if text not in (printed, usual))
    alternatives = (usual, *others)[:MAX_ALTERNATIVE_COUNT]
    hypothesis = replace(hypothesis, text=printed, alternatives=alternatives)
    return replace(prediction, hypothesis=hypothesis).add_issue(Issue.POSSIBLE_MISPRINT)
