"""Simulated capture of a page: seals, creases, perspective, lighting and watermarks."""

from dataclasses import replace
from random import Random

import cv2
import numpy as np

from datasets.augment.degradation import degrade_image, sample_smooth_noise
from datasets.pages.license_page import GeneratedPage
from datasets.rendering import overlays
from datasets.rendering.canvas import Color, composite_mask
from datasets.rendering.fonts import FontCollection
from datasets.text import vocabulary
from ocr_core.geometry import transform_points
from ocr_core.samples import Array, build_rectangle

COMPANY_SEAL_PROBABILITY = 0.15
PHOTOCOPY_PROBABILITY = 0.12
WATERMARK_PROBABILITY, TILED_WATERMARK_PROBABILITY = 0.28, 0.5
# The remaining pages are scans.
PHOTO_PROBABILITY = 0.62
# Given a photo.
CREASE_PROBABILITY, SHADOW_PROBABILITY, GLARE_PROBABILITY = 0.45, 0.35, 0.15

# Lighting is computed at this resolution and then enlarged.
LIGHT_MAP_SIDE_PIXELS = 96
# The spacing of the points that follow a curved line.
POLYGON_STEP_PIXELS = 90
# Below this scale, resizing uses area interpolation to avoid aliasing.
MIN_LINEAR_SCALE = 0.7
SCANNER_BACKGROUND_LEVEL = 252

_GRAY, _RED, _BLUE, _WHITE = (110, 110, 110), (220, 40, 40), (50, 90, 210), (255, 255, 255)
_WATERMARK_COLORS: tuple[Color, ...] = (_GRAY, _GRAY, _RED, _BLUE, _WHITE)


def _add_watermark(rng: Random, fonts: FontCollection, image: Array) -> None:
    is_tiled = rng.random() < TILED_WATERMARK_PROBABILITY
    text = "".join(rng.sample(vocabulary.WATERMARKS, rng.randint(1, 2)))
    size_fraction = rng.uniform(0.015, 0.04) if is_tiled else rng.uniform(0.035, 0.09)
    em_pixels = max(image.shape) * size_fraction
    mask = overlays.render_watermark(
        rng, fonts.sample_style(rng), text, image.shape[:2], em_pixels, is_tiled
    )
    color = rng.choice(_WATERMARK_COLORS)
    composite_mask(image, mask, color, opacity=rng.uniform(0.15, 0.55), is_opaque=True)


def _add_company_seal(rng: Random, fonts: FontCollection, image: Array, name: str) -> None:
    height, width = image.shape[:2]
    seal = overlays.render_seal(rng, fonts.sample_style(rng, "song"), name)
    scale = max(height, width) * rng.uniform(0.12, 0.17) / len(seal)
    x, y = width * rng.uniform(0.2, 0.8), height * rng.uniform(0.35, 0.75)
    mask = np.zeros((height, width), np.uint8)
    overlays.paste_centered(mask, seal, x, y, scale, degrees=rng.uniform(0, 360))
    color = (rng.uniform(190, 250), 40, 50)
    composite_mask(image, mask, color, opacity=rng.uniform(0.5, 0.95))


def _simulate_photocopy(rng: Random, image: Array) -> Array:
    gamma = rng.uniform(1, 2.5)
    tone_curve = (np.linspace(0, 1.05, 256).clip(0, 1) ** gamma * 255).astype(np.uint8)
    gray = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    return cv2.cvtColor(cv2.LUT(gray, tone_curve), cv2.COLOR_GRAY2RGB)


