from dataclasses import replace

import numpy as np
import pytest
from training_helpers import TINY_RECOGNIZER

from crnn_tf.inputs import (
    DEFAULT_ROW_WIDTHS_PX,
    LabelLengthError,
    LineBatchSource,
    count_required_frames,
)
from ocr_core.samples import LineSample


def build_batch_source(pattern, characters_per_frame):
    """Return a source whose every row is one line, labelled with repeats of `pattern`."""

    def generate_line(rng, max_width):
        length = int(max_width // TINY_RECOGNIZER.frame_width * characters_per_frame)
        return LineSample(np.zeros((32, max_width), np.uint8), (pattern * length)[:length])

    return LineBatchSource(TINY_RECOGNIZER, generate_line, 960, 0)


@pytest.mark.parametrize(("text", "expected"), [("", 0), ("121", 3), ("1000", 6)])
def test_repeated_characters_require_blank_frames(text, expected):
    assert count_required_frames(text) == expected


@pytest.mark.parametrize(("pattern", "characters_per_frame"), [("12", 1.1), ("0", 0.6)])
def test_label_longer_than_its_frames_is_rejected(pattern, characters_per_frame):
    with pytest.raises(LabelLengthError, match=r"step 7 needs \d+ frames"):
        build_batch_source(pattern, characters_per_frame)(7)


def test_label_may_use_every_frame():
    batch = build_batch_source("12", 1)(0)
    assert (batch["lengths"] == batch["image"].shape[2] // TINY_RECOGNIZER.frame_width).all()


def test_batches_have_at_most_two_shapes_per_row_width():
    sources = [build_batch_source("12", density / 10) for density in range(1, 11)]
    batches = [source(step) for source in sources for step in range(20)]
    shapes = {tuple(array.shape for array in batch.values()) for batch in batches}
    assert len(shapes) == 2 * len(set(DEFAULT_ROW_WIDTHS_PX))


def test_rows_divide_evenly_over_replicas():
    source = replace(build_batch_source("12", 0.2), replica_count=2)
    assert {len(source(step)["image"]) for step in range(20)} == {2, 4}
