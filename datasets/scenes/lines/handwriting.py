"""Handwritten lines, from deformed strokes and from handwriting fonts."""

import math
from random import Random

import cv2
import numpy as np

from datasets.augment.degradation import adjust_stroke_weight, sample_smooth_noise
from datasets.rendering import overlays
from datasets.rendering.fonts import EM_PIXELS, LINE_HEIGHT_EMS, FontStyle
from datasets.scenes.lines import geometry
from datasets.scenes.lines.capture import HANDWRITING_QUALITY, photograph_line, scan_line
from datasets.scenes.resources import SceneResources
from datasets.scenes.strokes import WritingStyle
from ocr_core.samples import Array, LineSample

PAPER_LEVEL = 235
# The remaining lines have the text of a sign.
SENTENCE_PROBABILITY = 0.85
LATIN_FACE_PROBABILITY = 0.6
STROKE_FONT_PROBABILITY = 0.55
NARROW_PUNCTUATION_PROBABILITY, PUNCTUATION_MARGIN_PIXELS = 0.7, 3
MIN_ADVANCE_PIXELS = 10
ADJACENT_ROW_PROBABILITY, UNDERLINE_PROBABILITY = 0.2, 0.1
RULED_PAPER_PROBABILITY, UNEVEN_LIGHT_PROBABILITY = 0.5, 0.5
# The remaining lines are photographed.
SCAN_PROBABILITY = 0.35


def _render_font_glyph(rng: Random, style: FontStyle, character: str, weight: float) -> Array:
    glyph = style.render_glyph(character, EM_PIXELS)
    glyph = cv2.resize(glyph, None, fx=rng.uniform(0.8, 1.15), fy=rng.uniform(0.85, 1.15))
    glyph = adjust_stroke_weight(glyph, weight)
    is_narrow = not character.isalnum() and rng.random() < NARROW_PUNCTUATION_PROBABILITY
    if is_narrow and len(columns := np.flatnonzero(glyph.max(0))):
        margin = PUNCTUATION_MARGIN_PIXELS
        return glyph[:, max(columns[0] - margin, 0) : columns[-1] + 1 + margin]
    return glyph


def _render_text(
    rng: Random, resources: SceneResources, text: str, max_width_ems: float
) -> tuple[Array, Array]:
    """Return the mask of as much of `text` as fits, in one writer's style, and its centers."""
    faces = [*rng.choices(resources.handwriting_faces, k=3), *resources.fonts.faces]
    font_style = FontStyle(faces, faces)
    if rng.random() < LATIN_FACE_PROBABILITY:
        font_style.latin_faces = [rng.choice(resources.latin_handwriting_faces), *faces]
    weight, use_strokes = rng.uniform(-0.6, 0.5), rng.random() < STROKE_FONT_PROBABILITY
    writing_style = WritingStyle(
        jitter=rng.uniform(0.5, 1.4),
        join_probability=rng.uniform(0, 0.85) ** 1.5,
        thickness=rng.choice((1, 2, 2, 2)),
    )
    tracking = rng.uniform(-0.15, 0.2)
    shape = round(LINE_HEIGHT_EMS * EM_PIXELS), round((max(max_width_ems, 0) + 2) * EM_PIXELS)
    mask, x, right = np.zeros(shape, np.uint8), 0.0, 0.0
    centers: list[float] = []
    for character in text:
        if use_strokes and character in resources.stroke_font:
            glyph = resources.stroke_font.render_glyph(rng, character, writing_style)
        else:
            glyph = _render_font_glyph(rng, font_style, character, weight)
        glyph_width = glyph.shape[1]
        if centers and x + glyph_width > max_width_ems * EM_PIXELS:
            break
        overlays.paste_mask(mask, glyph, x, (len(mask) - len(glyph)) / 2 + rng.gauss(0, 1.6))
        centers.append(x + glyph_width / 2)
        right = x + glyph_width
        x += max(glyph_width * (1 + tracking + rng.gauss(0, 0.07)), MIN_ADVANCE_PIXELS)
    return mask[:, : round(right) + 1], np.array(centers)


def _draw_stray_marks(rng: Random, mask: Array) -> None:
    height, width = mask.shape
    if rng.random() < ADJACENT_ROW_PROBABILITY:
        y = rng.choice((-1, 1)) * height * rng.uniform(0.8, 0.95)
        overlays.paste_mask(mask, mask[:, ::-1].copy(), 0, y)
    if rng.random() < UNDERLINE_PROBABILITY:
        endpoints = [(rng.randrange(width), height - rng.randint(1, 8)) for _ in range(2)]
        cv2.line(mask, *endpoints, rng.randint(100, 255), rng.randint(1, 2), cv2.LINE_AA)


def _composite_paper(rng: Random, mask: Array) -> Array:
    height, width = mask.shape
    pressure = sample_smooth_noise(rng, height, width, feature_size=6) * rng.uniform(0, 0.2)
    alpha = mask.astype(np.float32) / 255 * np.clip(0.9 + pressure, 0.3, 1)
    image = PAPER_LEVEL - alpha * rng.uniform(70, 230)
    if rng.random() < RULED_PAPER_PROBABILITY:
        row = height - rng.randint(1, 7)
        image[row : row + rng.randint(1, 2)] -= rng.uniform(20, 160)
    if rng.random() < UNEVEN_LIGHT_PROBABILITY:
        image += sample_smooth_noise(rng, height, width, feature_size=60) * rng.uniform(0, 14)
    return image


def render_handwriting(
    rng: Random, resources: SceneResources, height: int, max_width: int
) -> LineSample:
    """Return a handwritten line."""
    stretch, sampler = math.exp(rng.gauss(-0.12, 0.16)), resources.text
    # The ratio can exceed 1, because handwritten glyphs fill only about 0.8 em.
    layout = geometry.LineLayout(height, max_width, rng.triangular(0.65, 1.25, 1.05), stretch)
    if rng.random() < SENTENCE_PROBABILITY:
        text = sampler.filter_text(sampler.sample_sentence(rng, rng.randint(1, 14)))
    else:
        text = sampler.filter_text(sampler.sample_sign_text(rng))
    mask, centers = _render_text(rng, resources, text, layout.max_width_ems)
    mask, centers = geometry.warp_into_box(rng, mask, centers, layout.fill_ratio, geometry.ELASTIC)
    _draw_stray_marks(rng, mask)
    canvas = _composite_paper(rng, mask)
    if rng.random() < SCAN_PROBABILITY:
        return scan_line(canvas, text, centers, layout)
    return photograph_line(rng, canvas, text, centers, layout, HANDWRITING_QUALITY)
