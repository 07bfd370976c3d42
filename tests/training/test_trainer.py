import json
import os
import subprocess
import sys
import zipfile
from dataclasses import replace
from importlib.util import find_spec
from random import Random

import keras
import numpy as np
import pytest
from helpers import ROOT
from training_helpers import (
    OPTIMIZER_CONFIG,
    TINY_DETECTOR,
    build_detector_task,
    build_task,
    generate_bar_samples,
    load_events,
)

from crnn_tf.config import RecognizerConfig
from crnn_tf.decoding import decode_greedy
from crnn_tf.inputs import LineBatchSource
from crnn_tf.loss import RecognizerLoss
from crnn_tf.network import InferenceModel, build_network
from crnn_tf.recognizer import Recognizer
from ctpn_tf.detector import Detector
from evaluate.metrics import match_boxes
from ocr_core.config import ConvConfig
from ocr_core.runners import build_keras_runner
from ocr_core.samples import LineSample
from training.loop.best_weights import BestRecord, load_best_record
from training.loop.runs import Run, RunError
from training.loop.trainer import RunLimits, train_model
from training.loop.validation import Validation


def test_tiny_detector_converges(tmp_path):
    network, task = build_detector_task()
    train_model(task, OPTIMIZER_CONFIG, RunLimits(steps=200), Run(tmp_path))
    detector = Detector(TINY_DETECTOR, build_keras_runner(network))
    match_count = 0
    for sample in generate_bar_samples(Random(-1), 20):
        polygons = [line.polygon for line in detector.detect_lines(sample.image, 1)]
        match_count += len(match_boxes(sample.line_polygons, polygons, 0.6))
    assert match_count >= 18
    assert (tmp_path / "curves.png").stat().st_size


def test_tiny_recognizer_converges(tmp_path, fonts, skip_plots):
    convolutions = (
        ConvConfig(8, 4, (2, 2)),
        ConvConfig(16, stride=(2, 2)),
        ConvConfig(24, stride=(2, 2)),
    )
    config = RecognizerConfig(
        "tiny", convolutions, "0123年月", lstm_units=(16,), skip_connection=True, bottleneck_size=16
    )
    style = fonts.sample_style(Random(0), "hei")

    def generate_line(rng, max_width):
        text = "".join(rng.choices(config.charset, k=rng.randint(2, 8)))
        alpha_mask, centers = style.render_text(text, 27, max_width_ems=max_width / 27)
        return LineSample(255 - alpha_mask, text[: len(centers)], centers)

    keras.utils.set_random_seed(0)
    network = build_network(config)
    batch_source = LineBatchSource(config, generate_line, 1920, 100)
    task = build_task(RecognizerLoss(network, 0.4), batch_source)
    train_model(task, OPTIMIZER_CONFIG, RunLimits(steps=150), Run(tmp_path))
    lines = [generate_line(Random(-seed), 400) for seed in range(1, 21)]
    recognizer = Recognizer(config, build_keras_runner(InferenceModel(network)))
    texts = [
        decode_greedy(frames).text
        for frames in recognizer.recognize_lines([line.image for line in lines])
    ]
    assert sum(text == line.text for text, line in zip(texts, lines, strict=True)) >= 18


def test_interrupted_run_resumes_to_identical_weights(tmp_path, skip_plots):
    complete_run, interrupted_run = Run(tmp_path), Run(tmp_path / "interrupted")
    interrupted_run.directory.mkdir()
    expected_network, task = build_detector_task()
    train_model(task, OPTIMIZER_CONFIG, RunLimits(steps=6), complete_run)

    validation_results = [Validation(0.0, {})] * 4  # the fourth checkpoint raises IndexError
    task = replace(build_detector_task()[1], validate=validation_results.pop)
    with pytest.raises(IndexError):
        train_model(
            task, OPTIMIZER_CONFIG, RunLimits(steps=6, checkpoint_minutes=0), interrupted_run
        )
    assert json.loads(interrupted_run.history_path.read_bytes())[-1]["step"] == 3
    network, task = build_detector_task()
    assert train_model(task, OPTIMIZER_CONFIG, RunLimits(steps=6), interrupted_run).step == 6
    for actual, expected in zip(network.get_weights(), expected_network.get_weights(), strict=True):
        np.testing.assert_allclose(actual, expected, atol=1e-4)


