"""Detection of the national emblem: a solid disk, centered above the title."""

from statistics import median

import cv2
import numpy as np

from license_ocr.extraction.labels import LabeledPage
from license_ocr.schema.fields import TITLES
from ocr_core.samples import Array, build_rectangle

# The searched region, in label heights: it extends this far to each side and above the title.
_HALF_WIDTH_HEIGHTS, _REGION_HEIGHT_HEIGHTS = 14, 12
# Without a detected title, the region ends this far above the first label.
_TITLE_OFFSET_HEIGHTS = 4
_MIN_TITLE_HEIGHT_RATIO = 1.35
_TITLE_CHARACTERS = frozenset("".join(TITLES))
_PIXELS_PER_HEIGHT = 3
# The side of a square within the emblem, and the distances to the paper beside it.
_CORE_SIDE_PX = 7
_SIDE_OFFSETS_PX = (11, 16)
# The emblem's center is at most this many label heights from the title's.
_MAX_CENTER_OFFSET_HEIGHTS = 6
# The core must be darker than the paper on both sides by this fraction.
MIN_CONTRAST = 0.15


def _locate_title(page: LabeledPage, label_height: float) -> tuple[float, float]:
    """Return the center x and the top y of the title, estimated if it was not recognized."""
    labels = [label.parts[0].polygon for label in page.labels if not label.is_code]
    labels_top = min(polygon[:, 1].min() for polygon in labels)
    titles = [
        span.polygon
        for span in page.text_spans
        if span.height > _MIN_TITLE_HEIGHT_RATIO * label_height
        and span.polygon[:, 1].mean() < labels_top
        and not _TITLE_CHARACTERS.isdisjoint(span.text)
    ]
    points = np.vstack(titles or [span.polygon for span in page.ocr.spans])
    top = points[:, 1].min() if titles else labels_top - _TITLE_OFFSET_HEIGHTS * label_height
    return float(points[:, 0].min() + points[:, 0].max()) / 2, float(top)


def _measure_contrast(region: Array) -> float:
    # Red, gold and black are all dark in their weakest channel. The median removes thin strokes.
    core = cv2.medianBlur(region.min(2), _CORE_SIDE_PX).astype(np.float32)
    core = cv2.blur(core, (3, 3))
    center, half_width = core.shape[1] // 2, _MAX_CENTER_OFFSET_HEIGHTS * _PIXELS_PER_HEIGHT
    columns = np.arange(center - half_width, center + half_width)
    paper = np.max(
        [
            np.minimum(core[:, columns - offset], core[:, columns + offset])
            for offset in _SIDE_OFFSETS_PX
        ],
        0,
    )
    return float(((paper - core[:, columns]) / (core.max() + 1)).max())


def measure_emblem_contrast(page: LabeledPage) -> float:
    """Return the contrast, from 0 to 1, of the most distinct solid spot above a license's title."""
    height = median(label.height for label in page.labels)
    x, y = _locate_title(page, height)
    half_width = _HALF_WIDTH_HEIGHTS * height
    bounds = build_rectangle(x - half_width, y - _REGION_HEIGHT_HEIGHTS * height, x + half_width, y)
    size = (
        2 * _HALF_WIDTH_HEIGHTS * _PIXELS_PER_HEIGHT,
        _REGION_HEIGHT_HEIGHTS * _PIXELS_PER_HEIGHT,
    )
    return _measure_contrast(page.ocr.view.rectify(bounds).render(size, antialias=False))


def has_emblem(page: LabeledPage) -> bool:
    """Return True if a license shows something of the emblem's size and shape in its position."""
    return measure_emblem_contrast(page) >= MIN_CONTRAST
