"""The search for the issue date, which has no label and is usually covered by the seal.

A constant that ends in `_HEIGHTS` is a multiple of the line height, and one that ends in
`_PITCHES` is a multiple of the distance between the digits of the year.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from license_ocr.extraction.date_decoding import decode_date, segment_date
from license_ocr.extraction.date_prior import DatePrior
from license_ocr.extraction.labels import Label, LabeledPage
from license_ocr.extraction.predictions import (
    MAX_ALTERNATIVE_COUNT,
    FieldPrediction,
    Hypothesis,
    Predictions,
)
from license_ocr.extraction.seal_search import find_authority_label
from license_ocr.ocr.channels import RED_SUPPRESSED, Channel
from license_ocr.ocr.engine import OcrEngine
from license_ocr.ocr.spans import Span, collect_row
from license_ocr.ocr.views import View
from license_ocr.schema.formats import CHINESE_DATE_NUMERALS
from ocr_core.samples import Array

_DATE_CHARACTER = re.compile(f"[0-9{CHINESE_DATE_NUMERALS}年月日]")
_OTHER_DATE_MARK = re.compile("[-/:至度]")
_YEAR_START = re.compile("(?:19|20)[0-9]|一九|二[〇零0]")
_DATE_END = re.compile("月.{1,3}日$")

# The region that is searched, and the spans in it that may be parts of the date.
_MIN_LABEL_DISTANCE_HEIGHTS = 5
_AUTHORITY_MARGIN_HEIGHTS = 2
_MAX_FRAGMENT_LENGTH = 15
_MIN_DATE_CHARACTER_FRACTION = 0.6
_MAX_FRAGMENT_GAP_HEIGHTS = 5
_MAX_ROW_COUNT = 2
# The region that is detected again, around the authority's label or the lowest fragment.
_REGION_LEFT_HEIGHTS, _REGION_RIGHT_HEIGHTS = 10, 14
_REGION_HEIGHTS, _REGION_OFFSET_HEIGHTS = 14, 2

# The extent of a straight crop: from the start of the year if it is known, else from the fragment.
_CROP_MARGIN_PITCHES, _ARABIC_DATE_PITCHES, _CHINESE_DATE_PITCHES = 1.2, 28, 19
_MIN_PITCH_HEIGHTS = 0.25
_CROP_LEFT_HEIGHTS, _CROP_RIGHT_HEIGHTS = 8, 6
# The crop ends this far after a fragment that contains the end of the date.
_CROP_END_MARGIN_HEIGHTS = 1

_PROBABILITY_MARGIN = 0.1
# The confidence that ends the vote after several ballots, and after one of a single span.
_CONCLUSIVE_CONFIDENCE, _CONCLUSIVE_SINGLE_CONFIDENCE = 0.93, 0.98


@dataclass(frozen=True)
class _CropVariant:
    height_ratio: float
    offset_heights: float = 0
    # None selects the engine's channel.
    channel: Channel | None = None


# The crops of each round are recognized only if the previous rounds were inconclusive.
_CROP_ROUNDS = (
    (_CropVariant(1, 0, RED_SUPPRESSED), _CropVariant(0.8)),
    (_CropVariant(1.25), _CropVariant(0.9, -0.2, RED_SUPPRESSED), _CropVariant(0.9, 0.2)),
)


@dataclass(frozen=True)
class _Ballot:
    """The probability of each date according to one crop, and the spans that it was read from."""

    dates: dict[str, float]
    spans: tuple[Span, ...]


@dataclass(frozen=True)
class _SearchRegion:
    """The area right of `left` and below `top`, and the label 登记机关 if it was found."""

    left: float
    top: float
    authority_label: Span | None = None

    @classmethod
    def locate(cls, labels: Sequence[Label], spans: Sequence[Span]) -> _SearchRegion:
        labels = [label for label in labels if not label.is_code]
        left = min(label.right for label in labels) + _MIN_LABEL_DISTANCE_HEIGHTS * labels[0].height
        if span := find_authority_label(spans):
            margin = _AUTHORITY_MARGIN_HEIGHTS * span.height
            return cls(max(left, span.left - margin), span.y - margin, span)
        return cls(left, sorted(label.y for label in labels)[len(labels) // 2])

    def select_fragments(self, spans: Sequence[Span]) -> list[Span]:
        return [
            span
            for span in spans
            if span.left > self.left
            and span.y > self.top
            and len(span.text) <= _MAX_FRAGMENT_LENGTH
            and len(_DATE_CHARACTER.findall(span.text))
            >= _MIN_DATE_CHARACTER_FRACTION * len(span.text)
            and not _OTHER_DATE_MARK.search(span.text)
        ]


def _build_crop_polygon(fragment: Span, variant: _CropVariant) -> Array:
    """Return a straight crop of the row, since a detected line may end early or drift off it."""
    height = fragment.height
    left = fragment.left - _CROP_LEFT_HEIGHTS * height
    right = fragment.right + _CROP_RIGHT_HEIGHTS * height
    if year := _YEAR_START.search(fragment.text):
        xs = fragment.character_xs[year.start() : year.end()]
        pitch = max((xs[-1] - xs[0]) / (len(xs) - 1), _MIN_PITCH_HEIGHTS * height)
        length = _ARABIC_DATE_PITCHES if year[0].isascii() else _CHINESE_DATE_PITCHES
        left, right = xs[0] - _CROP_MARGIN_PITCHES * pitch, xs[0] + pitch * length
    if _DATE_END.search(fragment.text):
        right = min(right, fragment.right + _CROP_END_MARGIN_HEIGHTS * height)
    return fragment.build_row_polygon(
        left, right, variant.height_ratio * height, variant.offset_heights * height
    )


def _generate_rounds(
    engine: OcrEngine, view: View, fragments: Sequence[Span]
) -> Iterator[list[_Ballot]]:
    starts = [span for span in fragments if _YEAR_START.search(span.text)] or fragments
    for start in sorted(starts, key=lambda span: -len(span.text.strip("年月日")))[:_MAX_ROW_COUNT]:
        row = collect_row(start, fragments, _MAX_FRAGMENT_GAP_HEIGHTS)
        yield [_Ballot(decode_date(row), tuple(row))]
        for variants in _CROP_ROUNDS:
            polygons = [_build_crop_polygon(start, variant) for variant in variants]
            channels = [variant.channel or engine.channel for variant in variants]
            lines = engine.recognizer.recognize(view, polygons, channels)
            spans = [
                Span(polygon, frames, start.skew)
                for polygon, frames in zip(polygons, lines, strict=True)
            ]
            yield [
                _Ballot(
                    decode_date([span]),
                    (span.slice_x(segments.boundaries[0], segments.boundaries[-1]),),
                )
                for span in spans
                if (segments := segment_date([span]))
            ]


def _count_votes(rounds: Iterable[list[_Ballot]], prior: DatePrior) -> FieldPrediction | None:
    """Consume `rounds` until one date is conclusive, and return the best date so far."""
    votes: dict[str, float] = defaultdict(float)
    ballots: list[_Ballot] = []
    prediction = None
    for new_ballots in rounds:
        ballots += new_ballots
        for ballot in new_ballots:
            for text, probability in ballot.dates.items():
                votes[text] += probability * prior.get_odds(text)
        if not votes:
            continue
        text, *alternatives = sorted(votes, key=votes.__getitem__, reverse=True)
        best = max(ballots, key=lambda ballot: ballot.dates.get(text, 0))
        confidence = (
            votes[text]
            / sum(votes.values())
            * min(best.dates.get(text, 0) + _PROBABILITY_MARGIN, 1)
        )
        hypothesis = Hypothesis(text, confidence, tuple(alternatives[:MAX_ALTERNATIVE_COUNT]))
        prediction = FieldPrediction(best.spans, hypothesis)
        if len(ballots) > 1 and confidence > _CONCLUSIVE_CONFIDENCE:
            break
        # Fragments may overlap, so a single ballot of several spans is never conclusive.
        if len(best.spans) == 1 and confidence > _CONCLUSIVE_SINGLE_CONFIDENCE:
            break
    return prediction


def _detect_without_seal(engine: OcrEngine, page: LabeledPage, reference: Span) -> list[Span]:
    height = page.labels[0].height
    polygon = reference.build_row_polygon(
        reference.left - _REGION_LEFT_HEIGHTS * height,
        reference.right + _REGION_RIGHT_HEIGHTS * height,
        _REGION_HEIGHTS * height,
        _REGION_OFFSET_HEIGHTS * height,
    )
    return engine.run_ocr_in_region(page.ocr, polygon, RED_SUPPRESSED)


def find_issue_date(
    engine: OcrEngine,
    page: LabeledPage,
    unassigned_spans: Sequence[Span],
    predictions: Predictions,
) -> FieldPrediction | None:
    """Find and decode the issue date.

    Args:
        engine: Recognizes further crops.
        page: The license.
        unassigned_spans: The text of `page` that belongs to no other field.
        predictions: The other fields, which are a prior.

    Returns:
        The prediction, which has no hypothesis if the date is unreadable, or None if the page
        shows no sign of a date.
    """
    view, prior = page.ocr.view, DatePrior.from_predictions(predictions)
    region = _SearchRegion.locate(page.labels, unassigned_spans)
    fragments = region.select_fragments(unassigned_spans)
    if prediction := _count_votes(_generate_rounds(engine, view, fragments), prior):
        return prediction
    reference = region.authority_label or max(fragments, key=lambda span: span.y, default=None)
    if reference is None:
        return None
    other_values = [
        span for span in page.text_spans if span not in unassigned_spans or "至" in span.text
    ]
    fragments = [
        span
        for span in region.select_fragments(_detect_without_seal(engine, page, reference))
        if not any(value.contains_center(span) for value in other_values)
    ]
    if prediction := _count_votes(_generate_rounds(engine, view, fragments), prior):
        return prediction
    marker = region.authority_label or next((span for span in fragments if "年" in span.text), None)
    return FieldPrediction((marker,)) if marker else None
