from random import Random

import keras
import numpy as np
import pytest
import tensorflow as tf

from ocr_core.config import ConvConfig
from ocr_core.layers import apply_convolutions
from ocr_core.winograd import MIN_CHANNEL_COUNT, WinogradConv2D

INPUT_CHANNEL_COUNT, OUTPUT_CHANNEL_COUNT = 3, 5


def test_outputs_and_gradients_match_the_direct_convolution():
    keras.utils.set_random_seed(0)
    layer = WinogradConv2D(OUTPUT_CHANNEL_COUNT, 3, padding="same", use_bias=False)
    layer.build((None, None, None, INPUT_CHANNEL_COUNT))
    kernel = layer.kernel.value

    def differentiate(convolve, image):
        with tf.GradientTape() as tape:
            tape.watch(image)
            outputs = convolve(image)
            loss = tf.reduce_sum(tf.sin(outputs))
        return outputs, *tape.gradient(loss, [image, kernel])

    # Training traces the layer without knowing the image size.
    signature = [tf.TensorSpec((None, None, None, INPUT_CHANNEL_COUNT))]
    differentiate_layer = tf.function(lambda image: differentiate(layer, image), signature)
    for seed in range(30):
        rng = Random(seed)
        shape = rng.randint(1, 3), rng.randint(1, 13), rng.randint(1, 13), INPUT_CHANNEL_COUNT
        image = tf.random.normal(shape)
        expected = differentiate(lambda x: tf.nn.conv2d(x, kernel, 1, "SAME"), image)
        for actual_values, expected_values in zip(
            differentiate_layer(image), expected, strict=True
        ):
            np.testing.assert_allclose(actual_values, expected_values, atol=2e-4)


@pytest.mark.parametrize(
    ("policy", "portable", "expected_names"),
    [("float32", False, ["conv1"]), ("float32", True, []), ("mixed_bfloat16", False, [])],
)
def test_only_wide_unstrided_layers_of_float32_training_use_it(policy, portable, expected_names):
    convolutions = (
        ConvConfig(MIN_CHANNEL_COUNT),
        ConvConfig(MIN_CHANNEL_COUNT, stride=(2, 2)),
        ConvConfig(MIN_CHANNEL_COUNT, kernel=5),
        ConvConfig(MIN_CHANNEL_COUNT - 1),
    )
    keras.config.set_dtype_policy(policy)
    try:
        image = keras.Input((8, None, MIN_CHANNEL_COUNT))
        model = keras.Model(image, apply_convolutions(image, convolutions, portable))
    finally:
        keras.config.set_dtype_policy("float32")
    names = [layer.name for layer in model.layers if isinstance(layer, WinogradConv2D)]
    assert names == expected_names
