import copy
import shutil
from random import Random

import pytest
from scene_helpers import write_scene_assets

from crnn_tf.charset import load_default_charset
from datasets.annotations.loader import load_annotated_pages
from datasets.input_files import DatasetError
from datasets.scenes.resources import SceneResources, add_village_addresses


def test_villages_are_added_to_a_copy_of_the_corpus(corpus, scene_directories):
    original = copy.copy(corpus)
    original.streets = ["中山路1号"]
    extended = add_village_addresses(original, scene_directories[0])
    assert extended.streets == ["中山路1号"] * 3 + ["全州县全州镇水南村1号"]
    assert original.streets == ["中山路1号"]


def test_missing_assets_name_the_fetch_command(corpus, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"python -m datasets\.scenes\.fetch"):
        add_village_addresses(corpus, tmp_path / "absent")


def test_words_outside_the_charset_are_dropped(build_resources):
    sampler = build_resources(load_default_charset().replace("广", "")).text
    words = {sampler.sample_words(Random(seed)) for seed in range(100)}
    assert words == {"人民", "二", "超市", "欢迎光临"}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("strokes.npz", None, r"strokes\.npz: no such file"),
        ("strokes.npz", b"", r"strokes\.npz: not a stroke file"),
        ("strokes.npz", b"text", r"strokes\.npz: not a stroke file"),
        ("words_en.txt", None, r"words_en\.txt: the file is missing"),
        ("words_zh.tsv", "人民 90".encode(), r"words_zh\.tsv:1: expected an item, a tab"),
        ("words_zh.tsv", "人民\t90".encode("gbk"), r"words_zh\.tsv: the file is not UTF-8"),
        ("fonts/handwriting", None, r"handwriting: no \.ttf"),
    ],
)
def test_invalid_asset_is_named(tmp_path, fonts, corpus, name, content, message):
    assets_directory, photo_directory = write_scene_assets(tmp_path)
    shutil.move(assets_directory / name, tmp_path / "removed")
    if content is not None:
        (assets_directory / name).write_bytes(content)
    photos = load_annotated_pages(photo_directory)
    with pytest.raises((DatasetError, FileNotFoundError), match=message):
        SceneResources(assets_directory, photos, fonts, corpus, load_default_charset())
