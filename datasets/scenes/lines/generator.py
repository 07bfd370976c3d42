"""The mix of all kinds of scene line."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from random import Random

from crnn_tf.inputs import count_required_frames
from datasets.input_files import DatasetError
from datasets.rendering.fonts import sample_key
from datasets.scenes.lines import documents, handwriting, photographed, seals, signs
from datasets.scenes.resources import SceneResources
from ocr_core.samples import LineSample

KIND_WEIGHTS = {
    "sign": 38, "handwriting": 26, "document": 24, "seal": 5, "vertical": 3, "word": 2,
    "background": 2,
}  # fmt: skip
MIN_WIDTH_LIMIT_PIXELS = photographed.MIN_BACKGROUND_WIDTH_PIXELS
MAX_ATTEMPTS = 100

_RENDERERS: dict[str, Callable[[Random, SceneResources, int, int], LineSample]] = {
    "sign": signs.render_sign,
    "handwriting": handwriting.render_handwriting,
    "document": documents.render_document_line,
    "seal": seals.render_seal_line,
    "vertical": partial(signs.render_sign, is_vertical=True),
    "word": photographed.render_word,
    "background": photographed.render_background,
}


@dataclass(frozen=True)
class SceneLineGenerator:
    """A picklable `LineSource` of scene lines. Each line depends only on the `rng` passed.

    Attributes:
        resources: The fonts, text and photographs.
        height: The image height in pixels.
        frame_width: The recognizer's pixels per output frame.
    """

    resources: SceneResources
    height: int
    frame_width: int

    def __call__(self, rng: Random, max_width: int) -> LineSample:
        """Return `render_line`'s result for a kind drawn from `KIND_WEIGHTS`."""
        return self.render_line(rng, sample_key(rng, KIND_WEIGHTS), max_width)

    def render_line(self, rng: Random, kind: str, max_width: int) -> LineSample:
        """Return a line whose label is within the charset and fits the image's CTC frames.

        Args:
            rng: The only source of randomness.
            kind: A key of `KIND_WEIGHTS`. A photographed word has no character centers.
            max_width: The width limit in pixels.

        Raises:
            ValueError: `max_width` is below `MIN_WIDTH_LIMIT_PIXELS`.
            DatasetError: The charset or the frame width admits no line of `kind`.
        """
        if max_width < MIN_WIDTH_LIMIT_PIXELS:
            raise ValueError(
                f"max_width must be at least {MIN_WIDTH_LIMIT_PIXELS}, got {max_width}"
            )
        for _ in range(MAX_ATTEMPTS):
            line = _RENDERERS[kind](rng, self.resources, self.height, max_width)
            fits_frames = (
                count_required_frames(line.text) <= line.image.shape[1] // self.frame_width
            )
            if fits_frames and self.resources.characters.issuperset(line.text):
                return line
        raise DatasetError(
            f"no {kind} line fits the charset and frames of {self.frame_width} pixels"
        )
