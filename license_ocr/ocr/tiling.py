"""OCR of an elongated image, such as a scrolling screenshot, in overlapping tiles.

Fitted to the detector as a whole, such an image would have illegibly small text. A constant that
ends in `_WIDTHS` is a multiple of the image's short side.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from license_ocr.ocr.channels import GRAY
from license_ocr.ocr.engine import OcrEngine
from license_ocr.ocr.orientation import find_orientation
from license_ocr.ocr.result import OcrResult
from license_ocr.ocr.scoring import TextScore
from license_ocr.ocr.spans import Span
from license_ocr.ocr.views import View
from ocr_core.samples import build_rectangle

# A phone's screen, at up to 21:9, is not tiled.
MIN_TILED_ASPECT_RATIO = 2.4
# An image whose short side is smaller is a strip of text, and cannot contain a legible page.
MIN_TILED_SHORT_SIDE_PX = 480
# The long side of a page that fills the short side of the image. ISO paper has 1.41.
_PAGE_LENGTH_WIDTHS = 1.5
# A tile extends this far beyond the interval whose text it reports.
_TILE_MARGIN_WIDTHS = 0.15
_MAX_TILE_SCALE = 2
# A tile whose thumbnail has no greater range of gray levels is skipped.
_MAX_UNIFORM_RANGE = 6
_THUMBNAIL_SIDE_PX = 480


@dataclass(frozen=True)
class PageScan[Score: TextScore]:
    """The text of a whole image.

    Attributes:
        main: The part that contains the document. For an ordinary image, all of it.
        preceding: The text before that part, tile by tile.
        following: The text after that part.
    """

    main: Score
    preceding: tuple[OcrResult, ...] = ()
    following: tuple[OcrResult, ...] = ()


@dataclass(frozen=True)
class _LongAxis:
    """The long axis of `view`. A position on it is in the view's coordinates."""

    view: View
    # 0 for x, and 1 for y.
    index: int

    def crop_view(self, start: float, stop: float) -> View:
        low, high = np.zeros(2), self.view.size.copy()
        # Whole pixels, so that cropping does not blur the image.
        low[self.index] = max(math.floor(start), 0)
        high[self.index] = min(math.ceil(stop), high[self.index])
        return self.view.rectify(build_rectangle(*low, *high))

    def get_positions(self, ocr: OcrResult, spans: Sequence[Span]) -> list[float]:
        """Return the position of the center of each of `spans`, which belong to `ocr`."""
        centers = (ocr.view.map_points(span.polygon.mean(0), self.view) for span in spans)
        return [float(center[self.index]) for center in centers]

    def select_spans(self, ocr: OcrResult, start: float, stop: float) -> OcrResult:
        """Return `ocr` with only the spans whose center is from `start` to before `stop`."""
        pairs = zip(ocr.spans, self.get_positions(ocr, ocr.spans), strict=True)
        return replace(
            ocr, spans=tuple(span for span, position in pairs if start <= position < stop)
        )


def is_uniform(view: View) -> bool:
    """Return True if `view` has one color, so that it cannot contain even a short line."""
    return bool(np.ptp(GRAY.convert(view.render_to_fit(_THUMBNAIL_SIDE_PX))) <= _MAX_UNIFORM_RANGE)


def scan_page[Score: TextScore](
    engine: OcrEngine, view: View, scorer: Callable[[OcrResult], Score]
) -> PageScan[Score]:
    """Run `find_orientation` on `view`, in tiles if it is elongated.

    The tile with the most anchors locates the document, which is then read in one piece.

    Args:
        engine: The detector, the recognizer and the channel.
        view: The whole image.
        scorer: `TextScore` for general text, or a subclass.
    """
    width, length = sorted(view.size.tolist())
    if length < MIN_TILED_ASPECT_RATIO * width or width < MIN_TILED_SHORT_SIDE_PX:
        return PageScan(find_orientation(engine, view, scorer))
    axis = _LongAxis(view, int(view.size.argmax()))
    scale = min(engine.detector.config.long_side / width, _MAX_TILE_SCALE)
    page_length, margin = _PAGE_LENGTH_WIDTHS * width, _TILE_MARGIN_WIDTHS * width

    def read_interval(start: float, stop: float) -> Score:
        tile_view = axis.crop_view(start - margin, stop + margin)
        if is_uniform(tile_view):
            return scorer(OcrResult(tile_view, (), scale))
        return find_orientation(engine, tile_view, scorer, scale)

    boundaries = np.linspace(0, length, math.ceil(length / page_length) + 1).tolist()
    intervals = list(pairwise(boundaries))
    tiles = [read_interval(start, stop) for start, stop in intervals]
    best = max(tiles, key=lambda tile: (len(tile.anchors), tile.value))
    if best.anchors:
        # Any page that contains these anchors lies inside this interval.
        positions = axis.get_positions(best.ocr, best.anchors)
        start = min(max(positions) - page_length, min(positions))
        stop = max(min(positions) + page_length, max(positions))
        best = read_interval(start, stop)
    elif axis.index == 0:
        # Tiles would cut the lines of a wide image.
        return PageScan(find_orientation(engine, view, scorer))
    else:
        start, stop = intervals[tiles.index(best)]

    preceding, following = [], []
    for tile, (tile_start, tile_stop) in zip(tiles, intervals, strict=True):
        preceding.append(axis.select_spans(tile.ocr, tile_start, min(tile_stop, start)))
        following.append(axis.select_spans(tile.ocr, max(tile_start, stop), tile_stop))
    main = scorer(axis.select_spans(best.ocr, start, stop))
    return PageScan(main, tuple(preceding), tuple(following))
