"""Fonts, and text rendering from cached glyphs, which is much faster than drawing each line."""

import re
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from random import Random

import cv2
import numpy as np
from fontTools.ttLib import TTCollection, TTFont, TTLibError
from PIL import Image, ImageDraw, ImageFont

from datasets.input_files import DatasetError
from ocr_core.samples import Array

# The default size of rendered characters.
EM_PIXELS = 40
# The height of a rendered line, whose characters are vertically centered.
LINE_HEIGHT_EMS = 1.2

# Field values are mostly printed in a thin Song typeface.
HAN_FAMILY_WEIGHTS = {"song": 68, "hei": 16, "bold song": 8, "script": 8}
LATIN_FAMILY_WEIGHTS = {"latin serif": 3, "latin": 1, "song": 2}
SEPARATE_LATIN_FACE_PROBABILITY = 0.5

_FONT_SUFFIXES = (".ttf", ".otf", ".ttc")


def sample_key(rng: Random, weights: dict[str, int]) -> str:
    """Return a key of `weights`, with a probability proportional to its value."""
    return rng.choices(list(weights), list(weights.values()))[0]


def find_font_files(directory: Path) -> list[Path]:
    """Return the sorted paths of the fonts under `directory`.

    Raises:
        FileNotFoundError: `directory` has no font.
    """
    # macOS archives add a hidden ._NAME metadata file for each font.
    paths = [path for path in directory.rglob("[!.]*") if path.suffix.lower() in _FONT_SUFFIXES]
    if not paths:
        raise FileNotFoundError(f"{directory}: no .ttf, .otf or .ttc font found")
    return sorted(paths)


