"""The review decision, and the conversion of stage results to the public result types."""

from collections.abc import Collection, Sequence

import numpy as np

from license_ocr.extraction.predictions import FieldPrediction
from license_ocr.ocr.general.reading import GeneralLine
from license_ocr.ocr.spans import Span, sort_reading_order
from license_ocr.ocr.views import View
from license_ocr.schema.fields import FieldSpec
from license_ocr.schema.issues import Issue, PageWarning
from license_ocr.schema.parsers import restore_punctuation
from license_ocr.schema.results import Field, Line
from license_ocr.validation.calibration import Calibration
from license_ocr.validation.image_quality import touches_image_edge
from ocr_core.geometry import transform_points
from ocr_core.samples import Array, build_rectangle

# A field with a lower calibrated confidence needs review.
REVIEW_THRESHOLD = 0.96
MIN_LINE_CONFIDENCE = 0.4
_CONFIDENCE_DECIMALS = 3


def build_line(view: View, line: Span | GeneralLine) -> Line:
    """Return the public form of a `line` of `view`, with its box in the input's pixels."""
    confidence = round(line.confidence, _CONFIDENCE_DECIMALS)
    return Line(restore_punctuation(line.text), confidence, view.to_input_box(line.polygon))


def build_lines(view: View, spans: Sequence[Span]) -> list[Line]:
    """Return the legible `spans` of `view` in reading order, with boxes in the input's pixels."""
    return [
        build_line(view, span)
        for span in sort_reading_order(spans)
        if span.confidence > MIN_LINE_CONFIDENCE
    ]


def _get_enclosing_polygon(spans: Sequence[Span]) -> Array:
    if len(spans) == 1:
        return spans[0].polygon
    slope = spans[0].skew.slope
    rotation = np.array([[1, slope, 0], [-slope, 1, 0], [0, 0, 1]])
    points = transform_points(np.vstack([span.polygon for span in spans]), rotation)
    return transform_points(
        build_rectangle(*points.min(0), *points.max(0)), np.linalg.inv(rotation)
    )


def find_issues(
    view: View,
    prediction: FieldPrediction,
    confidence: float,
    warnings: Collection[PageWarning],
    threshold: float = REVIEW_THRESHOLD,
) -> list[Issue]:
    """Return every reason to review a readable `prediction` with the calibrated `confidence`."""
    assert prediction.hypothesis
    issues = list(prediction.issues)
    # A text that the language model decided counts as just below the default threshold.
    is_prior_dependent = prediction.hypothesis.is_prior_dependent and threshold >= REVIEW_THRESHOLD
    if confidence < threshold or is_prior_dependent:
        issues.append(Issue.LOW_CONFIDENCE)
    if any(touches_image_edge(view, span) for span in prediction.spans):
        issues.append(Issue.TOUCHES_IMAGE_EDGE)
    if PageWarning.SEVERAL_LICENSES in warnings:
        issues.append(Issue.SEVERAL_LICENSES)
    return issues


def review_field(
    view: View,
    spec: FieldSpec,
    prediction: FieldPrediction,
    calibration: Calibration,
    warnings: Collection[PageWarning] = (),
    threshold: float = REVIEW_THRESHOLD,
) -> Field:
    """Calibrate a validated prediction and decide whether it needs review.

    Args:
        view: The coordinate frame of the prediction's spans.
        spec: The field's settings.
        prediction: The result of validation.
        calibration: The calibration of the recognizer that produced `prediction`.
        warnings: The page's warnings.
        threshold: The confidence below which the field is flagged.

    Returns:
        The public field, whose `reason` is the first issue that applies.
    """
    box = view.to_input_box(_get_enclosing_polygon(prediction.spans))
    hypothesis = prediction.hypothesis
    if hypothesis is None or not hypothesis.text:
        return Field(None, None, 0.0, True, box, Issue.UNREADABLE.value)
    confidence = calibration.get_probability(spec.calibration_group, hypothesis.confidence)
    issues = find_issues(view, prediction, confidence, warnings, threshold)
    # Alternatives are offered only if the field's own text is in question.
    alternatives = hypothesis.alternatives if set(issues) - {Issue.SEVERAL_LICENSES} else ()
    text = restore_punctuation(hypothesis.text)
    return Field(
        text=text,
        value=spec.parse_value(text),
        confidence=round(confidence, _CONFIDENCE_DECIMALS),
        review=bool(issues),
        box=box,
        reason=issues[0].value if issues else None,
        alternatives=[restore_punctuation(alternative) for alternative in alternatives],
        lines=[build_line(view, span) for span in prediction.spans],
    )
