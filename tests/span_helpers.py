"""Builders of OCR results and predictions from known text, for tests that need no model."""

import numpy as np
from helpers import build_frames

from crnn_tf.charset import normalize_text
from license_ocr.extraction.code_search import find_codes
from license_ocr.extraction.label_matching import match_labels
from license_ocr.extraction.notice_column import split_notices
from license_ocr.extraction.predictions import FieldPrediction, Hypothesis
from license_ocr.extraction.validity_period import find_validity_period
from license_ocr.extraction.value_assignment import assign_values
from license_ocr.ocr.images import PageImage
from license_ocr.ocr.result import OcrResult
from license_ocr.ocr.skew import SkewModel
from license_ocr.ocr.spans import Span
from license_ocr.ocr.views import View
from ocr_core.samples import build_rectangle


def build_line(text, x, y, width=None):
    """Return (polygon, text) for a line 26 pixels high, by default 20 wide per character."""
    return build_rectangle(x, y - 13, x + (width or 20 * len(text)), y + 13), text


def build_span(text, x, y):
    return Span(build_line(text, x, y)[0], build_frames(*text), SkewModel())


def build_prediction(text, confidence=0.99, issues=(), x=100, **hypothesis_options):
    hypothesis = Hypothesis(text, confidence, **hypothesis_options)
    return FieldPrediction((build_span(text, x, 100),), hypothesis, issues)


def build_page(lines=(), image=None):
    """Return the `LabeledPage` of `lines` over `image`, which is by default plain gray."""
    image = np.full((400, 600, 3), 200, np.uint8) if image is None else image
    skew = SkewModel.fit([polygon for polygon, _ in lines])
    spans = tuple(
        Span(polygon, build_frames(*normalize_text(text)), skew) for polygon, text in lines
    )
    return match_labels(OcrResult(View.from_image(PageImage(image)), spans, 1))


def assign_text(lines):
    """Return the text that the layout analysis assigns to each field."""
    page, notices = split_notices(build_page(lines))
    page, validity = find_validity_period(page)
    assignment = assign_values(page, [*notices, *(validity.all_spans if validity else ())])
    value_spans = assignment.value_spans | find_codes(page.labels, assignment.unassigned_spans)
    if validity:
        value_spans = {"term": validity.spans} | value_spans
    return {
        key: "".join(span.text for span in spans) for key, spans in value_spans.items() if spans
    }


FORM_LINES = [
    build_line("类型", 100, 140, 100),
    build_line("有限责任公司", 210, 140),
    build_line("成立日期", 100, 260, 100),
    build_line("2019年09月16日", 210, 260, 150),
]
