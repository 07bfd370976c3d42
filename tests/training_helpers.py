"""Tiny networks and synthetic data for the training tests, importable by child processes."""

import zipfile

import keras
import numpy as np
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from crnn_tf.config import RecognizerConfig
from ctpn_tf.config import DetectorConfig
from ctpn_tf.inputs import DetectionSample, PageBatchSource
from ctpn_tf.loss import DetectorLoss
from ctpn_tf.loss_config import LossConfig
from ctpn_tf.network import build_network
from ctpn_tf.targets import MatchingConfig
from ocr_core.config import ConvConfig
from ocr_core.samples import build_rectangle
from training.loop.schedule import OptimizerConfig
from training.loop.trainer import TrainingTask
from training.loop.validation import Validation

OPTIMIZER_CONFIG = OptimizerConfig("muon", 0.02, 0, 0.0, 0.05, "linear")
TINY_DETECTOR = DetectorConfig(
    "tiny",
    (ConvConfig(8, 4, (4, 4)), ConvConfig(16, stride=(2, 2)), ConvConfig(16, stride=(1, 2))),
    anchor_heights=(16, 28),
    lstm_units=(8,),
    skip_connection=True,
    hidden_size=16,
)
TINY_RECOGNIZER = RecognizerConfig(
    "tiny",
    (ConvConfig(8, 4, stride=(4, 4)), ConvConfig(8, stride=(2, 2))),
    "0123456789",
    lstm_units=(8,),
    bottleneck_size=8,
)


def generate_bar_samples(rng, sample_count):
    """Return images that each contain one striped rectangle as a text line."""
    samples = []
    for _ in range(sample_count):
        image = np.full((64, 192, 3), 230, np.uint8)
        left, top = rng.randint(0, 60), rng.randint(4, 30)
        right, bottom = left + rng.randint(60, 120), top + rng.randint(16, 26)
        image[top:bottom, left:right:2] = 20
        samples.append(DetectionSample(image, [build_rectangle(left, top, right, bottom)], []))
    return samples


def build_task(loss_model, batch_source):
    """Return a task with a constant validation score, which saves empty archives as its weights."""
    return TrainingTask(
        loss_model,
        batch_source,
        lambda: Validation(0.0, {}),
        lambda path: zipfile.ZipFile(path, "w").close(),
    )


def build_detector_task():
    """Return a seeded tiny detector network and its training task."""
    keras.utils.set_random_seed(0)
    network = build_network(TINY_DETECTOR)
    loss_model = DetectorLoss(network, LossConfig(16, 3, smooth_l1_beta=0.1))
    batch_source = PageBatchSource(TINY_DETECTOR, MatchingConfig(0.6, 0.4), generate_bar_samples, 8)
    return network, build_task(loss_model, batch_source)


def load_events(run):
    """Return the events of `run` as TensorBoard reads them."""
    return EventAccumulator(str(run.tensorboard_directory)).Reload()


def build_line_batch(labels, lengths):
    """Return a recognizer batch of noise images, 16 frames wide, without alignment targets."""
    row_count = len(labels)
    return {
        "image": np.random.default_rng(0).normal(size=(row_count, 32, 64, 1)).astype("float32"),
        "labels": np.array(labels, "int32"),
        "lengths": np.array(lengths, "int32"),
        "character_indices": np.full((row_count, 16), -1, "int32"),
        "alignment_mask": np.zeros((row_count, 16), "float32"),
        "alignment_weight": np.zeros(row_count, "float32"),
    }
