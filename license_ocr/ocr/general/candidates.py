"""Recognized lines that compete for the same pixels, and the choice among them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from ctpn_tf.joining import TextLine
from license_ocr.ocr.engine import OcrEngine
from license_ocr.ocr.general_recognition import GeneralLineRecognizer
from license_ocr.ocr.probing import map_polygon
from license_ocr.ocr.scoring import get_character_weights
from license_ocr.ocr.skew import SkewModel
from license_ocr.ocr.spans import Span
from license_ocr.ocr.views import View
from ocr_core.geometry import split_edges, transform_points
from ocr_core.samples import Array

_MIN_CONFIDENT_PROBABILITY = 0.9
# The minimum product of the detection score and the confidence, by the total character weight.
_THRESHOLD_WEIGHTS, _THRESHOLDS = (0.4, 1, 2, 5), (0.85, 0.7, 0.45, 0.3)
# Fences, windows and wheels are read as runs of these, or of any one character.
_SIMPLE_SHAPES = ("1IiLl|丨川山", "0Oo口〇日目回田圆", "一二三")
_MIN_SIMPLE_SHAPE_FRACTION, _SIMPLE_SHAPE_THRESHOLD = 0.75, 0.95
# A longer run of one character is kept only beside other text.
_MAX_RUN_LENGTH = 4
# Dot leaders and rules are printed runs, which say nothing about the rest of their line.
_LEADER = re.compile("[-.·_*=]{3,}")
# Other textures are read as a mix of those shapes, or as lines with few distinct characters.
_MAX_REPETITIVE_FRACTION, _MAX_COUNTED_LENGTH, _REPETITIVE_THRESHOLD = 0.35, 20, 0.8
# A short line needs only this product if a confident line of this weight and a similar height is
# within this distance, in line heights.
_SUPPORTED_THRESHOLD, _MIN_SUPPORT_WEIGHT, _MAX_SUPPORT_DISTANCE_HEIGHTS = 0.65, 3, 12
_MAX_SUPPORT_HEIGHT_RATIO = 1.5
_MAX_TIGHT_PITCH_HEIGHTS = 1.1
# Two lines conflict if they share this fraction of the smaller one's area, or of the worse one's
# characters.
_MAX_OVERLAP_FRACTION = 0.5


@dataclass(frozen=True, eq=False)
class Candidate:
    """A recognized line.

    Attributes:
        view: The view in which the line runs from left to right.
        span: The line, in the coordinates of `view`.
        detection_score: The detector's probability that the region is text.
    """

    view: View
    span: Span
    detection_score: float = 1.0

    @cached_property
    def _weights(self) -> Array:
        text = self.span.text
        return np.multiply(get_character_weights(text), [character.isalnum() for character in text])

    @cached_property
    def score(self) -> float:
        """The weighted number of characters that are probably right, less those that are not."""
        return float(self._weights @ (2 * self.span.transcript.confidences - 1))

    @property
    def probability(self) -> float:
        """The product of the detection score and the confidence, or 0 without a letter or digit."""
        return self.detection_score * self.span.confidence if self._weights.any() else 0

    @cached_property
    def texture_threshold(self) -> float:
        """The `probability` that this needs because a texture is read as such text, or else 0."""
        text = _LEADER.sub("", self.span.text)
        run_length = max(map(text.count, text), default=0)
        is_run = run_length > max(1, _MIN_SIMPLE_SHAPE_FRACTION * len(text))
        if is_run and run_length > _MAX_RUN_LENGTH:
            return 1
        shape_counts = [sum(map(text.count, shapes)) for shapes in _SIMPLE_SHAPES]
        min_shape_count = _MIN_SIMPLE_SHAPE_FRACTION * np.count_nonzero(self._weights)
        if is_run or max(shape_counts) >= min_shape_count:
            return _SIMPLE_SHAPE_THRESHOLD
        max_distinct_count = _MAX_REPETITIVE_FRACTION * min(len(text), _MAX_COUNTED_LENGTH)
        if sum(shape_counts) >= min_shape_count or len(set(text)) < max_distinct_count:
            return _REPETITIVE_THRESHOLD
        return 0

    @cached_property
    def is_plausible(self) -> bool:
        """Whether this is text rather than a texture. A shorter line needs more confidence."""
        threshold = np.interp(self._weights.sum(), _THRESHOLD_WEIGHTS, _THRESHOLDS)
        return bool(self.probability > max(threshold, self.texture_threshold))

    @property
    def is_tight(self) -> bool:
        """Whether it has several closely spaced characters, unlike a cut across other lines."""
        count, span = len(self.span.text), self.span
        return count > 1 and span.width < _MAX_TIGHT_PITCH_HEIGHTS * span.height * count

    def supports(self, other: Candidate) -> bool:
        """Return True if this is a long, confident line near `other` and of a similar height."""
        if self.view is not other.view or self.score < _MIN_SUPPORT_WEIGHT or not self.is_confident:
            return False
        low, high = sorted((self.span.height, other.span.height))
        distance = np.hypot(*(self.span.polygon - other.span.polygon.mean(0)).T).min()
        return bool(
            high < _MAX_SUPPORT_HEIGHT_RATIO * low
            and distance < _MAX_SUPPORT_DISTANCE_HEIGHTS * low
        )

    @property
    def is_confident(self) -> bool:
        """Whether another detection of the same line is not worth recognizing."""
        return self.is_plausible and self.span.confidence > _MIN_CONFIDENT_PROBABILITY

    @cached_property
    def input_polygon(self) -> Array:
        """The polygon in the input's pixels."""
        return transform_points(self.span.polygon, self.view.to_input)

    @property
    def character_centers(self) -> Array:
        """The center of each character, in the input's pixels."""
        centerline = np.mean(split_edges(self.input_polygon), 0)
        knots, positions = np.linspace(0, 1, len(centerline)), self.span.transcript.positions
        return np.stack([np.interp(positions, knots, axis) for axis in centerline.T], 1)


