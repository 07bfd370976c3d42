"""The extraction stage: from a page with matched labels to a prediction per field."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from license_ocr.extraction import overprint, refinement
from license_ocr.extraction.address_matching import get_local_codes
from license_ocr.extraction.authority import find_authority
from license_ocr.extraction.classification import is_older_form
from license_ocr.extraction.code_search import find_codes, get_region_code
from license_ocr.extraction.decoding import decode_field
from license_ocr.extraction.issue_date import find_issue_date
from license_ocr.extraction.label_recovery import recover_labels
from license_ocr.extraction.labels import LabeledPage
from license_ocr.extraction.misprints import check_misprint
from license_ocr.extraction.notice_column import split_notices
from license_ocr.extraction.predictions import (
    ExtractionResult,
    FieldPrediction,
    Hypothesis,
    Predictions,
)
from license_ocr.extraction.seal_search import SealSearch
from license_ocr.extraction.serial_number import find_serial_number
from license_ocr.extraction.validity_period import ValidityPeriod, find_validity_period
from license_ocr.extraction.value_assignment import assign_values
from license_ocr.extraction.voting import retry_field, should_retry
from license_ocr.ocr.engine import OcrEngine
from license_ocr.ocr.spans import Span
from license_ocr.ocr.timing import Stage, time_stage
from license_ocr.schema.fields import (
    CODE_KEYS,
    FIELD_SPECS,
    FieldKey,
    FieldKind,
    FieldSpec,
    Presence,
)
from license_ocr.schema.formats import DAY_WITHOUT_UNIT, is_individual_business
from license_ocr.schema.issues import Issue


def _decode_spans(spec: FieldSpec, spans: Sequence[Span]) -> Hypothesis:
    return decode_field(spec, [span.frames for span in spans])


def _may_be_truncated(spec: FieldSpec, hypothesis: Hypothesis) -> bool:
    return bool(spec.is_open_ended or hypothesis.issue or DAY_WITHOUT_UNIT.search(hypothesis.text))


def _resolve_overprint(
    engine: OcrEngine, page: LabeledPage, spec: FieldSpec, spans: tuple[Span, ...]
) -> tuple[LabeledPage, tuple[Span, ...], bool]:
    """Restore the start of a value that lies on its label. Return True as well if it does."""
    label, first = page.get_label(spec.key), spans[0]
    if (
        label is None
        or not overprint.touches_label(page, label, first)
        or not is_older_form(page)
        or not overprint.may_lack_start(spec, first.text)
    ):
        return page, spans, False
    if recovered := overprint.recover_overprinted_start(engine, page, label, first):
        return page.replace_span(first, recovered), (recovered, *spans[1:]), True
    return page, spans, False


def _predict_from_spans(
    engine: OcrEngine, page: LabeledPage, spec: FieldSpec, spans: tuple[Span, ...]
) -> tuple[LabeledPage, FieldPrediction]:
    """Refine and decode the detected `spans` of a value. Return the updated page too."""
    page, spans, is_overprinted = _resolve_overprint(engine, page, spec, spans)
    if is_overprinted:  # Other crops would include the label.
        return page, FieldPrediction(spans, _decode_spans(spec, spans), (Issue.OVERPRINTS_LABEL,))
    wrapped_end = (
        refinement.find_wrapped_end(engine, page, spans[-1]) if spec.may_wrap_briefly else None
    )
    if wrapped_end:
        page, spans = page.add_span(wrapped_end), (*spans, wrapped_end)
    hypothesis = _decode_spans(spec, spans)
    if _may_be_truncated(spec, hypothesis):
        extended_spans = []
        for span in spans:
            extended_spans.append(refinement.extend_truncated_span(engine, page, span))
            page = page.replace_span(span, extended_spans[-1])
        if tuple(extended_spans) != spans:
            spans = tuple(extended_spans)
            hypothesis = _decode_spans(spec, spans)
    if should_retry(spec, hypothesis):
        hypothesis = retry_field(engine, page, spec, spans, hypothesis)
    prediction = check_misprint(
        engine, page, spec, FieldPrediction.from_hypothesis(spans, hypothesis)
    )
    return page, prediction.add_issue(Issue.LAST_LINE_RECOVERED) if wrapped_end else prediction


def _predict_validity_period(
    engine: OcrEngine, page: LabeledPage, validity: ValidityPeriod
) -> tuple[LabeledPage, FieldPrediction]:
    if not validity.spans:
        return page, FieldPrediction((validity.label,))
    return _predict_from_spans(engine, page, FieldKey.TERM.spec, validity.spans)


def _may_be_wrong_span(spec: FieldSpec, prediction: FieldPrediction) -> bool:
    """Return True if an invalid one-line value may be other text that was assigned by mistake."""
    hypothesis = prediction.hypothesis
    is_invalid = hypothesis is not None and hypothesis.violates_format
    return is_invalid and len(prediction.spans) == 1 and spec.kind is not FieldKind.CODE


def _predict_from_label(
    engine: OcrEngine,
    page: LabeledPage,
    spec: FieldSpec,
    fallback: FieldPrediction | None,
    unassigned_spans: Sequence[Span],
) -> FieldPrediction | None:
    """Read the area beside the field's label. Return None if the field is blank."""
    label = page.get_label(spec.key)
    assert label
    has_print = refinement.has_print_beside(engine, page, label)
    if has_print and (span := refinement.recognize_beside(engine, page, label)):
        hypothesis = _decode_spans(spec, [span])
        if not hypothesis.issue:
            return FieldPrediction((span,), hypothesis, (Issue.POSSIBLY_INCOMPLETE,))
    if fallback:
        return fallback
    is_blank = not has_print and refinement.is_blank_beside(page, label, unassigned_spans)
    return None if is_blank and spec.may_be_blank else FieldPrediction(label.parts[-1:])


