"""End-to-end runs of both trainers, and inference with every export format."""

import json
import shlex
from dataclasses import replace
from functools import partial

import keras
import numpy as np
import onnx
import pytest
from command_helpers import TINY_RECOGNIZER_TOML, run_trainer
from helpers import ROOT, get_key_fields
from model_examples import EXAMPLE_RUNTIMES, check_model_example
from training_helpers import load_events

from crnn_tf.charset import load_default_charset
from crnn_tf.network import build_network
from crnn_tf.recognizer import Recognizer
from license_ocr import ModelError, Reader
from ocr_core.config import ConvConfig
from ocr_core.model_files import read_config_json, save_keras_model
from training.conversion.onnx_rewrites import optimize_graph
from training.export import FORMAT_FILE_NAMES, export_model
from training.loop.best_weights import load_best_record
from training.loop.runs import Run
from training.recipes import RECOGNIZER_RECIPES


@pytest.fixture
def reduce_int8_calibration(monkeypatch):
    monkeypatch.setattr("training.export.INT8_CALIBRATION_COUNT", 2)


@pytest.fixture(scope="module")
def finished_runs(tmp_path_factory):
    directory = tmp_path_factory.mktemp("training")
    common_options = (
        "--data",
        ROOT / "datasets/samples",
        "--steps",
        2,
        "--rate",
        1e-6,
        "--float32",
    )
    processes = [
        run_trainer(
            "train_ctpn.py",
            "--recipe",
            "lite",
            *common_options,
            "--init",
            ROOT / "checkpoints/ctpn_lite.keras",
            "--pages",
            8,
            cwd=directory,
        ),
        run_trainer(
            "train_crnn.py",
            *common_options,
            "--init",
            ROOT / "checkpoints/crnn_lite.keras",
            cwd=directory,
        ),
    ]
    assert [process.returncode for process in processes] == [0, 0], processes
    return directory, processes


@pytest.mark.parametrize("name", ["model.keras", "model.onnx", "model.tflite", "saved_model"])
def test_each_format_reads_a_license(finished_runs, samples, sample, name):
    reader = Reader(
        finished_runs[0] / "runs/ctpn_lite" / name, finished_runs[0] / "runs/crnn_lite" / name
    )
    assert get_key_fields(reader.read(sample)[0].fields) == get_key_fields(samples[sample])


@pytest.mark.parametrize(
    ("format_name", "precision", "max_size_ratio"),
    [("keras", "float16", 0.55), ("tflite", "int8", 0.35)],
)
@pytest.mark.usefixtures("reduce_int8_calibration")
def test_reduced_precision_export_extracts_same_fields(
    tmp_path, samples, sample, format_name, precision, max_size_ratio
):
    checkpoint_path, path = (
        ROOT / "checkpoints/crnn_lite.keras",
        tmp_path / FORMAT_FILE_NAMES[format_name],
    )
    export_model(checkpoint_path, tmp_path, precision, [format_name])
    assert path.stat().st_size < max_size_ratio * checkpoint_path.stat().st_size
    assert get_key_fields(Reader(None, path).read(sample)[0].fields) == get_key_fields(
        samples[sample]
    )


@pytest.mark.parametrize("heading", EXAMPLE_RUNTIMES)
def test_documented_example_reads_a_line(finished_runs, heading):
    runs_directory = finished_runs[0] / "runs"
    check_model_example(heading, runs_directory / "ctpn_lite", runs_directory / "crnn_lite")


def test_run_prints_commands_and_writes_record(finished_runs):
    directory, (_, process) = finished_runs
    assert shlex.split(process.stdout.splitlines()[-1])[-2:] == [
        "--recognizer",
        "runs/crnn_lite/model.onnx",
    ]
    record = json.loads((directory / "runs/crnn_lite/run.jsonl").read_text("utf-8"))
    assert record["recipe"]["optimisation"]["rate"] == 1e-6


@pytest.mark.parametrize(
    ("name", "metric"), [("ctpn_lite", "hit_rate"), ("crnn_lite", "characters")]
)
def test_run_keeps_best_weights_and_logs_to_tensorboard(finished_runs, name, metric):
    run = Run(finished_runs[0] / "runs" / name)
    events = load_events(run)
    scores = {event.step: event.value for event in events.Scalars(f"validation/{metric}")}
    assert list(scores) == [0, 2] and min(scores.values()) > 0.7
    assert load_best_record(run.best_weights_path).score == pytest.approx(max(scores.values()))
    assert read_config_json(run.best_weights_path) == read_config_json(run.weights_path)
    assert len(events.Tags()["images"]) == (2 if name == "ctpn_lite" else 0)


