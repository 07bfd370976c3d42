from random import Random

import numpy as np
import pytest
from helpers import build_frames

from crnn_tf.confusion_network import BLANK
from crnn_tf.consensus import average_readings


def decode_text(network):
    return "".join(item.best_candidate for item in network)


def test_probabilities_are_averaged_by_weight():
    readings = [build_frames({"话": 0.6, "活": 0.4}), build_frames("活")]
    (item,) = average_readings(readings, [3, 1])
    assert item.candidates == pytest.approx({"话": 0.45, "活": 0.55})


def test_character_of_a_minority_is_outvoted_by_blanks():
    readings = [build_frames(*"人民。") for _ in range(3)]
    for frames in readings[1:]:
        frames.nonblank_probabilities[2] = 0
    network = average_readings(readings, [1, 1, 1])
    assert decode_text(network) == "人民"
    assert network[2].candidates == pytest.approx({"。": 1 / 3, BLANK: 2 / 3})


@pytest.mark.parametrize("seed", range(20))
def test_stretched_readings_of_one_text_give_that_text(seed):
    rng = Random(seed)
    text = "".join(rng.choices("人民00l", k=rng.randint(1, 40)))
    readings = [build_frames(*text) for _ in range(3)]
    for frames, factor in zip(readings, (1, 0.8, 1.25), strict=True):
        jitter = rng.choices((-0.5, 0, 0.5), k=len(text))
        frames.frame_indices = np.floor((frames.frame_indices + 0.5 + jitter) * factor).astype(int)
        frames.frame_count *= factor
    assert decode_text(average_readings(readings, [rng.uniform(0.2, 1) for _ in readings])) == text
