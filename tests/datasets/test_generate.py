import numpy as np
import pytest

from datasets import generate
from datasets.annotations.loader import load_annotated_pages, load_ground_truth
from datasets.generate import GenerationOptions, generate_page, get_cached_pages, write_pages


def test_page_depends_only_on_seed_and_index():
    first, repeated, other = (generate_page(GenerationOptions(seed), 1) for seed in (0, 0, 1))
    assert np.array_equal(first.image, repeated.image)
    assert first.fields == repeated.fields != other.fields


def test_written_boxes_contain_the_written_fields(tmp_path):
    layouts = ("landscape-duplicate", "portrait-original", "old-original")
    write_pages(GenerationOptions(layouts=layouts), tmp_path, 3)
    records, pages = load_ground_truth(tmp_path), load_annotated_pages(tmp_path)
    assert tuple(records[page.path]["layout"] for page in pages) == layouts
    for page in pages:
        for key in ("name", "address", "business_scope"):
            text = "".join(box.text for box in page.boxes if box.key == key)
            assert text == records[page.path]["fields"][key]


def test_cache_is_reused_only_for_equal_options(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = GenerationOptions(layouts=("document",), long_side=200)
    directory = get_cached_pages(options, 1)
    (directory / "images/00000.jpg").write_bytes(b"unchanged")
    assert (get_cached_pages(options, 1) / "images/00000.jpg").read_bytes() == b"unchanged"
    assert get_cached_pages(options, 2) != directory


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["."], "is not empty"),
        (["corpus/char_freq.tsv"], "char_freq.tsv"),
        (["new", "--pages", "0"], "--pages must be at least 1, got 0"),
        (["new", "--long-side", "-5"], "--long-side must be from"),
        (["new", "--corpus", "corpus"], "char_freq.tsv:1: expected"),
    ],
)
def test_command_rejects_invalid_arguments(write_files, monkeypatch, capsys, arguments, message):
    directory = write_files({"corpus/char_freq.tsv": "甲 5"})
    monkeypatch.chdir(directory)
    with pytest.raises(SystemExit, match="2"):
        generate.main(arguments)
    assert message in capsys.readouterr().err
    assert not (directory / "new").exists()
