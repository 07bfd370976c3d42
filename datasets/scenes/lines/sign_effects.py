"""The surface of a sign, and the shadows, outlines and occlusions of its lettering."""

from random import Random

import cv2
import numpy as np

from datasets.augment.degradation import sample_smooth_noise
from datasets.rendering.fonts import EM_PIXELS
from datasets.scenes.photos import PhotoCollection
from ocr_core.samples import Array

# Per texture scale. A binary texture has sharp edges.
TEXTURE_PROBABILITY, BINARY_TEXTURE_PROBABILITY = 0.5, 0.25
PHOTO_TEXTURE_PROBABILITY, MAX_PHOTO_TEXTURE_GAIN = 0.3, 1.5
# Slats or tiles.
STRIPE_PROBABILITY, HORIZONTAL_STRIPE_PROBABILITY = 0.15, 0.5
# A disk or a diamond behind each character.
PLATE_PROBABILITY = 0.03
# The edge of the sign, or of a neighboring one, at each side of the box.
BORDER_PROBABILITY = 0.12
SHADOW_PROBABILITY = 0.35
# Cumulative probabilities of mutually exclusive effects.
HOLLOW_THRESHOLD, OUTLINE_THRESHOLD, GLOW_THRESHOLD = 0.1, 0.22, 0.3
MAX_GLOW_ALPHA = 0.8
TEXTURED_LETTERING_PROBABILITY = 0.4
# Most light-on-dark lines are inverted, as by a polarity test that sometimes fails.
INVERSION_PROBABILITY = 0.65


def _blend_in_place(image: Array, alpha: Array, level: float | Array) -> None:
    image += alpha * (level - image)


def _render_surface(
    rng: Random, photos: PhotoCollection, shape: tuple[int, ...], level: float, contrast: float
) -> Array:
    height, width = shape
    image = np.full(shape, level, np.float32)
    for feature_size in (rng.uniform(20, 120), rng.uniform(2, 14)):
        if rng.random() < TEXTURE_PROBABILITY:
            texture = sample_smooth_noise(rng, height, width, feature_size)
            if rng.random() < BINARY_TEXTURE_PROBABILITY:
                texture = np.sign(texture)
            image += texture * (contrast * rng.uniform(0, 0.22))
    if rng.random() < PHOTO_TEXTURE_PROBABILITY:
        patch = photos.sample_patch(rng, height, width)
        mean, std = (value.item() for value in cv2.meanStdDev(patch))
        gain = abs(contrast) * rng.uniform(0.08, 0.35) / (std + 1)
        image += (patch - mean) * min(MAX_PHOTO_TEXTURE_GAIN, gain)
    if rng.random() < STRIPE_PROBABILITY:
        period, shade = rng.randint(5, 30), contrast * rng.uniform(-0.5, 0.4)
        rows = image if rng.random() < HORIZONTAL_STRIPE_PROBABILITY else image.T
        rows[rng.randrange(period) :: period] += shade
    return image


def _draw_plates(rng: Random, image: Array, centers: Array, level: float) -> None:
    """Replace the surface outside each character's plate with the gray `level`."""
    y, x = np.ogrid[: len(image), : image.shape[1]]
    x_distances, y_distances = np.abs(x.T - centers).min(1), np.abs(y - len(image) / 2)
    exponent, radius = rng.choice((1, 2, 2)), EM_PIXELS * rng.uniform(0.55, 0.7)
    distances = (x_distances**exponent + y_distances**exponent) ** (1 / exponent)
    image[distances > radius * (1.15 if exponent == 1 else 1)] = level


def _draw_borders(rng: Random, image: Array, alpha: Array) -> None:
    """Draw a band of a random gray level in some of the margins around the lettering."""
    for turn_count in range(4):
        if rng.random() < BORDER_PROBABILITY:
            margin = int(np.rot90(alpha, turn_count).any(1).argmax())
            end = rng.randint(1, max(margin, 2))
            start = rng.choice((0, max(end - rng.randint(1, 4), 0)))
            np.rot90(image, turn_count)[start:end] = rng.uniform(0, 255)


def _draw_shadow(rng: Random, image: Array, alpha: Array, level: float, contrast: float) -> None:
    """Draw a drop shadow, or the side of extruded lettering."""
    matrix = np.array([[1, 0, rng.gauss(0, 1.8)], [0, 1, rng.gauss(0.8, 1.5)]])
    shadow_level = rng.choice((level * rng.random(), level + contrast * rng.uniform(-0.4, 0.6)))
    shadow = cv2.warpAffine(alpha, matrix, alpha.shape[::-1])
    _blend_in_place(image, cv2.blur(shadow, (rng.randint(1, 4),) * 2), shadow_level)


def _draw_lettering(rng: Random, image: Array, alpha: Array, level: float, contrast: float) -> None:
    fill_level: float | Array = level + contrast
    variate = rng.random()
    if variate < OUTLINE_THRESHOLD:
        outline = cv2.dilate(alpha, np.ones((rng.randint(3, 5),) * 2, np.uint8))
        if variate < HOLLOW_THRESHOLD:
            _blend_in_place(image, outline, fill_level)
            fill_level = level + contrast * rng.uniform(-0.9, 0)
        else:
            _blend_in_place(image, outline, level - contrast * rng.uniform(0.3, 1))
    elif variate < GLOW_THRESHOLD:
        glow = cv2.blur(alpha, (rng.randint(4, 9),) * 2) * rng.uniform(0.6, 1.3)
        _blend_in_place(image, np.minimum(glow, MAX_GLOW_ALPHA), fill_level)
    if rng.random() < TEXTURED_LETTERING_PROBABILITY:
        texture = sample_smooth_noise(rng, len(image), image.shape[1], rng.choice((3, 15, 40)))
        fill_level = fill_level + texture * (contrast * rng.uniform(0, 0.22))
    _blend_in_place(image, alpha, fill_level)


def _draw_wire(rng: Random, image: Array) -> None:
    height, width = image.shape
    endpoints = [
        (rng.randint(-20, width + 20), rng.choice((-5, height + 5, rng.randint(0, height))))
        for _ in range(2)
    ]
    cv2.line(image, *endpoints, rng.uniform(0, 255), rng.randint(1, 3))


def composite_sign(rng: Random, photos: PhotoCollection, mask: Array, centers: Array) -> Array:
    """Return a float32 grayscale sign whose lettering has the alpha `mask` and the x `centers`."""
    # The lettering's gray level minus the surface's.
    contrast = rng.uniform(35, 220) * rng.choice((-1, 1))
    level = rng.uniform(0, 255 - abs(contrast)) + max(0, -contrast)
    image = _render_surface(rng, photos, mask.shape, level, contrast)
    alpha = mask.astype(np.float32) / 255
    if rng.random() < PLATE_PROBABILITY:
        _draw_plates(rng, image, centers, rng.uniform(0, 255))
    _draw_borders(rng, image, alpha)
    if rng.random() < SHADOW_PROBABILITY:
        _draw_shadow(rng, image, alpha, level, contrast)
    _draw_lettering(rng, image, alpha, level, contrast)
    for _ in range(rng.choice((0, 0, 0, 0, 1, 2))):
        _draw_wire(rng, image)
    return 255 - image if contrast > 0 and rng.random() < INVERSION_PROBABILITY else image
