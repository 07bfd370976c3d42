"""Training batches for the recognizer, as NumPy arrays."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from random import Random

import numpy as np

from crnn_tf.config import RecognizerConfig
from crnn_tf.line_images import normalize_line
from ocr_core.samples import Batch, LineSample

# Returns a random line that is at most the given number of pixels wide.
LineSource = Callable[[Random, int], LineSample]

DEFAULT_ROW_WIDTHS_PX = (320, 320, 320, 320, 480, 480, 480, 960)
MIN_LINE_WIDTH_PX = 40
LINE_GAP_RANGE_PX = (12, 24)
MIN_ALIGNMENT_WEIGHT = 0.03


class LabelLengthError(ValueError):
    """A label needs more CTC frames than its image has."""


def count_required_frames(text: str) -> int:
    """Return the fewest frames that encode `text`: CTC needs a blank between equal characters."""
    return len(text) + sum(first == second for first, second in pairwise(text))


@dataclass
class LineBatchSource[Source: LineSource]:
    """Maps a step to its batch, which depends only on `seed` and the step.

    Lines are packed side by side into rows of equal width, to minimize padding. A call raises
    LabelLengthError if a row's text does not fit its frames.
    """

    config: RecognizerConfig
    line_source: Source
    # The total width of a batch's rows.
    batch_pixels: int
    # The alignment loss's weight decays linearly over this many steps.
    alignment_step_count: int
    seed: int = 0
    # The row count is rounded up to a multiple of this, so that every replica gets equally many.
    replica_count: int = 1
    # Each batch draws one of these widths in pixels; repeated entries are more probable.
    row_widths: tuple[int, ...] = DEFAULT_ROW_WIDTHS_PX
    # This fraction of the rows takes its lines from `secondary_source`, if there is one.
    secondary_source: LineSource | None = None
    secondary_fraction: float = 0.0

    @cached_property
    def class_indices(self) -> dict[str, int]:
        return {character: index for index, character in enumerate(self.config.charset)}

    def _get_row_source(self, row: int) -> LineSource:
        """Interleave the two sources evenly, so that every replica gets the same mix."""
        fraction = self.secondary_fraction
        if self.secondary_source and int((row + 1) * fraction) > int(row * fraction):
            return self.secondary_source
        return self.line_source

    def __call__(self, step: int) -> Batch:
        rng = Random(f"{self.seed} {step}")
        width, frame_width = rng.choice(self.row_widths), self.config.frame_width
        row_count = max(1, self.batch_pixels // width)
        row_count += -row_count % self.replica_count
        image = np.zeros((row_count, self.config.height, width, 1), np.float32)
        # Per frame: the label index of the character centered on it, or -1.
        character_indices = np.full((row_count, width // frame_width), -1, np.int32)
        alignment_mask = np.zeros(character_indices.shape, np.float32)
        texts = [""] * row_count
        for row in range(row_count):
            left, line_source = 0, self._get_row_source(row)
            while width - left >= MIN_LINE_WIDTH_PX:
                line = line_source(rng, width - left)
                right = left + line.image.shape[1]
                image[row, :, left:right, 0] = normalize_line(line.image, self.config)
                if line.character_centers is not None:
                    center_frames = (
                        np.clip(left + line.character_centers, left, right - 1) // frame_width
                    ).astype(int)
                    character_indices[row, center_frames] = len(texts[row]) + np.arange(
                        len(line.text)
                    )
                    alignment_mask[row, left // frame_width : right // frame_width] = 1
                texts[row] += line.text
                left = right + rng.randint(*LINE_GAP_RANGE_PX)
        # XLA compiles once per shape, so each row width has only two padded label lengths.
        frame_count = width // frame_width
        label_length = frame_count // 2 if max(map(len, texts)) <= frame_count // 2 else frame_count
        labels = np.zeros((row_count, label_length), np.int32)
        for row, text in enumerate(texts):
            if (required_count := count_required_frames(text)) > frame_count:
                raise LabelLengthError(
                    f"a label at step {step} needs {required_count} frames, but its row of "
                    f"{width} pixels has {frame_count}: check the transcriptions"
                )
            labels[row, : len(text)] = [self.class_indices[character] for character in text]
        alignment_weight = max(MIN_ALIGNMENT_WEIGHT, 1 - step / max(self.alignment_step_count, 1))
        return {
            "image": image,
            "labels": labels,
            "lengths": np.array([len(text) for text in texts], np.int32),
            "character_indices": character_indices,
            "alignment_mask": alignment_mask,
            "alignment_weight": np.full(row_count, alignment_weight, np.float32),
        }
