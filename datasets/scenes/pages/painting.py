"""Random RGB colors, and painting through alpha masks."""

from collections.abc import Sequence
from random import Random

import cv2
import numpy as np

from ocr_core.samples import Array

LUMA_WEIGHTS = np.array([0.3, 0.55, 0.15])


def sample_color(rng: Random) -> Array:
    """Return an RGB color from 0 to 255, which is often nearly gray, black or white."""
    color = [rng.uniform(0, 255) for _ in range(3)]
    gray = rng.choice((sum(color) / 3, rng.uniform(0, 60), rng.uniform(200, 255)))
    saturation = rng.choice((0.05, 0.3, 1, 1))
    return np.array([gray + (channel - gray) * saturation for channel in color])


def sample_contrasting_color(rng: Random, background: Array) -> Array:
    """Return a color whose luma differs from that of `background` by at least 25."""
    min_difference = rng.uniform(25, 100)
    while True:
        color = sample_color(rng)
        if abs((color - background) @ LUMA_WEIGHTS) >= min_difference:
            return color


def fill_image(shape: Sequence[int], color: Array) -> Array:
    """Return an RGB image of `color`, with the height and width of `shape`."""
    height, width = shape[:2]
    # OpenCV fills several times faster than NumPy broadcasts over a short last axis.
    image = np.empty((height, width, 3), np.uint8)
    return cv2.rectangle(image, (0, 0), (width, height), color.tolist(), cv2.FILLED)


def paint_mask(image: Array, mask: Array, color: Array, left: int, top: int) -> None:
    """Blend `color` into `image` through the alpha `mask` at (left, top), clipped to `image`."""
    bottom, right = max(top + len(mask), 0), max(left + mask.shape[1], 0)
    region = image[max(top, 0) : bottom, max(left, 0) : right]
    if region.size:
        visible = mask[max(-top, 0) :, max(-left, 0) :][: len(region), : region.shape[1]]
        alpha = cv2.merge([visible] * 3)
        foreground = cv2.multiply(fill_image(region.shape, color), alpha, scale=1 / 255)
        region[:] = cv2.add(foreground, cv2.multiply(region, ~alpha, scale=1 / 255))
