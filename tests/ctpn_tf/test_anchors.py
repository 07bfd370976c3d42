import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctpn_tf.anchors import (
    ANCHOR_OUTPUT_COUNT,
    MAX_SIDE_OFFSET,
    TextProposals,
    compute_vertical_iou,
    decode_proposals,
    encode_proposals,
)
from training.recipes import DETECTOR_RECIPES

LITE_CONFIG, PAPER_CONFIG = (
    DETECTOR_RECIPES["lite"].model_config,
    DETECTOR_RECIPES["paper"].model_config,
)


def test_recipe_strides():
    assert (LITE_CONFIG.stride, PAPER_CONFIG.stride) == ((8, 16), (16, 16))


def test_encoding_matches_reference_values():
    # Row 2 is centered on y = 40, and anchor 3 is 32 pixels high.
    proposal = TextProposals(*(np.array([value]) for value in (0, 48.0, 64.0, 8.0, 500.0, 1.0)))
    assert encode_proposals(PAPER_CONFIG, proposal, np.array([2]), np.array([3]))[
        0
    ] == pytest.approx([0.25, np.log(2), 0.5, MAX_SIDE_OFFSET])


def test_vertical_iou():
    assert compute_vertical_iou(*map(np.array, (10.0, 20.0, 20.0, 20.0))) == pytest.approx(1 / 3)


@given(st.floats(20, 60), st.floats(12, 60), st.floats(0, 48), st.floats(0, 48))
def test_decoding_inverts_encoding(center, height, left, right):
    proposal = TextProposals(
        *(np.array([value]) for value in (3, center, height, left, right, 1.0))
    )
    grid = np.full((10, 5, len(LITE_CONFIG.anchor_heights), ANCHOR_OUTPUT_COUNT), -9.0)
    grid[4, 3, 2] = [5, *encode_proposals(LITE_CONFIG, proposal, np.array([4]), np.array([2]))[0]]
    decoded = decode_proposals(LITE_CONFIG, grid, 0.5)
    actual = np.concatenate(
        [decoded.column, decoded.center, decoded.height, decoded.left, decoded.right]
    )
    assert actual == pytest.approx([3, center, height, left, right], abs=1e-3)
