"""Recovery of labels that matching missed: recognized again, or inferred from their values.

A constant that ends in `_HEIGHTS` is a multiple of the line height, and one that ends in
`_PITCHES` is a multiple of the distance between the rows of a column.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from license_ocr.extraction.label_matching import match_fragment
from license_ocr.extraction.labels import Column, Label, LabeledPage, group_columns
from license_ocr.ocr.engine import OcrEngine
from license_ocr.ocr.spans import Span
from license_ocr.schema.fields import FIELD_SPECS, LABEL_FIELDS, FieldKey, FieldSpec
from ocr_core.samples import Array

_INFERENCES = sorted(
    ((spec, spec.label_inference) for spec in FIELD_SPECS.values() if spec.label_inference),
    key=lambda pair: pair[1].rank,
)

_MAX_PITCH_HEIGHTS = 3
# An unlabeled row is at least this far from every label of the column.
_MIN_ROW_OFFSET_PITCHES, _MIN_ROW_OFFSET_HEIGHTS = 0.7, 0.8
_MAX_VALUE_INSET_HEIGHTS = 3
_SEARCH_MARGIN_PITCHES = 2.6
# The crop in which a missing label is recognized again.
_CROP_LEFT_MARGIN_HEIGHTS, _CROP_RIGHT_MARGIN_HEIGHTS, _CROP_HEIGHTS = 0.2, 0.1, 1.15
_MIN_LABEL_CONFIDENCE = 0.5
# Text this confident that matches no field is the label of something else.
_OTHER_LABEL_CONFIDENCE = 0.9


def _find_unlabeled_rows(column: Column, pitch: float, spans: Sequence[Span]) -> list[Span]:
    height, label_ys = column.line_height, [label.y for label in column.labels]
    min_offset = max(_MIN_ROW_OFFSET_PITCHES * pitch, _MIN_ROW_OFFSET_HEIGHTS * height)
    margin = _SEARCH_MARGIN_PITCHES * pitch
    return [
        span
        for span in spans
        if min(abs(span.y - y) for y in label_ys) > min_offset
        and -height < span.left - column.get_edges(span.y)[1] < _MAX_VALUE_INSET_HEIGHTS * height
        and label_ys[0] - margin < span.y < label_ys[-1] + margin
    ]


def _build_label_polygon(column: Column, value: Span) -> Array:
    height, (left, right) = column.line_height, column.get_edges(value.y)
    right = min(right + _CROP_RIGHT_MARGIN_HEIGHTS * height, value.left)
    left -= _CROP_LEFT_MARGIN_HEIGHTS * height
    return value.build_row_polygon(left, right, _CROP_HEIGHTS * height)


def _infer_field(value: Span, scope_y: float, found_keys: Collection[str]) -> FieldSpec | None:
    """Return the field, not in `found_keys`, whose first row `value` resembles."""
    for spec, inference in _INFERENCES:
        is_eligible = spec.key not in found_keys and (
            inference.is_distinctive or value.y <= scope_y
        )
        if is_eligible and inference.matches(value.text):
            return spec
    return None


def _recover_column(
    engine: OcrEngine, page: LabeledPage, column: Column, spans: Sequence[Span]
) -> LabeledPage:
    labels = {label.key: label for label in page.labels}
    label_ys = [label.y for label in column.labels]
    pitch = min(float(np.median(np.diff(label_ys))), _MAX_PITCH_HEIGHTS * column.line_height)
    scope_y = next(
        (label.y for label in column.labels if label.key == FieldKey.BUSINESS_SCOPE), np.inf
    )

    def get_pitch_error(value: Span) -> float:
        return abs(value.y - max((y for y in label_ys if y < value.y), default=value.y) - pitch)

    values = [
        span
        for span in _find_unlabeled_rows(column, pitch, spans)
        if span.y < scope_y or _infer_field(span, scope_y, labels)
    ]
    polygons = [_build_label_polygon(column, value) for value in values]
    crops = engine.recognize_spans(page.ocr.view, polygons, column.labels[0].parts[0].skew)
    unreadable: dict[Span, Span] = {}
    for value, crop in zip(values, crops, strict=True):
        if crop.confidence > _MIN_LABEL_CONFIDENCE and (text := match_fragment(crop.text, labels)):
            labels[LABEL_FIELDS[text]] = Label(text, (crop,), is_exact=crop.text in LABEL_FIELDS)
        elif crop.confidence < _OTHER_LABEL_CONFIDENCE or len(crop.text) < 2:
            unreadable[value] = crop
    # Without a label, a value would be lost or assigned to the field above it.
    for value in sorted(unreadable, key=get_pitch_error):
        if spec := _infer_field(value, scope_y, labels):
            labels[spec.key] = Label(spec.labels[0], (unreadable[value],), is_inferred=True)
    return replace(page, labels=tuple(labels.values()))


def recover_labels(
    engine: OcrEngine, page: LabeledPage, reserved_spans: Collection[Span] = ()
) -> LabeledPage:
    """Return `page` with a label for each row that starts beside a column and has none.

    `reserved_spans` are not values of a column.
    """
    spans = [span for span in page.text_spans if span not in reserved_spans]
    for column in group_columns(page.labels):
        if len(column.labels) > 1:
            page = _recover_column(engine, page, column, spans)
    return page
