"""The license's serial number, which some regions print after 编号 or 证照编号."""

import re
from collections.abc import Sequence

from license_ocr.extraction.decoding import decode_field
from license_ocr.extraction.labels import LabeledPage
from license_ocr.extraction.predictions import FieldPrediction
from license_ocr.extraction.voting import retry_field, should_retry
from license_ocr.ocr.engine import OcrEngine
from license_ocr.ocr.spans import Span, collect_row
from license_ocr.schema.fields import FieldKey

# It must start the line, which excludes 副本编号, the number of a duplicate.
_LABEL = re.compile("(?:证?照)?编号(?![\u3400-\u9fff])")
# The recognizer's charset lacks №, which it reads as N and one more character.
_VALUE = re.compile(r"[^0-9A-Z]*(?:N[^0-9(]?\.?)?([0-9A-Z][^()]{4,})")
_MAX_GAP_HEIGHTS = 3


def _find_value_span(spans: Sequence[Span]) -> tuple[Span, Span | None] | None:
    """Return the label's line and the value, which is None if it was not recognized."""
    for span in spans:
        if label := _LABEL.match(span.text):
            for part in collect_row(span, spans, _MAX_GAP_HEIGHTS)[:2]:
                if value := _VALUE.match(part.text, label.end() if part is span else 0):
                    return span, part.slice_text(*value.span(1))
            return span, None
    return None


def find_serial_number(
    engine: OcrEngine, page: LabeledPage, unassigned_spans: Sequence[Span]
) -> FieldPrediction | None:
    """Find and decode the serial number.

    Args:
        engine: Recognizes further crops.
        page: The license.
        unassigned_spans: The text of `page` that belongs to no other field.

    Returns:
        The prediction, without a copy number such as (1-1), or None if there is no label.
    """
    if not (found := _find_value_span(unassigned_spans)):
        return None
    label, value = found
    if value is None:
        return FieldPrediction((label,))
    spec = FieldKey.SERIAL_NUMBER.spec
    hypothesis = decode_field(spec, [value.frames])
    if should_retry(spec, hypothesis):
        hypothesis = retry_field(engine, page, spec, [value], hypothesis)
    return FieldPrediction.from_hypothesis((value,), hypothesis)
