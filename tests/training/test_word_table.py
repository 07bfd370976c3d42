import pytest

from license_ocr.ocr.word_table import PREFIX_SCORE, load_word_table
from training import word_table

WORD_LIST = "话题 500 n\n生活 900 n\n图书馆 300\n的\t2000\nhotel 70\nthe 900\n"


def run_command(tmp_path, word_list, encoding="utf-8"):
    (tmp_path / "words.txt").write_bytes(word_list.encode(encoding))
    word_table.main([str(tmp_path / "words.txt"), "--out", str(tmp_path / "table.npz")])
    return load_word_table(tmp_path / "table.npz")


def test_table_has_words_and_their_prefixes(tmp_path):
    table = run_command(tmp_path, WORD_LIST)
    assert table.find_score("话题") > table.find_score("话") + table.find_score("题")
    assert table.find_score("hotel") > 0
    assert table.find_score("图书") == table.find_score("hot") == PREFIX_SCORE
    assert table.find_score("活题") is None


@pytest.mark.parametrize("word_list", ["话题 5\n", "hotel 5\n"])
def test_one_language_is_enough(tmp_path, word_list):
    assert run_command(tmp_path, word_list).find_score(word_list.split()[0]) > 0


@pytest.mark.parametrize(
    ("word_list", "encoding", "message"),
    [
        ("话题 5\n生活\n", "utf-8", "words.txt:2: expected a word"),
        ("话题 0\n", "utf-8", "words.txt:1: expected a word"),
        (WORD_LIST, "gbk", "not UTF-8"),
        ("", "utf-8", "are empty"),
    ],
)
def test_invalid_word_list_is_a_usage_error(tmp_path, capsys, word_list, encoding, message):
    with pytest.raises(SystemExit, match="2"):
        run_command(tmp_path, word_list, encoding=encoding)
    assert message in capsys.readouterr().err and not (tmp_path / "table.npz").exists()
