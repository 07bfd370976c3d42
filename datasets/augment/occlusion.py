"""Objects and edits that hide part of a line: a finger, a mosaic, and a white or dark patch."""

from enum import StrEnum, auto
from random import Random

import cv2
import numpy as np

from ocr_core.geometry import get_corners
from ocr_core.samples import Array

# Lengths are in line heights.
_MARGIN_RANGE, _OVERHANG_RANGE = (0.0, 0.25), (0.1, 1.5)
_FINGER_WIDTH_RANGE, _FINGER_LENGTH, _MAX_FINGER_SLOPE = (1.1, 1.7), 12, 0.1
_MOSAIC_BLOCK_RANGE = (0.25, 0.6)
_SKIN_COLORS = ((235, 190, 165), (222, 165, 130), (190, 135, 100), (140, 95, 70))
_MAX_DARK_LEVEL = 70
_BRIGHTNESS_PERCENTILE = 80


class Occluder(StrEnum):
    """What hides the text."""

    FINGER = auto()
    MOSAIC = auto()
    WHITE_PATCH = auto()
    DARK_PATCH = auto()


def _render_fill(rng: Random, image: Array, occluder: Occluder, line_height: float) -> Array:
    """Return the appearance of `occluder` if it covered the whole of `image`."""
    if occluder is Occluder.MOSAIC:
        block_side = rng.uniform(*_MOSAIC_BLOCK_RANGE) * line_height
        size = np.array(image.shape[1::-1])
        blocks = cv2.resize(
            image, np.ceil(size / block_side).astype(int).tolist(), interpolation=cv2.INTER_AREA
        )
        return cv2.resize(blocks, size.tolist(), interpolation=cv2.INTER_NEAREST)
    if occluder is Occluder.FINGER:
        illumination = np.percentile(image, _BRIGHTNESS_PERCENTILE) / 255
        return np.full_like(image, np.multiply(rng.choice(_SKIN_COLORS), illumination))
    is_white = occluder is Occluder.WHITE_PATCH
    return np.full_like(image, 255 if is_white else rng.randint(0, _MAX_DARK_LEVEL))


def occlude_line(
    rng: Random, image: Array, polygon: Array, occluder: Occluder, start_fraction: float = 0
) -> None:
    """Hide the end of a line in place.

    Args:
        rng: The only source of randomness.
        image: An RGB page.
        polygon: The line's box.
        occluder: What hides it.
        start_fraction: The fraction of the line's length that stays visible.
    """
    top_left, top_right, bottom_right, bottom_left = get_corners(polygon)
    left, right = (top_left + bottom_left) / 2, (top_right + bottom_right) / 2
    height = float(np.hypot(*(bottom_left - top_left)))
    along = (right - left) / np.hypot(*(right - left)) * height
    across = np.array([-along[1], along[0]])
    start = left + (right - left) * start_fraction
    mask = np.zeros(image.shape[:2], np.uint8)
    if occluder is Occluder.FINGER:
        width = rng.uniform(*_FINGER_WIDTH_RANGE)
        stop = right + _FINGER_LENGTH * (along + across * rng.uniform(-1, 1) * _MAX_FINGER_SLOPE)
        centerline = np.array([start + along * width / 2, right + along, stop], np.int32)
        cv2.polylines(mask, [centerline], False, 255, round(width * height))
    else:
        stop = right + along * rng.uniform(*_OVERHANG_RANGE)
        half = across * (0.5 + rng.uniform(*_MARGIN_RANGE))
        corners = np.array([start - half, stop - half, stop + half, start + half], np.int32)
        cv2.fillPoly(mask, [corners], 255)
    x, y, width, mask_height = cv2.boundingRect(mask)
    bounds = np.s_[y : y + mask_height, x : x + width]
    cv2.copyTo(_render_fill(rng, image[bounds], occluder, height), mask[bounds], image[bounds])
