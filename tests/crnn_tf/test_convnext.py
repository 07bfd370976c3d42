"""A miniature ConvNeXt recognizer: its receptive field, its model file and its exports."""

import keras
import numpy as np
import pytest

from crnn_tf.config import RecognizerConfig
from crnn_tf.network import build_network
from crnn_tf.recognizer import Recognizer
from ocr_core.config import ConvConfig
from ocr_core.model_files import load_keras_config, save_keras_model
from training.export import FORMAT_FILE_NAMES, export_model

CONFIG = RecognizerConfig(
    "convnext_miniature",
    (
        ConvConfig(8, kernel=8, stride=(8, 8), batch_norm=False),
        ConvConfig(8, kernel=4, stride=(4, 1), batch_norm=False),
    ),
    "01234567公司",
    bottleneck_size=4,
    convnext_depths=(1, 0),
)
ROW = np.random.default_rng(0).normal(size=(1, 32, 96, 1)).astype(np.float32)


@pytest.fixture(scope="module")
def checkpoint_path(tmp_path_factory):
    network, rng = build_network(CONFIG, portable=True), np.random.default_rng(1)
    network.set_weights([rng.normal(0, 0.4, weight.shape) for weight in network.weights])
    path = tmp_path_factory.mktemp("convnext") / "model.keras"
    save_keras_model(network, CONFIG, path)
    return path


def test_checkpoint_stores_the_depths(checkpoint_path):
    assert load_keras_config(checkpoint_path, RecognizerConfig) == CONFIG


def test_frames_do_not_depend_on_distant_pixels(checkpoint_path):
    network = keras.saving.load_model(checkpoint_path)
    short_row, full_row = (np.asarray(network(row)["logits"]) for row in (ROW[:, :, :64], ROW))
    assert (short_row.shape, full_row.shape) == ((1, 16, 10), (1, 24, 10))
    # The receptive field extends 4 columns to the right, and a column has 2 frames.
    np.testing.assert_allclose(short_row[:, :8], full_row[:, :8], atol=1e-5)
    assert abs(short_row[:, 8:10] - full_row[:, 8:10]).max() > 1e-3


@pytest.mark.parametrize("model_format", ["onnx", "tflite"])
def test_export_matches_the_checkpoint(checkpoint_path, tmp_path, model_format):
    export_model(checkpoint_path, tmp_path, formats=[model_format])
    expected = Recognizer.open(checkpoint_path).runner(ROW)
    actual = Recognizer.open(tmp_path / FORMAT_FILE_NAMES[model_format]).runner(ROW)
    assert len(expected[1]) == 24
    for actual_output, expected_output in zip(actual, expected, strict=True):
        np.testing.assert_allclose(actual_output, expected_output, atol=1e-4)
