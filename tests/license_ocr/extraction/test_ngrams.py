import pytest

from license_ocr.extraction.ngrams import build_prior
from license_ocr.schema.fields import FIELD_SPECS


@pytest.mark.parametrize(
    "table", [spec.ngram_table for spec in FIELD_SPECS.values() if spec.ngram_table]
)
def test_each_table_prefers_common_text(table):
    prior = build_prior(table)
    assert prior("有限", "公") > prior("有限", "魑")


def test_unknown_table_raises():
    with pytest.raises(ValueError, match="no n-gram table 'adress'"):
        build_prior("adress")
