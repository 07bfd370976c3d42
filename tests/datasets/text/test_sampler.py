import string
from random import Random

import pytest

from datasets.input_files import DatasetError
from datasets.text.sampler import TextSampler


def test_charset_without_chinese_is_rejected(corpus, fonts):
    with pytest.raises(DatasetError, match=r"at least 2 Chinese characters .*, got 0"):
        TextSampler(corpus, string.digits, fonts)


def test_text_stays_within_the_smallest_charset(corpus, fonts):
    charset = string.digits + "年月"
    sampler = TextSampler(corpus, charset, fonts)
    texts = [sampler.sample_line(Random(seed), 12)[1] for seed in range(300)]
    assert set("".join(texts)) == set(charset)
