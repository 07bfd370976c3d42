"""The cost of known texts, given the recognizer's output for a line that it partly misread.

CTC assigns no probability to a text with a character outside a frame's top candidates. This
alignment is an edit distance with probabilistic costs, so it can rank the entries of a lexicon even
when some characters are illegible. All costs are in nats.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crnn_tf.decoding import Frames
from ocr_core.samples import Array

# A run of frames with a lower total non-blank probability is not a character.
_MIN_SLOT_PROBABILITY = 0.02
# Flattens the recognizer's probabilities, which are overconfident on degraded print.
_PROBABILITY_EXPONENT = 0.6
# The likelihood of a character that is not among a slot's candidates.
_SUBSTITUTION_LIKELIHOOD = 0.003
_DELETION_COST_NATS = 5.0
# The likelihood of a slot that belongs to no character of the text. Digits and date units are
# expected, because a seal has a number and is stamped over the issue date.
_INSERTION_LIKELIHOOD, _EXPECTED_INSERTION_LIKELIHOOD = 0.02, 0.5
# A perfectly clear slot is less likely to be a substitution or an insertion, by this fraction.
_CLARITY_DISCOUNT = 0.9
_DATE_UNITS = "年月日"
_FIRST_IDEOGRAPH = "\u3400"


@dataclass(frozen=True)
class Slot:
    """A run of adjacent frames that probably holds one character.

    Attributes:
        position: Its center, as a fraction of the line's width.
        probabilities: The joint probability of being non-blank and of each candidate character.
    """

    position: float
    probabilities: dict[str, float]

    @property
    def character(self) -> str:
        """The most probable candidate."""
        return max(self.probabilities, key=self.probabilities.__getitem__)

    @property
    def nonblank_probability(self) -> float:
        """The total probability of the candidates."""
        return sum(self.probabilities.values())

    @property
    def ideograph_probability(self) -> float:
        """The total probability of the candidates that may be part of a name."""
        return sum(
            probability
            for character, probability in self.probabilities.items()
            if character >= _FIRST_IDEOGRAPH and character not in _DATE_UNITS
        )


def collect_slots(frames: Frames) -> list[Slot]:
    """Return the slots of a line. They are separated by gaps and by minima of non-blankness."""
    indices, nonblank = frames.frame_indices.tolist(), frames.nonblank_probabilities.tolist()
    runs: list[list[int]] = []
    for row, index in enumerate(indices):
        is_adjacent = row > 0 and index == indices[row - 1] + 1
        is_after_minimum = (
            is_adjacent
            and len(runs[-1]) > 1
            and nonblank[row - 1] < min(nonblank[row - 2], nonblank[row])
        )
        if not is_adjacent or is_after_minimum:
            runs.append([])
        runs[-1].append(row)
    characters, probabilities = frames.characters.tolist(), frames.probabilities.tolist()
    slots = []
    for run in runs:
        if (total := sum(nonblank[row] for row in run)) < _MIN_SLOT_PROBABILITY:
            continue
        merged: dict[str, float] = defaultdict(float)
        for row in run:
            weight = nonblank[row] / max(total, 1)
            for character, probability in zip(characters[row], probabilities[row], strict=True):
                merged[frames.charset[character]] += weight * probability
        center = sum(nonblank[row] * indices[row] for row in run) / total
        slots.append(Slot((center + 0.5) / frames.frame_count, dict(merged)))
    return slots


class Aligner:
    """Aligns texts with the `slots` of one line."""

    def __init__(self, slots: Sequence[Slot]) -> None:
        self.slots = slots
        candidates = sorted({"\0", *(key for slot in slots for key in slot.probabilities)})
        self._code_points = np.array([ord(character) for character in candidates])
        rows = {character: row for row, character in enumerate(candidates)}
        # Row 0 serves every character that is not a candidate.
        self._probabilities = np.zeros((len(candidates), len(slots)), np.float32)
        for column, slot in enumerate(slots):
            for character, probability in slot.probabilities.items():
                self._probabilities[rows[character], column] = probability
        totals = self._probabilities.sum(0)
        ideographs = np.array([slot.ideograph_probability for slot in slots], np.float32)
        error_factors = 1 - _CLARITY_DISCOUNT * self._probabilities.max(0, initial=0) ** 2
        insertion_costs = -np.log(
            np.maximum(1 - totals, 0) ** 2
            + _EXPECTED_INSERTION_LIKELIHOOD * (totals - ideographs)
            + _INSERTION_LIKELIHOOD * ideographs * error_factors
        )
        # Relative to leaving the slot unmatched, so that skipping slots is free in the recurrence.
        likelihoods = (
            self._probabilities**_PROBABILITY_EXPONENT + _SUBSTITUTION_LIKELIHOOD * error_factors
        )
        self._match_costs = -np.log(likelihoods) - insertion_costs

    def _encode(self, texts: Sequence[str]) -> Array:
        code_points = np.array(texts, str).view(np.uint32).reshape(len(texts), -1)
        rows = np.searchsorted(self._code_points, code_points) % len(self._code_points)
        return rows * (self._code_points[rows] == code_points)

    def _fill_table(self, texts: Sequence[str]) -> Array:
        """Return the costs, indexed by the prefix length, the slot count and the text."""
        rows = self._encode(texts)
        table = np.zeros((rows.shape[1] + 1, len(self.slots) + 1, len(texts)), np.float32)
        match_costs = self._match_costs.T
        for length, column in enumerate(rows.T):
            previous, current = table[length], table[length + 1]
            np.add(previous, _DELETION_COST_NATS, out=current)
            np.minimum(current[1:], previous[:-1] + match_costs[:, column], out=current[1:])
            np.minimum.accumulate(current, out=current)
        return table

    def compute_costs(self, texts: Sequence[str]) -> Array:
        """Return the cost of each of `texts`, relative to the empty text. Lower is better."""
        lengths = [len(text) for text in texts]
        return self._fill_table(texts)[lengths, -1, np.arange(len(texts))]

    def align_text(self, text: str) -> list[int | None]:
        """Return the index of the slot of each character of `text`, or None where it has none."""
        table, rows = self._fill_table([text])[..., 0], self._encode([text])[0]
        indices: list[int | None] = []
        count = len(self.slots)
        for length in range(len(text), 0, -1):
            while count and table[length, count] == table[length, count - 1]:
                count -= 1
            is_match = count and table[length, count] == (
                table[length - 1, count - 1] + self._match_costs[rows[length - 1], count - 1]
            )
            count -= bool(is_match)
            indices.append(count if is_match else None)
        return indices[::-1]
