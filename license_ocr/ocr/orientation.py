"""The search for the view in which a page's text is upright and at a readable scale."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median

import cv2
import numpy as np

from license_ocr.ocr.engine import OcrEngine
from license_ocr.ocr.probing import count_expected_characters, is_legible
from license_ocr.ocr.rectification import (
    estimate_page_region,
    estimate_text_angle,
    find_page_corners,
)
from license_ocr.ocr.result import OcrResult
from license_ocr.ocr.scoring import TextScore
from license_ocr.ocr.views import View
from ocr_core.samples import Array

# The line heights, in the detector's pixels, at which detection is reliable.
MIN_LINE_HEIGHT_PX, IDEAL_LINE_HEIGHT_PX, MAX_LINE_HEIGHT_PX = 16.0, 27.0, 52.0
MAX_SKEW_DEGREES = 4.5

# A narrower view is a line or two, and cannot contain a document.
_MIN_VIEW_SIDE_PX = 64
# A later candidate must exceed the best score by this factor.
_MIN_IMPROVEMENT_RATIO = 1.2
# A view with no lines is blank if its thumbnail's standard deviation is under this.
_MAX_BLANK_DEVIATION = 2
_THUMBNAIL_SIDE_PX = 640
# A sheet that covers less of the view than this is read on its own.
_SMALL_SHEET_AREA_FRACTION = 0.3
# A probe needs only a few large lines, so they are detected as if the long side were this.
_PROBE_SIDE_PX = 768
# The directions with the most text are also tried mirrored and magnified.
_RETRIED_DIRECTION_COUNT = 2
_MIN_MIRRORED_CHARACTER_COUNT = 10
# A view with a longer side is also read at twice the scale.
_MIN_MAGNIFIED_SIDE_PX = 1400
_MIN_MAGNIFIED_CHARACTER_COUNT = 3

# The rectified view is kept if it has this fraction of the previous score.
_MIN_RECTIFIED_SCORE_RATIO = 0.9
_PAGE_MARGIN_HEIGHTS = 24
_MAX_RECTIFIED_SCALE = 4
# A multiple of the detector's usual long side.
_MAX_RECTIFIED_SIDE_RATIO = 3.2
# Lines lower than the recognizer's input, in image pixels, need a higher-resolution decode.
_MIN_SOURCE_LINE_HEIGHT_PX = 32


def _is_blank(view: View) -> bool:
    deviations = cv2.meanStdDev(view.render_to_fit(_THUMBNAIL_SIDE_PX))[1]
    return bool(deviations.max() < _MAX_BLANK_DEVIATION)


@dataclass(frozen=True)
class _Detection:
    """The lines that run horizontally in `view`, in either direction, for probes.

    A legible view is detected again, at `scale`.
    """

    engine: OcrEngine
    view: View
    scale: float
    polygons: Sequence[Array]

    @classmethod
    def run(cls, engine: OcrEngine, view: View, scale: float | None) -> _Detection:
        scale = scale or engine.get_default_scale(view)
        ratio = min(_PROBE_SIDE_PX / engine.detector.config.long_side, 1)
        return cls(engine, view, scale, engine.detect_lines(view, ratio * scale))

    @property
    def character_count(self) -> float:
        return count_expected_characters(self.polygons)

    def read_if_legible(self, *targets: View) -> Iterator[OcrResult]:
        """Yield the OCR result of each of `targets`, copies of `view`, that passes a probe."""
        for target in targets:
            if is_legible(self.engine, self.view, self.polygons, target):
                yield self.engine.run_ocr(target, self.scale)

    def read_both_directions(self) -> Iterator[OcrResult]:
        return self.read_if_legible(self.view, self.view.rotate(180))


def _generate_sheet_candidates(engine: OcrEngine, view: View) -> Iterator[OcrResult]:
    """Yield the legible rotations of a sheet that covers only a small part of `view`."""
    corners = find_page_corners(view)
    max_area = _SMALL_SHEET_AREA_FRACTION * view.size.prod()
    if corners is not None and cv2.contourArea(corners.astype(np.float32)) < max_area:
        sheet = view.rectify(corners).load_high_resolution()
        for angle in (0, 90):
            yield from _Detection.run(engine, sheet.rotate(angle), None).read_both_directions()


def _estimate_line_angles(engine: OcrEngine, view: View) -> list[float]:
    """Return the rotations, modulo 180 degrees, that may level the lines, most probable first."""
    # The sides of a border also form rows, so the estimate holds only modulo 90 degrees.
    text_angle = estimate_text_angle(view, engine.channel)
    skew = (text_angle + 45) % 90 - 45
    right_angles = [90.0, 0.0] if round((text_angle - skew) / 90) % 2 else [0.0, 90.0]
    if abs(skew) <= MAX_SKEW_DEGREES:
        return right_angles
    # The estimated skew may be that of a watermark, so unskewed rotations follow.
    return [text_angle, text_angle + 90, 0, 90]


def _generate_candidates(engine: OcrEngine, view: View, scale: float | None) -> Iterator[OcrResult]:
    """Yield OCR results for transformed views, the most probable orientation first.

    After the first, a view is recognized in full only if a probe of its largest lines is legible.
    """
    yield (first := engine.run_ocr(view, scale))
    if not first.spans and _is_blank(view):
        return
    yield from _generate_sheet_candidates(engine, view)

    detections = []
    for angle in _estimate_line_angles(engine, view):
        if angle:
            detection = _Detection.run(engine, view.rotate(angle), scale)
            yield from detection.read_both_directions()
        else:
            detection = _Detection(engine, view, first.scale, [s.polygon for s in first.spans])
            yield from detection.read_if_legible(view.rotate(180))
        detections.append(detection)

    detections.sort(key=lambda detection: -detection.character_count)
    detections = detections[:_RETRIED_DIRECTION_COUNT]
    # A wrong EXIF tag or a front camera mirrors the page: lines are detected but not recognized.
    for detection in detections:
        if detection.character_count > _MIN_MIRRORED_CHARACTER_COUNT:
            mirrored = detection.view.mirror()
            yield from detection.read_if_legible(mirrored, mirrored.rotate(180))

    # With the default scale, only the headings of a large view may be large enough to detect.
    if scale is None and view.size.max() > _MIN_MAGNIFIED_SIDE_PX:
        for detection in detections:
            if detection.character_count > _MIN_MAGNIFIED_CHARACTER_COUNT:
                magnified = _Detection.run(engine, detection.view, 2 * first.scale)
                yield from magnified.read_both_directions()


def _run_rectified_ocr(engine: OcrEngine, score: TextScore) -> OcrResult | None:
    """Read the page alone, deskewed and at the ideal scale. Return None if that is unnecessary."""
    ocr = score.ocr
    spans, view = ocr.legible_spans, ocr.view
    if not spans:
        return None
    rows = score.anchors or spans
    height = median(row.height for row in rows)
    slopes = (spans[0].skew.get_slope(row.y) for row in rows)
    skew = math.degrees(math.atan(max(map(abs, slopes))))
    if skew < MAX_SKEW_DEGREES and MIN_LINE_HEIGHT_PX < height * ocr.scale < MAX_LINE_HEIGHT_PX:
        return None
    view = view.rectify(estimate_page_region(view, spans, _PAGE_MARGIN_HEIGHTS * height))
    max_scale = _MAX_RECTIFIED_SIDE_RATIO * engine.detector.config.long_side / view.size.max()
    if height * view.resolution < _MIN_SOURCE_LINE_HEIGHT_PX:
        view = view.load_high_resolution()
    return engine.run_ocr(view, min(IDEAL_LINE_HEIGHT_PX / height, max_scale, _MAX_RECTIFIED_SCALE))


def find_orientation[Score: TextScore](
    engine: OcrEngine, view: View, scorer: Callable[[OcrResult], Score], scale: float | None = None
) -> Score:
    """Run OCR on transformed copies of `view` until one is conclusive.

    An upright page of ordinary size takes one OCR pass.

    Args:
        engine: The detector, the recognizer and the channel.
        view: The page.
        scorer: `TextScore` for general text, or a subclass.
        scale: The detector's pixels per unit of view length. By default each view is fitted to
            the detector's long side.

    Returns:
        The best score, whose `ocr` has the view and its spans.
    """
    if view.size.min() < _MIN_VIEW_SIDE_PX:
        return scorer(OcrResult(view, (), 1))
    best = None
    for candidate in map(scorer, _generate_candidates(engine, view, scale)):
        if best is None or candidate.value > best.value * _MIN_IMPROVEMENT_RATIO:
            best = candidate
        if candidate.is_conclusive:
            break
    assert best is not None
    if rectified_ocr := _run_rectified_ocr(engine, best):
        rectified = scorer(rectified_ocr)
        if rectified.value > _MIN_RECTIFIED_SCORE_RATIO * best.value:
            return rectified
    return best
