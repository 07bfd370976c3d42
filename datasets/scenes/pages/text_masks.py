"""Alpha masks of sign, print and handwriting lines, at any size."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from datasets.augment.degradation import adjust_stroke_weight
from datasets.rendering import overlays
from datasets.rendering.fonts import EM_PIXELS, LINE_HEIGHT_EMS, FontStyle
from datasets.scenes.resources import SceneResources
from datasets.scenes.strokes import WritingStyle
from datasets.scenes.text import generate_number
from ocr_core.samples import Array

# Rendering every line would dominate the time per crop. So only this fraction is new, and the others
# are drawn from a fixed set per kind, in which each line is seeded by its kind and index.
NEW_LINE_PROBABILITY = 0.1
CACHED_LINE_COUNTS = {"sign": 8000, "print": 1500, "handwriting": 1500}
# The standard deviation of the logarithm of a line's horizontal stretch.
STRETCH_STDS = {"sign": 0.18, "print": 0.07, "handwriting": 0.07}
# A lower line, such as one of dashes, is rendered again.
MIN_LINE_HEIGHT_EMS = 0.4
# Below this scale, resizing uses area interpolation to avoid aliasing.
MIN_LINEAR_SCALE = 0.8
LATIN_TRACKING_FACTOR = 0.4
# The glyphs of a vertical sign, or of a rotated photograph.
ROTATED_GLYPHS_PROBABILITY = 0.1
STROKE_FONT_PROBABILITY = 0.6


@dataclass(frozen=True)
class _RenderedLine:
    """A tightly cropped alpha mask, and the x at which each of its characters ends."""

    mask: Array
    character_ends: Array


def _join_glyphs(rng: Random, glyphs: list[Array], y_jitter: float) -> tuple[Array, Array]:
    """Return `glyphs` in a row with uneven spacing, and the center x of each."""
    shape = round(LINE_HEIGHT_EMS * EM_PIXELS), (len(glyphs) + 1) * 2 * EM_PIXELS
    mask, x, centers = np.zeros(shape, np.uint8), 0.0, []
    tracking = rng.uniform(-0.12, 0.25)
    for glyph in glyphs:
        overlays.paste_mask(mask, glyph, x, (len(mask) - len(glyph)) / 2 + rng.gauss(0, y_jitter))
        centers.append(x + glyph.shape[1] / 2)
        x += glyph.shape[1] * (1 + tracking + rng.gauss(0, 0.05))
    return mask, np.array(centers)


def _render_sign(rng: Random, resources: SceneResources) -> tuple[Array, Array]:
    style = resources.sample_sign_style(rng, latin_face_probability=1)
    text = resources.text.filter_text(resources.text.sample_sign_text(rng))
    style.tracking = rng.choice((0, 0, 0, rng.uniform(0, 0.3), rng.uniform(0, 1) ** 2))
    if text.isascii():
        style.tracking *= LATIN_TRACKING_FACTOR
    if not text.isascii() and rng.random() < ROTATED_GLYPHS_PROBABILITY:
        glyphs = [np.rot90(style.render_glyph(character, EM_PIXELS)) for character in text]
        mask, centers = _join_glyphs(rng, glyphs, y_jitter=0)
    else:
        mask, centers = style.render_text(text)
    return adjust_stroke_weight(mask, rng.uniform(-0.2, 1)), centers


def _render_print(rng: Random, resources: SceneResources) -> tuple[Array, Array]:
    sampler = resources.text
    style = resources.fonts.sample_style(rng, rng.choice(("song", "hei", "hei", "script")))
    sentence = sampler.sample_sentence(rng, rng.randint(3, 22))
    english = " ".join(sampler.sample_english_words(rng, 9))
    words = sampler.sample_words(rng, rng.randint(1, 3))
    text = rng.choice((*[sentence] * 3, english, generate_number(rng), words))
    mask, centers = style.render_text(sampler.filter_text(text))
    return adjust_stroke_weight(mask, rng.uniform(-0.3, 0.4)), centers


def _render_handwriting(rng: Random, resources: SceneResources) -> tuple[Array, Array]:
    font_style = FontStyle(
        [rng.choice(resources.handwriting_faces), *resources.fonts.faces],
        [rng.choice(resources.latin_handwriting_faces), *resources.fonts.faces],
    )
    text = resources.text.filter_text(resources.text.sample_sentence(rng, rng.randint(2, 18)))
    use_strokes = rng.random() < STROKE_FONT_PROBABILITY
    writing_style = WritingStyle(jitter=1, join_probability=rng.uniform(0, 0.7), thickness=2)
    glyphs = [
        resources.stroke_font.render_glyph(rng, character, writing_style)
        if use_strokes and character in resources.stroke_font
        else font_style.render_glyph(character, EM_PIXELS)
        for character in text
    ]
    mask, centers = _join_glyphs(rng, glyphs, y_jitter=1.8)
    return adjust_stroke_weight(mask, rng.uniform(-0.3, 0.4)), centers


_RENDERERS: dict[str, Callable[[Random, SceneResources], tuple[Array, Array]]] = {
    "sign": _render_sign,
    "print": _render_print,
    "handwriting": _render_handwriting,
}


class TextMaskSampler:
    """Samples line masks. Its cache affects only the speed, never the result."""

    def __init__(self, resources: SceneResources) -> None:
        self._resources = resources
        self._cache: dict[str, _RenderedLine] = {}

    def _render_line(self, rng: Random, kind: str) -> _RenderedLine:
        while True:
            mask, centers = _RENDERERS[kind](rng, self._resources)
            left, top, width, height = cv2.boundingRect(mask)
            if height >= MIN_LINE_HEIGHT_EMS * EM_PIXELS:
                character_ends = np.append((centers[1:] + centers[:-1]) / 2 - left, width)
                # The copy releases the larger canvas.
                mask = mask[top : top + height, left : left + width].copy()
                return _RenderedLine(mask, character_ends)

    def _sample_line(self, rng: Random, kind: str) -> _RenderedLine:
        if rng.random() < NEW_LINE_PROBABILITY:
            return self._render_line(rng, kind)
        seed = f"{kind} {rng.randrange(CACHED_LINE_COUNTS[kind])}"
        if seed not in self._cache:
            self._cache[seed] = self._render_line(Random(seed), kind)
        return self._cache[seed]

    def sample_mask(self, rng: Random, kind: str, height: float, max_width: float) -> Array:
        """Return a new alpha mask of one line.

        Args:
            rng: The only source of randomness.
            kind: `sign`, `print` or `handwriting`.
            height: The mask's height in pixels.
            max_width: The line is cut between characters to fit this width, but keeps at least one.
        """
        line = self._sample_line(rng, kind)
        x_scale = height / len(line.mask) * math.exp(rng.gauss(0, STRETCH_STDS[kind]))
        last_index = max(0, int(line.character_ends.searchsorted(max_width / x_scale)) - 1)
        mask = line.mask[:, : max(4, round(line.character_ends[last_index]))]
        size = max(3, round(mask.shape[1] * x_scale)), round(height)
        interpolation = cv2.INTER_AREA if x_scale < MIN_LINEAR_SCALE else cv2.INTER_LINEAR
        return cv2.resize(mask, size, interpolation=interpolation)
