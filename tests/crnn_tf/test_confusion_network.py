from random import Random

import numpy as np
import pytest
from helpers import build_frames

from crnn_tf.confusion_network import BLANK, ConfusionSet, build_confusion_network, encode_network
from crnn_tf.decoding import decode_greedy


def build_adjacent_frames(text, nonblank_probabilities):
    frames = build_frames(*text)
    frames.frame_indices = np.arange(len(text))
    frames.nonblank_probabilities = np.array(nonblank_probabilities)
    return frames


def test_improbable_candidates_and_sets_are_dropped():
    frames = build_frames({"话": 0.7, "活": 0.299, "诂": 0.001}, "题", "。")
    frames.nonblank_probabilities[1:] = 0.4, 0.005
    first, second = build_confusion_network(frames)
    assert first.candidates == pytest.approx({"话": 0.7, "活": 0.299})
    assert second.candidates == pytest.approx({BLANK: 0.6, "题": 0.4})


def test_adjacent_frames_that_share_one_character_compete():
    (item,) = build_confusion_network(build_adjacent_frames("话活", [0.45, 0.4]))
    assert item.candidates == pytest.approx({"话": 0.45, "活": 0.4, BLANK: 0.15})


def test_adjacent_narrow_characters_stay_separate():
    network = build_confusion_network(build_adjacent_frames("il", [1.0, 1.0]))
    assert [item.candidates for item in network] == [{"i": 1}, {"l": 1}]


def test_encoded_network_keeps_a_repeated_character_of_adjacent_frames():
    frames = build_frames({"i": 0.6, "l": 0.4}, "l")
    frames.frame_indices = np.array([3, 4])
    network = build_confusion_network(frames)
    network[0].candidates["l"] = 0.9
    transcript = decode_greedy(encode_network(frames, network))
    assert transcript.text == "ll" and transcript.confidences == pytest.approx([0.9, 1])


def test_illegible_character_is_not_blank():
    item = ConfusionSet(0, {BLANK: 0.4, "话": 0.35, "活": 0.25})
    assert item.best_candidate == "话"


@pytest.mark.parametrize("seed", range(20))
def test_best_path_equals_greedy_decoding_of_separate_frames(seed):
    rng = Random(seed)
    frames = build_frames(*rng.choices("话题ab1", k=rng.randint(0, 12)))
    frames.nonblank_probabilities = np.array([rng.random() for _ in frames.frame_indices])
    network = build_confusion_network(frames)
    actual, expected = decode_greedy(encode_network(frames, network)), decode_greedy(frames)
    assert actual.text == expected.text
    assert actual.confidences == pytest.approx(expected.confidences)
    assert actual.positions == pytest.approx(expected.positions)
