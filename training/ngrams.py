"""Build the n-gram tables that field decoding uses: python -m training.ngrams --corpus DIR."""

import argparse
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random

import numpy as np

from crnn_tf.charset import normalize_text
from datasets.input_files import DatasetError
from datasets.text import entities
from datasets.text.corpus import Corpus
from license_ocr.extraction import ngrams

_ENTITY_COUNT = 12_000
_GENERATED_SCOPE_COUNT = 2000
# An n-gram of several characters needs this many occurrences to be stored.
_MIN_COUNTS = {"name": 3, "address": 2, "scope": 6, "type": 2}
# Absolute discounting, in occurrences.
_DISCOUNT = 0.5


def compute_costs(table: str, texts: Iterable[str], min_count: int) -> dict[int, int]:
    """Return the quantized cost of each n-gram in `texts`, by its hash in `table`.

    An n-gram of several characters with fewer than `min_count` occurrences is omitted.
    """
    counts: Counter[str] = Counter()
    for text in texts:
        text = ngrams.START_TOKEN + ngrams.mask_alphanumerics(normalize_text(text))
        counts[""] += len(text)
        for order in range(1, ngrams.ORDER + 1):
            counts.update(text[start : start + order] for start in range(len(text) - order + 1))
    return {
        ngrams.hash_ngram(table, ngram): round(
            -math.log((count - _DISCOUNT) / (counts[ngram[:-1]] + 1)) / ngrams.COST_STEP_NATS
        )
        for ngram, count in counts.items()
        if ngram and (len(ngram) == 1 or count >= min_count)
    }


def _collect_texts(corpus: Corpus) -> dict[str, list[str]]:
    """Return the training text of each table: that of `corpus`, and generated values."""
    rng = Random(0)
    generated = [
        entities.generate_entity(
            rng, corpus, rng.choice(("company", "individual", *entities.ENTITY_KINDS))
        ).fields
        for _ in range(_ENTITY_COUNT)
    ]
    # Each town occurs twice, so that none is omitted as rare.
    towns = ["".join(path[start:]) for _, path in corpus.towns for start in (0, -2)]
    return {
        "name": corpus.company_names + [fields["name"] for fields in generated],
        "address": corpus.streets + towns + [fields["address"] for fields in generated],
        "scope": corpus.scopes
        + [fields["business_scope"] for fields in generated[:_GENERATED_SCOPE_COUNT]],
        "type": [fields["type"] for fields in generated],
    }


def main(argv: Sequence[str] | None = None) -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, metavar="DIR")
    parser.add_argument("--out", type=Path, default=ngrams.TABLES_PATH)
    args = parser.parse_args(argv)
    try:
        corpus = Corpus(args.corpus)
    except (DatasetError, OSError) as error:
        parser.error(str(error))
    costs: dict[int, int] = {}
    for table, texts in _collect_texts(corpus).items():
        costs |= compute_costs(table, texts, _MIN_COUNTS[table])
    hashes = sorted(costs)
    np.savez(
        args.out,
        fingerprints=np.array(hashes, np.uint32),
        costs=np.array([costs[key] for key in hashes], np.uint8),
    )
    print(f"{len(costs)} n-grams in {args.out}")


if __name__ == "__main__":
    main()