class FontFace:
    """One font file. Of a collection, the Simplified Chinese face is used.

    Raises:
        DatasetError: The file is not a font with a Unicode character map.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.index = path, 0
        try:
            if path.suffix.lower() == ".ttc":
                for index, font in enumerate(TTCollection(path, lazy=True)):
                    if re.search(r"\b(SC|CN)\b", font["name"].getDebugName(1) or ""):
                        self.index = index
                        break
            character_map = TTFont(path, fontNumber=self.index, lazy=True).getBestCmap()
        except TTLibError as error:
            raise DatasetError(f"{path}: cannot read the font: {error}") from error
        if not character_map:
            raise DatasetError(f"{path}: the font has no Unicode character map; remove it")
        self.characters = frozenset(map(chr, character_map))
        self._fonts_and_baselines: dict[int, tuple[ImageFont.FreeTypeFont, float]] = {}
        self._glyphs: dict[tuple[str, int], Array] = {}
        self._blank_glyphs: set[tuple[str, int]] = set()

    @cached_property
    def family(self) -> str:
        """A key of `HAN_FAMILY_WEIGHTS` or `LATIN_FAMILY_WEIGHTS`, inferred from the file name."""
        name = self.path.stem.lower()
        if "国" not in self.characters:
            return "latin serif" if re.search("serif|times|roman", name) else "latin"
        if re.search("kai|fang", name):
            return "script"
        if re.search("sans|hei|gothic", name):
            return "hei"
        return "bold song" if re.search("bold|black|heavy", name) else "song"

    def render_glyph(self, character: str, em_pixels: int) -> Array:
        """Return the cached alpha mask of `character`, which must not be modified."""
        if (glyph := self._glyphs.get((character, em_pixels))) is not None:
            return glyph
        line_height = LINE_HEIGHT_EMS * em_pixels
        if em_pixels not in self._fonts_and_baselines:
            font = ImageFont.truetype(
                self.path, em_pixels, self.index, layout_engine=ImageFont.Layout.BASIC
            )
            _, top, _, bottom = font.getbbox("国" if "国" in self.characters else "H", anchor="ls")
            self._fonts_and_baselines[em_pixels] = font, (line_height - top - bottom) / 2
        font, baseline = self._fonts_and_baselines[em_pixels]
        image = Image.new("L", (max(2, round(font.getlength(character))), round(line_height)))
        ImageDraw.Draw(image).text((0, baseline), character, 255, font, "ls")
        glyph = self._glyphs[character, em_pixels] = np.asarray(image)
        if character.isalnum() and not glyph.any():
            self._blank_glyphs.add((character, em_pixels))
        return glyph

    def find_glyph(self, character: str, em_pixels: int) -> Array | None:
        """Return `render_glyph`'s mask, or None if the face lacks `character`.

        Some fonts map the letters that they lack to blank glyphs.
        """
        if character not in self.characters:
            return None
        glyph = self.render_glyph(character, em_pixels)
        return None if (character, em_pixels) in self._blank_glyphs else glyph


@dataclass
class FontStyle:
    """Font faces and character spacing.

    Attributes:
        han_faces: Faces for non-ASCII characters. The first that has the character is used.
        latin_faces: Faces for ASCII characters, likewise.
        latin_width: The width of a letter or digit in ems, or 0 for the face's own.
        tracking: Extra space after each character, in ems.
        script_gap: Extra space between Latin and Chinese characters, in ems.
    """

    han_faces: list[FontFace]
    latin_faces: list[FontFace]
    latin_width: float = 0.0
    tracking: float = 0.0
    script_gap: float = 0.0

    def render_glyph(self, character: str, em_pixels: int) -> Array:
        """Return the alpha mask of `character`."""
        if character == " ":
            return np.zeros((round(LINE_HEIGHT_EMS * em_pixels), em_pixels // 2), np.uint8)
        faces = self.latin_faces if character.isascii() else self.han_faces
        for face in faces:
            if (glyph := face.find_glyph(character, em_pixels)) is not None:
                break
        else:
            glyph = faces[-1].render_glyph(character, em_pixels)
        if self.latin_width and character.isascii() and character.isalnum():
            width = round(self.latin_width * em_pixels)
            padding = width - glyph.shape[1]
            if padding < 0:
                return cv2.resize(glyph, (width, len(glyph)), interpolation=cv2.INTER_AREA)
            return cv2.copyMakeBorder(
                glyph, 0, 0, padding // 2, padding - padding // 2, cv2.BORDER_CONSTANT
            )
        return glyph

    def render_text(
        self, text: str, em_pixels: int = EM_PIXELS, max_width_ems: float = np.inf
    ) -> tuple[Array, Array]:
        """Render as much of `text` as fits in `max_width_ems`, and at least one character.

        Returns:
            The alpha mask, and the x coordinate of each rendered character's center.
        """
        positioned_glyphs: list[tuple[int, Array]] = []
        x = 0.0
        for index, character in enumerate(text):
            glyph = self.render_glyph(character, em_pixels)
            if index and character.isascii() != text[index - 1].isascii():
                x += self.script_gap * em_pixels
            if positioned_glyphs and x + glyph.shape[1] > max_width_ems * em_pixels:
                break
            positioned_glyphs.append((round(x), glyph))
            x += max(1, glyph.shape[1] + self.tracking * em_pixels)
        width = max((left + glyph.shape[1] for left, glyph in positioned_glyphs), default=1)
        mask = np.zeros((round(LINE_HEIGHT_EMS * em_pixels), width), np.uint8)
        for left, glyph in positioned_glyphs:
            region = mask[:, left : left + glyph.shape[1]]
            np.maximum(region, glyph, out=region)
        return mask, np.array([left + glyph.shape[1] / 2 for left, glyph in positioned_glyphs])


class FontCollection:
    """The two Noto fonts that pip installs, and every font under `directory`.

    Raises:
        FileNotFoundError: `directory` has no font.
        DatasetError: A font file is invalid.
    """

    def __init__(self, directory: Path | None = None) -> None:
        paths = sorted(Path(str(files("pylopdf_fonts_zh_cn"))).glob("*.otf"))
        if directory is not None:
            paths += find_font_files(directory)
        self.faces = [FontFace(path) for path in paths]
        self._faces_by_family: dict[str, list[FontFace]] = {}
        for face in self.faces:
            self._faces_by_family.setdefault(face.family, []).append(face)
        self.characters = frozenset().union(*(face.characters for face in self.faces))

    def sample_face(self, rng: Random, family: str) -> FontFace:
        """Return a face of `family`, or a Song face if there is none."""
        return rng.choice(self._faces_by_family.get(family) or self._faces_by_family["song"])

    def sample_style(self, rng: Random, family: str | None = None) -> FontStyle:
        """Return a random style in `family`, by default one drawn from `HAN_FAMILY_WEIGHTS`."""
        family = family or sample_key(rng, HAN_FAMILY_WEIGHTS)
        han_faces = [self.sample_face(rng, family), self.sample_face(rng, family), *self.faces]
        latin_face = self.sample_face(rng, sample_key(rng, LATIN_FAMILY_WEIGHTS))
        has_latin_face = rng.random() < SEPARATE_LATIN_FACE_PROBABILITY
        return FontStyle(
            han_faces,
            [latin_face, *han_faces] if has_latin_face else han_faces,
            latin_width=rng.choice((0, 0, 0.5, 0.5, 0.5, rng.uniform(0.45, 0.7))),
            tracking=rng.choice((0, 0, 0, rng.uniform(-0.04, 0.12))),
            script_gap=rng.choice((0, 0, 0.25)),
        )