def test_invalid_annotation_is_reported_before_training(tmp_path):
    (tmp_path / "Label.txt").write_text("a.jpg\t[]\nb.jpg\t[{\n")
    process = run_trainer("train_crnn.py", "--data", tmp_path, cwd=tmp_path)
    assert (
        process.returncode == 2
        and "Label.txt:2" in process.stderr
        and "Traceback" not in process.stderr
    )
    assert not (tmp_path / "runs").exists()


def test_invalid_model_error_names_the_file(tmp_path):
    (tmp_path / "invalid.onnx").write_text("invalid")
    for path, expected_message in (
        (ROOT / "checkpoints/crnn_lite.keras", "not a detector"),
        (tmp_path / "invalid.onnx", "not a model"),
        (tmp_path / "missing.keras", "no such file"),
    ):
        with pytest.raises(ModelError, match=f"{path.name}.*{expected_message}"):
            Reader(detector=path)


def test_fine_tuning_updates_only_characters_in_data(finished_runs):
    paths = (ROOT / "checkpoints/crnn_lite.keras", finished_runs[0] / "runs/crnn_lite/model.keras")
    before, after = (
        keras.models.load_model(path).get_layer("head_characters").get_weights()[0]
        for path in paths
    )
    is_updated = (before != after).any(0)
    assert (
        is_updated[load_default_charset().index("司")]
        and not is_updated[load_default_charset().index("鲸")]
    )


def test_teacher_adds_loss_and_incompatible_teacher_is_rejected(tmp_path, monkeypatch):
    monkeypatch.setattr("training.export.export_model", partial(export_model, formats=["onnx"]))
    (tmp_path / "tiny.toml").write_text(TINY_RECOGNIZER_TOML)
    teacher_path = ROOT / "checkpoints/crnn_lite.keras"
    options = ("--config", "tiny.toml", "--steps", 2, "--batch-pixels", 960)
    process = run_trainer(
        "train_crnn.py", "--recipe", "write-up", "--teacher", teacher_path, cwd=tmp_path
    )
    assert process.returncode == 2 and "binarize" in process.stderr
    process = run_trainer(
        "train_crnn.py", "--recipe", "wide", "--teacher", teacher_path, *options, cwd=tmp_path
    )
    assert process.returncode == 0 and "images per second" in process.stderr, process.stderr
    assert json.loads((tmp_path / "runs/crnn_wide/history.json").read_text())[1]["teacher"] > 0


def test_int8_detector_merges_pixels_into_channels(tmp_path, samples, sample):
    export_model(ROOT / "checkpoints/ctpn_lite.keras", tmp_path, "int8", ["onnx"])
    path = tmp_path / "model.onnx"
    assert onnx.load(path).graph.node[0].op_type == "Reshape"
    assert get_key_fields(Reader(path).read(sample)[0].fields) == get_key_fields(samples[sample])


@pytest.mark.usefixtures("reduce_int8_calibration")
def test_space_to_depth_rewrite_preserves_int8_recognizer_outputs(tmp_path, monkeypatch):
    monkeypatch.setattr("training.conversion.onnx_weights.optimize_graph", lambda path: None)
    # The rewrite changes only the first convolution, and converting an LSTM takes seconds.
    lite_config = RECOGNIZER_RECIPES["lite"].model_config
    convolutions = (lite_config.convolutions[0], ConvConfig(8, kernel=4, stride=(4, 4)))
    config = replace(lite_config, convolutions=convolutions, lstm_units=(), bottleneck_size=8)
    keras.utils.set_random_seed(0)
    save_keras_model(build_network(config, portable=True), config, tmp_path / "model.keras")
    export_model(tmp_path / "model.keras", tmp_path, "int8", ["onnx"])
    path = tmp_path / "model.onnx"
    row = np.random.default_rng(0).normal(0, 0.5, (1, 32, 200, 1)).astype(np.float32)
    before = Recognizer.open(path).runner(row)
    optimize_graph(path)
    assert "SpaceToDepth" in [node.op_type for node in onnx.load(path).graph.node]
    for expected, actual in zip(before, Recognizer.open(path).runner(row), strict=True):
        np.testing.assert_allclose(actual, expected, atol=1e-6)
