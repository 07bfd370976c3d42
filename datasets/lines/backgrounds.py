"""Backgrounds for generated lines: paper texture, seals, watermarks, shadows and specks."""

from collections.abc import Sequence
from random import Random

import cv2
import numpy as np

from datasets.augment.degradation import sample_noise, sample_smooth_noise
from datasets.rendering import overlays
from datasets.rendering.fonts import FontCollection
from datasets.text import vocabulary
from ocr_core.samples import Array

CLUTTER_TYPES = ("guilloche", "seals", "security_text", "small_watermark", "large_watermark")
TEXTURES_PER_CLUTTER_TYPE = 8
CLUTTER_HEIGHT_PIXELS, CLUTTER_WIDTH_PIXELS = 480, 960
# Clutter textures are drawn to the scale of text of this size.
CLUTTER_EM_PIXELS = 24

REAL_PATCH_PROBABILITY = 0.35
UNEVEN_LIGHT_PROBABILITY = 0.5
# Issue dates lie under the seal, and empty lines are useful only with clutter.
CLUTTER_PROBABILITY, LIKELY_CLUTTER_PROBABILITY, SECOND_CLUTTER_PROBABILITY = 0.3, 0.8, 0.06
SHADOW_EDGE_PROBABILITY = 0.08
RULED_LINE_PROBABILITY = 0.06
SPECK_PROBABILITY = 0.05


def _render_clutter_texture(rng: Random, fonts: FontCollection, clutter_type: str) -> Array:
    shape = height, width = CLUTTER_HEIGHT_PIXELS, CLUTTER_WIDTH_PIXELS
    style = fonts.sample_style(rng, rng.choice(("song", "hei", "bold song", "script")))
    if clutter_type == "guilloche":
        return overlays.render_guilloche(rng, shape, pitch=rng.uniform(4, 9)) // 2
    if clutter_type in ("small_watermark", "large_watermark"):
        text = rng.choice(vocabulary.WATERMARKS) + "".join(rng.choices(vocabulary.BRANDS, k=3))
        em_pixels = (
            rng.uniform(24, 60) if clutter_type == "small_watermark" else rng.uniform(60, 130)
        )
        return overlays.render_watermark(rng, style, text, shape, em_pixels, is_tiled=True)
    texture = np.zeros(shape, np.uint8)
    if clutter_type == "seals":
        for column, row in np.ndindex(3, 2):
            authority = "".join(rng.choices(vocabulary.BRANDS, k=4)) + "市场监督管理局"
            seal = overlays.render_seal(rng, style, authority)
            x, y = (column + 0.5) * width / 3, (row + 0.5) * height / 2
            overlays.paste_centered(texture, seal, x, y, scale=0.72, degrees=rng.gauss(0, 30))
    else:
        for y in range(40, height, 90):
            mask = style.render_text(rng.choice(("SCJDGL  ", "GJGSZJJZ  ", "市场监督管理 ")) * 4)[0]
            overlays.paste_centered(texture, mask // 2, width / 2, y, scale=rng.uniform(1, 1.8))
    return texture


class BackgroundGenerator:
    """Generates the reflectance of the paper behind a line.

    Args:
        fonts: Fonts for seals and watermarks.
        patches: Optional one-channel patches of real blank paper.
    """

    def __init__(self, fonts: FontCollection, patches: Sequence[Array] = ()) -> None:
        self._patches = patches
        rng, clutter_types = Random(0), CLUTTER_TYPES * TEXTURES_PER_CLUTTER_TYPE
        self._textures = [_render_clutter_texture(rng, fonts, name) for name in clutter_types]
        self._seal_textures = self._textures[CLUTTER_TYPES.index("seals") :: len(CLUTTER_TYPES)]

    def __call__(
        self, rng: Random, size: tuple[int, int], em_pixels: float, contrast: float, category: str
    ) -> Array:
        """Return a reflectance map, in which plain paper is 1.

        Args:
            rng: The only source of randomness.
            size: The width and height in pixels.
            em_pixels: The character size of the line.
            contrast: The contrast of the text from 0 to 1, which scales every effect.
            category: The category of the line's text.
        """
        width, height = size
        reflectance = np.ones((height, width), np.float32)
        if self._patches and rng.random() < REAL_PATCH_PROBABILITY:
            reflectance = self._sample_real_patch(rng, size, contrast)
        if rng.random() < UNEVEN_LIGHT_PROBABILITY:
            variation = sample_smooth_noise(rng, height, width, em_pixels * rng.uniform(1, 10))
            amplitude = rng.uniform(0, 0.12) * contrast
            reflectance *= 1 + variation * amplitude
        is_clutter_likely = category in ("issued", "empty")
        first_probability = LIKELY_CLUTTER_PROBABILITY if is_clutter_likely else CLUTTER_PROBABILITY
        for probability in (first_probability, SECOND_CLUTTER_PROBABILITY):
            if rng.random() < probability:
                reflectance *= self._sample_clutter(rng, size, em_pixels, contrast, category)
        if rng.random() < SHADOW_EDGE_PROBABILITY:
            x, shadow_width = rng.randrange(width), rng.choice((1, 2, width))
            reflectance[:, x : x + shadow_width] *= 1 - rng.uniform(0.1, 0.45) * contrast
        if rng.random() < RULED_LINE_PROBABILITY:
            row = rng.choice((rng.randint(0, height // 8), -rng.randint(1, height // 6 + 1)))
            reflectance[row] *= 1 - contrast * rng.random()
        if rng.random() < SPECK_PROBABILITY:
            specks = sample_noise(rng, height, width) > rng.uniform(1.6, 3)
            opacity = contrast * rng.uniform(0.3, 0.8)
            reflectance *= 1 - specks * np.float32(opacity)
        return reflectance

    def _sample_real_patch(self, rng: Random, size: tuple[int, int], contrast: float) -> Array:
        width, height = size
        patch = rng.choice(self._patches)
        patch = np.tile(np.hstack([patch, patch[:, ::-1]]), (1, width // patch.shape[1] // 2 + 2))
        left = rng.randint(0, patch.shape[1] - width)
        top = rng.randint(0, max(0, len(patch) - height))
        patch = cv2.resize(patch[top : top + height, left : left + width], size).astype(np.float32)
        variation = (patch / (patch.mean() + 1) - 1) * contrast * rng.uniform(0.6, 1.5)
        return np.clip(1 + variation, 1 - contrast / 2, 1.3)

    def _sample_clutter(
        self, rng: Random, size: tuple[int, int], em_pixels: float, contrast: float, category: str
    ) -> Array:
        is_issue_date = category == "issued"
        texture = rng.choice(self._seal_textures if is_issue_date else self._textures)
        scale = rng.uniform(0.7, 1.5) * CLUTTER_EM_PIXELS / em_pixels
        x, y = rng.uniform(0, texture.shape[1]), rng.uniform(0, len(texture))
        clutter = cv2.warpAffine(
            texture,
            np.array([[scale, 0, x], [0, scale, y]]),
            size,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_WRAP,
        )
        # Negative opacity makes the clutter lighter than the paper.
        polarity = rng.choice((1, 1, 1, 1, -0.5))
        opacity = polarity * contrast * rng.triangular(0.05, 0.8, 0.5 if is_issue_date else 0.15)
        return 1 - clutter * np.float32(opacity / 255)
