"""The CTPN: a backbone, a BiLSTM along each row of cells, and each anchor's outputs."""

import keras
import numpy as np
from keras import layers, ops

from ctpn_tf.anchors import ANCHOR_OUTPUT_COUNT
from ctpn_tf.config import DetectorConfig
from ocr_core.config import Tensor
from ocr_core.layers import apply_bilstm, apply_convolutions


@keras.saving.register_keras_serializable("license_ocr")
class ToRows(layers.Layer):
    """Reshape a feature map so that each row of each image is one sequence."""

    def call(self, grid: Tensor) -> Tensor:
        return ops.reshape(grid, (-1, ops.shape(grid)[2], grid.shape[3]))

    def compute_output_shape(self, shape: Tensor) -> Tensor:
        return (None, *shape[2:])

    def apply_builtin_operations(self, grid: Tensor) -> Tensor:
        """Return `call`'s result for a symbolic `grid`, as `save_keras_model` requires."""
        # A symbolic reshape allows one unknown size, besides the first axis that `Reshape` keeps.
        merge_rows = layers.Reshape((-1, grid.shape[3]), dtype=self.dtype_policy, name=self.name)
        columns = merge_rows(ops.transpose(grid, (2, 0, 1, 3)))
        return ops.transpose(columns, (1, 0, 2))


@keras.saving.register_keras_serializable("license_ocr")
class FromRows(layers.Layer):
    """Reshape row sequences into a feature map with the spatial shape of `grid`."""

    def call(self, rows: Tensor, grid: Tensor) -> Tensor:
        return ops.reshape(rows, (-1, ops.shape(grid)[1], ops.shape(grid)[2], rows.shape[2]))

    def compute_output_shape(self, rows_shape: Tensor, grid_shape: Tensor) -> Tensor:
        return (*grid_shape[:3], rows_shape[2])

    def apply_builtin_operations(self, rows: Tensor, grid: Tensor) -> Tensor:
        """Return `call`'s result for symbolic inputs, as `save_keras_model` requires."""
        # The sizes are unknown, so the (batch, rows) indices into `rows` come from counting.
        ones = ops.ones_like(ops.max(grid, axis=(2, 3)), "int32")
        row_counts = ops.sum(ones, axis=1, keepdims=True)
        image_offsets = ops.cumsum(row_counts, axis=0) - row_counts
        return ops.take(rows, image_offsets + ops.cumsum(ones, axis=1) - ones, axis=0)


def build_network(config: DetectorConfig, portable: bool = False) -> keras.Model:
    """Build a detector network with initial weights.

    Args:
        config: The architecture.
        portable: If True, use only operations that can be exported.

    Returns:
        A model from uint8 RGB (batch, height, width, 3) to (batch, rows, columns, anchors * 5).
    """
    image = keras.Input((None, None, 3), dtype="uint8", name="image")
    mean, std = np.array(config.mean), np.array(config.std)
    if mean.any():
        x = layers.Rescaling((1 / 255 / std).tolist(), (-mean / std).tolist(), name="standardise")(
            image
        )
    else:
        x = layers.Rescaling(1 / 255, name="standardise")(image)
    x = features = apply_convolutions(x, config.convolutions, portable)
    if config.lstm_units:
        x = ToRows(name="to_rows")(x)
        for index, units in enumerate(config.lstm_units, 1):
            x = apply_bilstm(x, units, f"bilstm{index}", portable)
        x = FromRows(name="from_rows")(x, features)
        if config.skip_connection:
            x = layers.Concatenate(name="shortcut")([features, x])
    x = layers.Conv2D(config.hidden_size, 1, activation="relu", name="hidden")(x)
    head_initializer = keras.initializers.RandomNormal(stddev=0.01)
    output_count = len(config.anchor_heights) * ANCHOR_OUTPUT_COUNT
    grid = layers.Conv2D(
        output_count, 1, kernel_initializer=head_initializer, dtype="float32", name="head_anchors"
    )(x)
    return keras.Model(image, grid, name=config.name)
