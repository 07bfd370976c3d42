"""The search for the registration authority's seal, which is stamped beside 登记机关.

A constant that ends in `_HEIGHTS` is a multiple of the median height of the field labels.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from crnn_tf.decoding import Frames
from license_ocr.extraction.labels import LabeledPage
from license_ocr.extraction.predictions import FieldPrediction
from license_ocr.ocr.channels import GREEN
from license_ocr.ocr.engine import OcrEngine
from license_ocr.ocr.recognition import recognize_images
from license_ocr.ocr.seals import Arc, Seal, SealPatch, iter_seals
from license_ocr.ocr.spans import Span
from ocr_core.samples import Array

_AUTHORITY_LABEL = re.compile("登记机|发照机")

_MIN_RADIUS_HEIGHTS, _MAX_RADIUS_HEIGHTS = 1.5, 4.4
# The left, top, right and bottom of the searched region, from the start of each kind of anchor.
_LABEL_REGION_HEIGHTS = np.array([-3, -7.5, 17, 6])
_DATE_REGION_HEIGHTS = np.array([-5, -11, 14, 4])
# The band that suits a name of the usual length.
_FIRST_ARC = Arc(0.95, 0.49, 15)


@dataclass(frozen=True)
class SealReading:
    """A seal in view coordinates, its image, and the frames of the first band along its ring."""

    seal: Seal
    patch: SealPatch
    frames: Frames


def find_authority_label(spans: Sequence[Span]) -> Span | None:
    """Return the first of `spans` that starts with 登记机关 or 发照机关."""
    return next((span for span in spans if _AUTHORITY_LABEL.match(span.text)), None)


def _iter_readings(
    engine: OcrEngine, page: LabeledPage, anchor: Span, region_heights: Array
) -> Iterator[SealReading]:
    view, height = page.ocr.view, median(label.height for label in page.labels)
    region = np.tile((anchor.polygon[0] + anchor.polygon[-1]) / 2, 2) + height * region_heights
    for seal in iter_seals(
        view, region, _MIN_RADIUS_HEIGHTS * height, _MAX_RADIUS_HEIGHTS * height
    ):
        patch = SealPatch.render(view, seal)
        (frames,) = recognize_images(engine.recognizer, [patch.unwrap_arc(_FIRST_ARC)], GREEN)
        yield SealReading(seal, patch, frames)


class SealSearch:
    """The search on one page. If the page has the label, it starts at once in the engine's pool."""

    def __init__(self, engine: OcrEngine, page: LabeledPage) -> None:
        self._engine, self._page = engine, page
        self._label_readings = None
        if label := find_authority_label(page.text_spans):
            readings = _iter_readings(engine, page, label, _LABEL_REGION_HEIGHTS)
            self._label_readings = engine.pool.prefetch_first(readings)

    def iter_readings(
        self, get_issue_date: Callable[[], FieldPrediction | None]
    ) -> Iterator[SealReading]:
        """Yield the seals beside the authority's label, or else above the issue date, once."""
        if self._label_readings is not None:
            yield from self._label_readings
        elif date := get_issue_date():
            yield from _iter_readings(self._engine, self._page, date.spans[0], _DATE_REGION_HEIGHTS)
