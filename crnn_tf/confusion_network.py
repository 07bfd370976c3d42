"""A line's CTC posteriors as a confusion network: a sequence of sets of competing characters."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from crnn_tf.decoding import NONBLANK_THRESHOLD, Frames, find_runs

# The candidate that stands for no character.
BLANK = ""
# A candidate needs this fraction of the best one's probability, so clear print has no alternative.
MIN_CANDIDATE_RATIO = 0.02
# Runs whose peaks are in adjacent frames, and whose non-blank probabilities sum to less than this,
# are competing readings of one character.
_MAX_MERGED_PROBABILITY = 1.3
# `encode_network` subdivides each frame. An odd factor preserves the center.
_SUBDIVISION = 3


@dataclass(frozen=True)
class ConfusionSet:
    """The competing readings at one position of a line.

    Attributes:
        position: The center of its peak frame, as a fraction of the line's width.
        candidates: The probability of each character and of `BLANK`. Their sum may be below 1.
    """

    position: float
    candidates: dict[str, float]

    @property
    def nonblank_probability(self) -> float:
        """The probability that there is a character."""
        return 1 - self.candidates.get(BLANK, 0)

    @property
    def best_candidate(self) -> str:
        """`BLANK` if there is probably no character, or else the most probable character."""
        if self.nonblank_probability <= NONBLANK_THRESHOLD:
            return BLANK
        return max(filter(None, self.candidates), key=self.candidates.__getitem__, default=BLANK)

    def rescore(self, probabilities: Mapping[str, float]) -> ConfusionSet:
        """Return the set with new `probabilities`, scaled so that the top character's is no higher."""
        limit = max(value for key, value in self.candidates.items() if key)
        updated = {**self.candidates, **probabilities}
        scale = limit / max(limit, *(value for key, value in updated.items() if key))
        scaled = {key: value * scale if key else value for key, value in updated.items()}
        return ConfusionSet(self.position, scaled)


def _merge_runs(frames: Frames) -> list[list[tuple[int, float]]]:
    """Return the results of `find_runs`, grouped by character."""
    indices = frames.frame_indices.tolist()
    groups: list[list[tuple[int, float]]] = []
    for offset, total in find_runs(frames):
        if (
            groups
            and indices[offset] == indices[groups[-1][-1][0]] + 1
            and total + sum(run[1] for run in groups[-1]) < _MAX_MERGED_PROBABILITY
        ):
            groups[-1].append((offset, total))
        else:
            groups.append([(offset, total)])
    return groups


def prune_network(network: Iterable[ConfusionSet]) -> list[ConfusionSet]:
    """Return `network` without improbable candidates, or sets in which only `BLANK` remains."""
    pruned = []
    for item in network:
        minimum = MIN_CANDIDATE_RATIO * max(item.candidates.values())
        candidates = {key: value for key, value in item.candidates.items() if value >= minimum}
        if candidates.keys() != {BLANK}:
            pruned.append(ConfusionSet(item.position, candidates))
    return pruned


def build_confusion_network(frames: Frames) -> list[ConfusionSet]:
    """Return the pruned confusion sets of one line, from left to right."""
    classes, probabilities = frames.characters.tolist(), frames.probabilities.tolist()
    network = []
    for runs in _merge_runs(frames):
        nonblank = sum(total for _, total in runs)
        if nonblank <= MIN_CANDIDATE_RATIO * (1 - nonblank):
            continue
        candidates = {BLANK: 1 - nonblank}
        for offset, total in runs:
            scale = total / max(nonblank, 1)
            for class_index, probability in zip(
                classes[offset], probabilities[offset], strict=True
            ):
                character = frames.charset[class_index]
                candidates[character] = candidates.get(character, 0) + scale * probability
        peak_index = int(frames.frame_indices[max(runs, key=lambda run: run[1])[0]])
        network.append(ConfusionSet((peak_index + 0.5) / frames.frame_count, candidates))
    return prune_network(network)


def encode_network(frames: Frames, network: Sequence[ConfusionSet]) -> Frames:
    """Return frames that hold the best candidate of each set, with its probability and position.

    Args:
        frames: Posteriors of the line, which supply the charset and the frame count.
        network: The confusion sets, which may have been rescored.
    """
    chosen = [(item, character) for item in network if (character := item.best_candidate)]
    frame_count = frames.frame_count * _SUBDIVISION
    # No two frames are adjacent, so that decoding keeps a repeated character.
    indices = accumulate(
        (math.floor(item.position * frame_count) for item, _ in chosen),
        lambda previous, index: max(index, previous + 2),
    )
    return Frames(
        frames.charset,
        frame_count,
        np.fromiter(indices, int),
        np.ones(len(chosen)),
        np.array([frames.charset.index(key) for _, key in chosen], int).reshape(-1, 1),
        np.array([item.candidates[key] for item, key in chosen]).reshape(-1, 1),
    )
