"""CTC decoding: greedy decoding and prefix beam search."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ocr_core.samples import Array

# Maps (prefix, next character) to a factor on that character's probability.
Prior = Callable[[str, str], float]

# The non-blank probability at which a frame, or a run of frames, counts as a character.
NONBLANK_THRESHOLD = 0.5


@dataclass
class Frames:
    """The recognizer's sparse output for one line. Frames that are not listed are blank."""

    charset: str
    # The number of frames in the whole line.
    frame_count: float
    # Per listed frame: its index in the line, and the probability that it is not blank.
    frame_indices: Array
    nonblank_probabilities: Array
    # Per listed frame: its top class indices, best first, and their probabilities given non-blank.
    characters: Array
    probabilities: Array

    def slice_range(self, start: float, end: float) -> Frames:
        """Return the frames from `start` to `end`, both fractions of the line's width."""
        position = (self.frame_indices + 0.5) / self.frame_count
        selected = ((position >= start) | (start <= 0)) & ((position < end) | (end >= 1))
        index = self.frame_indices[selected] - round(start * self.frame_count)
        return Frames(
            self.charset,
            (end - start) * self.frame_count,
            index,
            self.nonblank_probabilities[selected],
            self.characters[selected],
            self.probabilities[selected],
        )


@dataclass
class Transcript:
    """The decoded text of one line."""

    text: str
    # Each character's probability, and its position as a fraction of the line's width.
    confidences: Array
    positions: Array


def find_runs(frames: Frames) -> list[tuple[int, float]]:
    """Return the runs of adjacent frames that have the same top character.

    Returns:
        For each run, the offset of its peak in the listed frames, and its summed non-blank
        probability.
    """
    # For the few frames of a line, a Python loop is faster than NumPy.
    nonblank, index = frames.nonblank_probabilities.tolist(), frames.frame_indices.tolist()
    top_classes = frames.characters[:, 0].tolist()
    peak_indices: list[int] = []
    run_probabilities: list[float] = []
    is_falling = False
    for offset, probability in enumerate(nonblank):
        continues_run = (
            offset > 0
            and index[offset] == index[offset - 1] + 1
            and top_classes[offset] == top_classes[offset - 1]
        )
        # A run also ends at a local minimum of the non-blank probability below the threshold.
        if not continues_run or (
            is_falling and nonblank[offset - 1] < min(probability, NONBLANK_THRESHOLD)
        ):
            peak_indices.append(offset)
            run_probabilities.append(probability)
        else:
            peak_indices[-1] = (
                offset if probability > nonblank[peak_indices[-1]] else peak_indices[-1]
            )
            run_probabilities[-1] += probability
        is_falling = continues_run and probability < nonblank[offset - 1]
    return list(zip(peak_indices, run_probabilities, strict=True))


def decode_greedy(frames: Frames) -> Transcript:
    """Decode the best path, summing a character's non-blank probability over adjacent frames."""
    selected = [
        (offset, min(total, 1)) for offset, total in find_runs(frames) if total > NONBLANK_THRESHOLD
    ]
    index, top_classes = frames.frame_indices.tolist(), frames.characters[:, 0].tolist()
    top_probabilities = frames.probabilities[:, 0].tolist()
    return Transcript(
        "".join(frames.charset[top_classes[offset]] for offset, _ in selected),
        np.array([total * top_probabilities[offset] for offset, total in selected]),
        np.array([(index[offset] + 0.5) / frames.frame_count for offset, _ in selected]),
    )


def decode_beam_search(
    lines: Sequence[Frames],
    beam_width: int = 12,
    prune_threshold: float = 2e-3,
    character_map: Mapping[str, str] | None = None,
    prior: Prior | None = None,
) -> list[tuple[str, float]]:
    """Run CTC prefix beam search over the concatenation of `lines`.

    Args:
        lines: The frames of consecutive lines.
        beam_width: The maximum number of prefixes to keep.
        prune_threshold: Frame probabilities below this are dropped before `prior` is applied, and
            so are prefixes below this fraction of the best.
        character_map: If given, only its keys are decoded, and each is emitted as its value.
        prior: Reweights each appended character.

    Returns:
        (text, probability) pairs, best first. With a `prior`, the probabilities are relative.
    """
    # For each text, the probability of its paths that end in a blank and in its last character.
    beams = {"": (1.0, 0.0)}
    log_scale = 0.0
    for frames in lines:
        previous_index = None
        joint_probabilities = (
            frames.probabilities * frames.nonblank_probabilities[:, None]
        ).tolist()
        for index, nonblank, classes, class_probabilities in zip(
            frames.frame_indices.tolist(),
            frames.nonblank_probabilities.tolist(),
            frames.characters.tolist(),
            joint_probabilities,
            strict=True,
        ):
            candidates: dict[str, float] = defaultdict(float)
            for class_index, probability in zip(classes, class_probabilities, strict=True):
                if probability < prune_threshold:
                    break
                character = frames.charset[class_index]
                if character_map is None or character in character_map:
                    candidates[
                        character if character_map is None else character_map[character]
                    ] += probability
            if not candidates and nonblank < NONBLANK_THRESHOLD:
                continue
            blank = (
                1 - nonblank
                if 1 - nonblank >= prune_threshold
                else 0
                if candidates
                else prune_threshold
            )
            is_adjacent, previous_index = previous_index == index - 1, index
            if len(beams) == 1 and len(candidates) == 1 and not blank and not is_adjacent:
                # Fast path: with one prefix and one candidate, the prior cannot change the ranking.
                ((character, probability),) = candidates.items()
                beams = {next(iter(beams)) + character: (0.0, 1.0)}
                log_scale += math.log(probability)
                continue
            extended_beams: dict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])
            for text, (blank_ending, character_ending) in beams.items():
                if blank:
                    extended_beams[text][0] += (blank_ending + character_ending) * blank
                for character, probability in candidates.items():
                    prefix_probability = blank_ending + character_ending
                    if is_adjacent and text[-1:] == character:
                        extended_beams[text][1] += character_ending * probability
                        prefix_probability = blank_ending
                    if prefix_probability:
                        extended_beams[text + character][1] += (
                            prefix_probability
                            * probability
                            * (prior(text, character) if prior else 1)
                        )
            ranked = sorted(extended_beams.items(), key=lambda item: -item[1][0] - item[1][1])[
                :beam_width
            ]
            best_probability = sum(ranked[0][1])
            log_scale += math.log(best_probability)
            beams = {
                text: (blank_ending / best_probability, character_ending / best_probability)
                for text, (blank_ending, character_ending) in ranked
                if blank_ending + character_ending >= best_probability * prune_threshold
            }
    scale = 1.0 if prior else math.exp(log_scale)
    return [
        (text, (blank_ending + character_ending) * scale)
        for text, (blank_ending, character_ending) in beams.items()
    ]
