"""Horizontal and vertical lines of signs."""

import math
from dataclasses import replace
from itertools import pairwise
from random import Random

import cv2
import numpy as np

from datasets.augment.degradation import adjust_stroke_weight
from datasets.rendering import overlays
from datasets.rendering.fonts import EM_PIXELS, LINE_HEIGHT_EMS, FontStyle
from datasets.scenes.lines import geometry
from datasets.scenes.lines.capture import SIGN_QUALITY, photograph_line
from datasets.scenes.lines.sign_effects import composite_sign
from datasets.scenes.resources import SceneResources
from datasets.scenes.text import SceneTextSampler
from ocr_core.samples import Array, LineSample

LATIN_FACE_PROBABILITY = 0.6
ADJACENT_ROW_PROBABILITY = 0.15
MIXED_SIZE_PROBABILITY = 0.2
# Strokes beyond the boldest font, as lamps and overexposure make them.
EXTRA_BOLD_PROBABILITY = 0.12
# Latin or shrunken text of at least this height is scaled to fill its box, because real boxes are tight.
MIN_SCALED_HEIGHT_PIXELS = 15
_CURVATURES = (*[geometry.STRAIGHT] * 2, *[geometry.CURVED] * 2, geometry.ELASTIC)


def _sample_column_text(rng: Random, sampler: SceneTextSampler, text: str) -> str:
    """Return the Chinese characters of `text`, or other words if it has none."""
    han_text = "".join(character for character in text if "\u4e00" <= character <= "\u9fff")
    return han_text or sampler.filter_text(sampler.sample_words(rng, 2))


def _render_column(style: FontStyle, text: str, max_length_ems: float) -> tuple[Array, Array]:
    """Render a column of upright glyphs, rotated counterclockwise into a row."""
    pitch_ems = 1 + max(style.tracking, 0)
    text = text[: max(1, int(max_length_ems / pitch_ems))]
    centers = EM_PIXELS * (0.5 + pitch_ems * np.arange(len(text)))
    shape = round(LINE_HEIGHT_EMS * EM_PIXELS), round(centers[-1] + EM_PIXELS / 2)
    mask = np.zeros(shape, np.uint8)
    for character, center in zip(text, centers, strict=True):
        glyph = np.rot90(style.render_glyph(character, EM_PIXELS))
        overlays.paste_mask(mask, glyph, center - glyph.shape[1] / 2, (len(mask) - len(glyph)) / 2)
    return mask, centers


def _scale_to_box(rng: Random, mask: Array) -> tuple[Array, float]:
    """Return `mask` with its glyphs scaled vertically to nearly one em, and the scale factor."""
    rows = np.flatnonzero(mask.max(1))
    if len(rows) < MIN_SCALED_HEIGHT_PIXELS:
        return mask, 1.0
    scale = rng.uniform(0.8, 1) * EM_PIXELS / float(rows[-1] - rows[0] + 1)
    matrix = np.array([[1, 0, 0], [0, scale, (len(mask) - scale * (rows[-1] + rows[0])) / 2]])
    return cv2.warpAffine(mask, matrix, mask.shape[::-1]), scale


def _shrink_segments(rng: Random, mask: Array, text: str, centers: Array) -> tuple[Array, Array]:
    """Shrink the Chinese characters of mixed text, or else all characters from a random one on."""
    is_small = [not character.isascii() for character in text[: len(centers)]]
    if len(set(is_small)) == 1:
        first_index = rng.randrange(len(centers)) + 1
        is_small = [index >= first_index for index in range(len(centers))]
    scale, top_fraction = rng.uniform(0.55, 0.85), rng.choice((0.5, 0.8, 0.8))
    # A Chinese character is one em wide, which locates its boundary with a narrower neighbor.
    edges = [0]
    for index, (center, next_center) in enumerate(pairwise(centers)):
        is_same_script = text[index].isascii() == text[index + 1].isascii()
        distance = next_center - center
        offset = distance / 2 if is_same_script else min(EM_PIXELS / 2, distance - 1)
        edges.append(round(next_center - offset if text[index].isascii() else center + offset))
    cells = np.split(mask, edges[1:], axis=1)
    for index, cell in enumerate(cells):
        if is_small[index] and cell.size:
            size = math.ceil(cell.shape[1] * scale), round(len(cell) * scale)
            top = round((len(cell) - size[1]) * top_fraction)
            cell = cv2.resize(cell, size, interpolation=cv2.INTER_AREA)
            cells[index] = np.pad(cell, ((top, len(mask) - len(cell) - top), (0, 0)))
    widths = np.array([cell.shape[1] for cell in cells])
    return np.hstack(cells), np.cumsum(widths) - widths / 2


def render_sign(
    rng: Random, resources: SceneResources, height: int, max_width: int, is_vertical: bool = False
) -> LineSample:
    """Return a line of a sign. A vertical line is rotated counterclockwise into a row."""
    stretch, sampler = math.exp(rng.gauss(-0.06, 0.26)), resources.text
    layout = geometry.LineLayout(height, max_width, geometry.sample_fill_ratio(rng, 0.52), stretch)
    style = resources.sample_sign_style(rng, LATIN_FACE_PROBABILITY)
    style.tracking = rng.choice(
        (0, 0, rng.uniform(-0.1, 0.1), rng.uniform(0, 0.3), rng.uniform(0, 1) ** 2)
    )
    text = sampler.filter_text(sampler.sample_sign_text(rng))
    if is_vertical:
        text = _sample_column_text(rng, sampler, text)
        mask, centers = _render_column(style, text, layout.max_width_ems)
    else:
        mask, centers = style.render_text(text, max_width_ems=layout.max_width_ems)
    is_resized = not is_vertical and rng.random() < MIXED_SIZE_PROBABILITY
    if is_resized:
        mask, centers = _shrink_segments(rng, mask, text, centers)
    if is_resized or text[: len(centers)].isascii():
        mask, scale = _scale_to_box(rng, mask)
        layout = replace(layout, stretch=stretch * scale)
    mask = adjust_stroke_weight(mask, rng.triangular(-0.3, 1, 0.45))
    if rng.random() < EXTRA_BOLD_PROBABILITY:
        mask = adjust_stroke_weight(mask, rng.uniform(0.2, 0.6))
    curvature = rng.choice(_CURVATURES)
    mask, centers = geometry.warp_into_box(rng, mask, centers, layout.fill_ratio, curvature)
    if rng.random() < ADJACENT_ROW_PROBABILITY:
        row_mask = style.render_text(sampler.filter_text(sampler.sample_sign_text(rng)))[0]
        x, y_offset = rng.uniform(0, 40), rng.choice((-1, 1)) * EM_PIXELS * rng.uniform(1.03, 1.2)
        overlays.paste_mask(mask, row_mask, x, (len(mask) - len(row_mask)) / 2 + y_offset)
    canvas = composite_sign(rng, resources.photos, mask, centers)
    return photograph_line(rng, canvas, text, centers, layout, SIGN_QUALITY)
