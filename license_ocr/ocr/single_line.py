"""Recognition of an image that is already the crop of one line."""

import numpy as np

from license_ocr.ocr.channels import PRINCIPAL_COMPONENT
from license_ocr.ocr.engine import OcrEngine
from license_ocr.ocr.skew import SkewModel
from license_ocr.ocr.spans import Span
from license_ocr.ocr.views import View
from ocr_core.samples import Array, build_rectangle

_MIN_HEIGHT_PX, _MAX_HEIGHT_PX = 6, 300
_MIN_ASPECT_RATIO = 0.7
# A column has text if its strongest gradient is this fraction of the image's.
_TEXT_COLUMN_FRACTION = 0.15
# A row has text if its mean gradient is this far from the rows' minimum to their maximum.
_TEXT_ROW_FRACTION = 0.3
_MIN_TEXT_ROW_COUNT = 6
_SIDE_MARGIN_HEIGHTS = 0.15
_VERTICAL_MARGIN_HEIGHTS = 0.17
# The fraction of a crop's height that text fills in training.
_MIN_FILL, _MAX_FILL = 0.6, 0.9
# More characters than this do not fit, so they come from noise.
_MAX_CHARACTERS_PER_HEIGHT = 3.5
# A character counts in favor of its crop if its confidence is above this.
_NEUTRAL_CONFIDENCE = 0.5


def may_be_single_line(view: View) -> bool:
    """Return True if `view` has the shape of a line crop."""
    width, height = view.size
    return bool(_MIN_HEIGHT_PX <= height <= _MAX_HEIGHT_PX and width >= _MIN_ASPECT_RATIO * height)


def _propose_polygons(image: Array) -> list[Array]:
    """Return the full-height crop and, if its margins are unusual, one fitted to the text."""
    height, width = image.shape
    gradient = np.abs(np.diff(image.astype(np.float32), axis=1))
    # The recognizer may output spurious characters in a wide blank margin.
    columns = np.flatnonzero(gradient.max(0) >= _TEXT_COLUMN_FRACTION * gradient.max())
    side_margin = _SIDE_MARGIN_HEIGHTS * height
    left, right = max(columns[0] - side_margin, 0), min(columns[-1] + 2 + side_margin, width)
    polygons = [build_rectangle(left, 0, right, height)]
    row_means = gradient.mean(1)
    rows = np.flatnonzero(row_means > row_means.min() + _TEXT_ROW_FRACTION * np.ptp(row_means))
    if len(rows) >= _MIN_TEXT_ROW_COUNT:
        text_height = float(rows[-1] - rows[0] + 1)
        if not _MIN_FILL < text_height / height < _MAX_FILL:
            margin = _VERTICAL_MARGIN_HEIGHTS * text_height
            polygons.append(build_rectangle(left, rows[0] - margin, right, rows[-1] + 1 + margin))
    return polygons


def recognize_single_line(engine: OcrEngine, view: View) -> Span | None:
    """Return the whole of `view` as one line, with any margin, or None if it gives no text."""
    polygons = _propose_polygons(PRINCIPAL_COMPONENT.convert(view.render_to_fit(view.size.max())))
    best = max(
        engine.recognize_spans(view, polygons, SkewModel()),
        key=lambda span: (
            bool(span.text),
            float((span.transcript.confidences - _NEUTRAL_CONFIDENCE).sum()),
        ),
    )
    max_length = _MAX_CHARACTERS_PER_HEIGHT * best.width / best.height
    return best if 0 < len(best.text) <= max(max_length, 1) else None
