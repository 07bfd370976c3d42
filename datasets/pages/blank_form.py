"""The preprinted license form: background, border, title and a placeholder for the emblem."""

from random import Random

import cv2
import numpy as np

from datasets.augment.degradation import sample_smooth_noise
from datasets.pages.layouts import Bounds, Layout
from datasets.rendering import overlays
from datasets.rendering.canvas import Color, TextLayer, TextStyle, composite_mask
from datasets.rendering.fonts import FontCollection
from ocr_core.samples import Array, TextBox

PAPER_LEVEL = 253
TITLE_HIGHLIGHT_PROBABILITY = 0.5
EMBLEM_BLOCK_COUNT = 16

_PAPER_TINTS = ((254, 255, 250), (253, 251, 240), (244, 238, 226), (240, 229, 226), (253, 240, 231))
_ELECTRONIC_TINTS = ((253, 240, 231), (253, 238, 199))
_PATTERN_COLOR = (150, 135, 110)
_BORDER_COLORS: tuple[Color, ...] = ((120, 115, 80), (125, 110, 95), (190, 160, 80))
_TITLE_COLORS: tuple[Color, ...] = ((40, 35, 25), (110, 80, 30), (200, 160, 50), (150, 130, 80))
_ELECTRONIC_TITLE_COLOR, _HIGHLIGHT_COLOR = (235, 160, 60), (250, 225, 90)
# One period of the border's meander pattern, on a grid 20 wide and 10 high.
_MEANDER_POINTS = (
    (1, 8), (1, 2), (8, 2), (8, 6), (4, 6), (4, 4), (6, 4), (6, 8), (18, 8), (18, 5), (12, 5),
    (12, 2), (19, 2),
)  # fmt: skip


def _scale_bounds(bounds: Bounds, shape: tuple[int, ...]) -> tuple[int, int, int, int]:
    height, width = shape[:2]
    left, top, right, bottom = bounds
    return round(left * width), round(top * height), round(right * width), round(bottom * height)


