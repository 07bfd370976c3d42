"""Every use of a private Keras API. tests/training/test_keras_internals.py covers each one."""

from typing import Any

import keras

from ocr_core.config import Tensor


def get_variable_path(optimizer: keras.optimizers.Optimizer, variable: Tensor) -> str:
    """Return the Keras path of a `variable` that `optimizer.update_step` received.

    Under TensorFlow that variable is a backend variable, which has no path of its own.
    """
    return str(optimizer._trainable_variables[optimizer._get_variable_index(variable)].path)


def get_momentum(optimizer: keras.optimizers.Adam, variable: Tensor) -> keras.Variable:
    """Return the first-moment variable that `optimizer` keeps for `variable`."""
    return optimizer._momentums[optimizer._get_variable_index(variable)]


class PrebuiltModel(keras.Model):
    """A model whose layers are already built, so that `fit` skips its symbolic build.

    The symbolic build averages a batch over the replicas, which fails with several hosts.
    """

    def _maybe_symbolic_build(self, *args: Any, **kwargs: Any) -> None:
        pass
