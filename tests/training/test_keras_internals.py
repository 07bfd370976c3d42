import keras
import numpy as np
import pytest

from training.loop.keras_internals import PrebuiltModel, get_momentum, get_variable_path


@pytest.fixture
def layer():
    layer = keras.layers.Dense(2, name="head_test")
    layer.build((None, 3))
    return layer


def test_backend_variable_resolves_to_its_path_and_momentum(layer):
    optimizer = keras.optimizers.AdamW(beta_1=0.5)
    optimizer.apply([np.full((3, 2), 2, "float32"), np.full(2, 6, "float32")], layer.weights)
    assert get_variable_path(optimizer, layer.bias.value) == "head_test/bias"
    assert get_momentum(optimizer, layer.kernel.value).numpy().tolist() == [[1, 1]] * 3
    assert get_momentum(optimizer, layer.bias.value).numpy().tolist() == [3, 3]


def test_prebuilt_model_overrides_existing_keras_method():
    overridden = keras.Model._maybe_symbolic_build
    assert PrebuiltModel._maybe_symbolic_build is not overridden
