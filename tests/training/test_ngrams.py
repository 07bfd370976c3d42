import pytest

from license_ocr.extraction.ngrams import hash_ngram
from training import ngrams


def test_frequent_continuation_costs_less_and_a_rare_one_is_omitted():
    costs = ngrams.compute_costs("name", ["甲乙"] * 8 + ["甲丙"] * 2 + ["甲丁"], min_count=2)
    assert costs[hash_ngram("name", "甲乙")] < costs[hash_ngram("name", "甲丙")]
    assert hash_ngram("name", "甲丁") not in costs and hash_ngram("name", "丁") in costs


def test_missing_corpus_is_a_usage_error(tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        ngrams.main(["--corpus", str(tmp_path / "missing"), "--out", str(tmp_path / "ngrams.npz")])
    assert "missing" in capsys.readouterr().err and not list(tmp_path.iterdir())
