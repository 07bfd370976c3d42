"""Rescoring of general Chinese and English text with a word-level language model.

A path takes one candidate at each position of a line, and divides them into words. Its weight is
its probability under the recognizer, times a factor for each word. The forward-backward algorithm
sums over all paths, and gives each candidate's posterior probability.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from string import ascii_letters

from crnn_tf.confusion_network import ConfusionSet
from license_ocr.ocr.word_table import PREFIX_SCORE, WordTable

# The weight of the table's scores relative to the recognizer's log-probabilities.
DEFAULT_WEIGHT = 0.5
# An unfinished word is dropped when its paths have less than this fraction of the total weight.
_MIN_PATH_FRACTION = 2e-4
_LETTERS = frozenset(ascii_letters)
# ASCII letters and digits, and separators before digits. With a digit, it is a number or a code.
_TOKEN = re.compile(r"[0-9A-Za-z]+(?:\W+[0-9][0-9A-Za-z]*)*")

# A state is the characters of an unfinished word, or else one of these.
_AT_BOUNDARY, _AFTER_ENGLISH_WORD, _IN_UNKNOWN_WORD = "", "<end>", "<unknown>"
_FINAL_STATES = (_AT_BOUNDARY, _AFTER_ENGLISH_WORD, _IN_UNKNOWN_WORD)


def is_ideograph(character: str) -> bool:
    """Return True if `character` is in the main block of CJK ideographs."""
    return "\u4e00" <= character <= "\u9fff"


def _select_candidates(network: Sequence[ConfusionSet]) -> list[dict[str, float]]:
    """Return the candidates of each set that the model may choose.

    A number or a code keeps its best reading, and no digit is introduced elsewhere.
    """
    best_path = [item.best_candidate for item in network]
    indices = [index for index, character in enumerate(best_path) if character]
    fixed_indices = {
        index
        for match in _TOKEN.finditer("".join(best_path))
        if not match[0].isalpha()
        for index in range(indices[match.start()], indices[match.end() - 1] + 1)
    }
    return [
        {
            character: probability
            for character, probability in item.candidates.items()
            if character == best_path[index] or not (index in fixed_indices or character.isdigit())
        }
        for index, item in enumerate(network)
    ]


def _extend_word(table: WordTable, word: str) -> Iterator[tuple[str, float]]:
    """Yield the states in which `word` continues and ends, each with its score."""
    is_english = word.isascii()
    if is_english and not (word.islower() or word.isupper() or word.istitle()):
        return
    if (score := table.find_score(word.lower())) is not None:
        yield word, 0
        if score != PREFIX_SCORE:
            yield _AFTER_ENGLISH_WORD if is_english else _AT_BOUNDARY, score


def _find_transitions(table: WordTable, state: str, character: str) -> list[tuple[str, float]]:
    """Return each state that `character` leads to from `state`, with the score that it adds."""
    if not character:
        return [(state, 0)]
    if state not in _FINAL_STATES:
        return list(_extend_word(table, state + character))
    if character not in _LETTERS:
        return list(_extend_word(table, character)) or [(_AT_BOUNDARY, 0)]
    # An English word scores only if no other letter touches it.
    if state == _AT_BOUNDARY:
        return [(_IN_UNKNOWN_WORD, 0), *_extend_word(table, character)]
    return [(state, 0)] if state == _IN_UNKNOWN_WORD else []


def _compute_posteriors(
    table: WordTable, columns: Sequence[Mapping[str, float]], weight: float
) -> list[dict[str, float]]:
    """Return `columns`, each with its total probability redistributed by the word model."""
    forward, lattice = {_AT_BOUNDARY: 1.0}, []
    for column in columns:
        edges = []
        next_forward: dict[str, float] = defaultdict(float)
        scale = 1 / sum(forward.values())
        for state, state_weight in forward.items():
            min_fraction = 0 if state in _FINAL_STATES else _MIN_PATH_FRACTION
            for character, probability in column.items():
                if scale * state_weight * probability < min_fraction:
                    continue
                for next_state, score in _find_transitions(table, state, character):
                    factor = scale * probability * math.exp(weight * score)
                    next_forward[next_state] += state_weight * factor
                    edges.append((state, state_weight, character, factor, next_state))
        forward = next_forward
        lattice.append(edges)

    backward, posteriors = dict.fromkeys(_FINAL_STATES, 1.0), []
    for column, edges in zip(reversed(columns), reversed(lattice), strict=True):
        previous_backward: dict[str, float] = defaultdict(float)
        weights = dict.fromkeys(column, 0.0)
        for state, state_weight, character, factor, next_state in edges:
            suffix_weight = factor * backward.get(next_state, 0)
            previous_backward[state] += suffix_weight
            weights[character] += state_weight * suffix_weight
        backward, scale = previous_backward, sum(column.values()) / sum(weights.values())
        posteriors.append({character: scale * value for character, value in weights.items()})
    return posteriors[::-1]


def apply_word_model(
    network: Sequence[ConfusionSet], table: WordTable, weight: float = DEFAULT_WEIGHT
) -> list[ConfusionSet]:
    """Return `network` with the probabilities of its candidates under the word model.

    No character is more probable than the recognizer's best candidate at its position, so that a
    texture that resembles a word remains a weak reading.

    Args:
        network: The recognizer's candidates for one line.
        table: The scores of words.
        weight: The factor on those scores.
    """
    columns = _select_candidates(network)
    if all(len(column) == 1 for column in columns):
        return list(network)
    posteriors = _compute_posteriors(table, columns, weight)
    return list(map(ConfusionSet.rescore, network, posteriors, strict=True))
