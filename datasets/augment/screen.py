"""A simulated photo of a page that is shown on a screen."""

from random import Random

import cv2
import numpy as np

from ocr_core.samples import Array

# Samples per screen pixel along each axis: one for each of the red, green and blue stripes.
_SUBPIXEL_COUNT = 3
# The brightness of a pixel's last row, which includes the gap between rows.
_GAP_BRIGHTNESS = 0.5
_GAMMA = 2.2


def photograph_screen(rng: Random, image: Array, long_side: int = 1100) -> Array:
    """Return a tilted photo of the RGB `image` on an LCD, where it spans `long_side` pixels."""
    scale = long_side / max(image.shape)
    displayed = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    height, width = displayed.shape[:2]
    light = (displayed.astype(np.float32) / 255) ** _GAMMA
    cell = np.tile(np.eye(_SUBPIXEL_COUNT, dtype=np.float32), (_SUBPIXEL_COUNT, 1, 1))
    cell[-1] *= _GAP_BRIGHTNESS
    cell /= cell.mean((0, 1))
    panel = light.repeat(_SUBPIXEL_COUNT, 0).repeat(_SUBPIXEL_COUNT, 1) * np.tile(
        cell, (height, width, 1)
    )
    # The lens blurs the stripes, and the sensor samples what remains of them.
    panel = cv2.GaussianBlur(panel, (0, 0), rng.uniform(0.8, 1.3))
    size = np.array([width, height]) * rng.uniform(0.9, 1.8)
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
    offsets = np.array([[rng.uniform(-0.02, 0.02) for _ in range(2)] for _ in corners])
    matrix = cv2.getPerspectiveTransform(
        (corners * panel.shape[1::-1]).astype(np.float32),
        ((corners + offsets) * size).astype(np.float32),
    )
    photo = cv2.warpPerspective(panel, matrix, tuple(size.astype(int).tolist()))
    exposure = rng.uniform(0.5, 0.8)
    return (255 * (photo * exposure).clip(0, 1) ** (1 / _GAMMA)).astype(np.uint8)
