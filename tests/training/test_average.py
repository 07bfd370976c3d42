from dataclasses import replace

import numpy as np
import pytest

from crnn_tf.config import RecognizerConfig
from crnn_tf.network import build_network
from ocr_core.config import ConvConfig, ModelError
from ocr_core.model_files import save_keras_model
from training.average import average_checkpoints

CONFIG = RecognizerConfig("tiny", (ConvConfig(4, kernel=4, stride=(4, 4)),), "abc", lstm_units=(4,))


def save_constant_checkpoint(path, value, config=CONFIG):
    network = build_network(config, portable=True)
    network.set_weights([np.full_like(weights, value) for weights in network.get_weights()])
    save_keras_model(network, config, path)
    return path


def test_output_weights_are_the_mean(tmp_path):
    paths = [save_constant_checkpoint(tmp_path / f"{value}.keras", value) for value in (1, 4)]
    average_checkpoints(paths, tmp_path / "mean.keras")
    network = build_network(CONFIG, portable=True)
    network.load_weights(tmp_path / "mean.keras")
    assert all((weights == 2.5).all() for weights in network.get_weights())


def test_different_charset_and_existing_output_are_rejected(tmp_path):
    first = save_constant_checkpoint(tmp_path / "one.keras", 1)
    other = save_constant_checkpoint(tmp_path / "other.keras", 1, replace(CONFIG, charset="xyz"))
    with pytest.raises(ModelError, match="different configurations"):
        average_checkpoints([first, other], tmp_path / "mean.keras")
    with pytest.raises(ModelError, match=r"new \.keras file"):
        average_checkpoints([first, first], other)
