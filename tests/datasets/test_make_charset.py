import bz2

from datasets.make_charset import build_charset
from datasets.text.corpus import Corpus


def test_charset_has_standard_and_frequent_characters(write_files):
    unihan = "# comment\nU+3447\tkTGH\t2013:6509\nU+3448\tkBigFive\tA440\n"
    directory = write_files(
        {
            "Unihan_OtherMappings.txt.bz2": bz2.compress(unihan.encode()),
            "char_freq.tsv": "\u3449\t3\n\u344a\t2\n",
        }
    )
    characters = set(build_charset(directory, Corpus(directory)))
    assert set("\u3447\u3449 A(王") <= characters
    assert characters.isdisjoint("\u3448\u344a（")
