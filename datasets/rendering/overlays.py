"""Alpha masks of seals, watermarks and security patterns, and functions that combine masks."""

from random import Random

import cv2
import numpy as np

from datasets.rendering.fonts import EM_PIXELS, FontStyle
from ocr_core.samples import Array

# Fractions of a seal's side.
SEAL_RING_RADIUS = 0.48
SEAL_STAR_RADII = (0.16, 0.062)
# The start and end angles in degrees clockwise from the top, then the radius and the character
# height as fractions of the seal's side.
SEAL_NAME_ARC = (-115, 115, 0.37, 0.17)
SEAL_NUMBER_ARC = (222, 138, 0.42, 0.07)
SEAL_NUMBER_LENGTH = 13


def _paste_affine(canvas: Array, mask: Array, matrix: Array) -> None:
    """Merge `mask` into `canvas` through an affine matrix, warping only the covered region."""
    height, width = mask.shape
    corners = np.array([[0, 0], [width, 0], [0, height], [width, height]])
    corners = corners @ matrix[:, :2].T + matrix[:, 2]
    left, top = np.maximum(corners.min(0), 0).astype(int)
    right, bottom = corners.max(0).astype(int) + 1
    region = canvas[top : max(top, bottom), left : max(left, right)]
    if region.size:
        shifted_matrix = matrix - [[0, 0, left], [0, 0, top]]
        np.maximum(region, cv2.warpAffine(mask, shifted_matrix, region.shape[::-1]), out=region)


def paste_centered(
    canvas: Array, mask: Array, x: float, y: float, scale: float, degrees: float = 0
) -> None:
    """Merge `mask` into `canvas`, centered at (x, y), scaled and rotated counterclockwise."""
    center = (mask.shape[1] / 2, len(mask) / 2)
    matrix = cv2.getRotationMatrix2D(center, degrees, scale)
    _paste_affine(canvas, mask, matrix + [[0, 0, x - center[0]], [0, 0, y - center[1]]])


def paste_mask(canvas: Array, mask: Array, x: float, y: float) -> None:
    """Merge `mask` into `canvas` with its top left corner at (x, y), clipping what is outside."""
    x, y = round(x), round(y)
    region = canvas[max(y, 0) : max(y + len(mask), 0), max(x, 0) : max(x + mask.shape[1], 0)]
    visible = mask[max(-y, 0) :, max(-x, 0) :][: len(region), : region.shape[1]]
    np.maximum(region, visible, out=region)


def render_seal(rng: Random, style: FontStyle, text: str, size: int = 320) -> Array:
    """Return the mask of a round seal, `size` pixels square, with `text` along its top arc."""
    mask = np.zeros((size, size), np.uint8)
    center, ring_thickness = size // 2, max(2, size // 45)
    ring_radius = round(size * SEAL_RING_RADIUS)
    cv2.circle(mask, (center, center), ring_radius, 255, ring_thickness, cv2.LINE_AA)
    star_angles = np.arange(10) * np.pi / 5
    star = np.stack([np.sin(star_angles), -np.cos(star_angles)], 1)
    star *= np.tile(SEAL_STAR_RADII, 5)[:, None]
    cv2.fillPoly(mask, [(center + star * size).astype(np.int32)], 255, cv2.LINE_AA)
    number = "".join(rng.choices("0123456789", k=rng.choice((0, SEAL_NUMBER_LENGTH))))
    horizontal_scale = min(0.75, 8 / len(text))
    for characters, arc in ((text, SEAL_NAME_ARC), (number, SEAL_NUMBER_ARC)):
        start_angle, end_angle, radius, height = arc
        angles = np.linspace(start_angle, end_angle, len(characters))
        for character, angle in zip(characters, angles, strict=True):
            glyph = style.render_glyph(character, EM_PIXELS)
            glyph = cv2.resize(glyph, None, fx=horizontal_scale, fy=1)
            x = center + np.sin(np.radians(angle)) * radius * size
            y = center - np.cos(np.radians(angle)) * radius * size
            degrees = -angle if start_angle < end_angle else 180 - angle
            paste_centered(mask, glyph, x, y, height * size / EM_PIXELS, degrees)
    return mask


def render_watermark(
    rng: Random,
    style: FontStyle,
    text: str,
    shape: tuple[int, int],
    em_pixels: float,
    is_tiled: bool,
) -> Array:
    """Return a mask of `shape` with diagonal `text`, once or tiled."""
    height, width = shape
    canvas = np.zeros(shape, np.uint8)
    mask, scale = style.render_text(text)[0], em_pixels / EM_PIXELS
    degrees = rng.choice((-1, 1, 1)) * rng.uniform(15, 55)
    if not is_tiled:
        x, y = width * rng.uniform(0.3, 0.7), height * rng.uniform(0.35, 0.7)
        paste_centered(canvas, mask, x, y, scale, degrees)
        return canvas
    x_pitch = mask.shape[1] * em_pixels / EM_PIXELS * rng.uniform(0.9, 1.6)
    y_pitch = em_pixels * rng.uniform(4, 9)
    for row, y in enumerate(np.arange(0, height + y_pitch, y_pitch)):
        for x in np.arange(row % 2 * x_pitch / 2, width + x_pitch, x_pitch):
            paste_centered(canvas, mask, x, y, scale, degrees)
    return canvas


def render_guilloche(rng: Random, shape: tuple[int, int], pitch: float) -> Array:
    """Return a mask of `shape` with the wavy lines of security paper, `pitch` pixels apart."""
    x = np.arange(shape[1], dtype=np.float32)
    frequency, amplitude = rng.uniform(0.2, 1.2) / pitch, rng.uniform(1, 9)
    slope = rng.uniform(-0.3, 0.3)
    phase_offset = np.sin(x * frequency) * amplitude + x * slope
    phase = np.arange(shape[0], dtype=np.float32)[:, None] * (6.28 / pitch) + phase_offset
    return (np.maximum(np.sin(phase), 0) * 255).astype(np.uint8)
