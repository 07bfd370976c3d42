"""The validation stage."""

from dataclasses import replace

from license_ocr.extraction.predictions import ExtractionResult
from license_ocr.ocr.timing import Stage, time_stage
from license_ocr.schema.fields import FIELD_SPECS
from license_ocr.validation.cross_checks import CROSS_CHECKS, check_qr_codes
from license_ocr.validation.field_checks import check_field


@time_stage(Stage.VALIDATION)
def validate_fields(extraction: ExtractionResult, qr_texts: tuple[str, ...]) -> ExtractionResult:
    """Return a copy of `extraction` with the findings of the field checks and the cross-checks."""
    page = extraction.page
    readable = {
        key: check_field(page, FIELD_SPECS[key], prediction)
        for key, prediction in extraction.predictions.items()
        if prediction.hypothesis
    }
    readable.update(check_qr_codes(readable, qr_texts))
    for check in CROSS_CHECKS:
        readable.update(check(readable))
    return replace(
        extraction, predictions={**extraction.predictions, **readable}, qr_texts=qr_texts
    )
