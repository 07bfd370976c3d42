from dataclasses import replace

import keras
import numpy as np
import pytest
from training_helpers import TINY_RECOGNIZER

from crnn_tf.network import build_network
from ocr_core.model_files import save_keras_model
from training.loop.runs import RunError
from training.recipes import RECOGNIZER_RECIPES
from training.recognizer import build_initial_network


@pytest.fixture
def saved_network(tmp_path):
    keras.utils.set_random_seed(0)
    network, path = build_network(TINY_RECOGNIZER, portable=True), tmp_path / "tiny.keras"
    save_keras_model(network, TINY_RECOGNIZER, path)
    return network, path


def test_missing_characters_are_appended_once_to_the_initial_charset():
    recipe = replace(RECOGNIZER_RECIPES["lite"], extra_characters="☑1≥☑")
    config = recipe.replace_model(TINY_RECOGNIZER).model_config
    assert config.charset == TINY_RECOGNIZER.charset + "☑≥"
    assert recipe.replace_model(config).model_config == config


@pytest.mark.parametrize("extra_characters", ["", "☑", "☑≥"])
def test_extended_network_keeps_its_outputs(saved_network, extra_characters):
    network, path = saved_network
    config = replace(TINY_RECOGNIZER, charset=TINY_RECOGNIZER.charset + extra_characters)
    image = np.random.default_rng(0).normal(size=(2, 32, 64, 1)).astype(np.float32)
    expected = np.array(network(image)["logits"])
    actual = np.array(build_initial_network(config, path)(image)["logits"])
    assert actual.shape[-1] == len(config.charset)
    np.testing.assert_allclose(actual[..., : expected.shape[-1]], expected, atol=1e-4)
    assert np.array_equal(actual.argmax(-1), expected.argmax(-1))


def test_a_shorter_charset_is_rejected(saved_network):
    with pytest.raises(RunError, match="do not fit the network"):
        build_initial_network(replace(TINY_RECOGNIZER, charset="012"), saved_network[1])
