import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctpn_tf.anchors import (
    decode_proposals,
)
from ctpn_tf.joining import join_proposals
from ctpn_tf.targets import IGNORED, NEGATIVE, POSITIVE, MatchingConfig, assign_targets
from ocr_core.geometry import compute_polygon_iou
from ocr_core.samples import build_rectangle
from training.recipes import DETECTOR_RECIPES

LITE_CONFIG, PAPER_CONFIG = (
    DETECTOR_RECIPES["lite"].model_config,
    DETECTOR_RECIPES["paper"].model_config,
)


@pytest.mark.parametrize("config", [LITE_CONFIG, PAPER_CONFIG])
@given(st.floats(5, 100), st.floats(30, 100), st.floats(40, 250), st.floats(14, 100))
def test_ctpn_targets_decode_to_their_line(config, x, y, width, height):
    line = build_rectangle(x, y, x + width, y + height)
    labels, offsets = assign_targets(config, MatchingConfig(), (256, 384), [line])
    grid = np.concatenate([np.where(labels == POSITIVE, 5.0, -5.0)[..., None], offsets], -1)
    (actual,) = join_proposals(decode_proposals(config, grid, 0.5), 16)
    assert compute_polygon_iou(actual.polygon, line) > 0.95


def test_ignored_regions_have_no_negatives():
    labels, _ = assign_targets(
        LITE_CONFIG, MatchingConfig(), (64, 128), [], [build_rectangle(0, 0, 60, 64)]
    )
    assert (labels[:, :3] == IGNORED).all() and (labels[:, 5:] == NEGATIVE).all()
