"""The size of a scene line's box, and the placement of rendered text in it."""

from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from datasets.augment.degradation import sample_smooth_noise
from datasets.rendering.fonts import EM_PIXELS
from ocr_core.samples import Array

# The width that is reserved for the left and right margins together.
MARGINS_EMS = 0.6
MIN_CANVAS_WIDTH_PIXELS, MIN_LINE_WIDTH_PIXELS = 12, 8
# A tight box excludes the blank half of a full-width punctuation mark at its end.
TIGHT_BOX_PROBABILITY, MIN_CENTER_INSET_PIXELS = 0.6, 3
# Values of `curvature`. Above CURVED, the glyphs are also distorted elastically.
STRAIGHT, CURVED, ELASTIC = 0.0, 1.0, 1.5


@dataclass(frozen=True)
class LineLayout:
    """The geometry of one line image.

    Attributes:
        height: The image height in pixels.
        max_width: The width limit in pixels.
        fill_ratio: The character size as a fraction of `height`.
        stretch: The horizontal scale relative to the vertical scale.
    """

    height: int
    max_width: int
    fill_ratio: float
    stretch: float

    @property
    def max_width_ems(self) -> float:
        """The width limit of the text."""
        return self.max_width / (self.height * self.fill_ratio * self.stretch) - MARGINS_EMS

    def get_width(self, canvas: Array) -> int:
        """Return the width of the line image that `canvas` is resized to."""
        width = round(canvas.shape[1] * self.height / len(canvas) * self.stretch)
        return min(self.max_width, max(MIN_LINE_WIDTH_PIXELS, width))


def sample_fill_ratio(rng: Random, min_ratio: float) -> float:
    """Return the character size of printed text, as a fraction of its box's height."""
    return rng.triangular(min_ratio, 1.08, 0.8)


def warp_into_box(
    rng: Random, mask: Array, centers: Array, fill_ratio: float, curvature: float
) -> tuple[Array, Array]:
    """Place `mask` in a box with margins, shear, a size gradient and a curved baseline.

    Returns:
        The box's alpha mask, and `centers` in its coordinates.
    """
    if rng.random() < TIGHT_BOX_PROBABILITY and len(columns := np.flatnonzero(mask.max(0))):
        mask = mask[:, columns[0] : columns[-1] + 1]
        inset = min(MIN_CENTER_INSET_PIXELS, mask.shape[1] / 2)
        centers = np.clip(centers - columns[0], inset, mask.shape[1] - inset)
    height = round(EM_PIXELS / fill_ratio)
    left_margin, right_margin = (rng.triangular(-0.05, 0.5, 0.05) * EM_PIXELS for _ in range(2))
    width = max(MIN_CANVAS_WIDTH_PIXELS, round(mask.shape[1] + left_margin + right_margin))
    relative_x = np.linspace(-1, 1, width, dtype=np.float32)
    y = np.arange(height, dtype=np.float32)[:, None] - height / 2
    vertical_margin = max((height - EM_PIXELS) / 2 + 2, 1.5)
    offset, slope, bend = rng.gauss(0, 0.25), rng.gauss(0, 0.4), curvature * rng.gauss(0, 0.5)
    baseline = vertical_margin * (offset + slope * relative_x + bend * (relative_x**2 - 0.4))
    size_gradient = rng.gauss(0, 0.07)
    zoom = 1 + abs(size_gradient) + size_gradient * relative_x
    shear = rng.gauss(0, rng.choice((0.03, 0.06, 0.18)))
    map_x = np.arange(width, dtype=np.float32) - left_margin + y * shear
    map_y = (y + baseline) * zoom + len(mask) / 2
    if curvature > CURVED:
        map_x += sample_smooth_noise(rng, height, width, feature_size=14) * rng.uniform(0, 1.6)
        map_y += sample_smooth_noise(rng, height, width, feature_size=18) * rng.uniform(0, 1.8)
    return cv2.remap(mask, map_x, map_y, cv2.INTER_LINEAR), centers + left_margin
