"""Visually similar characters, found by correlating blurred glyphs."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from datasets.rendering.fonts import FontFace
from ocr_core.samples import Array

CONFUSABLE_COUNT = 6
GLYPH_WIDTH_PIXELS, GLYPH_HEIGHT_PIXELS = 20, 24
BLUR_SIGMA_PIXELS = 0.8


class ConfusableIndex:
    """A nearest-neighbor index over the glyphs of `characters` in `face`."""

    def __init__(self, face: FontFace, characters: Sequence[str]) -> None:
        self._face, self._characters = face, characters
        self._cache: dict[str, list[str]] = {}

    def _compute_features(self, character: str) -> Array:
        glyph = self._face.render_glyph(character, GLYPH_WIDTH_PIXELS)
        glyph = cv2.resize(glyph, (GLYPH_WIDTH_PIXELS, GLYPH_HEIGHT_PIXELS)).astype(np.float32)
        features = cv2.GaussianBlur(glyph, (0, 0), BLUR_SIGMA_PIXELS).ravel()
        return cv2.normalize(features - features.mean(), None).ravel()

    @cached_property
    def _features(self) -> Array:
        return np.stack([self._compute_features(character) for character in self._characters])

    def find_similar(self, character: str) -> list[str]:
        """Return the `CONFUSABLE_COUNT` other characters most like `character`, best first."""
        if character not in self._cache:
            order = np.argsort(self._features @ -self._compute_features(character))
            nearest = (self._characters[index] for index in order[: CONFUSABLE_COUNT + 1])
            others = [other for other in nearest if other != character]
            self._cache[character] = others[:CONFUSABLE_COUNT]
        return self._cache[character]
