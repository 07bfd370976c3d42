"""Issue date lines: numerals overprinted on a form that has preprinted 年, 月 and 日."""

import re
from random import Random

import cv2
import numpy as np

from datasets.augment.degradation import adjust_stroke_weight
from datasets.rendering import overlays
from datasets.rendering.fonts import EM_PIXELS, LINE_HEIGHT_EMS, FontCollection, FontStyle
from ocr_core.samples import Array

UNIT_STROKE_WEIGHT = 0.4
# A character is labeled if its center is at least this far inside the canvas.
MIN_VERTICAL_INSET_EMS, MIN_HORIZONTAL_INSET_EMS = 0.05, 0.1
FULL_HEIGHT_BORDER_PROBABILITY = 0.6


def _draw_page_border(rng: Random, canvas: Array, x: int) -> None:
    """Draw up to five vertical strokes to the right of `x`."""
    height = len(canvas)
    for _ in range(rng.choice((0, 3, 5))):
        x += rng.randint(5, 14)
        rows = slice(None)
        if rng.random() >= FULL_HEIGHT_BORDER_PROBABILITY:
            rows = slice(rng.randrange(height // 2), -height // 4)
        alpha, thickness = rng.randint(90, 255), rng.randint(2, 5)
        canvas[rows, x : x + thickness] = alpha


def render_issue_date(
    rng: Random,
    fonts: FontCollection,
    style: FontStyle,
    text: str,
    height: int,
    max_width_ems: float,
) -> tuple[Array, str, Array]:
    """Render a date in a box that follows its numerals.

    Args:
        rng: The only source of randomness.
        fonts: Fonts for the preprinted units.
        style: The style of the numerals.
        text: A date with 年, 月 and 日.
        height: The height of the box in pixels.
        max_width_ems: The largest width of the box.

    Returns:
        The alpha mask, the characters that lie mostly inside it, and the x of each one's center.
    """
    unit_style = fonts.sample_style(rng, rng.choice(("hei", "hei", "song")))
    unit_size = rng.uniform(0.95, 1.45) * EM_PIXELS
    unit_pitch = rng.uniform(2.4, 4.8) * EM_PIXELS
    x_offset = rng.gauss(0, rng.choice((0.15, 0.5))) * EM_PIXELS
    y_offset = rng.gauss(0, rng.choice((0.08, 0.3, 0.8))) * EM_PIXELS
    top = (height - LINE_HEIGHT_EMS * EM_PIXELS) / 2 + rng.gauss(0, 0.04) * height
    canvas = np.zeros((height, round(max(max_width_ems, 1) * EM_PIXELS)), np.uint8)
    # The x and the value of each labeled character.
    characters: list[tuple[float, str]] = []
    x, unit_x = rng.uniform(0.05, 0.6) * EM_PIXELS, 0.0
    for number, unit in zip(re.split("[年月日]", text), "年月日", strict=False):
        mask, centers = style.render_text(number)
        if unit == "年":
            unit_x = x + mask.shape[1] + unit_size / 2 + rng.uniform(0, 0.7) * EM_PIXELS
        else:
            unit_pitch = max(unit_pitch, mask.shape[1] + unit_size)
            x = unit_x + (unit_pitch - mask.shape[1]) * rng.uniform(0.4, 0.7)
            unit_x += unit_pitch
        overlays.paste_mask(canvas, mask, x, top)
        characters += zip(x + centers, number, strict=True)
        scale = unit_size / EM_PIXELS
        glyph = cv2.resize(unit_style.render_glyph(unit, EM_PIXELS), None, fx=scale, fy=scale)
        glyph = adjust_stroke_weight(glyph, UNIT_STROKE_WEIGHT)
        center_x, center_y = unit_x + x_offset, height / 2 + y_offset + rng.gauss(0, 1.5)
        overlays.paste_mask(canvas, glyph, center_x - unit_size / 2, center_y - len(glyph) / 2)
        if abs(y_offset) < height / 2 - MIN_VERTICAL_INSET_EMS * unit_size:
            characters.append((center_x, unit))
    last_x = max(characters)[0]
    right_margin = rng.choice((0.2, 0.2, 1, 5)) * rng.random() * EM_PIXELS
    _draw_page_border(rng, canvas, round(last_x + rng.uniform(1.5, 4) * EM_PIXELS))
    canvas = canvas[:, : round(last_x + 0.6 * EM_PIXELS + right_margin)]
    max_x = canvas.shape[1] - MIN_HORIZONTAL_INSET_EMS * EM_PIXELS
    visible = [(x, character) for x, character in sorted(characters) if x < max_x]
    label = "".join(character for _, character in visible)
    return canvas, label, np.array([x for x, _ in visible])
