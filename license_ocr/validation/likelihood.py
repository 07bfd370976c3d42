"""The probability of a given text under CTC frames and under a language model."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from crnn_tf.decoding import Frames, Prior
from ocr_core.samples import Array

# Frames list only their top classes. Any other character, or a blank, has this probability.
MIN_PROBABILITY = 1e-6
_PADDING = -1

# The frames of a field's lines, from one set of crops.
type Observation = Sequence[Frames]


def _iter_emissions(
    lines: Observation, code_points: Array, character_map: Mapping[str, str]
) -> Iterator[tuple[float, Array]]:
    """Yield each frame's probability of a blank, and of each of the characters `code_points`."""
    for frames in lines:
        previous_index = None
        for index, nonblank, classes, probabilities in zip(
            frames.frame_indices.tolist(),
            frames.nonblank_probabilities.tolist(),
            frames.characters.tolist(),
            frames.probabilities,
            strict=True,
        ):
            # One blank frame stands for each run of frames that are not listed.
            if previous_index != index - 1:
                yield 1.0, np.zeros(code_points.shape)
            previous_index = index
            characters = (frames.charset[class_index] for class_index in classes)
            listed = [ord(character_map.get(character, character)) for character in characters]
            yield 1 - nonblank, nonblank * ((code_points[..., None] == listed) @ probabilities)
    yield 1.0, np.zeros(code_points.shape)


def compute_log_likelihoods(
    lines: Observation, texts: Sequence[str], character_map: Mapping[str, str] | None = None
) -> Array:
    """Return the log-probability of each of `texts`, summed over its CTC alignments to `lines`.

    A recognized character that is a key of `character_map` counts as its value.
    """
    lengths = np.array([len(text) for text in texts])
    code_points = np.full((len(texts), max(lengths.max(), 1)), _PADDING)
    for row, text in zip(code_points, texts, strict=True):
        row[: len(text)] = list(map(ord, text))
    is_repeat = code_points[:, 1:] == code_points[:, :-1]
    # The paths that end in character i, and those that end in the blank before it.
    character_endings = np.full(code_points.shape, -np.inf)
    blank_endings = np.full((len(texts), code_points.shape[1] + 1), -np.inf)
    blank_endings[:, 0] = 0
    for blank, characters in _iter_emissions(lines, code_points, character_map or {}):
        entering = np.logaddexp(character_endings, blank_endings[:, :-1])
        previous_endings = np.where(is_repeat, -np.inf, character_endings[:, :-1])
        entering[:, 1:] = np.logaddexp(entering[:, 1:], previous_endings)
        blank_endings[:, 1:] = np.logaddexp(blank_endings[:, 1:], character_endings)
        blank_endings += math.log(max(blank, MIN_PROBABILITY))
        character_endings = entering + np.log(np.maximum(characters, MIN_PROBABILITY))
    rows = np.arange(len(texts))
    last_endings = np.where(lengths > 0, character_endings[rows, lengths - 1], -np.inf)
    return np.logaddexp(blank_endings[rows, lengths], last_endings)


def compute_log_prior(prior: Prior, text: str) -> float:
    """Return the logarithm of the product of `prior`'s factors for the characters of `text`."""
    return sum(math.log(prior(text[:index], character)) for index, character in enumerate(text))
