"""Build the table of the word model that rescores general text."""

import argparse
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from crnn_tf.charset import load_default_charset
from datasets.input_files import DatasetError, read_rows, report_errors_at
from license_ocr.ocr.word_model import is_ideograph
from license_ocr.ocr.word_table import PREFIX_SCORE, TABLE_PATH, WordTable

MAX_ENGLISH_WORD_COUNT = 50_000
# A run of letters that is not a known word ends after each letter with this probability.
WORD_END_PROBABILITY = 0.2
# Added to the count of each Chinese character as a word, because any may be part of a name.
CHARACTER_PSEUDOCOUNT = 10

_ENGLISH_WORD = re.compile("[a-z]+")


def read_word_counts(path: Path) -> Counter[str]:
    """Return the counts of a file whose lines begin with a word, white space and its count.

    Raises:
        DatasetError: A line has no positive count, or the file is not UTF-8.
    """
    counts: Counter[str] = Counter()
    for location, row in read_rows(path):
        with report_errors_at(location):
            word, *cells = row.split()
            if not cells or not cells[0].isdecimal() or not int(cells[0]):
                raise ValueError("expected a word, white space and a positive whole count")
            counts[word.lower()] += int(cells[0])
    return counts


def _compute_log_frequencies(counts: Mapping[str, int]) -> dict[str, float]:
    total = sum(counts.values())
    return {key: math.log(count / total) for key, count in counts.items()}


def score_words(counts: Mapping[str, int]) -> dict[str, float]:
    """Return the log-ratio of each word's frequency to the product of its characters' frequencies.

    The recognizer has already learned the characters' frequencies, so they must not count twice.
    """
    character_counts: Counter[str] = Counter()
    for word, count in counts.items():
        for character in word:
            character_counts[character] += count
    log_frequencies = _compute_log_frequencies(character_counts)
    return {
        word: log_frequency - sum(log_frequencies[character] for character in word)
        for word, log_frequency in _compute_log_frequencies(counts).items()
    }


def build_table(counts: Counter[str], charset: str) -> WordTable:
    """Return the table of the Chinese words within `charset`, and of the English words.

    Args:
        counts: The counts of Chinese and of lowercase English words. Others are ignored.
        charset: The recognizer's characters.
    """
    ideographs = set(filter(is_ideograph, charset))
    chinese_counts = Counter(dict.fromkeys(sorted(ideographs), CHARACTER_PSEUDOCOUNT))
    chinese_counts.update({word: counts[word] for word in counts if ideographs.issuperset(word)})
    scores = score_words(chinese_counts)

    english_counts = [item for item in counts.most_common() if _ENGLISH_WORD.fullmatch(item[0])]
    for word, score in score_words(dict(english_counts[:MAX_ENGLISH_WORD_COUNT])).items():
        # An unknown word has the score 0, so a known one is credited with the cost of its length.
        length_probability = WORD_END_PROBABILITY * (1 - WORD_END_PROBABILITY) ** (len(word) - 1)
        scores[word] = score - math.log(length_probability)

    prefixes = (word[:length] for word in scores for length in range(1, len(word)))
    return WordTable.from_scores(dict.fromkeys(prefixes, PREFIX_SCORE) | scores)


def main(argv: Sequence[str] | None = None) -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(prog="python -m training.word_table", description=__doc__)
    parser.add_argument(
        "word_lists",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="a Chinese or English word list, with a word and its count on each line",
    )
    parser.add_argument("--out", type=Path, default=TABLE_PATH, metavar="FILE")
    args = parser.parse_args(argv)
    try:
        if not (counts := sum(map(read_word_counts, args.word_lists), Counter[str]())):
            raise DatasetError("the word lists are empty")
        table = build_table(counts, load_default_charset())
        table.save(args.out)
    except (DatasetError, OSError) as error:
        parser.error(str(error))
    print(f"{len(table.codes)} entries in {args.out}")


if __name__ == "__main__":
    main()
