"""Model files and runs that release 0.1.0 wrote still load, with identical results.

release_0_1_0.zip was written by that release's code. For a tiny detector and recognizer it holds the
.keras file, its ONNX and TFLite exports, an input with its outputs, a checkpoint at step 2 of 4 with
its batch, and the weights at step 4. `command-run` is a finished run of train_ctpn.py.
"""

import json
import shutil
import zipfile
from pathlib import Path

import keras
import numpy as np
import pytest
from helpers import ROOT
from training_helpers import build_task

import crnn_tf.network
import ctpn_tf.network
import training.detector
from crnn_tf.config import RecognizerConfig
from crnn_tf.loss import RecognizerLoss
from crnn_tf.recognizer import Recognizer
from ctpn_tf.config import DetectorConfig
from ctpn_tf.detector import Detector
from ctpn_tf.loss import DetectorLoss
from ctpn_tf.loss_config import LossConfig
from ocr_core.model_files import load_keras_config, read_config_json
from training.loop.runs import Run
from training.loop.schedule import OptimizerConfig
from training.loop.trainer import RunLimits, train_model

CONFIG_CLASSES = {"detector": DetectorConfig, "recognizer": RecognizerConfig}
NETWORK_MODULES = {"detector": ctpn_tf.network, "recognizer": crnn_tf.network}
for_each_kind = pytest.mark.parametrize("kind", CONFIG_CLASSES)


@pytest.fixture(autouse=True)
def extract_stored_files(tmp_path, monkeypatch, skip_plots):
    with zipfile.ZipFile(Path(__file__).with_name("release_0_1_0.zip")) as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)


def assert_matches_stored(arrays, path, tolerance):
    with np.load(path) as stored:
        for actual, expected in zip(arrays, stored.values(), strict=True):
            np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


def build_stored_network(kind):
    config = load_keras_config(Path(f"{kind}.keras"), CONFIG_CLASSES[kind])
    return NETWORK_MODULES[kind].build_network(config, portable=True)


@for_each_kind
@pytest.mark.parametrize("suffix", ["keras", "onnx", "tflite"])
def test_model_file_gives_stored_outputs(kind, suffix):
    model = (Detector if kind == "detector" else Recognizer).open(Path(f"{kind}.{suffix}"))
    with np.load(f"{kind}-input.npz") as inputs:
        assert_matches_stored(model.runner(inputs["arr_0"]), f"{kind}-outputs.npz", 1e-4)


@for_each_kind
def test_config_serializes_with_stored_keys(kind):
    stored_json = read_config_json(Path(f"{kind}.keras"))
    assert CONFIG_CLASSES[kind].from_json(stored_json).to_json() == stored_json


@for_each_kind
def test_weight_order_is_unchanged(kind):
    network = build_stored_network(kind)
    network.load_weights(f"{kind}.keras")
    assert_matches_stored(network.get_weights(), f"{kind}-weights.npz", 0)


@for_each_kind
def test_checkpoint_resumes_to_stored_weights(kind):
    network = build_stored_network(kind)
    if kind == "detector":
        loss_model = DetectorLoss(network, LossConfig(4, max_positive_count=4))
    else:
        loss_model = RecognizerLoss(network, scored_fraction=0.5)
    with np.load(f"{kind}-batch.npz") as arrays:
        batch = dict(arrays)
    progress = train_model(
        build_task(loss_model, lambda step: batch),
        OptimizerConfig("muon", 0.02, 4, 0.04, 0.05, "linear"),
        RunLimits(steps=4),
        Run(Path(f"{kind}-run")),
    )
    assert [row["step"] for row in progress.history] == [2, 2, 4, 4]
    assert_matches_stored(network.get_weights(), f"{kind}-step4-weights.npz", 5e-4)


def test_command_resumes_with_stored_arguments(monkeypatch):
    shutil.copytree(ROOT / "datasets/samples", "samples")
    monkeypatch.setattr("training.export.export_model", lambda *args: None)
    training.detector.main(["--resume", "--out", "command-run", "--steps", "3"])
    assert keras.config.dtype_policy().name == "float32"
    run = Run(Path("command-run"))
    assert [row["step"] for row in json.loads(run.history_path.read_bytes())] == [2, 2, 3, 3]
    stored, appended = map(json.loads, run.record_path.read_bytes().splitlines())
    assert appended.keys() == stored.keys() | {"validation_pages"}
    assert appended["validation_pages"] == 2
    del stored["recipe"]["about"], appended["recipe"]["about"]
    # That release recorded the recipe's architecture, even where --init replaced it.
    assert appended["recipe"].pop("settings").keys() == stored["recipe"].pop("settings").keys()
    assert appended["recipe"].items() >= stored["recipe"].items()