@pytest.mark.skipif(not find_spec("jax"), reason="JAX is not installed")
def test_run_under_jax_saves_weights(tmp_path):
    options = "--recipe lite --pages 2 --steps 2 --crop 64 128 --long-side 256 --out run"
    subprocess.run(
        [sys.executable, ROOT / "train_ctpn.py", *options.split()],
        cwd=tmp_path,
        env=os.environ | {"KERAS_BACKEND": "jax"},
        check=True,
    )
    assert Detector.open(tmp_path / "run/model.keras").config.long_side == 256
    assert load_events(Run(tmp_path / "run")).Tags()["images"]


class StepLoss(keras.Model):
    """A loss that equals the step number in its batch."""

    loss_names = ("step_number",)

    def __init__(self):
        super().__init__()
        self.unused = self.add_weight(())
        self.built = True

    def call(self, batch, training=False):
        return {"step_number": keras.ops.mean(batch["image"]) + 0 * self.unused}


def test_each_step_consumes_its_own_batch_across_epochs(tmp_path, skip_plots):
    task = build_task(StepLoss(), lambda step: {"image": np.full(2, step, "float32")})
    progress = train_model(task, OPTIMIZER_CONFIG, RunLimits(steps=110), Run(tmp_path), 10)
    mean_steps = [row["step_number"] for row in progress.history if "step_number" in row]
    assert mean_steps == pytest.approx([np.mean(range(10, 60)), np.mean(range(60, 110))])


def train_with_scores(run, step_count, scores):
    """Train with a checkpoint at every step. A weights file contains the score of its step."""
    remaining_scores = list(scores)
    current_score = None

    def validate():
        nonlocal current_score
        current_score = remaining_scores.pop(0)
        return Validation(current_score, {"accuracy": current_score})

    def save_weights(path):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("weights", str(current_score))

    task = build_task(StepLoss(), lambda step: {"image": np.full(2, step, "float32")})
    task = replace(task, validate=validate, save_weights=save_weights)
    train_model(task, OPTIMIZER_CONFIG, RunLimits(step_count, checkpoint_minutes=0), run)
    return load_best_record(run.best_weights_path)


def test_best_weights_and_events_survive_a_resume(tmp_path, skip_plots):
    run = Run(tmp_path)
    # Step 3 logs its loss, and is interrupted before its checkpoint.
    with pytest.raises(IndexError):
        train_with_scores(run, 5, [0.25, 0.75, 0.5])
    assert train_with_scores(run, 4, [0.625, 0.125]) == BestRecord(1, 0.75, is_initial=False)
    assert zipfile.Path(run.best_weights_path, "weights").read_text() == "0.75"
    assert train_with_scores(run, 5, [1.0]) == BestRecord(5, 1.0, is_initial=False)

    events = load_events(run)
    assert [(event.step, event.value) for event in events.Scalars("validation/accuracy")] == list(
        enumerate([0.25, 0.75, 0.5, 0.625, 0.125, 1.0])
    )
    assert [event.step for event in events.Scalars("loss/step_number")] == [1, 2, 3, 4, 5]
    assert events.Scalars("optimizer/learning_rate")[0].value == pytest.approx(0.02)


def test_initial_weights_can_be_the_best_but_do_not_block_a_restart(tmp_path, skip_plots):
    task = build_task(StepLoss(), lambda step: {"image": np.full(2, np.nan, "float32")})
    task = replace(task, validate=lambda: Validation(1.0, {}))
    with pytest.raises(RunError, match="not finite"):
        train_model(task, OPTIMIZER_CONFIG, RunLimits(1), Run(tmp_path))
    run = Run.open("model", tmp_path, resume=False)
    assert train_with_scores(run, 1, [0.5, 0.25]) == BestRecord(0, 0.5, is_initial=True)
    assert json.loads(run.history_path.read_bytes())[0] == {"step": 0, "val_accuracy": 0.5}
