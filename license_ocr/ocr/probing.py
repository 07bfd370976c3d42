"""A cheap test of a view's orientation: recognition of the starts of a few detected lines.

Lines are detected at the same positions whether they are upright, upside down or mirrored, so one
detection serves all of these.
"""

import math
from collections.abc import Sequence

import numpy as np

from license_ocr.ocr.engine import OcrEngine
from license_ocr.ocr.scoring import count_confident_characters
from license_ocr.ocr.skew import SkewModel
from license_ocr.ocr.views import View
from ocr_core.geometry import measure_line, split_edges
from ocr_core.samples import Array

_PROBE_LINE_COUNT = 6
# Points per edge. A detected polygon has one about every five line heights.
_PROBE_POINT_COUNT = 3
# A legible view has this many confident characters, and this fraction of those that fit its lines.
_MIN_CHARACTER_COUNT, _MIN_LEGIBLE_FRACTION = 2.5, 0.2
# One line suffices if this fraction of its characters is confident.
_MIN_CLEAR_FRACTION = 0.6


def map_polygon(polygon: Array, view: View, target: View) -> Array:
    """Return a line `polygon` of `view` as a line of `target`, a flipped or mirrored copy of it."""
    top, bottom = split_edges(view.map_points(polygon, target))
    if top[0, 1] > bottom[0, 1]:
        top, bottom = bottom, top
    if top[0, 0] > top[-1, 0]:
        top, bottom = top[::-1], bottom[::-1]
    return np.concatenate([top, bottom[::-1]])


def truncate_polygon(polygon: Array, point_count: int) -> Array:
    """Return the start of a line, with at most `point_count` points on each edge."""
    top, bottom = split_edges(polygon)
    return np.concatenate([top[:point_count], bottom[:point_count][::-1]])


def count_expected_characters(polygons: Sequence[Array]) -> float:
    """Return the total length of `polygons` in line heights."""
    return sum(length / max(height, 1) for length, height in map(measure_line, polygons))


def select_probes(polygons: Sequence[Array], count: int) -> list[Array]:
    """Return the starts of the `count` largest of `polygons`, by area."""
    largest = sorted(polygons, key=lambda polygon: -math.prod(measure_line(polygon)))[:count]
    return [truncate_polygon(polygon, _PROBE_POINT_COUNT) for polygon in largest]


def is_legible(engine: OcrEngine, view: View, polygons: Sequence[Array], target: View) -> bool:
    """Return True if the largest of `polygons`, detected in `view`, can be read in `target`."""
    probes = [
        map_polygon(polygon, view, target) for polygon in select_probes(polygons, _PROBE_LINE_COUNT)
    ]
    spans = engine.recognize_spans(target, probes, SkewModel())
    counts = [count_confident_characters(span) for span in spans]
    is_clear = any(
        count > max(_MIN_CHARACTER_COUNT, _MIN_CLEAR_FRACTION * len(span.text))
        for span, count in zip(spans, counts, strict=True)
    )
    min_count = _MIN_LEGIBLE_FRACTION * count_expected_characters(probes)
    return is_clear or sum(counts) > max(_MIN_CHARACTER_COUNT, min_count)
