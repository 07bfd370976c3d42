"""Recovery of the first characters of a value that is printed over the end of its label.

Only older forms have preprinted labels, which a misaligned printer can overprint. The recognizer
skips such characters unless a crop starts just before them, so a grid of crops votes. A constant
that ends in `_HEIGHTS` is a multiple of the line height.
"""

import math
from collections import defaultdict
from itertools import product
from statistics import fmean

import numpy as np

from license_ocr.extraction import ngrams
from license_ocr.extraction.labels import Label, LabeledPage, group_columns
from license_ocr.extraction.predictions import Predictions
from license_ocr.ocr.engine import OcrEngine
from license_ocr.ocr.spans import Span
from license_ocr.schema.fields import FieldKey, FieldKind, FieldSpec
from license_ocr.schema.issues import Issue
from ocr_core.samples import Array

# From the label's right edge to the center of the first recognized character.
_MAX_DISTANCE_HEIGHTS = 0.6
_MAX_CODE_DISTANCE_HEIGHTS = 1
# The crops start this far before that center.
_CROP_EXTENSIONS_HEIGHTS = (0.7, 0.9, 1.0, 1.1)
_CROP_OFFSETS_HEIGHTS = (-0.45, -0.1, 0, 0.1, 0.45)
_CROP_HEIGHTS = 0.95
# A value of at least twice this many characters is first screened with crops of only this many.
_SCREENED_LENGTH = 3
# In full-width characters.
_MAX_RECOVERED_WIDTH = 1
_USUAL_PERSON_NAME_LENGTH = 3
# The sum, over the crops that agree, of the confidence of the least confident character.
_MIN_VOTE = 1.0
# Neither a rule nor a language model supports the first character of a person's name.
_MIN_PERSON_NAME_VOTE = 2.5

# The extension and the offset of a crop.
type _Crop = tuple[float, float]


def touches_label(page: LabeledPage, label: Label, span: Span) -> bool:
    """Return True if `span` starts so near `label` that a character before it would be hidden."""
    if label.is_code:
        distance = span.character_xs[0] - label.right
        is_beside = span.right > label.right and abs(span.y - label.y) < label.height
        return bool(is_beside and distance < _MAX_CODE_DISTANCE_HEIGHTS * span.height)
    column = next(column for column in group_columns(page.labels) if label in column.labels)
    distance = span.character_xs[0] - column.get_edges(label.y)[1]
    return bool(distance < _MAX_DISTANCE_HEIGHTS * span.height)


def _measure_start_likelihood(table: str, text: str) -> float:
    """Return the language model's mean log-factor over the first characters of `text`."""
    prior, start = ngrams.build_prior(table), text[: ngrams.ORDER]
    return fmean(math.log(prior(start[:index], start[index])) for index in range(len(start)))


def may_lack_start(spec: FieldSpec, text: str) -> bool:
    """Return False if the format of `text` proves that no character precedes it."""
    return spec.kind in (FieldKind.FREE_TEXT, FieldKind.PARAGRAPH) or not spec.is_valid(text)


def _is_plausible(spec: FieldSpec, text: str, original: str) -> bool:
    """Return True if `text` fits the field better. Part of a label also resembles a character."""
    if spec.kind not in (FieldKind.FREE_TEXT, FieldKind.PARAGRAPH):
        return spec.is_valid(text)
    if table := spec.ngram_table:
        return _measure_start_likelihood(table, text) > _measure_start_likelihood(table, original)
    return len(original) < _USUAL_PERSON_NAME_LENGTH


def _has_added_start(label: Label, span: Span, text: str) -> bool:
    """Return True if `text` is longer than that of `span`, and starts with no part of `label`."""
    added = text[: max(len(text) - len(span.text), 0)]
    return added.isalnum() and label.text[-1] not in added


def _is_recovery(label: Label, span: Span, text: str) -> bool:
    """Return True if `text` is that of `span` with about one more character width before it."""
    if not _has_added_start(label, span, text) or not _is_plausible(label.spec, text, span.text):
        return False
    if label.is_code:
        return text.endswith(span.text[1:])
    added = text.removesuffix(span.text)
    width = sum(0.5 if character.isascii() else 1 for character in added)
    return text.endswith(span.text) and width <= _MAX_RECOVERED_WIDTH


def _build_polygon(label: Label, span: Span, extension: float, offset: float) -> Array:
    height, start = span.height, span.character_xs[0]
    if label.is_code:  # Detected together with its label, a code has the wrong slope.
        left = start - extension * height
        return span.build_row_polygon(left, span.right, _CROP_HEIGHTS * height, offset * height)
    extensions = np.array([extension - (start - span.left) / height, 0])
    return span.resize_polygon(_CROP_HEIGHTS, extensions) + np.array(
        [0, offset * height], np.float32
    )


def _screen_crops(engine: OcrEngine, page: LabeledPage, label: Label, span: Span) -> list[_Crop]:
    """Return the crops that may show another character, judged by the start of `span` alone."""
    crops = list(product(_CROP_EXTENSIONS_HEIGHTS, _CROP_OFFSETS_HEIGHTS))
    if len(span.text) < 2 * _SCREENED_LENGTH:
        return crops
    start = span.slice_text(0, _SCREENED_LENGTH)
    polygons = [_build_polygon(label, start, *crop) for crop in crops]
    readings = engine.recognize_spans(page.ocr.view, polygons, span.skew)
    return [
        crop
        for crop, reading in zip(crops, readings, strict=True)
        if _has_added_start(label, start, reading.text)
    ]


def recover_overprinted_start(
    engine: OcrEngine, page: LabeledPage, label: Label, span: Span
) -> Span | None:
    """Return `span` with the characters that lie on `label`, or None if none can be read."""
    polygons = [
        _build_polygon(label, span, *crop) for crop in _screen_crops(engine, page, label, span)
    ]
    candidates = [
        candidate
        for candidate in engine.recognize_spans(page.ocr.view, polygons, span.skew)
        if _is_recovery(label, span, candidate.text)
    ]
    votes: dict[str, float] = defaultdict(float)
    for candidate in candidates:
        votes[candidate.text] += float(candidate.transcript.confidences.min())
    best = max(candidates, key=lambda other: (votes[other.text], other.confidence), default=None)
    min_vote = _MIN_PERSON_NAME_VOTE if label.key == FieldKey.LEGAL_REPRESENTATIVE else _MIN_VOTE
    return best if best and votes[best.text] >= min_vote else None


def flag_aligned_values(page: LabeledPage, predictions: Predictions) -> Predictions:
    """Flag free text that touches its label, if another value in the columns overprints its own.

    Values start at a common margin, so this one may also have a first character that is unreadable.
    """
    labels = [label for label in page.labels if not label.is_code and label.key in predictions]
    if not any(Issue.OVERPRINTS_LABEL in predictions[label.key].issues for label in labels):
        return {}
    return {
        label.key: prediction.add_issue(Issue.OVERPRINTS_LABEL)
        for label in labels
        if label.spec.kind is FieldKind.FREE_TEXT
        and (prediction := predictions[label.key]).text
        and not prediction.issues
        and touches_label(page, label, prediction.spans[0])
    }
