import keras
import numpy as np
import pytest
import tensorflow as tf
from training_helpers import TINY_RECOGNIZER, build_line_batch

from crnn_tf.loss import RecognizerLoss, compute_ctc_loss
from crnn_tf.network import build_network
from crnn_tf.scan_ctc import compute_scan_ctc_loss

# Repeated characters, a single character and an empty label.
LABELS = [[1, 0, 0, 0, 0], [3, 4, 3, 3, 0], [7, 0, 0, 0, 0], [0, 0, 0, 0, 0]]
LENGTHS = [5, 4, 1, 0]


@pytest.fixture
def batch():
    keras.utils.set_random_seed(0)
    return {name: tf.constant(array) for name, array in build_line_batch(LABELS, LENGTHS).items()}


def compute_gradients(network, compute_loss):
    with tf.GradientTape() as tape:
        loss = compute_loss()
    return float(loss), tape.gradient(loss, network.trainable_variables)


def test_loss_and_gradients_match_tensorflow_ctc(batch):
    network = build_network(TINY_RECOGNIZER)

    def compute_reference_loss():
        outputs = network(batch["image"])
        blank_scores = tf.math.log_sigmoid(-outputs["ink"])
        character_scores = tf.math.log_sigmoid(outputs["ink"]) + tf.nn.log_softmax(
            outputs["logits"]
        )
        scores = tf.concat([blank_scores, character_scores], -1)
        losses = tf.nn.ctc_loss(
            batch["labels"] + 1, scores, batch["lengths"], [16] * 4, False, blank_index=0
        )
        return tf.reduce_sum(losses) / (sum(LENGTHS) + 1)

    loss_model = RecognizerLoss(network, scored_fraction=1)
    loss, gradients = compute_gradients(network, lambda: loss_model(batch)["ctc"])
    expected_loss, expected_gradients = compute_gradients(network, compute_reference_loss)
    assert loss == pytest.approx(expected_loss, rel=1e-4)
    for actual, expected in zip(gradients, expected_gradients, strict=True):
        np.testing.assert_allclose(tf.convert_to_tensor(actual), expected, atol=2e-4)


def test_scan_ctc_matches_tensorflow_ctc():
    rng, labels, lengths = np.random.default_rng(0), tf.constant(LABELS), tf.constant(LENGTHS)
    variables = [
        tf.Variable(rng.normal(0, 2, shape).astype("float32")) for shape in ((4, 16), (4, 16, 10))
    ]
    nonblank_logits, logits = variables
    results = []
    for compute_loss in (compute_scan_ctc_loss, compute_ctc_loss):
        with tf.GradientTape() as tape:
            label_scores = tf.gather(tf.nn.log_softmax(logits), labels, axis=2, batch_dims=1)
            losses = compute_loss(nonblank_logits, label_scores, labels, lengths)
        results.append([losses, *tape.gradient(losses, variables)])
    for actual, expected in zip(*results, strict=True):
        np.testing.assert_allclose(actual, expected, atol=1e-4)


def test_distillation_gradient_vanishes_at_frozen_teacher_weights(batch):
    student, teacher = build_network(TINY_RECOGNIZER), build_network(TINY_RECOGNIZER)
    loss_model = RecognizerLoss(student, scored_fraction=1, teacher=teacher)
    assert len(loss_model.trainable_variables) == len(student.trainable_variables)

    def compute_gradient_norm():
        _, gradients = compute_gradients(student, lambda: loss_model(batch)["teacher"])
        return tf.linalg.global_norm(gradients)

    initial_norm = compute_gradient_norm()
    student.set_weights(teacher.get_weights())
    assert compute_gradient_norm() < 1e-4 * initial_norm


@pytest.mark.parametrize(("policy", "tolerance"), [("float32", 1e-3), ("mixed_bfloat16", 0.15)])
def test_fused_gradients_match_the_portable_network(batch, policy, tolerance):
    def compute_ctc_gradients(network):
        loss_model = RecognizerLoss(network, scored_fraction=1)
        return compute_gradients(network, lambda: loss_model(batch, training=True)["ctc"])

    float32_network = build_network(TINY_RECOGNIZER, portable=True)
    keras.config.set_dtype_policy(policy)
    try:
        fused_network = build_network(TINY_RECOGNIZER)
    finally:
        keras.config.set_dtype_policy("float32")
    fused_network.set_weights(float32_network.get_weights())
    expected_loss, expected_gradients = compute_ctc_gradients(float32_network)
    loss, gradients = compute_ctc_gradients(fused_network)
    assert loss == pytest.approx(expected_loss, rel=0.02)
    for actual, expected in zip(gradients, expected_gradients, strict=True):
        assert tf.norm(actual - expected) < tolerance * tf.norm(expected)
