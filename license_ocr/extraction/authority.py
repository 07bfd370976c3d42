"""The registration authority's name, from its seal or from the text typed beside 登记机关.

A constant that ends in `_HEIGHTS` is a multiple of the height of that label, and one that ends in
`_RADII` is a multiple of the seal's radius.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from crnn_tf.decoding import Frames, decode_greedy
from license_ocr.extraction.alignment import Aligner, collect_slots
from license_ocr.extraction.authority_decoding import (
    append_branch,
    decode_authority,
    list_missing_branches,
    mark_uncertain,
)
from license_ocr.extraction.labels import LabeledPage
from license_ocr.extraction.predictions import FieldPrediction, Hypothesis
from license_ocr.extraction.seal_search import SealReading, find_authority_label
from license_ocr.ocr.channels import GREEN, RED_SUPPRESSED
from license_ocr.ocr.recognition import LineRecognizer, recognize_images
from license_ocr.ocr.seals import ARC_DEGREES, Arc
from license_ocr.ocr.spans import Span, sort_reading_order
from license_ocr.ocr.views import View

# These are recognized only if the first arc is inconclusive. Names have 8 to 25 characters, so they
# suit the longest and the shortest.
_RETRY_ARCS = (Arc(0.93, 0.53, 19), Arc(0.96, 0.46, 12))
# The left, top, right and bottom of the straight line below the star, which may name a branch.
_INSCRIPTION_RADII = (-0.62, 0.28, 0.62, 0.72)
# A name that spans a smaller angle is followed by more characters, which were not recognized.
_MIN_NAME_DEGREES = 205
_COMPANY_WORD = re.compile("公司|有限|合同专|财务专|发票专")

_TYPED_LABEL = re.compile("(?:登记|发照)机关?:?")
_TYPED_NAME_PART = re.compile(r"[\u3400-\u9fff()]+")
_TYPED_NAME_WORD = re.compile("[局督]|管理|审批")
_DATE_OR_FOOTER = re.compile("[年月日]$|^[年月]|[年月].?[月日]|监制|总局")
_TYPED_MARGIN_HEIGHTS = 0.3
_MAX_TYPED_GAP_HEIGHTS, _MAX_TYPED_OFFSET_HEIGHTS = 4, 1.6


@dataclass(frozen=True)
class AuthorityResult:
    """The prediction, or None if the page shows no authority, and whether it has its seal."""

    prediction: FieldPrediction | None
    has_seal: bool


def _is_certain(prediction: FieldPrediction | None) -> bool:
    return prediction is not None and prediction.hypothesis is not None and not prediction.issues


def _build_aligner(frames: Frames) -> Aligner:
    return Aligner(collect_slots(frames))


def _measure_name_degrees(text: str, aligner: Aligner) -> float:
    """Return the angle between the first and the last character of `text` in the seal."""
    matches = [
        (offset, aligner.slots[index].position)
        for offset, index in enumerate(aligner.align_text(text))
        if index is not None
    ]
    if len(matches) < 2:
        return 0
    (first_offset, start), (last_offset, stop) = matches[0], matches[-1]
    return (stop - start) / (last_offset - first_offset) * (len(text) - 1) * ARC_DEGREES


def _read_seal(
    recognizer: LineRecognizer,
    page: LabeledPage,
    reading: SealReading,
    local_codes: Collection[str],
) -> FieldPrediction | None:
    """Return the name in a seal, without a hypothesis if illegible, or None for a company's seal."""
    patch, lines = reading.patch, [reading.frames]
    aligners = [_build_aligner(reading.frames)]
    hypothesis = decode_authority(aligners, local_codes)
    if hypothesis is None or hypothesis.issue:
        lines += recognize_images(recognizer, list(map(patch.unwrap_arc, _RETRY_ARCS)), GREEN)
        aligners += map(_build_aligner, lines[1:])
        hypothesis = decode_authority(aligners, local_codes)
    if not (hypothesis and not hypothesis.issue) and any(
        _COMPANY_WORD.search(decode_greedy(frames).text) for frames in lines
    ):
        return None
    spans = (Span(reading.seal.build_polygon(), lines[0], page.ocr.spans[0].skew),)
    if hypothesis is None:
        return FieldPrediction(spans)
    if _measure_name_degrees(hypothesis.text, aligners[0]) < _MIN_NAME_DEGREES:
        hypothesis = mark_uncertain(hypothesis)
    if branches := list_missing_branches(hypothesis.text, local_codes):
        (inscription,) = recognize_images(recognizer, [patch.crop_line(_INSCRIPTION_RADII)], GREEN)
        hypothesis = append_branch(hypothesis, _build_aligner(inscription), branches)
    return FieldPrediction.from_hypothesis(spans, hypothesis)


