"""Character n-gram language models for names, types, addresses and business scopes."""

import math
import zlib
from bisect import bisect_left
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from crnn_tf.decoding import Prior

TABLES_PATH = Path(__file__).parents[1] / "data" / "ngrams.npz"
ORDER = 4
START_TOKEN = "^"
# A cost is a negative log-probability. Stored costs are integer multiples of this.
COST_STEP_NATS = 0.1
_BACK_OFF_COST_NATS = 0.9
_UNSEEN_COST_NATS = 14.0
# Subtracted from every cost, so that shorter hypotheses have no advantage.
_TYPICAL_COST_NATS = 4.0
# The weight of the language model relative to the recognizer.
_MODEL_WEIGHT = 0.4
# The range of hashes in one bucket. Searching a bucket has fewer cache misses than the whole table.
_BUCKET_WIDTH = 2**17
_CHARACTER_CLASSES = str.maketrans("123456789BCDEFGHIJKLMNOPQRSTUVWXYZ", "0" * 9 + "A" * 25)


def mask_alphanumerics(text: str) -> str:
    """Replace digits by 0 and capital letters by A, so that all house numbers are equally likely."""
    return text.translate(_CHARACTER_CLASSES)


def hash_ngram(table: str, ngram: str) -> int:
    """Return the key under which the cost of `ngram` in `table` is stored."""
    return zlib.crc32((table + ngram).encode())


@cache
def _load_tables() -> tuple[memoryview, bytes, memoryview]:
    """Return the sorted hashes, their costs, and the index at which each bucket of hashes starts."""
    with np.load(TABLES_PATH) as arrays:
        hashes, costs = arrays["fingerprints"], arrays["costs"]
    starts = np.searchsorted(hashes, np.arange(0, 2**32, _BUCKET_WIDTH).astype(hashes.dtype))
    return memoryview(hashes), costs.tobytes(), memoryview(np.append(starts, len(hashes)))


def _find_cost(table: str, ngram: str) -> float | None:
    hashes, costs, bucket_starts = _load_tables()
    key = hash_ngram(table, ngram)
    bucket = key // _BUCKET_WIDTH
    index = bisect_left(hashes, key, bucket_starts[bucket], bucket_starts[bucket + 1])
    return costs[index] * COST_STEP_NATS if index < len(costs) and hashes[index] == key else None


@lru_cache(maxsize=2**14)
def _get_factor(table: str, ngram: str) -> float:
    cost = _UNSEEN_COST_NATS
    for start in range(len(ngram)):
        if (stored_cost := _find_cost(table, ngram[start:])) is not None:
            cost = min(stored_cost + start * _BACK_OFF_COST_NATS, _UNSEEN_COST_NATS)
            break
    return math.exp(_MODEL_WEIGHT * (_TYPICAL_COST_NATS - cost))


def build_prior(table: str, preceding_text: str = "") -> Prior:
    """Return the beam search prior of `table` for text that follows `preceding_text`.

    Raises:
        ValueError: ngrams.npz has no such table.
    """
    # Table names are hashed into the keys, and every table stores the start token.
    if _find_cost(table, START_TOKEN) is None:
        raise ValueError(f"{TABLES_PATH.name} has no n-gram table {table!r}")
    context = (START_TOKEN + preceding_text)[1 - ORDER :]
    return lambda text, character: _get_factor(
        table, mask_alphanumerics((context + text[1 - ORDER :] + character)[-ORDER:])
    )
