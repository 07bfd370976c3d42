"""The fonts, text and photographs that the scene generators share."""

import copy
from collections.abc import Sequence
from pathlib import Path
from random import Random

from datasets.rendering.fonts import (
    FontCollection,
    FontFace,
    FontStyle,
    find_font_files,
    sample_key,
)
from datasets.scenes import asset_names
from datasets.scenes.photos import PhotoCollection
from datasets.scenes.strokes import StrokeFont
from datasets.scenes.text import SceneTextSampler
from datasets.text.corpus import Corpus
from datasets.text.corpus_files import CorpusFiles
from ocr_core.samples import PageSample

# The sampling weight of a corpus's own street address, relative to a village address.
STREET_ADDRESS_WEIGHT = 3
SIGN_FAMILY_WEIGHTS = {"hei": 62, "bold song": 14, "song": 12, "script": 12}
DISPLAY_FACE_PROBABILITY = 0.36


def _check_asset_file(path: Path) -> None:
    if not path.is_file():
        raise FileNotFoundError(
            f"{path}: no such file; `python -m datasets.scenes.fetch DIR` creates the assets"
        )


def add_village_addresses(corpus: Corpus, assets_directory: Path) -> Corpus:
    """Return a copy of `corpus` whose street addresses include the assets' village addresses.

    Raises:
        FileNotFoundError: `assets_directory` has no village addresses.
        DatasetError: The file is not UTF-8.
    """
    _check_asset_file(assets_directory / asset_names.VILLAGES_FILE)
    files = CorpusFiles(assets_directory, (asset_names.VILLAGES_FILE,))
    villages = files.read_lines(asset_names.VILLAGES_FILE)
    extended_corpus = copy.copy(corpus)
    extended_corpus.streets = corpus.streets * STREET_ADDRESS_WEIGHT + villages
    return extended_corpus


def _load_faces(directory: Path) -> list[FontFace]:
    return [FontFace(path) for path in find_font_files(directory)]


class SceneResources:
    """The inputs of `SceneLineGenerator` and `ScenePageGenerator`.

    Args:
        assets_directory: The output of `python -m datasets.scenes.fetch`.
        photos: Photographs in which all text is boxed, such as ICDAR 2013's.
        fonts: The print fonts, which also supply the glyphs that the assets' fonts lack.
        corpus: The source of names and addresses.
        charset: The characters that text may contain.

    Raises:
        FileNotFoundError: An asset is missing.
        DatasetError: An asset is invalid, or `photos` has no photograph.
    """

    def __init__(
        self,
        assets_directory: Path,
        photos: Sequence[PageSample],
        fonts: FontCollection,
        corpus: Corpus,
        charset: str,
    ) -> None:
        _check_asset_file(assets_directory / asset_names.STROKES_FILE)
        self.fonts, self.characters = fonts, frozenset(charset)
        self.photos = PhotoCollection(photos)
        self.stroke_font = StrokeFont(assets_directory / asset_names.STROKES_FILE)
        self.handwriting_faces = _load_faces(
            assets_directory / asset_names.HANDWRITING_FONTS_DIRECTORY
        )
        self.latin_handwriting_faces = _load_faces(
            assets_directory / asset_names.LATIN_HANDWRITING_FONTS_DIRECTORY
        )
        # Signs use handwriting faces too.
        self.display_faces = [
            *_load_faces(assets_directory / asset_names.DISPLAY_FONTS_DIRECTORY),
            *self.handwriting_faces,
        ]
        self.latin_faces = [
            *_load_faces(assets_directory / asset_names.LATIN_DISPLAY_FONTS_DIRECTORY),
            *self.latin_handwriting_faces,
        ]
        self.text = SceneTextSampler(assets_directory, corpus, charset, fonts)

    def sample_sign_style(self, rng: Random, latin_face_probability: float) -> FontStyle:
        """Return a sign's faces, with a separate Latin face at `latin_face_probability`."""
        style = self.fonts.sample_style(rng, sample_key(rng, SIGN_FAMILY_WEIGHTS))
        if rng.random() < DISPLAY_FACE_PROBABILITY:
            style.han_faces = [rng.choice(self.display_faces), *style.han_faces]
        style.latin_faces, style.latin_width = style.han_faces, 0
        if rng.random() < latin_face_probability:
            style.latin_faces = [rng.choice(self.latin_faces), *style.han_faces]
        return style
