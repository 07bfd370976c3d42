"""Derive crnn_tf/charset.txt from the Unihan database and an optional corpus."""

import argparse
import bz2
import string
import textwrap
from collections.abc import Sequence
from pathlib import Path

from crnn_tf.charset import normalize_text
from datasets.input_files import DatasetError
from datasets.text.corpus import Corpus

CHARSET_PATH = Path(__file__).parents[1] / "crnn_tf/charset.txt"
CHARACTERS_PER_LINE = 50
# The Unihan fields of the Table of General Standard Chinese Characters, and of GB 2312.
UNIHAN_FIELDS = ("kTGH", "kGB0")
MIN_CORPUS_COUNT = 3
SYMBOLS = "〇、。·《》〈〉【】〔〕「」※〓■□●★√×°¥℃"

# CJK Unified Ideographs, with Extension A.
_FIRST_HAN, _LAST_HAN = "\u3400", "\u9fff"


def build_charset(unihan_directory: Path, corpus: Corpus) -> str:
    """Return the sorted standard characters, symbols, and characters of the corpus's names.

    Raises:
        OSError: `unihan_directory` has no readable Unihan_OtherMappings.txt.bz2.
    """
    path = unihan_directory / "Unihan_OtherMappings.txt.bz2"
    with bz2.open(path, "rt", encoding="utf-8") as file:
        rows = [line.split("\t") for line in file if line.startswith("U+")]
    characters = {chr(int(row[0][2:], 16)) for row in rows if row[1] in UNIHAN_FIELDS}
    corpus_text = "".join(
        [
            *corpus.given_names.items,
            *corpus.surnames.items,
            *(name for _, name, _ in corpus.divisions),
            *(item for item, count in corpus.character_counts.items() if count >= MIN_CORPUS_COUNT),
        ]
    )
    characters |= {character for character in corpus_text if _FIRST_HAN <= character <= _LAST_HAN}
    characters |= {
        " ",
        *normalize_text(string.ascii_letters + string.digits + string.punctuation + SYMBOLS),
    }
    return "".join(sorted(characters))


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m datasets.make_charset", description=__doc__)
    parser.add_argument("unihan", type=Path, help="/usr/share/unicode, from Debian's unicode-data")
    parser.add_argument("--corpus", type=Path, metavar="DIR", help="adds its frequent characters")
    args = parser.parse_args(argv)
    try:
        charset = build_charset(args.unihan, Corpus(args.corpus))
    except (DatasetError, OSError) as error:
        parser.error(str(error))
    lines = textwrap.wrap(
        charset, CHARACTERS_PER_LINE, drop_whitespace=False, break_on_hyphens=False
    )
    CHARSET_PATH.write_text("\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    main()
