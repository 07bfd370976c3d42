"""The entry point of general OCR, which reads an image without knowledge of its layout."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ctpn_tf.joining import TextLine
from license_ocr.ocr.engine import OcrEngine
from license_ocr.ocr.general.candidates import (
    Candidate,
    RegionIndex,
    disable_stretched_rereads,
    flip_lines,
    recognize_candidates,
    select_candidates,
)
from license_ocr.ocr.general.columns import COLUMN_DEGREES, build_column_engine
from license_ocr.ocr.general.detection import (
    detect_at_all_sizes,
    get_base_scale,
    magnify_small_lines,
)
from license_ocr.ocr.general.ordering import sort_blocks
from license_ocr.ocr.general.rotation import find_rotation
from license_ocr.ocr.general.spaces import restore_spaces
from license_ocr.ocr.orientation import MAX_SKEW_DEGREES
from license_ocr.ocr.overlaps import resolve_overlaps
from license_ocr.ocr.result import OcrResult
from license_ocr.ocr.scoring import TextScore
from license_ocr.ocr.single_line import may_be_single_line, recognize_single_line
from license_ocr.ocr.skew import SkewModel
from license_ocr.ocr.spans import Span
from license_ocr.ocr.tiling import is_uniform
from license_ocr.ocr.views import View
from ocr_core.geometry import measure_line, transform_points
from ocr_core.samples import Array, build_rectangle

_MIN_VIEW_SIDE_PX = 6
# Vertical text is rarely small, so it is detected at this fraction of the base scale.
_COLUMN_SCALE_RATIO = 0.55
_MIN_COLUMN_LENGTH_HEIGHTS = 1.5
# A line is not recognized if this fraction of it lies on confidently recognized lines.
_MAX_COVERED_ROW_FRACTION, _MAX_COVERED_COLUMN_FRACTION = 0.8, 0.4
# Overlapping detections at two scales share at least this fraction of the smaller one's area.
_MIN_DUPLICATE_FRACTION = 0.5
# A crop's other reading directions, and its detected lines, must exceed its score by this factor
# and this many characters.
_MIN_IMPROVEMENT_RATIO, _MIN_IMPROVEMENT = 1.25, 1
_CONCLUSIVE_CONFIDENCE = 0.98
_MIN_CROP_CONFIDENCE, _MIN_CROP_CHARACTERS_PER_HEIGHT = 0.3, 0.4
# In confidently recognized characters.
_MIN_HINT_SCORE = 6
# In such characters per line height of length. Rows across vertical text have fewer.
_MIN_UPRIGHT_DENSITY = 0.9


@dataclass(frozen=True, eq=False)
class GeneralLine:
    """A line's text, its mean character probability, and its polygon in the page's view."""

    text: str
    confidence: float
    polygon: Array


@dataclass(frozen=True, eq=False)
class GeneralText:
    """The text of an image.

    Attributes:
        view: The upright image, which is the coordinate frame of `lines`.
        lines: The lines in reading order.
    """

    view: View
    lines: tuple[GeneralLine, ...] = ()


def _align_view(view: View, ocr: OcrResult) -> View:
    """Return the whole of `view`, rotated and mirrored so that the rows of `ocr` are upright."""
    center, slope = ocr.view.size / 2, ocr.spans[0].skew.slope
    origin, right, down = ocr.view.map_points(center + [[0, 0], [100, 100 * slope], [0, 100]], view)
    (x, y), (down_x, down_y) = right - origin, down - origin
    degrees = -math.degrees(math.atan2(y, x))
    if abs(degrees - (right_angle := 90 * round(degrees / 90))) < MAX_SKEW_DEGREES:
        degrees = right_angle
    is_mirrored = x * down_y < y * down_x
    return view.rotate(degrees + 180).mirror() if is_mirrored else view.rotate(degrees)


def _index_confident(candidates: Iterable[Candidate]) -> RegionIndex:
    return RegionIndex([item.input_polygon for item in candidates if item.is_confident])


def _select_uncovered(
    view: View, lines: Sequence[TextLine], candidates: Iterable[Candidate], max_fraction: float
) -> list[TextLine]:
    """Return the `lines` of which the confident `candidates` cover less than `max_fraction`."""
    index = _index_confident(candidates)
    return [
        line
        for line in lines
        if index.measure_coverage(transform_points(line.polygon, view.to_input)) < max_fraction
    ]


def _recognize_rows(engine: OcrEngine, view: View, lines: Sequence[TextLine]) -> list[Candidate]:
    """Recognize `lines`. One that overlaps a longer one is skipped if that is read confidently."""
    distinct, duplicates, index = [], [], RegionIndex()
    for line in sorted(lines, key=lambda line: -line.score * measure_line(line.polygon)[0]):
        if any(max(pair) > _MIN_DUPLICATE_FRACTION for pair in index.find_overlaps(line.polygon)):
            duplicates.append(line)
        else:
            distinct.append(line)
            index.add(line.polygon)
    candidates = recognize_candidates(engine, view, distinct)
    duplicates = _select_uncovered(view, duplicates, candidates, _MAX_COVERED_ROW_FRACTION)
    return candidates + recognize_candidates(engine, view, duplicates)


def _detect_columns(engine: OcrEngine, view: View, scale: float) -> list[TextLine]:
    """Return the vertical lines of `view`, in that view rotated by COLUMN_DEGREES."""
    lines = detect_at_all_sizes(engine, view.rotate(COLUMN_DEGREES), _COLUMN_SCALE_RATIO * scale)
    return [
        line
        for line in lines
        if np.divide(*measure_line(line.polygon)) > _MIN_COLUMN_LENGTH_HEIGHTS
    ]


def _recognize_columns(
    engine: OcrEngine, view: View, lines: Sequence[TextLine], rows: Sequence[Candidate]
) -> list[Candidate]:
    """Recognize the `lines` beside `rows` as columns, or else as sideways rows."""
    view, tight_rows = view.rotate(COLUMN_DEGREES), [row for row in rows if row.is_tight]
    columns: list[Candidate] = []
    for line_engine, (target, target_lines) in (
        (build_column_engine(engine), (view, lines)),
        (engine, (view, lines)),
        (engine, flip_lines(view, lines)),
    ):
        finished = [*tight_rows, *(column for column in columns if column.is_tight)]
        remaining = _select_uncovered(target, target_lines, finished, _MAX_COVERED_COLUMN_FRACTION)
        columns += recognize_candidates(line_engine, target, remaining)
    index = _index_confident(row for row in rows if len(row.span.text) > 1)
    return [
        column
        for column in columns
        if column.is_confident
        and len(column.span.text) > 1
        and (
            column.is_tight
            or index.measure_coverage(column.input_polygon) < _MAX_COVERED_COLUMN_FRACTION
        )
    ]


def _read_page(engine: OcrEngine, view: View, is_upright: bool) -> tuple[View, list[Candidate]]:
    """Return the rotation of `view` in which most lines are rows, and all lines."""
    scale, unstretched_engine = get_base_scale(view), disable_stretched_rereads(engine)
    rows, columns = detect_at_all_sizes(engine, view, scale), _detect_columns(engine, view, scale)
    if not is_upright and (degrees := find_rotation(unstretched_engine, view, rows, columns)):
        return _read_page(engine, view.rotate(degrees), is_upright=True)
    candidates = _recognize_rows(engine, view, magnify_small_lines(engine, view, rows, scale))
    candidates += _recognize_columns(unstretched_engine, view, columns, candidates)
    return view, select_candidates(candidates)


def _fills_crop(candidate: Candidate) -> bool:
    """Return True if `candidate` is evidently a line that a user cropped, although it is unclear."""
    span = candidate.span
    return (
        not candidate.texture_threshold
        and candidate.probability > _MIN_CROP_CONFIDENCE
        and len(span.text) > max(1, _MIN_CROP_CHARACTERS_PER_HEIGHT * span.width / span.height)
    )


def _is_improvement(score: float, crop: Candidate) -> bool:
    return score > _MIN_IMPROVEMENT_RATIO * max(crop.score, 0) + _MIN_IMPROVEMENT


def _read_crop(engine: OcrEngine, view: View) -> tuple[View, Candidate] | None:
    """Return the upright rotation of `view`, and the whole of it as one line, if that is legible."""
    best = None
    for line_engine, page_degrees, line_degrees in (
        (engine, 0, 0),
        (engine, 180, 180),
        (build_column_engine(engine), 0, COLUMN_DEGREES),
        (engine, 270, 270),
        (engine, 90, 90),
    ):
        target = view.rotate(line_degrees)
        if may_be_single_line(target) and (span := recognize_single_line(line_engine, target)):
            candidate = Candidate(target, span)
            if page_degrees:
                is_accepted = candidate.is_confident
            else:
                is_accepted = candidate.is_plausible or _fills_crop(candidate)
            if is_accepted and (not best or _is_improvement(candidate.score, best[1])):
                best = target if page_degrees == line_degrees else view, candidate
                if span.confidence > _CONCLUSIVE_CONFIDENCE:
                    break
    return best


def _build_lines(
    engine: OcrEngine, view: View, candidates: Sequence[Candidate]
) -> tuple[GeneralLine, ...]:
    """Return `candidates` in reading order.

    Among rows, a vertical line is ordered by its top end. If most text is vertical, the order is
    from right to left.
    """
    rows = [item.span for item in candidates if item.view is view]
    skew = SkewModel.fit([span.polygon for span in rows])
    lines = {}

    def add_line(position: Span, line_view: View, span: Span) -> None:
        text = restore_spaces(line_view, span, engine.channel)
        lines[position] = GeneralLine(
            text, span.confidence, line_view.map_points(span.polygon, view)
        )

    for span in resolve_overlaps([replace(span, skew=skew) for span in rows]):
        add_line(span, view, span)
    for item in candidates:
        if item.view is not view:
            corner = item.view.map_points(item.span.polygon, view).min(0)
            square = build_rectangle(*corner, *corner + item.span.height)
            add_line(Span(square, item.span.frames, skew), item.view, item.span)
    if sum(item.score * (1 if item.view is view else -1) for item in candidates) < 0:
        return tuple(sorted(lines.values(), key=lambda line: -line.polygon[:, 0].mean()))
    return tuple(lines[span] for span in sort_blocks(list(lines)))


def read_general_text(engine: OcrEngine, view: View, hint: OcrResult | None = None) -> GeneralText:
    """Read all text of `view`, in any size, color and quarter turn.

    Args:
        engine: The general detector and recognizer, and a channel that suits any color.
        view: The whole image.
        hint: An earlier result for the same image. If it is legible, it gives the orientation.
    """
    if view.size.min() < _MIN_VIEW_SIDE_PX or is_uniform(view):
        return GeneralText(view)
    crop = _read_crop(engine, view)
    if hint and (score := TextScore(hint)).value > _MIN_HINT_SCORE:
        is_upright = score.value > _MIN_UPRIGHT_DENSITY * hint.expected_character_count
        page_view, candidates = _read_page(engine, _align_view(view, hint), is_upright)
    else:
        page_view, candidates = _read_page(engine, view, is_upright=False)
    page_score = sum(item.score for item in candidates)
    if crop and not _is_improvement(page_score, crop[1]):
        page_view, candidates = crop[0], [crop[1]]
    if not candidates:
        return GeneralText(view)
    return GeneralText(page_view, _build_lines(engine, page_view, candidates))