def _add_crease(rng: Random, page: GeneratedPage) -> GeneratedPage:
    """Displace the page's columns vertically around a crease, and shade one side of it."""
    height, width = page.image.shape[:2]
    x = np.arange(width, dtype=np.float32)
    crease_x = round(width * rng.uniform(0.35, 0.65))
    decay_length, crease_depth = rng.uniform(80, 400), rng.uniform(-14, 14)
    displacement = np.exp(-abs(x - crease_x) / decay_length) * crease_depth
    wave_length, wave_phase = rng.uniform(120, 400), rng.uniform(0, 6)
    wave_amplitude = rng.uniform(0, 5)
    displacement += np.sin(x / wave_length + wave_phase) * wave_amplitude
    x_map = np.tile(x, (height, 1))
    y_map = np.arange(height, dtype=np.float32)[:, None] - displacement
    image = cv2.remap(page.image, x_map, y_map, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    crease_y = round(height * rng.uniform(0.4, 0.6))
    shaded = image[:, crease_x:] if width > height else image[crease_y:]
    shaded[:] = cv2.convertScaleAbs(shaded, alpha=rng.uniform(0.8, 0.98))
    shaded[:2] = shaded[:2] * 0.85
    boxes = []
    for box in page.boxes:
        top_left, top_right, bottom_right, bottom_left = box.points
        point_count = 2 + int((top_right[0] - top_left[0]) / POLYGON_STEP_PIXELS)
        steps = np.linspace(0, 1, point_count)[:, None]
        top_edge = top_left + (top_right - top_left) * steps
        bottom_edge = bottom_right + (bottom_left - bottom_right) * steps
        points = np.vstack([top_edge, bottom_edge])
        points[:, 1] += np.interp(points[:, 0], x, displacement)
        boxes.append(replace(box, points=points))
    return replace(page, image=image, boxes=boxes)


def _render_background(rng: Random, height: int, width: int) -> Array:
    texture = sample_smooth_noise(rng, rng.randint(8, 200), rng.randint(8, 200), feature_size=2)
    texture_amplitude = rng.uniform(0, 25)
    texture = cv2.resize(texture, (width, height)) * texture_amplitude
    brightness = rng.uniform(20, 220)
    channel_levels = [brightness * rng.uniform(0.75, 1.2) for _ in range(3)]
    return cv2.merge([cv2.convertScaleAbs(texture, beta=level) for level in channel_levels])


def _apply_lighting(rng: Random, image: Array) -> Array:
    size, side = image.shape[1::-1], LIGHT_MAP_SIDE_PIXELS
    variation = sample_smooth_noise(rng, side, side, feature_size=rng.uniform(20, 70))
    illumination = 1 + variation * rng.uniform(0, 0.12)
    if rng.random() < SHADOW_PROBABILITY:
        center = (rng.randint(0, side), rng.randint(40, 110))
        axes = (rng.randint(10, 35), rng.randint(20, 50))
        degrees, strength = rng.uniform(0, 180), rng.uniform(0.15, 0.5)
        shadow = np.zeros((side, side), np.float32)
        cv2.ellipse(shadow, center, axes, degrees, 0, 360, strength, cv2.FILLED)
        illumination *= 1 - cv2.GaussianBlur(shadow, (0, 0), sigmaX=rng.uniform(0.6, 4))
    brightness = rng.triangular(110, 255, 190)
    channel_levels = [brightness * rng.uniform(0.93, 1.05) for _ in range(3)]
    gains = cv2.merge([cv2.convertScaleAbs(illumination, alpha=level) for level in channel_levels])
    image = cv2.multiply(image, cv2.resize(gains, size), scale=1 / 255)
    if rng.random() < GLARE_PROBABILITY:
        center, radius = (rng.randint(0, side), rng.randint(0, side)), rng.randint(5, 20)
        glare = np.zeros((side, side), np.uint8)
        cv2.circle(glare, center, radius, 255, cv2.FILLED)
        glare = cv2.resize(cv2.GaussianBlur(glare, (0, 0), sigmaX=6), size)
        composite_mask(image, glare, _WHITE, opacity=0.7, is_opaque=True)
    return image


def _project_page(
    rng: Random, page: GeneratedPage, is_photo: bool, long_side: int | None
) -> GeneratedPage:
    """Scale, rotate and warp the page onto a background."""
    height, width = page.image.shape[:2]
    coverage = rng.choice(
        (rng.uniform(0.88, 1.06), rng.uniform(0.88, 1.06), rng.uniform(0.62, 0.95))
    )
    extent = np.array([width * rng.uniform(1, 1.08), height * rng.uniform(1, 1.08)]) / coverage
    long_side_pixels = long_side or rng.triangular(720, 1750, 1350)
    size = (extent * long_side_pixels / extent.max()).round().astype(int)
    scale = size[0] / extent[0]
    interpolation = cv2.INTER_AREA if scale < MIN_LINEAR_SCALE else cv2.INTER_LINEAR
    scaled = cv2.resize(page.image, None, fx=scale, fy=scale, interpolation=interpolation)
    source = build_rectangle(0, 0, scaled.shape[1], len(scaled))
    degrees = rng.gauss(0, rng.choice((1, 1, 3)) if is_photo else 0.4)
    rotation = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]
    jitter_sigma = rng.choice((0.005, 0.012, 0.03)) * size.min() * is_photo
    corner_jitter = [[rng.gauss(0, jitter_sigma) for _ in range(2)] for _ in range(4)]
    target = (source - source.mean(0)) @ rotation.T + size / 2 + corner_jitter
    matrix = cv2.getPerspectiveTransform(source, target.astype(np.float32))
    if is_photo:
        image = _render_background(rng, size[1], size[0])
    else:
        image = np.full((size[1], size[0], 3), SCANNER_BACKGROUND_LEVEL, np.uint8)
    cv2.warpPerspective(scaled, matrix, size.tolist(), image, borderMode=cv2.BORDER_TRANSPARENT)
    boxes = [
        replace(box, points=transform_points(box.points * scale, matrix)) for box in page.boxes
    ]
    return replace(page, image=image, boxes=boxes)


def simulate_capture(
    rng: Random, fonts: FontCollection, page: GeneratedPage, long_side: int | None = None
) -> GeneratedPage:
    """Return a photo, scan or photocopy of `page`, with its boxes transformed to match.

    Args:
        rng: The only source of randomness.
        fonts: Fonts for seals and watermarks.
        page: A flat page, which is not modified.
        long_side: The result's long side in pixels; random by default.
    """
    page = replace(page, image=page.image.copy())
    if rng.random() < COMPANY_SEAL_PROBABILITY:
        _add_company_seal(rng, fonts, page.image, page.fields.get("name", "样本专用章"))
    if rng.random() < PHOTOCOPY_PROBABILITY:
        page.image = _simulate_photocopy(rng, page.image)
    is_photo = rng.random() < PHOTO_PROBABILITY
    if is_photo and rng.random() < CREASE_PROBABILITY:
        page = _add_crease(rng, page)
    page = _project_page(rng, page, is_photo, long_side)
    image = _apply_lighting(rng, page.image) if is_photo else page.image
    if rng.random() < WATERMARK_PROBABILITY:
        _add_watermark(rng, fonts, image)
    max_blur = max(image.shape[:2]) / (1100 if is_photo else 1800)
    return replace(page, image=degrade_image(rng, image, max_blur, max_noise=7))
