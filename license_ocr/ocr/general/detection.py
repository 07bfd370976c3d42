"""Detection of horizontal lines of any size, at several scales.

A constant that ends in `_PX` is in the detector's pixels.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from ctpn_tf.joining import TextLine
from license_ocr.ocr.engine import OcrEngine
from license_ocr.ocr.tiling import is_uniform
from license_ocr.ocr.views import View
from ocr_core.geometry import measure_line
from ocr_core.samples import Array, build_rectangle

_BASE_SIDE_PX, _MAX_BASE_SCALE = 1152, 1.25
# A more elongated image is scaled as if it had this aspect ratio.
_MAX_FITTED_ASPECT_RATIO = 2
_MAX_WIDTH_PX = 16_000
_TILE_HEIGHT_PX, _TILE_MARGIN_PX = 2560, 128

# Each coarser level has this fraction of the previous scale, and reports only its taller lines.
_LEVEL_SCALE_RATIO = 0.4
_MIN_COARSE_HEIGHT_PX = 20
# A line that is taller than this fraction of the tallest anchor is detected in fragments.
_MAX_ANCHOR_FRACTION = 0.75
# No coarser level is needed once a line that fills the view is at most this high.
_LAST_LEVEL_SIDE_PX = 110

# Lower lines indicate others that are too small to detect.
_SMALL_HEIGHT_PX = 14
# They are detected again if they make up this fraction of the lines.
_MIN_SMALL_FRACTION = 0.3
_MAGNIFICATION = 1.8
_MAGNIFIED_MARGIN_PX = 96


def get_base_scale(view: View) -> float:
    """Return the scale at which text of ordinary size is detected in `view`."""
    length = min(view.size.max(), _MAX_FITTED_ASPECT_RATIO * view.size.min())
    return min(_BASE_SIDE_PX / length, _MAX_BASE_SCALE)


def _get_height(line: TextLine) -> float:
    return measure_line(line.polygon)[1]


def _detect_in_rectangle(
    engine: OcrEngine, view: View, low: Array, high: Array, scale: float
) -> Iterator[TextLine]:
    """Yield the lines between the corners `low` and `high`. A tall region is detected in tiles."""
    (left, top), (right, bottom) = np.clip([low, high], 0, view.size).round()
    scale = min(scale, _MAX_WIDTH_PX / max(right - left, 1))
    tile_count = math.ceil((bottom - top) * scale / _TILE_HEIGHT_PX)
    margin = round(_TILE_MARGIN_PX / scale)
    for start, stop in pairwise(np.linspace(top, bottom, tile_count + 1).round()):
        origin = np.array([left, max(start - margin, top)], np.float32)
        tile = view.rectify(build_rectangle(left, origin[1], right, min(stop + margin, bottom)))
        if tile_count > 1 and is_uniform(tile):
            continue
        for line in engine.detect_text_lines(tile, scale):
            polygon = line.polygon + origin
            if tile_count == 1 or start <= polygon[:, 1].mean() < stop:
                yield TextLine(polygon, line.score)


def detect_at_all_sizes(engine: OcrEngine, view: View, scale: float) -> list[TextLine]:
    """Return the lines of `view` at `scale`, then the tall lines at each coarser level.

    A line may be returned by two levels.
    """
    max_height = _MAX_ANCHOR_FRACTION * max(engine.detector.config.anchor_heights)
    lines: list[TextLine] = []
    min_height = 0.0
    while max_height < math.inf:
        if view.size.min() * scale < _LAST_LEVEL_SIDE_PX:
            max_height = math.inf
        lines += [
            line
            for line in _detect_in_rectangle(engine, view, np.zeros(2), view.size, scale)
            if min_height < _get_height(line) * scale < max_height
        ]
        min_height, scale = _MIN_COARSE_HEIGHT_PX, scale * _LEVEL_SCALE_RATIO
    return lines


def magnify_small_lines(
    engine: OcrEngine, view: View, lines: Sequence[TextLine], scale: float
) -> list[TextLine]:
    """Return `lines` and those found at a larger scale if many are small at `scale`."""
    small = [line for line in lines if _get_height(line) * scale < _SMALL_HEIGHT_PX]
    if len(small) <= _MIN_SMALL_FRACTION * len(lines):
        return list(lines)
    points, margin = np.vstack([line.polygon for line in small]), _MAGNIFIED_MARGIN_PX / scale
    magnified = _detect_in_rectangle(
        engine,
        view.load_high_resolution(),
        points.min(0) - margin,
        points.max(0) + margin,
        _MAGNIFICATION * scale,
    )
    max_height = _MAGNIFICATION * _SMALL_HEIGHT_PX / scale
    return [*(line for line in magnified if _get_height(line) < max_height), *lines]
