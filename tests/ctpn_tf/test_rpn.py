import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctpn_tf.rpn import decode_boxes
from ctpn_tf.targets import POSITIVE, MatchingConfig, assign_targets
from ocr_core.samples import build_rectangle
from training.recipes import DETECTOR_RECIPES


@given(st.floats(5, 100), st.floats(30, 100), st.floats(40, 250), st.floats(18, 100))
def test_rpn_targets_decode_to_their_line(x, y, width, height):
    config, line = (
        DETECTOR_RECIPES["rpn"].model_config,
        build_rectangle(x, y, x + width, y + height),
    )
    labels, offsets = assign_targets(config, MatchingConfig(), (256, 384), [line])
    grid = np.concatenate([np.where(labels == POSITIVE, 5.0, -5.0)[..., None], offsets], -1)
    (actual,) = decode_boxes(config, grid)
    assert actual.polygon == pytest.approx(line, abs=0.01)
    assert decode_boxes(config, np.full_like(grid, -5)) == []
