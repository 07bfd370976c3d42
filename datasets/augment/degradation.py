"""Degradations by printers, lenses and codecs, shared by pages and lines."""

from functools import cache
from random import Random

import cv2
import numpy as np

from ocr_core.samples import Array

NOISE_TEXTURE_SHAPE = (768, 2048)
# Smaller changes of stroke weight are skipped.
MIN_STROKE_WEIGHT = 0.1
MAX_MOTION_RADIUS_PIXELS = 3
MIN_MOIRE_PERIOD_PIXELS = 2.2
MIN_BLUR_SIGMA_PIXELS = 0.3
# Motion blur is applied only where the blur limit exceeds this.
MIN_MOTION_BLUR_PIXELS = 0.8
SHARPENING_SIGMA_PIXELS = 1.2

# Cumulative probabilities of mutually exclusive effects.
SHADOW_THRESHOLD, MOIRE_THRESHOLD, SHAKE_THRESHOLD = 0.08, 0.13, 0.19
DEFOCUS_THRESHOLD, MOTION_BLUR_THRESHOLD = 0.55, 0.67
NOISE_PROBABILITY, SHARPENING_PROBABILITY, JPEG_PROBABILITY = 0.7, 0.25, 0.7


@cache
def _get_noise_texture() -> Array:
    return np.random.default_rng(0).standard_normal(NOISE_TEXTURE_SHAPE, np.float32)


def sample_noise(rng: Random, height: int, width: int) -> Array:
    """Return unit Gaussian noise. For speed it is a view of one texture: do not modify it."""
    texture = _get_noise_texture()
    if height > len(texture) or width > texture.shape[1]:
        texture = np.tile(texture, (height // len(texture) + 1, width // texture.shape[1] + 1))
    top, left = rng.randint(0, len(texture) - height), rng.randint(0, texture.shape[1] - width)
    return texture[top : top + height, left : left + width]


def sample_smooth_noise(rng: Random, height: int, width: int, feature_size: float) -> Array:
    """Return low-frequency noise with features about `feature_size` pixels wide."""
    coarse = sample_noise(rng, int(height / feature_size) + 2, int(width / feature_size) + 2)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def adjust_stroke_weight(mask: Array, weight: float) -> Array:
    """Return `mask` with strokes about one pixel thinner at `weight` -1, and bolder at 1."""
    if abs(weight) < MIN_STROKE_WEIGHT:
        return mask
    kernel = np.ones((2, 2) if weight < 0 else (3, 3), np.uint8)
    adjusted = cv2.erode(mask, kernel) if weight < 0 else cv2.dilate(mask, kernel)
    return cv2.addWeighted(mask, 1 - abs(weight), adjusted, abs(weight), 0)


def _apply_motion_blur(rng: Random, image: Array, max_radius: float) -> Array:
    center = MAX_MOTION_RADIUS_PIXELS
    kernel = np.zeros((2 * center + 1, 2 * center + 1), np.float32)
    dx, dy = (round(rng.uniform(-1, 1) * min(center, max_radius)) for _ in range(2))
    cv2.line(kernel, (center - dx, center - dy), (center + dx, center + dy), 1)
    return cv2.filter2D(image, -1, kernel / kernel.sum())


def add_phone_artifacts(rng: Random, image: Array, em_pixels: float, contrast: float) -> Array:
    """Return a line as float32, occasionally with a shadow, moiré or camera shake.

    Args:
        rng: The only source of randomness.
        image: A one-channel line.
        em_pixels: The character size, which sets the scale of each effect.
        contrast: The difference between text and background, in gray levels.
    """
    height, width = image.shape
    y, x = np.ogrid[:height, :width]
    variate = rng.random()
    if variate < SHADOW_THRESHOLD:
        edge_distance = x - rng.uniform(0, width) + y * rng.gauss(0, 1.5)
        signed_softness = em_pixels * rng.uniform(0.08, 1.5) * rng.choice((-1, 1))
        shadow = 0.5 + 0.5 * np.tanh(edge_distance / signed_softness)
        shadow_strength = rng.uniform(0.2, 0.7)
        image = image * (1 - shadow_strength * shadow)
    elif variate < MOIRE_THRESHOLD:
        angle, curvature = rng.uniform(0, np.pi), rng.gauss(0, 0.2) / width
        distance = x * np.cos(angle) + y * np.sin(angle) + curvature * x**2
        period = max(MIN_MOIRE_PERIOD_PIXELS, em_pixels * rng.uniform(0.12, 1.2))
        amplitude = contrast * rng.uniform(0.1, 0.45)
        image = image + amplitude * np.sin(2 * np.pi * distance / period)
    elif variate < SHAKE_THRESHOLD:
        image = _apply_motion_blur(rng, image, max_radius=em_pixels / 9)
    return image.astype(np.float32)


def degrade_image(rng: Random, image: Array, max_blur: float, max_noise: float) -> Array:
    """Return `image` as uint8, after random blur, noise, sharpening and JPEG compression.

    Args:
        rng: The only source of randomness.
        image: A one-channel or RGB image with values from 0 to 255.
        max_blur: The largest Gaussian sigma, in pixels.
        max_noise: The largest standard deviation of the noise, in gray levels.
    """
    variate = rng.random()
    if variate < DEFOCUS_THRESHOLD:
        sigma = max(MIN_BLUR_SIGMA_PIXELS, max_blur * rng.random())
        image = cv2.GaussianBlur(image, (0, 0), sigma)
    elif variate < MOTION_BLUR_THRESHOLD and max_blur > MIN_MOTION_BLUR_PIXELS:
        image = _apply_motion_blur(rng, image, max_radius=max_blur * 1.2)
    if rng.random() < NOISE_PROBABILITY:
        noise = sample_noise(rng, *image.shape[:2]) * (max_noise * rng.random() ** 2)
        image = image + (noise if image.ndim == 2 else noise[..., None])
    if rng.random() < SHARPENING_PROBABILITY:
        amount = rng.uniform(0.3, 1.5)
        blurred = cv2.GaussianBlur(image, (0, 0), SHARPENING_SIGMA_PIXELS)
        image = cv2.addWeighted(image, 1 + amount, blurred, -amount, 0)
    image = np.clip(image, 0, 255).astype(np.uint8)
    if rng.random() < JPEG_PROBABILITY:
        quality = rng.randint(30, 92)
        encoded = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, quality))[1]
        image = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED))
    return image
