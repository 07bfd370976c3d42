"""Simulated phone-photo distortions. Each takes a random generator and an RGB image."""

from collections.abc import Callable
from functools import partial
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from ocr_core.samples import Array, build_rectangle

BACKGROUND_GRAY_RANGE = (30, 220)
# The page's offset, as a fraction of the free space on the canvas.
PAGE_OFFSET_RANGE = (0.1, 0.9)
SKEW_DEGREES_RANGE = (5, 45)
# The inset of each end of one edge, as a fraction of its length.
PERSPECTIVE_INSET_RANGE = (0.1, 0.175)
# Canvas sizes, as multiples of the page's bounding box.
SKEW_CANVAS_SCALE = 1.05
PERSPECTIVE_CANVAS_SCALE = 1.15
DISTANT_CANVAS_SCALE = 3
DOWNSCALE_FACTOR = 0.65
DOWNSCALE_JPEG_QUALITY = 65
# Fraction of the brightness that the shadow removes.
SHADOW_STRENGTH = 0.6
SHADOW_EDGE_PIXELS = 6
SHADOW_SLOPE_RANGE = (-0.5, 0.5)
# Horizontal positions, as fractions of the image width.
SHADOW_POSITION_RANGE = (0.3, 0.6)
CREASE_POSITION_RANGE = (0.35, 0.6)
MOIRE_AMPLITUDE = 0.12
MOIRE_MAX_CENTER_OFFSET_PIXELS = 2000
# Periods of 4 to 16 pixels.
MOIRE_RADIANS_PER_PIXEL_RANGE = (0.4, 1.6)
# The slope on either side of the crease, which bends rows by 8 degrees in total.
CREASE_SLOPE = 0.07
# The vertical shift that recenters the page, as a fraction of the image width.
CREASE_SHIFT = 0.02


def _get_corners(image: Array) -> Array:
    return build_rectangle(0, 0, *image.shape[1::-1])


def _warp_onto_canvas(rng: Random, image: Array, corners: Array, canvas_scale: float) -> Array:
    """Map the corners of `image` to `corners`, at a random offset on a gray canvas."""
    size = np.ptp(corners, axis=0)
    offset = size * [(canvas_scale - 1) * rng.uniform(*PAGE_OFFSET_RANGE) for _ in "xy"]
    corners = corners - corners.min(0) + offset
    matrix = cv2.getPerspectiveTransform(_get_corners(image), corners.astype(np.float32))
    background = [rng.randint(*BACKGROUND_GRAY_RANGE)] * 3
    canvas_size = (size * canvas_scale).astype(int).tolist()
    return cv2.warpPerspective(
        image, matrix, canvas_size, flags=cv2.INTER_CUBIC, borderValue=background
    )


def _rotate_image(degrees: int, rng: Random, image: Array) -> Array:
    return np.ascontiguousarray(np.rot90(image, degrees // 90))


def _apply_skew(rng: Random, image: Array) -> Array:
    degrees = rng.choice((-1, 1)) * rng.uniform(*SKEW_DEGREES_RANGE)
    rotation = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]
    return _warp_onto_canvas(rng, image, _get_corners(image) @ rotation.T, SKEW_CANVAS_SCALE)


def _apply_perspective(rng: Random, image: Array) -> Array:
    corners, edge_index = _get_corners(image), rng.randrange(4)
    inset = (corners[edge_index - 1] - corners[edge_index]) * rng.uniform(*PERSPECTIVE_INSET_RANGE)
    corners[edge_index] += inset
    corners[edge_index - 1] -= inset
    return _warp_onto_canvas(rng, image, corners, PERSPECTIVE_CANVAS_SCALE)


def _add_wide_margins(rng: Random, image: Array) -> Array:
    return _warp_onto_canvas(rng, image, _get_corners(image), DISTANT_CANVAS_SCALE)


def _downscale_and_compress(rng: Random, image: Array) -> Array:
    """Simulate the re-encoding that messaging apps apply."""
    image = cv2.resize(
        image, None, fx=DOWNSCALE_FACTOR, fy=DOWNSCALE_FACTOR, interpolation=cv2.INTER_AREA
    )
    content = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, DOWNSCALE_JPEG_QUALITY))[1]
    return cv2.imdecode(content, cv2.IMREAD_COLOR)


def _add_shadow(rng: Random, image: Array) -> Array:
    y, x = np.indices(image.shape[:2], np.float32)
    edge_distance = x - rng.uniform(*SHADOW_POSITION_RANGE) * image.shape[1]
    edge_distance += rng.uniform(*SHADOW_SLOPE_RANGE) * (y - y.mean())
    amplitude = SHADOW_STRENGTH / 2
    gain = 1 - amplitude - amplitude * np.tanh(edge_distance / SHADOW_EDGE_PIXELS)
    return (image * gain[..., None]).astype(np.uint8)


def _add_moire(rng: Random, image: Array) -> Array:
    y, x = np.indices(image.shape[:2], np.float32)
    x_offset, y_offset = (rng.uniform(0, MOIRE_MAX_CENTER_OFFSET_PIXELS) for _ in "xy")
    phase = np.hypot(x + x_offset, y + y_offset) * rng.uniform(*MOIRE_RADIANS_PER_PIXEL_RANGE)
    # A phase shift of one radian per channel colors the stripes.
    gain = 1 - MOIRE_AMPLITUDE + MOIRE_AMPLITUDE * np.sin(phase[..., None] + [0, 1, 2])
    return (image * gain).astype(np.uint8)


def _add_crease(rng: Random, image: Array) -> Array:
    y, x = np.indices(image.shape[:2], np.float32)
    width = image.shape[1]
    y += CREASE_SLOPE * abs(x - rng.uniform(*CREASE_POSITION_RANGE) * width) - CREASE_SHIFT * width
    return cv2.remap(image, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


class Distortion(NamedTuple):
    """An image transform and its effect on the page's orientation."""

    apply: Callable[[Random, Array], Array]
    # The counterclockwise rotation that it adds, or None if orientation is not scored.
    rotation_degrees: int | None


# The names are keys in stored results, and the order fixes the sequence of random numbers.
UNDISTORTED = "as it is"
DISTORTIONS = {
    UNDISTORTED: Distortion(partial(_rotate_image, 0), None),
    **{
        f"turned {degrees}": Distortion(partial(_rotate_image, degrees), degrees)
        for degrees in (90, 180, 270)
    },
    "skewed": Distortion(_apply_skew, None),
    "slanted": Distortion(_apply_perspective, 0),
    "distant": Distortion(_add_wide_margins, 0),
    "small": Distortion(_downscale_and_compress, 0),
    "shadowed": Distortion(_add_shadow, 0),
    "on a screen": Distortion(_add_moire, 0),
    "folded": Distortion(_add_crease, 0),
}