def _render_border(rng: Random, layout: Layout, bounds: Bounds, shape: tuple[int, int]) -> Array:
    is_scalloped = layout.form == "landscape"
    thickness = round(max(shape) * (0.025 if is_scalloped else rng.uniform(0.01, 0.018)))
    tile = np.zeros((thickness, 2 * thickness), np.uint8)
    if is_scalloped:
        for radius in range(3, thickness, rng.randint(2, 4)):
            cv2.circle(tile, (thickness, 0), radius, 255, 1, cv2.LINE_AA)
            for x in (0, 2 * thickness):
                cv2.circle(tile, (x, thickness), radius * 2 // 3, 200, 1, cv2.LINE_AA)
    else:
        points = (np.array(_MEANDER_POINTS) * thickness / 10).astype(np.int32)
        cv2.polylines(tile, [points], False, 255, thickness=rng.randint(1, 2))
        tile[[0, -1]] = 255
    left, top, right, bottom = _scale_bounds(bounds, shape)
    strip = np.tile(tile, (1, max(shape) // thickness))
    mask = np.zeros(shape, np.uint8)
    mask[top : top + thickness, left:right] = strip[:, : right - left]
    mask[bottom - thickness : bottom, left:right] = strip[::-1, : right - left]
    mask[top:bottom, left : left + thickness] = strip.T[: bottom - top]
    mask[top:bottom, right - thickness : right] = strip.T[: bottom - top, ::-1]
    return mask


def _draw_emblem_placeholder(rng: Random, image: Array, bounds: Bounds) -> None:
    """Draw a red and gold disk with random blocks, which cannot be mistaken for the emblem."""
    left, top, right, bottom = _scale_bounds(bounds, image.shape)
    center = ((left + right) // 2, (top + bottom) // 2)
    radius = min(right - left, bottom - top) // 2
    gold = (rng.randint(170, 240), rng.randint(140, 200), rng.randint(30, 90))
    red = (rng.randint(180, 235), 40, 40)
    cv2.circle(image, center, radius, gold, cv2.FILLED, cv2.LINE_AA)
    cv2.circle(image, center, radius * 5 // 6, red, cv2.FILLED, cv2.LINE_AA)
    for _ in range(EMBLEM_BLOCK_COUNT):
        x, y = (round(coordinate + rng.uniform(-0.55, 0.4) * radius) for coordinate in center)
        width, height = rng.randint(2, radius // 4), rng.randint(2, radius // 8)
        cv2.rectangle(image, (x, y), (x + width, y + height), gold, cv2.FILLED)


def _draw_security_pattern(
    rng: Random, fonts: FontCollection, layout: Layout, image: Array, bounds: Bounds
) -> None:
    height, width = image.shape[:2]
    left, top, right, bottom = _scale_bounds(bounds, image.shape)
    layer = TextLayer(rng, width, height)
    guilloche = overlays.render_guilloche(rng, (bottom - top, right - left), rng.uniform(4, 9))
    attenuation = rng.randint(2, 8)
    layer.mask[top:bottom, left:right] = guilloche // attenuation
    font = fonts.sample_style(rng, rng.choice(("hei", "bold song")))
    style = TextStyle(font, size=0.04 if width > height else 0.028, weight=0.6)
    initials = "SCJDGL" if layout.form == "landscape" else "GJGSZJJZ"
    for row, y in enumerate(np.arange(0.24, 0.88, 0.135)):
        for x in np.arange(0.1 + row % 2 * 0.12, 0.8, 0.25):
            layer.draw_text(style, initials, x, y, width=0.14)
    if layout.form == "landscape":
        layer.draw_text(style.with_size(0.075), "市场监督管理", x=0.3, y=0.52, width=0.4)
    composite_mask(image, layer.mask, _PATTERN_COLOR, opacity=rng.triangular(0, 0.38, 0.06))


def _draw_title(
    rng: Random, fonts: FontCollection, layout: Layout, image: Array, title: str
) -> list[TextBox]:
    height, width = image.shape[:2]
    left, top, right, bottom = layout.title
    layer = TextLayer(rng, width, height)
    font = fonts.sample_style(rng, "hei")
    style = TextStyle(
        font, bottom - top, weight=rng.uniform(0.5, 1), stretch=rng.uniform(0.7, 0.95)
    )
    layer.draw_text(style, title, left, (top + bottom) / 2, "title", right - left)
    is_electronic = layout.copy == "electronic"
    color = _ELECTRONIC_TITLE_COLOR if is_electronic else rng.choice(_TITLE_COLORS)
    composite_mask(image, layer.mask, color, is_opaque=True)
    if not is_electronic and rng.random() < TITLE_HIGHLIGHT_PROBABILITY:
        highlight = np.clip(sample_smooth_noise(rng, height, width, feature_size=120), 0, 1)
        mask = (layer.mask * highlight).astype(np.uint8)
        composite_mask(image, mask, _HIGHLIGHT_COLOR, opacity=0.9, is_opaque=True)
    return layer.boxes


def render_blank_form(
    rng: Random, fonts: FontCollection, layout: Layout, title: str, width: int, height: int
) -> tuple[Array, list[TextBox]]:
    """Return the RGB image of an unfilled form, and the box of its title."""
    is_electronic = layout.copy == "electronic"
    image = np.full((height, width, 3), PAPER_LEVEL, np.uint8)
    bounds = layout.border or (0, 0, 1, 1)
    left, top, right, bottom = _scale_bounds(bounds, image.shape)
    tint = rng.choice(_ELECTRONIC_TINTS if is_electronic else _PAPER_TINTS)
    cv2.rectangle(image, (left, top), (right, bottom), tint, cv2.FILLED)
    if not is_electronic:
        _draw_security_pattern(rng, fonts, layout, image, bounds)
    if layout.border:
        color = rng.choice(_BORDER_COLORS)
        mask = _render_border(rng, layout, layout.border, (height, width))
        composite_mask(image, mask, color, opacity=rng.uniform(0.5, 1))
    if layout.emblem:
        _draw_emblem_placeholder(rng, image, layout.emblem)
    return image, _draw_title(rng, fonts, layout, image, title)
