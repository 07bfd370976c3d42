"""Checks that one value is the right one and is complete, however clear its characters are."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from license_ocr.extraction.labels import LabeledPage
from license_ocr.extraction.predictions import HIGH_CONFIDENCE, FieldPrediction
from license_ocr.extraction.refinement import get_free_margins, get_free_wrap_offsets
from license_ocr.ocr.occlusion import is_blank_occluded, is_line_occluded, is_paper_white
from license_ocr.schema.fields import DATE_FRAGMENT, FIELD_SPECS, FieldKind, FieldSpec
from license_ocr.schema.formats import DAY_WITHOUT_UNIT
from license_ocr.schema.issues import Issue

# A character pitch over this multiple of the reference percentile has space for another character.
MAX_PITCH_RATIO = 2.3
_REFERENCE_PITCH_PERCENTILE = 75
_CURRENCY_UNIT = re.compile("[元圆币镑]")
_TERM_WITHOUT_END = re.compile("[至到~-]$")
# Appended to such a term if its end may be hidden. It is then no longer parsed as indefinite.
_HIDDEN_END_MARK = "…"
_FOREIGN_PATTERNS = (
    DATE_FRAGMENT,
    *(
        spec.value_pattern
        for spec in FIELD_SPECS.values()
        if spec.kind is FieldKind.FREE_TEXT and spec.value_pattern
    ),
)

# Returns True if the check's issue applies.
type FieldCheck = Callable[[LabeledPage, FieldSpec, FieldPrediction], bool]


def has_inferred_label(page: LabeledPage, spec: FieldSpec, prediction: FieldPrediction) -> bool:
    """Return True if the field was identified from its value alone."""
    return any(label.key == spec.key and label.is_inferred for label in page.labels)


def resembles_other_field(page: LabeledPage, spec: FieldSpec, prediction: FieldPrediction) -> bool:
    """Return True if free text lacks its own field's pattern and has that of another."""
    if spec.kind is not FieldKind.FREE_TEXT or not spec.value_pattern:
        return False
    text = prediction.text
    return not spec.value_pattern.search(text) and any(
        pattern.search(text) for pattern in _FOREIGN_PATTERNS
    )


def has_hidden_end(page: LabeledPage, prediction: FieldPrediction) -> bool:
    """Return True if a term stops at 至, and the space after it is not visibly blank paper."""
    view, last = page.ocr.view, prediction.spans[-1]
    if not last.text or not _TERM_WITHOUT_END.search(prediction.text):
        return False
    end_x = last.character_xs[-1] + last.height / 2
    return (
        # A faint occluder also lowers the confidence of the characters beside it.
        prediction.confidence < HIGH_CONFIDENCE
        or is_blank_occluded(view, last, end_x, is_text_expected=True)
        or is_paper_white(view, last)
    )


def has_occlusion(page: LabeledPage, spec: FieldSpec, prediction: FieldPrediction) -> bool:
    """Return True if part of a value may be hidden, where its rule would not reveal that."""
    view, spans = page.ocr.view, [span for span in prediction.spans if span.text]
    if not spec.is_open_ended or not spans:
        return False
    if spec.kind is FieldKind.CATEGORY and prediction.text.endswith((")", "】")):
        return False  # The phrase is valid and complete.
    if spec.kind is FieldKind.CODE:
        # A number with a check digit is complete, but its start resembles an older number.
        is_short = len(prediction.text) < spec.code_length
        return is_short and is_line_occluded(view, spans[-1], np.array([0, np.inf]))
    last = spans[-1]
    # An occluder may be recognized as a character, which voting then removes.
    extra_count = sum(len(span.text) for span in spans) - len(prediction.text)
    if 0 < extra_count < len(last.text):
        end_x = last.character_xs[-extra_count - 1] + last.height / 2
        if is_blank_occluded(view, last, end_x):
            return True
    wrap_offsets = get_free_wrap_offsets(page, last) if spec.may_wrap_briefly else []
    return any(is_line_occluded(view, span, get_free_margins(page, span)) for span in spans) or any(
        is_blank_occluded(view, last, last.left, offset) for offset in wrap_offsets[-1:]
    )


def lacks_day_unit(page: LabeledPage, spec: FieldSpec, prediction: FieldPrediction) -> bool:
    """Return True if a date ends without 日, so that its day may lack a digit."""
    is_date = spec.kind in (FieldKind.DATE, FieldKind.TERM)
    return is_date and bool(spec.labels and DAY_WITHOUT_UNIT.search(prediction.text))


def has_character_gap(page: LabeledPage, spec: FieldSpec, prediction: FieldPrediction) -> bool:
    """Return True if a character pitch of an evenly spaced value exceeds `MAX_PITCH_RATIO`."""
    if not spec.is_evenly_spaced:
        return False
    pitches = np.diff(np.concatenate([span.character_xs for span in prediction.spans]))
    return len(pitches) > 2 and bool(
        pitches.max() > MAX_PITCH_RATIO * np.percentile(pitches, _REFERENCE_PITCH_PERCENTILE)
    )


def lacks_unit(page: LabeledPage, spec: FieldSpec, prediction: FieldPrediction) -> bool:
    """Return True if an amount has no currency unit, which suggests truncation."""
    return spec.kind is FieldKind.AMOUNT and not _CURRENCY_UNIT.search(prediction.text)


# In order of precedence.
FIELD_CHECKS: dict[Issue, FieldCheck] = {
    Issue.LABEL_INFERRED: has_inferred_label,
    Issue.RESEMBLES_OTHER_FIELD: resembles_other_field,
    Issue.POSSIBLY_OCCLUDED: has_occlusion,
    Issue.CHARACTER_GAP: has_character_gap,
    Issue.MISSING_UNIT: lacks_unit,
    Issue.POSSIBLY_INCOMPLETE: lacks_day_unit,
}


def check_field(page: LabeledPage, spec: FieldSpec, prediction: FieldPrediction) -> FieldPrediction:
    """Return `prediction` with the first issue of `FIELD_CHECKS` that applies.

    A prediction that is unreadable or already has an issue is returned unchanged, unless it is a
    term whose end may be hidden.
    """
    hypothesis = prediction.hypothesis
    if hypothesis and spec.kind is FieldKind.TERM and has_hidden_end(page, prediction):
        hypothesis = replace(hypothesis, text=hypothesis.text + _HIDDEN_END_MARK)
        return replace(prediction, hypothesis=hypothesis).add_issue(Issue.POSSIBLY_OCCLUDED)
    if hypothesis and not prediction.issues:
        for issue, check in FIELD_CHECKS.items():
            if check(page, spec, prediction):
                return prediction.add_issue(issue)
    return prediction
