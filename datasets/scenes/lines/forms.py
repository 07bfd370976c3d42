"""The text of forms, which is rich in symbols, and their checkboxes."""

from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from datasets.rendering.fonts import FontStyle
from datasets.scenes.resources import SceneResources
from datasets.scenes.text import generate_number
from ocr_core.samples import Array

EMPTY_CHECKBOX, CHECKED_CHECKBOX = "□", "☑"
CHECKED_PROBABILITY = 0.35
_BRACKET_PAIRS = ("()", "（）", "（）", "[]", "〔〕", "〔〕", "【】", "《》", "“”")
_LIST_MARKERS = ("{}.", "{}、", "{})", "({})", "（{}）")
_SEPARATORS = ("/", "/", " / ", "-", "——", "·", ".", "、", "+", "~", "→")
# The start, the corner and the end of a check mark, in ems from the center of its box.
_CHECK_MARK_POINTS = ((-0.25, -0.03), (-0.05, 0.25), (0.35, -0.38))
_CHECK_MARK_JITTER_EMS = 0.06


@dataclass
class FormStyle(FontStyle):
    """A style that also draws `CHECKED_CHECKBOX`, which few fonts have. `seed` varies the mark."""

    seed: int = 0

    def render_glyph(self, character: str, em_pixels: int) -> Array:
        if character != CHECKED_CHECKBOX:
            return super().render_glyph(character, em_pixels)
        glyph, rng = super().render_glyph(EMPTY_CHECKBOX, em_pixels).copy(), Random(self.seed)
        jitter = [
            [rng.gauss(0, _CHECK_MARK_JITTER_EMS) for _ in point] for point in _CHECK_MARK_POINTS
        ]
        points = np.add(_CHECK_MARK_POINTS, jitter) * em_pixels + np.divide(glyph.shape[::-1], 2)
        cv2.polylines(glyph, [points.astype(np.int32)], False, 255, rng.randint(1, 3), cv2.LINE_AA)
        return glyph


def sample_form_text(rng: Random, resources: SceneResources) -> str:
    """Return options with checkboxes, a label, a list item, or words joined by symbols."""
    sampler = resources.text

    def sample_phrase(max_word_count: int = 2) -> str:
        return sampler.sample_words(rng, rng.randint(1, max_word_count))

    opening, closing = tuple(rng.choice(_BRACKET_PAIRS))
    options = [EMPTY_CHECKBOX + sample_phrase() for _ in range(rng.randint(1, 3))]
    item_number = rng.choice((rng.randint(1, 12), rng.choice("一二三四五六七八九")))
    candidates = (
        *[(" " * rng.randint(0, 2)).join(options)] * 3,
        rng.choice(("", "", "*")) + sample_phrase(3) + rng.choice("：：:。；"),
        (" " * rng.randint(1, 5)).join(sample_phrase(1)) + rng.choice(("", "：")),
        opening + sample_phrase() + closing,
        sample_phrase() + opening + rng.choice(("", " ", sample_phrase())) + closing,
        f"{sample_phrase()}{opening}{rng.randint(1990, 2030)}{closing}{rng.randint(1, 300)}号",
        rng.choice(_LIST_MARKERS).format(item_number) + sample_phrase(4),
        *[rng.choice(_SEPARATORS).join(sample_phrase() for _ in range(rng.randint(2, 4)))] * 2,
        rng.choice(("", sample_phrase())) + rng.choice("≥≤<>=±√★※") + generate_number(rng),
    )
    text = sampler.filter_text(rng.choice(candidates))
    is_in_charset = CHECKED_CHECKBOX in resources.characters
    return "".join(
        CHECKED_CHECKBOX
        if character == EMPTY_CHECKBOX and is_in_charset and rng.random() < CHECKED_PROBABILITY
        else character
        for character in text
    )
