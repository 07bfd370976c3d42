"""The backgrounds of street scenes: crops of photographs, and shapes that resemble text."""

import math
from random import Random

import cv2
import numpy as np

from ctpn_tf.inputs import DetectionSample
from datasets.augment.degradation import sample_smooth_noise
from datasets.scenes.pages.painting import paint_mask, sample_color
from datasets.scenes.photos import PYRAMID_LEVEL_COUNT, PhotoCollection
from ocr_core.geometry import transform_points
from ocr_core.samples import Array

# A photograph is scaled to a long side in this range. The limit is lower if its text is kept.
MIN_LONG_SIDE_PIXELS, MAX_LONG_SIDE_PIXELS, MAX_TEXT_LONG_SIDE_PIXELS = 330, 2000, 1500
# In octaves. A smaller pyramid level is used slightly before the scale reaches it.
PYRAMID_LEVEL_BIAS = 0.3
RECOLOR_PROBABILITY, INVERSION_PROBABILITY = 0.6, 0.2
# Cumulative probabilities of the distractors. The remaining ones are foliage.
LAMP_THRESHOLD, WINDOW_THRESHOLD, WIRE_THRESHOLD, PANEL_THRESHOLD = 0.1, 0.5, 0.7, 0.85


def sample_log_uniform(rng: Random, low: float, high: float) -> float:
    """Return a number from `low` to `high` whose logarithm is uniformly distributed."""
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _erase_text(image: Array, polygons: list[Array]) -> Array:
    """Return a copy of `image` with each polygon filled with the color at its first corner."""
    image = image.copy()
    for polygon in polygons:
        points = polygon.astype(np.int32)
        x, y = np.clip(points[0], 0, (image.shape[1] - 1, len(image) - 1))
        cv2.fillPoly(image, [points], image[y, x].tolist())
    return image


def _recolor_image(rng: Random, image: Array) -> Array:
    """Return `image` with permuted and scaled channels, sometimes inverted."""
    matrix = np.eye(3)[rng.sample(range(3), 3)] * [rng.uniform(0.6, 1.3) for _ in range(3)]
    return cv2.transform(~image if rng.random() < INVERSION_PROBABILITY else image, matrix)


def sample_backdrop(
    rng: Random, photos: PhotoCollection, shape: tuple[int, int], keep_text: bool
) -> DetectionSample:
    """Return a crop of a photograph: around a line if `keep_text`, else with its text erased."""
    photo, size = photos.sample_photo(rng), shape[::-1]
    photo_size = np.array(photo.color_pyramid[0].shape[1::-1])
    max_long_side = MAX_TEXT_LONG_SIDE_PIXELS if keep_text else MAX_LONG_SIDE_PIXELS
    scale = sample_log_uniform(rng, MIN_LONG_SIDE_PIXELS, max_long_side) / int(photo_size.max())
    if keep_text and photo.line_polygons:
        center = rng.choice(photo.line_polygons).mean(0)
    else:
        center = photo_size * [rng.random(), rng.random()]
    degrees = rng.gauss(0, 4) + (0 if keep_text else rng.choice((0, 0, 90, 180)))
    matrix = np.vstack([cv2.getRotationMatrix2D((0, 0), degrees, scale), [0, 0, 1]])
    matrix[:2, 2] = [side * rng.uniform(0.3, 0.7) for side in size] - matrix[:2, :2] @ center

    level = min(max(int(PYRAMID_LEVEL_BIAS - math.log2(scale)), 0), PYRAMID_LEVEL_COUNT - 1)
    source, reduction = photo.color_pyramid[level], 2**level
    if not keep_text:
        polygons = photo.line_polygons + photo.ignored_regions
        source = _erase_text(source, [polygon / reduction for polygon in polygons])
    # A reflected border would add mirrored text without a box.
    border_mode = cv2.BORDER_REPLICATE if keep_text else cv2.BORDER_REFLECT
    level_matrix = matrix[:2] * [reduction, reduction, 1]
    image = cv2.warpAffine(source, level_matrix, size, borderMode=border_mode)
    if rng.random() < RECOLOR_PROBABILITY:
        image = _recolor_image(rng, image)
    if not keep_text:
        return DetectionSample(image, [], [])
    return DetectionSample(
        image,
        [transform_points(polygon, matrix) for polygon in photo.line_polygons],
        [transform_points(polygon, matrix) for polygon in photo.ignored_regions],
    )


def _draw_grid(
    rng: Random, image: Array, x: int, y: int, side: int, color: Array, is_round: bool
) -> None:
    """Draw rows of lamps, windows or railings."""
    pitch, aspect_ratio = side * rng.uniform(1.15, 2), rng.choice((1, 1, 0.15, 0.5))
    thickness = rng.choice((cv2.FILLED, cv2.FILLED, 1, 2, 3))
    for column, row in np.ndindex(rng.randint(1, 12), rng.randint(1, 4)):
        left, top = round(x + column * pitch * aspect_ratio), round(y + row * pitch)
        if is_round:
            cv2.circle(image, (left, top), side // 2, color.tolist(), thickness)
        else:
            bottom_right = left + round(side * aspect_ratio), top + side
            cv2.rectangle(image, (left, top), bottom_right, color.tolist(), thickness)


def draw_distractors(rng: Random, image: Array) -> None:
    """Draw random shapes that a detector could mistake for text."""
    height, width = image.shape[:2]
    for _ in range(rng.choice((0, 1, 3, 8))):
        x, y, color = rng.randrange(width), rng.randrange(height), sample_color(rng)
        side, variate = round(sample_log_uniform(rng, 6, 90)), rng.random()
        if variate < WINDOW_THRESHOLD:
            _draw_grid(rng, image, x, y, side, color, is_round=variate < LAMP_THRESHOLD)
        elif variate < WIRE_THRESHOLD:
            endpoint = rng.randrange(width), rng.randrange(height)
            cv2.line(image, (x, y), endpoint, color.tolist(), rng.randint(1, 6))
        elif variate < PANEL_THRESHOLD:
            corners = (x - 3 * side, y - side), (x + 3 * side, y + side)
            cv2.rectangle(image, *corners, color.tolist(), cv2.FILLED)
        else:
            noise = sample_smooth_noise(rng, 2 * side, 4 * side, feature_size=rng.uniform(2, 9))
            foliage = (noise > rng.random()).astype(np.uint8) * 255
            paint_mask(image, foliage, color, x - side, y - side)
