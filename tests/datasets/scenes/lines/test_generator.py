import pickle
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from helpers import ROOT
from scene_helpers import PHOTO_LEVEL, PHOTO_WORDS

from crnn_tf.charset import load_default_charset
from crnn_tf.decoding import decode_greedy
from crnn_tf.inputs import count_required_frames
from crnn_tf.recognizer import Recognizer
from datasets.input_files import DatasetError
from datasets.scenes.lines.generator import (
    KIND_WEIGHTS,
    MIN_WIDTH_LIMIT_PIXELS,
    SceneLineGenerator,
)
from evaluate.metrics import count_character_errors


@pytest.fixture
def generator(resources):
    return SceneLineGenerator(resources, height=32, frame_width=4)


@pytest.mark.parametrize("kind", KIND_WEIGHTS)
def test_line_fits_the_width_the_charset_and_the_frames(resources, kind):
    charset = set(load_default_charset())
    for seed in range(50):
        height, max_width = (32, 48)[seed % 2], MIN_WIDTH_LIMIT_PIXELS + seed**2 // 4
        line = SceneLineGenerator(resources, height, 4).render_line(Random(seed), kind, max_width)
        width = line.image.shape[1]
        assert line.image.dtype == np.uint8 and len(line.image) == height and width <= max_width
        assert set(line.text) <= charset and bool(line.text) == (kind != "background")
        assert count_required_frames(line.text) <= width // 4
        if line.character_centers is not None:
            assert len(line.character_centers) == len(line.text)
            assert (np.diff(line.character_centers, prepend=0, append=width) > 0).all()


@pytest.mark.parametrize("kind", ["sign", "document", "seal", "handwriting"])
def test_label_matches_the_image(generator, kind):
    lines = [generator.render_line(Random(seed), kind, 240) for seed in range(20)]
    recognizer = Recognizer.open(ROOT / "license_ocr/data/crnn_lite.onnx", thread_count=1)
    outputs = recognizer.recognize_lines(line.image for line in lines)
    error_count = sum(
        count_character_errors(line.text, decode_greedy(frames).text)
        for line, frames in zip(lines, outputs, strict=True)
    )
    # A license recognizer misreads much scene text, but a wrong label has a rate near 1.
    assert error_count / sum(len(line.text) for line in lines) < 0.6


def test_line_depends_only_on_the_seed(generator, pickled_resources):
    seeds = range(30)
    expected = [generator(Random(seed), 320) for seed in seeds]
    unpickled = replace(generator, resources=pickle.loads(pickled_resources))
    for seed in reversed(seeds):
        actual = unpickled(Random(seed), 320)
        assert actual.text == expected[seed].text
        assert np.array_equal(actual.image, expected[seed].image)


def test_word_has_a_transcription_of_the_photographs(generator):
    texts = {generator.render_line(Random(seed), "word", 320).text for seed in range(20)}
    assert texts == set(PHOTO_WORDS)


def test_background_avoids_the_annotated_words(generator):
    for seed in range(30):
        assert (generator.render_line(Random(seed), "background", 320).image == PHOTO_LEVEL).all()


def test_width_below_the_minimum_is_rejected(generator):
    with pytest.raises(ValueError, match="max_width must be at least 24, got 23"):
        generator(Random(0), 23)


def test_frame_width_that_admits_no_line_is_reported(generator):
    with pytest.raises(DatasetError, match="no seal line fits"):
        replace(generator, frame_width=64).render_line(Random(0), "seal", 40)
