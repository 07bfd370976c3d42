"""Street scenes: signs in perspective, drawn over a photograph."""

from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from ctpn_tf.inputs import DetectionSample
from datasets.scenes.pages.backdrops import draw_distractors, sample_backdrop, sample_log_uniform
from datasets.scenes.pages.painting import paint_mask, sample_color, sample_contrasting_color
from datasets.scenes.pages.text_masks import TextMaskSampler
from datasets.scenes.photos import PhotoCollection, build_line_polygon
from ocr_core.geometry import transform_points
from ocr_core.samples import Array, build_rectangle

# The remaining photographs have their text erased.
PHOTOGRAPHED_TEXT_PROBABILITY = 0.3
MIN_HEADLINE_PIXELS, MAX_HEADLINE_PIXELS = 9, 120
MIN_LINE_HEIGHT_PIXELS, MAX_LINE_WIDTH_PIXELS = 8, 560
SHUFFLE_PROBABILITY, CENTERING_PROBABILITY = 0.4, 0.6
# Of the signs with one long line. A vertical sign gets no box, so the detector learns to skip it.
VERTICAL_PROBABILITY, MIN_VERTICAL_ASPECT_RATIO = 0.12, 2.5
MAX_TAPER = 0.3
# Overlap between signs is tested on a grid with cells of this size.
OCCUPANCY_CELL_PIXELS = 4
MAX_PLACEMENT_ATTEMPTS = 6
BOARD_PROBABILITY, BORDER_PROBABILITY, COLOR_CHANGE_PROBABILITY = 0.6, 0.4, 0.3
# Cumulative probabilities of mutually exclusive effects.
OUTLINE_THRESHOLD, SHADOW_THRESHOLD = 0.2, 0.45


@dataclass(frozen=True)
class _Sign:
    """A flat sign: its size in pixels, and each line's alpha mask, left and top."""

    width: int
    height: int
    lines: list[tuple[Array, int, int]]