def _find_typed_spans(label: Span, spans: Sequence[Span]) -> list[Span]:
    """Return the lines that are typed after `label`, or fused with it, in reading order."""
    match = _TYPED_LABEL.match(label.text)
    start = match.end() if match else len(label.text)
    parts = [label.slice_text(start, len(label.text))] if start < len(label.text) - 1 else []
    right = parts[0].left if parts else label.right
    parts += [
        span
        for span in spans
        if span is not label
        and -1 < (span.left - right) / label.height < _MAX_TYPED_GAP_HEIGHTS
        and abs(span.y - label.end_y) < _MAX_TYPED_OFFSET_HEIGHTS * label.height
        and _TYPED_NAME_PART.fullmatch(span.text)
        and not _DATE_OR_FOOTER.search(span.text)
    ]
    parts = sort_reading_order(parts)
    return parts if _TYPED_NAME_WORD.search("".join(span.text for span in parts)) else []


def _read_typed_name(
    recognizer: LineRecognizer, view: View, spans: Sequence[Span], local_codes: Collection[str]
) -> FieldPrediction | None:
    def decode_lines(*readings: Sequence[Frames]) -> Hypothesis | None:
        aligners = [
            Aligner([slot for frames in lines for slot in collect_slots(frames)])
            for lines in readings
        ]
        return decode_authority(aligners, local_codes)

    lines = [span.frames for span in spans]
    hypothesis = decode_lines(lines)
    if hypothesis is None or hypothesis.issue:
        polygons = [span.resize_polygon(1, np.full(2, _TYPED_MARGIN_HEIGHTS)) for span in spans]
        retried_lines = recognizer.recognize(view, polygons, [RED_SUPPRESSED] * len(spans))
        hypothesis = decode_lines(lines, retried_lines)
    return FieldPrediction.from_hypothesis(tuple(spans), hypothesis) if hypothesis else None


def _should_prefer_typed(typed: FieldPrediction, sealed: FieldPrediction | None) -> bool:
    if sealed is None or sealed.hypothesis is None:
        return True
    # The seal may cover the end of the typed name, such as a branch.
    is_truncated = sealed.text != typed.text and sealed.text.startswith(typed.text)
    return _is_certain(typed) and not is_truncated


def find_authority(
    recognizer: LineRecognizer,
    page: LabeledPage,
    seals: Iterable[SealReading],
    local_codes: Collection[str],
) -> AuthorityResult:
    """Select the authority's seal and read its name.

    Args:
        recognizer: Reads the unwrapped seal, and rereads a typed name.
        page: The license.
        seals: The seals that may be the authority's, the most probable first.
        local_codes: The division codes that the address and the credit code imply. They are a prior.

    Returns:
        The name in the seal, unless only the typed name is legible or certain.
    """
    label = find_authority_label(page.text_spans)
    sealed = None
    for reading in filter(
        None, (_read_seal(recognizer, page, seal, local_codes) for seal in seals)
    ):
        if reading.hypothesis:
            sealed = reading
            break
        sealed = sealed or reading
    typed = None
    if label and not _is_certain(sealed) and (spans := _find_typed_spans(label, page.text_spans)):
        typed = _read_typed_name(recognizer, page.ocr.view, spans, local_codes)
    prediction = typed if typed and _should_prefer_typed(typed, sealed) else sealed
    if prediction is None and label:
        prediction = FieldPrediction((label,))
    return AuthorityResult(prediction, sealed is not None)