def _drop_blank_codes(
    engine: OcrEngine, page: LabeledPage, predictions: Predictions
) -> dict[str, FieldPrediction]:
    """Remove a code with nothing printed after its label if the other code was read."""
    read_keys = [key for key in CODE_KEYS if key in predictions and predictions[key].hypothesis]
    blank_keys = [
        label.key
        for label in page.labels
        if read_keys
        and label.is_code
        and label.key not in read_keys
        and not refinement.has_print_beside(engine, page, label)
    ]
    return {key: prediction for key, prediction in predictions.items() if key not in blank_keys}


def _find_missing_keys(page: LabeledPage, predictions: Predictions) -> list[str]:
    """Return the keys of the required fields that have neither a label nor a value."""
    required = {Presence.REQUIRED}
    if FieldKey.REGISTRATION_NUMBER not in predictions and not is_older_form(page):
        required.add(Presence.REQUIRED_ON_CURRENT_FORMS)
    blank_keys = {label.key for label in page.labels}
    entity_type = predictions.get(FieldKey.TYPE)
    if entity_type and entity_type.hypothesis and not is_individual_business(entity_type.text):
        blank_keys.discard(FieldKey.NAME)  # Only an individual business may have no name.
    return [
        key
        for key, spec in FIELD_SPECS.items()
        if spec.presence in required and key not in predictions and key not in blank_keys
    ]


@time_stage(Stage.EXTRACTION)
def extract_fields(engine: OcrEngine, page: LabeledPage) -> ExtractionResult:
    """Locate and decode every field of a license.

    Args:
        engine: Recognizes further crops where text is missing or uncertain.
        page: A page for which `is_license` is true. It is not modified.

    Returns:
        The predictions, and the page with the labels and spans that were recovered.
    """
    page, notices = split_notices(page)
    page, validity = find_validity_period(page)
    reserved_spans = [*notices, *(validity.all_spans if validity else ())]
    page = recover_labels(engine, page, reserved_spans)
    seal_search = SealSearch(engine, page)
    assignment = assign_values(page, reserved_spans)
    value_spans = assignment.value_spans | find_codes(page.labels, assignment.unassigned_spans)
    region_code = get_region_code(value_spans)
    predictions: dict[str, FieldPrediction] = {}
    for key, spans in value_spans.items():
        spec, prediction = replace(FIELD_SPECS[key], region_code=region_code), None
        if spans:
            page, prediction = _predict_from_spans(engine, page, spec, spans)
        if prediction is None or _may_be_wrong_span(spec, prediction):
            prediction = _predict_from_label(
                engine, page, spec, prediction, assignment.unassigned_spans
            )
        if prediction:
            predictions[key] = prediction
    predictions |= overprint.flag_aligned_values(page, predictions)
    if validity and FieldKey.TERM not in predictions:
        page, predictions[FieldKey.TERM] = _predict_validity_period(engine, page, validity)
    predictions = _drop_blank_codes(engine, page, predictions)
    missing = FieldPrediction(tuple(label.parts[-1] for label in page.labels))
    predictions |= dict.fromkeys(_find_missing_keys(page, predictions), missing)

    if serial_number := find_serial_number(engine, page, assignment.unassigned_spans):
        predictions[FieldKey.SERIAL_NUMBER] = serial_number
    issued_task = engine.pool.start_task(
        partial(find_issue_date, engine, page, assignment.unassigned_spans, predictions)
    )
    address = predictions.get(FieldKey.ADDRESS)
    local_codes = get_local_codes(address.text if address else "", region_code)
    seals = seal_search.iter_readings(issued_task.get_result)
    authority = find_authority(engine.recognizer, page, seals, local_codes)
    if issued := issued_task.get_result():
        predictions[FieldKey.ISSUED] = issued
    if authority.prediction:
        predictions[FieldKey.AUTHORITY] = authority.prediction
    return ExtractionResult(
        page,
        {key: predictions[key] for key in FIELD_SPECS if key in predictions},
        authority.has_seal,
    )
