from random import Random

import numpy as np
import pytest
from helpers import encode_image

from datasets.annotations.loader import DatasetError, load_annotated_pages
from datasets.annotations.real_lines import RealLineSampler, count_required_frames, crop_lines


def read_lines(write_files, rows):
    return crop_lines(load_annotated_pages(write_files({"a.jpg": None, "a.txt": rows})))[0]


@pytest.mark.parametrize(("channel", "expected"), [(0, 200), (1, 100), (2, 50)])
def test_crop_uses_the_requested_channel(write_files, channel, expected):
    image = encode_image(np.full((60, 120, 3), (200, 100, 50), np.uint8))
    pages = load_annotated_pages(
        write_files({"a.png": image, "a.txt": "20,20,100,40,Ａ甲\n1,1,9,9,###"})
    )
    (line,), _ = crop_lines(pages, channel)
    sample = line.to_sample(32)
    assert (sample.text, sample.image.shape) == ("A甲", (32, 128))
    assert (sample.image == expected).all()


def test_repeated_characters_need_a_blank_frame():
    assert [count_required_frames(text) for text in ("", "121", "1000")] == [0, 3, 6]


def test_text_longer_than_its_frames_names_the_file(write_files):
    lines = read_lines(write_files, "1,1,90,20,甲\n10,20,50,40," + "甲乙" * 9)
    with pytest.raises(DatasetError, match=r"a\.jpg: box 2: .*needs 18 CTC frames.* has 16"):
        RealLineSampler(lines, 32, frame_width=4)


def test_vertical_text_is_skipped_with_a_warning(write_files, capsys):
    lines = read_lines(write_files, "10,5,22,53,重要提示")
    assert RealLineSampler(lines, 32, frame_width=4).sample_line(Random(0), 320) is None
    assert "a.jpg: box 1" in capsys.readouterr().err


def test_augmented_line_always_has_enough_frames(write_files):
    sampler = RealLineSampler(
        read_lines(write_files, "10,20,50,40," + "甲乙" * 4), 32, frame_width=8
    )
    assert all(
        64 <= sampler.sample_line(Random(seed), 70).image.shape[1] <= 70 for seed in range(100)
    )
    assert sampler.sample_line(Random(0), 63) is None
