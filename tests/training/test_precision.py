from contextlib import contextmanager

import keras
import numpy as np
import pytest
from training_helpers import TINY_RECOGNIZER, build_line_batch

from crnn_tf.loss import RecognizerLoss
from crnn_tf.network import build_network
from training.loop.devices import select_gpu_precision
from training.loop.model import TrainingModel
from training.loop.optimizers import SGD_MOMENTUM, build_optimizer
from training.loop.runs import Progress, Run
from training.loop.schedule import OptimizerConfig

BATCH = build_line_batch([[1, 0, 0, 0], [3, 4, 3, 3]], [4, 3])
# Makes the gradients as small as those of a large network's hidden layers.
LOSS_WEIGHT = 1e-6


class WeightedLoss(RecognizerLoss):
    def call(self, batch, training=False):
        return {name: loss * LOSS_WEIGHT for name, loss in super().call(batch, training).items()}


@contextmanager
def use_dtype_policy(name):
    keras.config.set_dtype_policy(name)
    try:
        yield
    finally:
        keras.config.set_dtype_policy("float32")


def build_model(policy, weights=None, optimizer=None):
    with use_dtype_policy(policy):
        keras.utils.set_random_seed(0)
        model = TrainingModel(WeightedLoss(build_network(TINY_RECOGNIZER), scored_fraction=1))
        optimizer = optimizer or build_optimizer(OptimizerConfig("sgd", 1.0, 1, 0, 0, "step"))
    if weights:
        model.loss_model.set_weights(weights)
    model.compile(optimizer, jit_compile=False)
    optimizer.build(model.trainable_variables)
    return model


def compute_gradients(model):
    """Take one step. SGD's momentum then equals the negated gradient."""
    model.train_on_batch(BATCH)
    optimizer = getattr(model.optimizer, "inner_optimizer", model.optimizer)
    return [-momentum.numpy() for momentum in optimizer.momentums]


def test_float16_gradients_match_float32_only_with_loss_scaling():
    reference_model = build_model("float32")
    weights = reference_model.loss_model.get_weights()
    expected_gradients = compute_gradients(reference_model)

    def compute_max_error(optimizer):
        gradients = compute_gradients(build_model("mixed_float16", weights, optimizer))
        return max(
            np.linalg.norm(actual - expected) / np.linalg.norm(expected)
            for actual, expected in zip(gradients, expected_gradients, strict=True)
        )

    assert compute_max_error(None) < 0.05
    assert compute_max_error(keras.optimizers.SGD(1.0, SGD_MOMENTUM)) > 0.5


def test_checkpoint_keeps_loss_scale_and_resumes_under_another_policy(tmp_path):
    def restore_model(policy):
        model = build_model(policy)
        run.restore_checkpoint(model.get_checkpoint_variables())
        return model

    run, model = Run(tmp_path), build_model("mixed_float16")
    model.optimizer.dynamic_scale.assign(64)
    model.optimizer.iterations.assign(3)
    run.save_checkpoint(model.get_checkpoint_variables(), Progress())
    assert restore_model("mixed_float16").optimizer.dynamic_scale.numpy() == 64

    run.save_checkpoint(restore_model("float32").get_checkpoint_variables(), Progress())
    optimizer = restore_model("mixed_float16").optimizer
    assert optimizer.iterations.numpy() == 3
    assert optimizer.dynamic_scale.numpy() == optimizer.initial_scale


@pytest.mark.parametrize(
    ("capabilities", "expected"),
    [
        ([9], "mixed_bfloat16"),
        ([8, 8], "mixed_bfloat16"),
        ([7], "mixed_float16"),
        ([9, 7], "mixed_float16"),
    ],
)
def test_bfloat16_is_selected_if_every_gpu_supports_it(capabilities, expected):
    assert select_gpu_precision(capabilities) == expected


def test_bfloat16_on_a_gpu_uses_the_standard_layers(monkeypatch):
    monkeypatch.setattr("tensorflow.config.get_visible_devices", lambda kind: ["GPU:0"])
    with use_dtype_policy("mixed_bfloat16"):
        network = build_network(TINY_RECOGNIZER)
    lstm = network.get_layer("bilstm1").forward_layer
    assert type(lstm) is keras.layers.LSTM and lstm.compute_dtype == "float32"
    assert type(network.get_layer("conv1_norm")) is keras.layers.BatchNormalization
