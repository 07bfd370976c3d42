import re
import zipfile

import keras
import numpy as np
import pytest
from helpers import ROOT

from ctpn_tf.config import DetectorConfig
from ctpn_tf.detector import load_inference_model
from ctpn_tf.network import build_network
from ocr_core.config import ConvConfig
from ocr_core.model_files import save_keras_model

CONFIG = DetectorConfig(
    "tiny", (ConvConfig(4, 4, (4, 4)),), (8, 16), (3, 2), skip_connection=True, hidden_size=6
)


def read_stored_packages(path):
    return set(re.findall(r'"module": "(\w+)', zipfile.Path(path, "config.json").read_text()))


@pytest.mark.parametrize("path", sorted(ROOT.glob("checkpoints/*.keras")), ids=lambda p: p.name)
def test_shipped_checkpoint_needs_only_keras(path):
    assert read_stored_packages(path) == {"keras"}


def test_saved_detector_needs_only_keras_and_gives_the_same_outputs(tmp_path):
    network, path = build_network(CONFIG, portable=True), tmp_path / "model.keras"
    # A trainer saves its float32 network under a mixed global policy.
    keras.config.set_dtype_policy("mixed_bfloat16")
    try:
        save_keras_model(network, CONFIG, path)
    finally:
        keras.config.set_dtype_policy("float32")
    assert read_stored_packages(path) == {"keras"}
    images = np.random.default_rng(0).integers(0, 256, (3, 8, 20, 3), np.uint8)
    expected = network(images)
    for loaded in (keras.saving.load_model(path), load_inference_model(CONFIG, path)):
        np.testing.assert_array_equal(loaded(images), expected)


def test_detector_of_release_0_1_0_loads_with_the_registered_layers(tmp_path):
    with zipfile.ZipFile(ROOT / "tests/training/release_0_1_0.zip") as archive:
        archive.extractall(tmp_path)
    model = keras.saving.load_model(tmp_path / "detector.keras")
    with (
        np.load(tmp_path / "detector-input.npz") as inputs,
        np.load(tmp_path / "detector-outputs.npz") as outputs,
    ):
        np.testing.assert_allclose(model(inputs["arr_0"]), outputs["arr_0"], atol=1e-4)
