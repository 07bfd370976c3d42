import json
from random import Random

import numpy as np
import pytest
from helpers import encode_image

from datasets.annotations.loader import DatasetError
from datasets.splits import load_validation_records, split_pages

BOXES = json.dumps([{"transcription": "甲", "points": [[1, 1], [9, 1], [9, 5], [1, 5]]}])


def write_dataset(directory, boxed_indices, field_indices):
    for index in {*boxed_indices, *field_indices}:
        (directory / f"{index:02}.png").write_bytes(encode_image(np.zeros((8, 12), np.uint8)))
    contents = {
        "Label.txt": [f"{index:02}.png\t{BOXES}" for index in boxed_indices],
        "fields.jsonl": [
            json.dumps({"file": f"{index:02}.png", "fields": {}}) for index in field_indices
        ],
    }
    for name, rows in contents.items():
        if rows:
            (directory / name).write_text("\n".join(rows), "utf-8")


def get_indices(paths):
    return sorted(int(path.stem) for path in paths)


@pytest.mark.parametrize("seed", range(3))
def test_row_order_does_not_change_the_split(tmp_path, seed):
    rng = Random(seed)
    write_dataset(tmp_path, rng.sample(range(22), 22), rng.sample(range(22), 22))
    training_pages, validation_pages = split_pages(tmp_path, 5)
    assert len(training_pages) == 18
    assert get_indices(page.path for page in validation_pages) == [4, 9, 14, 19]
    assert get_indices(load_validation_records(tmp_path, 5)) == [4, 9, 14, 19]


def test_no_training_page_is_held_out_when_the_files_cover_different_pages(tmp_path):
    write_dataset(tmp_path, range(3, 30), range(0, 30, 2))
    training_pages, _ = split_pages(tmp_path, 5)
    records = load_validation_records(tmp_path, 5)
    assert get_indices(records) == [10, 20]
    assert not records.keys() & {page.path for page in training_pages}


def test_records_are_split_without_boxes(tmp_path):
    write_dataset(tmp_path, [], range(20))
    assert get_indices(load_validation_records(tmp_path, 10)) == [9, 19]


def test_interval_zero_holds_out_nothing(tmp_path):
    write_dataset(tmp_path, range(20), [])
    assert [len(pages) for pages in split_pages(tmp_path, 0)] == [20, 0]


def test_small_directory_is_not_split(tmp_path):
    write_dataset(tmp_path, range(19), range(19))
    assert [len(pages) for pages in split_pages(tmp_path, 5)] == [19, 0]
    assert len(load_validation_records(tmp_path, 1)) == 19
    with pytest.raises(DatasetError, match="at least 20 pages"):
        load_validation_records(tmp_path, 5)


def test_line_crops_are_not_held_out(tmp_path):
    write_dataset(tmp_path, range(20), [])
    (tmp_path / "Label.txt").unlink()
    rows = "".join(f"{index:02}.png\t甲\n" for index in range(20))
    (tmp_path / "rec_gt.txt").write_text(rows, "utf-8")
    assert [len(pages) for pages in split_pages(tmp_path, 5)] == [20, 0]