def disable_stretched_rereads(engine: OcrEngine) -> OcrEngine:
    """Return `engine` without the rereading of weak lines, for lines that are probably not text."""
    if not isinstance(engine.recognizer, GeneralLineRecognizer):
        return engine
    return replace(engine, recognizer=replace(engine.recognizer, rereads_stretched=False))


def recognize_candidates(
    engine: OcrEngine, view: View, lines: Sequence[TextLine]
) -> list[Candidate]:
    """Return a candidate for each of `lines`, which are in the coordinates of `view`."""
    spans = engine.recognize_spans(view, [line.polygon for line in lines], SkewModel())
    return [Candidate(view, span, line.score) for span, line in zip(spans, lines, strict=True)]


def flip_lines(view: View, lines: Sequence[TextLine]) -> tuple[View, list[TextLine]]:
    """Return `view` rotated by 180 degrees, and `lines` as lines of that view."""
    flipped = view.rotate(180)
    return flipped, [
        TextLine(map_polygon(line.polygon, view, flipped), line.score) for line in lines
    ]


class RegionIndex:
    """A growing set of polygons, for queries of overlap."""

    def __init__(self, polygons: Sequence[Array] = ()) -> None:
        self._hulls: list[Array] = []
        self._bounds = np.empty((0, 2, 2), np.float32)
        for polygon in polygons:
            self.add(polygon)

    def add(self, polygon: Array) -> None:
        """Add the convex hull of `polygon`."""
        self._hulls.append(cv2.convexHull(polygon))
        self._bounds = np.append(self._bounds, [[polygon.min(0), polygon.max(0)]], 0)

    def _find_nearby(self, polygon: Array) -> list[Array]:
        is_near = (self._bounds[:, 0] < polygon.max(0)) & (self._bounds[:, 1] > polygon.min(0))
        return [self._hulls[index] for index in np.flatnonzero(is_near.all(1))]

    def find_overlaps(self, polygon: Array) -> Iterator[tuple[float, float]]:
        """Yield each overlap's area, as fractions of the areas of `polygon` and of the member."""
        hull = cv2.convexHull(polygon)
        for member in self._find_nearby(polygon):
            if (area := cv2.intersectConvexConvex(hull, member)[0]) > 0:
                yield area / max(cv2.contourArea(hull), 1), area / max(cv2.contourArea(member), 1)

    def conflicts_with(self, candidate: Candidate) -> bool:
        """Return True if `candidate` shares much of its area or its characters with members."""
        polygon = candidate.input_polygon
        if not (members := self._find_nearby(polygon)):
            return False
        is_covered = [
            any(cv2.pointPolygonTest(member, center, False) >= 0 for member in members)
            for center in candidate.character_centers.tolist()
        ]
        fractions = [np.mean(is_covered), *map(max, self.find_overlaps(polygon))]
        return bool(max(fractions) >= _MAX_OVERLAP_FRACTION)

    def measure_coverage(self, polygon: Array) -> float:
        """Return the fraction of the area of `polygon` that the members cover, if disjoint."""
        return sum(fraction for fraction, _ in self.find_overlaps(polygon))


def select_candidates(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Return the plausible `candidates` that do not lie on better ones, best first."""
    selected: list[Candidate] = []
    index = RegionIndex()
    for candidate in sorted(candidates, key=lambda candidate: -candidate.score):
        if not candidate.is_plausible and not (
            candidate.probability > _SUPPORTED_THRESHOLD
            and any(other.supports(candidate) for other in selected)
        ):
            continue
        if not index.conflicts_with(candidate):
            selected.append(candidate)
            index.add(candidate.input_polygon)
    return selected
