"""Crop a text line from an image, correcting its skew and curvature."""

from functools import lru_cache
from itertools import accumulate, pairwise

import cv2
import numpy as np

from ocr_core.geometry import measure_line, split_edges
from ocr_core.samples import Array

MIN_WIDTH_PX, MAX_WIDTH_PX = 4, 8000
MAX_SUPERSAMPLING = 4
# Added to the downscale ratio before truncation: supersampling starts at a ratio of 1.3.
SUPERSAMPLING_BIAS = 0.7


@lru_cache
def _get_edge_weights(row_count: int) -> Array:
    """Return each row's (top edge, bottom edge) interpolation weights."""
    fractions = np.arange(0.5, row_count, dtype=np.float32) / row_count
    return np.stack([1 - fractions, fractions], 1)


def crop_line(image: Array, points: Array, height: int) -> Array:
    """Return a rectified crop of a text line, with its aspect ratio preserved.

    Args:
        image: The source image.
        points: The line's polygon, in the order that `ocr_core.geometry` describes.
        height: The height of the crop in pixels.
    """
    line_length, line_height = measure_line(points)
    width = round(height * line_length / max(line_height, 1.0))
    width = min(max(width, MIN_WIDTH_PX), MAX_WIDTH_PX)
    # Bilinear sampling aliases thin strokes, so large text is supersampled and then averaged.
    factor = min(MAX_SUPERSAMPLING, max(1, int(line_height / height + SUPERSAMPLING_BIAS)))
    # As complex numbers, x and y are interpolated in one call.
    top, bottom = split_edges(
        np.ascontiguousarray(points - 0.5, np.float32).view(np.complex64)[:, 0]
    )
    centerline = (top + bottom).tolist()
    arc_lengths = [0.0, *accumulate(abs(end - start) for start, end in pairwise(centerline))]
    positions = np.arange(0.5, width * factor) * (arc_lengths[-1] / (width * factor))
    edge_points = np.array(
        [np.interp(positions, arc_lengths, top), np.interp(positions, arc_lengths, bottom)],
        np.complex64,
    )
    # In strips, the map of a supersampled line stays small enough for the cache.
    strips = []
    for weights in _get_edge_weights(height * factor).reshape(factor, height, 2):
        source_map = (weights @ edge_points.view(np.float32)).reshape(height, -1, 2)
        strips.append(
            cv2.remap(image, source_map, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        )
    crop = np.concatenate(strips)
    return crop if factor == 1 else cv2.resize(crop, (width, height), interpolation=cv2.INTER_AREA)
