"""Defects of the image: blur, cropping and missing color."""

from statistics import median

import cv2
import numpy as np

from license_ocr.extraction.predictions import ExtractionResult
from license_ocr.ocr.channels import RED
from license_ocr.ocr.result import OcrResult
from license_ocr.ocr.spans import Span
from license_ocr.ocr.views import View
from license_ocr.schema.fields import FieldKey
from license_ocr.schema.issues import PageWarning
from ocr_core.samples import Array

MIN_SHARPNESS = 0.25
_SHARPNESS_LINE_COUNT = 5
_SHARPNESS_LINE_HEIGHT_PX = 24

_EDGE_MARGIN_HEIGHTS = 0.1

# Every license has a red emblem or a red seal.
_COLOR_THUMBNAIL_SIDE_PX = 200
_BACKGROUND_SAMPLE_STEP_PX = 4
_MIN_REDNESS_LEVELS = 25
_MIN_RED_AREA_FRACTION = 3e-4


def _measure_crop_sharpness(crop: Array) -> float:
    laplacian_deviation = cv2.meanStdDev(cv2.Laplacian(crop, cv2.CV_16S))[1].item()
    return float(laplacian_deviation / (cv2.meanStdDev(crop)[1].item() + 1)) ** 2


def measure_sharpness(ocr: OcrResult) -> float:
    """Return the variance of the Laplacian over that of the pixels, on the longest lines."""
    spans = sorted(ocr.spans, key=lambda span: -len(span.text))[:_SHARPNESS_LINE_COUNT]
    crops = (ocr.view.crop_line(span.polygon, _SHARPNESS_LINE_HEIGHT_PX, RED) for span in spans)
    return median(map(_measure_crop_sharpness, crops))


def has_red_marks(view: View) -> bool:
    """Return True if part of `view` is distinctly redder than its background."""
    red, green, blue = cv2.split(view.render_to_fit(_COLOR_THUMBNAIL_SIDE_PX, antialias=False))
    redness = red.astype(np.int16) - np.maximum(green, blue)
    background = np.median(redness[::_BACKGROUND_SAMPLE_STEP_PX, ::_BACKGROUND_SAMPLE_STEP_PX])
    return bool((redness > background + _MIN_REDNESS_LEVELS).mean() >= _MIN_RED_AREA_FRACTION)


def touches_image_edge(view: View, span: Span) -> bool:
    """Return True if `span` reaches the edge of the input image."""
    return view.touches_input_edge(span.polygon, _EDGE_MARGIN_HEIGHTS)


def find_warnings(
    extraction: ExtractionResult, has_second_license: bool = False
) -> list[PageWarning]:
    """Return the warnings that apply to the image of a license."""
    page = extraction.page
    view = page.ocr.view
    value_spans = [
        span
        for key, prediction in extraction.predictions.items()
        if key not in (FieldKey.AUTHORITY, FieldKey.SERIAL_NUMBER)
        for span in prediction.spans
    ]
    conditions = {
        PageWarning.BLURRED: measure_sharpness(page.ocr) < MIN_SHARPNESS,
        PageWarning.CUT_OFF: any(
            touches_image_edge(view, span) for span in value_spans + page.label_spans
        ),
        PageWarning.BLACK_AND_WHITE: not has_red_marks(view),
        PageWarning.SEVERAL_LICENSES: has_second_license,
    }
    return [warning for warning, applies in conditions.items() if applies]
