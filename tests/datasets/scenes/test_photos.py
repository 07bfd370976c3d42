from random import Random

import cv2
import numpy as np
import pytest

from datasets.input_files import DatasetError
from datasets.scenes.photos import PhotoCollection, build_line_polygon, merge_words
from ocr_core.samples import PageSample, TextBox, build_rectangle


def test_only_adjacent_words_of_similar_height_are_merged():
    adjacent = [(0, 0, 50, 20), (65, 2, 100, 22)]
    separate = [(130, 0, 170, 20), (175, 0, 300, 60), (0, 30, 50, 50)]
    slanted = np.array([[0, 100], [50, 90], [54, 110], [4, 120]], np.float32)
    actual = merge_words([*(build_rectangle(*box) for box in adjacent + separate), slanted])
    expected = [build_line_polygon(*box) for box in sorted([(0, 0, 100, 22), *separate])]
    assert np.array_equal(actual, [*expected, slanted])


def test_large_photograph_is_reduced_with_its_boxes(tmp_path):
    image = np.full((400, 3200), 255, np.uint8)
    image[100:200, 2000:2400] = 0
    cv2.imwrite(str(tmp_path / "a.png"), image)
    boxes = [
        TextBox(build_rectangle(2000, 100, 2400, 200), "word"),
        TextBox(build_rectangle(0, 0, 200, 100), "###", ignore=True),
    ]
    photos = PhotoCollection([PageSample(tmp_path / "a.png", boxes)])
    photo, (crop, text) = photos.sample_photo(Random(0)), photos.sample_word(Random(0))
    assert photo.color_pyramid[0].shape == (200, 1600, 3)
    assert np.array_equal(photo.line_polygons, [build_line_polygon(1000, 50, 1200, 100)])
    assert np.array_equal(photo.ignored_regions, [build_rectangle(0, 0, 100, 50)])
    assert text == "word" and crop[5:-5, 5:-5].max() == 0 and crop[0].min() == 255


def test_photograph_of_only_chinese_text_gives_no_word_and_a_flat_patch(write_files):
    boxes = [TextBox(build_rectangle(0, 0, 120, 60), "超市")]
    photos = PhotoCollection([PageSample(write_files({"a.png": None}) / "a.png", boxes)])
    patch = photos.sample_patch(Random(0), 32, 50)
    assert photos.sample_word(Random(0)) is None
    assert patch.shape == (32, 50) and patch.min() == patch.max() > 0


@pytest.mark.parametrize("pages", [[], [PageSample("a.png", is_line=True)]])
def test_directory_without_photographs_is_rejected(pages):
    with pytest.raises(DatasetError, match="require annotated photographs"):
        PhotoCollection(pages)
