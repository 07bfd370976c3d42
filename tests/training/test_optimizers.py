import keras
import numpy as np
import pytest

from training.loop.optimizers import ConvMuon


def compute_first_update(layer_name):
    layer = keras.layers.Dense(8, use_bias=False, kernel_initializer="zeros", name=layer_name)
    layer.build((None, 32))
    gradient = np.random.default_rng(0).normal(size=(32, 8)) * np.logspace(0, 1, 8)
    ConvMuon(1.0, weight_decay=0.0).apply([gradient.astype("float32")], layer.weights)
    return gradient, layer.kernel.numpy()


def test_hidden_kernel_gets_orthogonal_update():
    _, update = compute_first_update("conv2")
    singular_values = np.linalg.svd(update, compute_uv=False)
    assert singular_values.max() < 2 * singular_values.min()
    assert np.sqrt(np.mean(update**2)) == pytest.approx(0.2, rel=0.3)


@pytest.mark.parametrize("layer_name", ["conv1", "head_anchors"])
def test_first_and_last_layers_get_adam_update(layer_name):
    gradient, update = compute_first_update(layer_name)
    np.testing.assert_allclose(update, -np.sign(gradient), atol=1e-2)
