"""Build networks for training and for export, which differ in precision and LSTM kernel."""

from collections.abc import Callable
from pathlib import Path

import keras

from ocr_core.config import ModelConfig
from ocr_core.model_files import save_keras_model
from training.loop.runs import RunError

# `ctpn_tf.network.build_network` or `crnn_tf.network.build_network`.
NetworkBuilder = Callable[..., keras.Model]


def build_export_network(build_network: NetworkBuilder, config: ModelConfig) -> keras.Model:
    """Return a portable float32 network, regardless of the global dtype policy."""
    policy = keras.config.dtype_policy()
    keras.config.set_dtype_policy("float32")
    try:
        return build_network(config, portable=True)
    finally:
        keras.config.set_dtype_policy(policy)


def build_training_network(
    build_network: NetworkBuilder, config: ModelConfig, weights_path: Path | None
) -> keras.Model:
    """Return a network under the global dtype policy, initialized from `weights_path` if given.

    Raises:
        RunError: The shapes of the weights in `weights_path` differ from those of `config`.
    """
    network = build_network(config)
    if weights_path:
        # A .keras file keys its weights by layer class, so only a portable network can load it.
        export_network = build_export_network(build_network, config)
        try:
            export_network.load_weights(weights_path)
        except ValueError as error:
            raise RunError(
                f"the weights in {weights_path} do not fit the network: with --init, --config "
                "cannot change the number or the size of layers or anchors, or remove characters"
            ) from error
        network.set_weights(export_network.get_weights())
    return network


class ExportCopy:
    """A portable float32 copy of a training network, which is validated and saved in its place."""

    def __init__(
        self, build_network: NetworkBuilder, config: ModelConfig, training_network: keras.Model
    ) -> None:
        self.network = build_export_network(build_network, config)
        self._config, self._training_network = config, training_network

    def update_weights(self) -> None:
        """Copy the current weights of the training network."""
        self.network.set_weights(self._training_network.get_weights())

    def save_weights(self, path: Path) -> None:
        """Write the current weights of the training network to the .keras file at `path`."""
        self.update_weights()
        save_keras_model(self.network, self._config, path)
