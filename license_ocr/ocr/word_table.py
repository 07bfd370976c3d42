"""The stored scores of the word model, in a hash table.

A score is the logarithm, in nats, of how much likelier a string is as a word than as a sequence of
independent characters.
"""

import zlib
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from ocr_core.files import write_atomically

TABLE_PATH = Path(__file__).parents[1] / "data" / "words.npz"
# The score of a string that is not a word, but with which a word begins.
PREFIX_SCORE = float("-inf")
# Stored scores are int8 multiples of this.
_SCORE_STEP_NATS = 0.25
_PREFIX_CODE, _MAX_CODE = -128, 127


@dataclass(frozen=True)
class WordTable:
    """Scores by the CRC-32 of their key: a word in lowercase, or a prefix of one.

    Attributes:
        fingerprints: The sorted uint32 hashes.
        codes: The quantized int8 score of each hash.
    """

    fingerprints: memoryview
    codes: memoryview

    @classmethod
    def from_scores(cls, scores: Mapping[str, float]) -> WordTable:
        """Return the table of `scores`, which are in nats or are `PREFIX_SCORE`."""
        hashes = np.array([zlib.crc32(key.encode()) for key in scores], np.uint32)
        values = np.array(list(scores.values()))
        codes = np.clip(values / _SCORE_STEP_NATS, -_MAX_CODE, _MAX_CODE).round()
        codes[values == PREFIX_SCORE] = _PREFIX_CODE
        # Of the keys that have the same hash, the one with the highest score is kept.
        order = np.argsort(-values, kind="stable")
        hashes, indices = np.unique(hashes[order], return_index=True)
        return cls(hashes.data, codes[order][indices].astype(np.int8).data)

    def save(self, path: Path) -> None:
        """Write the table to `path`, in the format of `load_word_table`."""
        with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
            np.savez(file, fingerprints=self.fingerprints, codes=self.codes)

    def find_score(self, key: str) -> float | None:
        """Return the score of `key` in nats, `PREFIX_SCORE`, or None if it is not stored."""
        fingerprint = zlib.crc32(key.encode())
        index = bisect_left(self.fingerprints, fingerprint)
        if index == len(self.fingerprints) or self.fingerprints[index] != fingerprint:
            return None
        code = self.codes[index]
        return PREFIX_SCORE if code == _PREFIX_CODE else code * _SCORE_STEP_NATS


@cache
def load_word_table(path: Path = TABLE_PATH) -> WordTable:
    """Return the table at `path`, which is read on the first call."""
    with np.load(path) as arrays:
        return WordTable(arrays["fingerprints"].data, arrays["codes"].data)
