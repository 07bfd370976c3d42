import itertools
from collections import Counter

import numpy as np
import pytest
from helpers import build_frames

from crnn_tf.decoding import Frames, decode_beam_search, decode_greedy


def test_greedy_decoding_keeps_repeats_separated_by_blanks():
    assert decode_greedy(build_frames(*"10000.00")).text == "10000.00"


@pytest.mark.parametrize(
    ("nonblank_probabilities", "expected"),
    [([1, 1, 1], "0"), ([0.9, 0.1, 0.9], "00"), ([0.2, 0.3, 0.2], "0"), ([0.1, 0.2, 0.1], "")],
)
def test_greedy_decoding_merges_adjacent_frames(nonblank_probabilities, expected):
    frames = Frames(
        "0",
        9,
        np.arange(4, 7),
        np.array(nonblank_probabilities),
        np.zeros((3, 1), int),
        np.ones((3, 1)),
    )
    assert decode_greedy(frames).text == expected


@pytest.mark.parametrize("seed", range(5))
def test_beam_search_sums_all_paths(seed):
    probabilities = np.random.default_rng(seed).dirichlet(np.ones(3), 5)
    expected = Counter()
    for path in itertools.product(range(3), repeat=5):
        text = "".join("ab-"[index] for index, _ in itertools.groupby(path)).replace("-", "")
        expected[text] += probabilities[range(5), path].prod()
    order, nonblank = np.argsort(-probabilities[:, :2]), 1 - probabilities[:, 2]
    conditional = np.take_along_axis(probabilities, order, 1) / nonblank[:, None]
    frames = Frames("ab", 5, np.arange(5), nonblank, order, conditional)
    assert dict(decode_beam_search([frames], 1000, 1e-12)) == pytest.approx(dict(expected))


def test_beam_search_merges_and_filters_by_character_map():
    frames = build_frames({"X": 0.5, "O": 0.3, "0": 0.2})
    assert decode_beam_search([frames], character_map={"O": "0", "0": "0"}) == [
        ("0", pytest.approx(0.5))
    ]
