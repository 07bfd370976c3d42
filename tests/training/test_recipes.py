import json
from dataclasses import replace

import keras
import numpy as np
import pytest
from helpers import ROOT

import crnn_tf.network
import ctpn_tf.network
from ctpn_tf.anchors import ANCHOR_OUTPUT_COUNT
from ocr_core.config import to_stored_dict
from training.recipes import DETECTOR_RECIPES, RECOGNIZER_RECIPES, RECORD_KEYS


@pytest.fixture(autouse=True)
def skip_random_initialization(monkeypatch):
    """Shapes do not depend on the weights, and sampling millions of them takes seconds."""
    for initializer in (keras.initializers.VarianceScaling, keras.initializers.Orthogonal):
        monkeypatch.setattr(initializer, "__call__", keras.initializers.Zeros.__call__)


def test_recognizers_emit_one_frame_per_four_pixels():
    for config in {recipe.model_config for recipe in RECOGNIZER_RECIPES.values()}:
        network = crnn_tf.network.build_network(config)
        assert network(np.zeros((1, 32, 64, 1)))["ink"].shape == (1, 16, 1)


def test_lite_recognizer_has_under_three_million_parameters():
    network = crnn_tf.network.build_network(RECOGNIZER_RECIPES["lite"].model_config)
    assert network.count_params() < 3_000_000


def test_detector_grids_match_their_strides():
    for config in {recipe.model_config for recipe in DETECTOR_RECIPES.values()}:
        grid = ctpn_tf.network.build_network(config)(np.zeros((1, 32, 48, 3), np.uint8))
        output_count = ANCHOR_OUTPUT_COUNT * len(config.anchor_heights)
        assert grid.shape == (1, 32 // config.stride[0], 3, output_count)


@pytest.mark.parametrize(
    ("recipe", "result_name"),
    [(RECOGNIZER_RECIPES["shi"], "crnn-shi"), (DETECTOR_RECIPES["rpn"], "short-rpn")],
)
def test_recipe_is_recorded_with_the_keys_of_stored_results(recipe, result_name):
    result = json.loads((ROOT / f"evaluate/results/{result_name}.json").read_bytes())
    assert to_stored_dict(recipe, RECORD_KEYS).keys() >= result["recipe"].keys()


def test_convnext_differs_from_large_short_only_in_network_and_initial_weights():
    convnext, crnn = RECOGNIZER_RECIPES["convnext"], RECOGNIZER_RECIPES["large-short"]
    assert convnext == replace(
        crnn,
        description=convnext.description,
        model_config=convnext.model_config,
        use_imagenet_weights=True,
    )
    assert convnext.model_config.stride[1] == crnn.model_config.stride[1]
    assert not convnext.model_config.lstm_units


def test_rpn_cpu_differs_from_paper_cpu_only_in_network_and_targets():
    rpn, rpn_cpu, paper_cpu = (DETECTOR_RECIPES[name] for name in ("rpn", "rpn-cpu", "paper-cpu"))
    assert rpn_cpu == replace(
        paper_cpu,
        description=rpn_cpu.description,
        model_config=rpn.model_config,
        matching=rpn.matching,
        loss_config=rpn.loss_config,
    )
    assert rpn_cpu.model_config.long_side == paper_cpu.model_config.long_side
