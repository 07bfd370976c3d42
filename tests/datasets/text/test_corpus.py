import pytest

from datasets.input_files import DatasetError
from datasets.text.corpus import Corpus


def test_files_extend_the_built_in_vocabulary(write_files, corpus):
    contents = {
        "Company_Names.TXT": '\ufeff某某市甲乙航天有限公司\r\n\r\n"丙,""丁"""\r\n',
        "char_freq.tsv": '甲\t5\t\t\n\t\t\n""""\t"2"\n',
        "familyname.csv": "\ufeffSurname, rank, ppm.1930_2008\n,,\n爨, 1, 0.5,\n",
        "scope_phrases.tsv": "航天器制造\t7\n经批准后经营\t9\n",
    }
    extended = Corpus(write_files(contents))
    assert extended.company_names == ["某某市甲乙航天有限公司", '丙,"丁"']
    assert extended.industries == [*corpus.industries, "航天"]
    assert extended.character_counts == {"甲": 5, '"': 2}
    assert extended.surnames.items == ("爨", *corpus.surnames.items)
    assert extended.scope_phrases.items == ("航天器制造", *corpus.scope_phrases.items)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("company_names.txt", "营业执照".encode("gbk"), ": the file is not UTF-8.*iconv"),
        ("char_freq.tsv", "甲\t5\n乙,4", ":2: expected an item, a tab and its count"),
        ("char_freq.tsv", "甲乙\t5", ":1: expected one character"),
        ("scope_phrases.tsv", "甲\t1,200", ":1: expected a count"),
        ("scope_phrases.tsv", "甲\t-1", ":1: expected a count"),
        ("familyname.csv", "surname;ppm.1930_2008\n王;5", ":1: expected a comma-separated header"),
        ("familyname.csv", "surname,ppm.1930_2008\n王,5,3", ":2: expected 2 columns, got 3"),
        ("familyname.csv", "surname,ppm.1930_2008\nTotal,5", ":2: surname must be Chinese"),
        ("givenname.csv", "character,name.ppm\n伟", ":2: 'name.ppm' is missing"),
    ],
)
def test_invalid_file_is_named(write_files, name, content, message):
    with pytest.raises(DatasetError, match=name + message):
        Corpus(write_files({name: content}))


def test_directory_without_corpus_files_is_rejected(write_files):
    with pytest.raises(FileNotFoundError, match=r"expected one of company_names\.txt"):
        Corpus(write_files({"company_names.txt.txt": "甲"}))