def _compose_sign(rng: Random, text_masks: TextMaskSampler) -> _Sign:
    headline_height = sample_log_uniform(rng, MIN_HEADLINE_PIXELS, MAX_HEADLINE_PIXELS)
    masks = []
    for index in range(rng.choice((1, 1, 2, 2, 3, 5))):
        ratio = rng.choice((1, rng.uniform(0.25, 0.9))) if index else 1
        line_height = max(MIN_LINE_HEIGHT_PIXELS, headline_height * ratio)
        masks.append(text_masks.sample_mask(rng, "sign", line_height, MAX_LINE_WIDTH_PIXELS))
    if rng.random() < SHUFFLE_PROBABILITY:
        rng.shuffle(masks)
    padding = round(headline_height * rng.uniform(0.2, 0.9)) + 3
    width = max(mask.shape[1] for mask in masks) + 2 * padding
    is_centered, min_height = rng.random() < CENTERING_PROBABILITY, min(map(len, masks))
    lines, top = [], padding
    for mask in masks:
        lines.append((mask, (width - mask.shape[1]) // 2 if is_centered else padding, top))
        top += len(mask) + round(min_height * rng.uniform(0.15, 0.9)) + 1
    return _Sign(width, top + padding // 2, lines)


def _sample_corners(rng: Random, sign: _Sign, is_vertical: bool) -> Array:
    """Return the corners of `sign` around the origin, tapered, sheared and rotated."""
    degrees = rng.choice((0, rng.gauss(0, 3), rng.gauss(0, 11))) - 90 * is_vertical
    corners = build_rectangle(-sign.width, -sign.height, sign.width, sign.height) / 2
    taper = min(max(rng.gauss(0, 0.12), -MAX_TAPER), MAX_TAPER)
    corners[:, 1] *= (1 - taper, 1 + taper, 1 + taper, 1 - taper)
    corners[:, 0] += corners[:, 1] * rng.gauss(0, 0.12)
    return corners @ cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2].T


def _rasterize_footprint(occupancy: Array, polygon: Array) -> Array:
    points = (polygon / OCCUPANCY_CELL_PIXELS).astype(np.int32)
    return cv2.fillPoly(np.zeros_like(occupancy), [points], 1)


def _draw_board(rng: Random, image: Array, corners: Array, footprint: Array) -> Array:
    """Draw a sign's board or leave the backdrop visible, and return the color behind the text."""
    if rng.random() >= BOARD_PROBABILITY:
        step = OCCUPANCY_CELL_PIXELS
        return np.array(cv2.mean(image[::step, ::step], footprint)[:3])
    color, polygons = sample_color(rng), [corners.astype(np.int32)]
    cv2.fillPoly(image, polygons, color.tolist(), cv2.LINE_AA)
    if rng.random() < BORDER_PROBABILITY:
        border_color = sample_color(rng).tolist()
        cv2.polylines(image, polygons, True, border_color, rng.randint(1, 4), cv2.LINE_AA)
    return color


def _draw_lines(
    rng: Random, image: Array, sign: _Sign, corners: Array, background: Array
) -> list[Array]:
    """Draw the lines of `sign` inside `corners`, and return their polygons."""
    flat_corners = build_rectangle(0, 0, sign.width, sign.height)
    sign_matrix = cv2.getPerspectiveTransform(flat_corners, corners.astype(np.float32))
    color, polygons = sample_contrasting_color(rng, background), []
    for mask, x, y in sign.lines:
        matrix = sign_matrix @ [[1, 0, x], [0, 1, y], [0, 0, 1]]
        polygon = transform_points(build_line_polygon(0, 0, *mask.shape[::-1]), matrix)
        polygons.append(polygon)
        # The polygon's margin leaves room for an outline.
        left, top, width, height = cv2.boundingRect(polygon)
        local_matrix = [[1, 0, -left], [0, 1, -top], [0, 0, 1]] @ matrix
        alpha = cv2.warpPerspective(mask, local_matrix, (width, height))
        if rng.random() < COLOR_CHANGE_PROBABILITY:
            color = sample_contrasting_color(rng, background)
        variate = rng.random()
        if variate < OUTLINE_THRESHOLD:
            outline = cv2.dilate(alpha, np.ones((2 + len(mask) // 14,) * 2, np.uint8))
            paint_mask(image, outline, sample_contrasting_color(rng, color), left, top)
        elif variate < SHADOW_THRESHOLD:
            shadow_color = background * rng.random()
            dx, dy = (round(rng.gauss(0, 0.04) * len(mask)) for _ in range(2))
            paint_mask(image, cv2.blur(alpha, (3, 3)), shadow_color, left + dx, top + dy)
        paint_mask(image, alpha, color, left, top)
    return polygons


def _add_sign(
    rng: Random, text_masks: TextMaskSampler, sample: DetectionSample, occupancy: Array
) -> None:
    """Add a sign to `sample` and to `occupancy`, unless it overlaps other text at every attempt."""
    sign = _compose_sign(rng, text_masks)
    is_vertical = (
        len(sign.lines) == 1
        and sign.width > MIN_VERTICAL_ASPECT_RATIO * sign.height
        and rng.random() < VERTICAL_PROBABILITY
    )
    centered_corners = _sample_corners(rng, sign, is_vertical)
    height, width = sample.image.shape[:2]
    for _ in range(MAX_PLACEMENT_ATTEMPTS):
        center = rng.uniform(0.1, 0.9) * width, rng.uniform(0.05, 0.95) * height
        corners = centered_corners + center
        footprint = _rasterize_footprint(occupancy, corners)
        if not (footprint & occupancy).any():
            occupancy |= footprint
            background = _draw_board(rng, sample.image, corners, footprint)
            polygons = _draw_lines(rng, sample.image, sign, corners, background)
            if not is_vertical:
                sample.line_polygons += polygons
            return


def render_street(
    rng: Random, photos: PhotoCollection, text_masks: TextMaskSampler, shape: tuple[int, int]
) -> DetectionSample:
    """Return a street scene of `shape`. Its polygons may lie outside the image."""
    keep_text = rng.random() < PHOTOGRAPHED_TEXT_PROBABILITY
    sample = sample_backdrop(rng, photos, shape, keep_text)
    occupancy = np.zeros([-(-side // OCCUPANCY_CELL_PIXELS) for side in shape], np.uint8)
    for polygon in sample.line_polygons + sample.ignored_regions:
        occupancy |= _rasterize_footprint(occupancy, polygon)
    if sample.line_polygons:
        sign_count = rng.choice((0, 0, 1, 2))
    else:
        draw_distractors(rng, sample.image)
        sign_count = rng.choice((0, 1, 2, 3, 5, 8))
    for _ in range(sign_count):
        _add_sign(rng, text_masks, sample, occupancy)
    return sample
