"""A 3x3 convolution for float32 training on a CPU, by Winograd's F(4x4, 3x3) algorithm.

It takes 36 multiplications for a 4x4 output tile instead of 144 (Lavin and Gray 2016), and TensorFlow
has no such CPU kernel. Tensors in the transformed domain have the shape (36, tiles, channels).
"""

import keras
import numpy as np
from keras import layers

from ocr_core.config import ConvConfig, Tensor
from ocr_core.fused import get_compute_dtype
from ocr_core.samples import Array

# With fewer channels, the transforms cost more time than the multiplications that they save.
MIN_CHANNEL_COUNT = 64
_TILE_SIZE, _KERNEL_SIZE = 4, 3
_WINDOW_SIZE = _TILE_SIZE + _KERNEL_SIZE - 1
# The interpolation points besides infinity. The relative error in float32 is about 5e-6.
_POINTS = (0, 1, -1, 0.5, -2)


def is_applicable(conv: ConvConfig, input_channel_count: int) -> bool:
    """Return True if `WinogradConv2D` implements `conv` and is faster. 16 bits are too imprecise."""
    return (
        (conv.kernel, conv.stride) == (_KERNEL_SIZE, (1, 1))
        and min(conv.channels, input_channel_count) >= MIN_CHANNEL_COUNT
        and get_compute_dtype() == "float32"
    )


def _build_evaluation_matrix(coefficient_count: int) -> Array:
    """Return the matrix that evaluates a polynomial at `_POINTS` and at infinity."""
    vandermonde = np.vander(_POINTS, coefficient_count, increasing=True)
    return np.vstack([vandermonde, np.eye(coefficient_count)[-1]])


_INPUT_TRANSFORM, _KERNEL_TRANSFORM, _OUTPUT_TRANSFORM = (
    np.kron(matrix, matrix).astype(np.float32)
    for matrix in (
        np.linalg.inv(_build_evaluation_matrix(_WINDOW_SIZE)).T,
        _build_evaluation_matrix(_KERNEL_SIZE),
        _build_evaluation_matrix(_TILE_SIZE).T,
    )
)


def _apply_transform(transform: Array, x: Tensor) -> Tensor:
    """Multiply the first axis of the 3D tensor `x` by `transform`."""
    import tensorflow as tf

    product = tf.matmul(transform, tf.reshape(x, (transform.shape[1], -1)))
    return tf.reshape(product, (len(transform), -1, x.shape[-1]))


def _get_window_indices(image_shape: Tensor, window_size: int) -> Tensor:
    """Return the flat pixel indices of the window centered on each tile, as (pixels, tiles).

    A pixel outside the image has the index that follows the last pixel's.
    """
    import tensorflow as tf

    batch_size, height, width = tf.unstack(image_shape)
    offsets = tf.range(window_size)[:, None] - (window_size - _TILE_SIZE) // 2
    rows = (offsets + tf.range(0, height, _TILE_SIZE))[:, None, None, :, None]
    columns = (offsets + tf.range(0, width, _TILE_SIZE))[None, :, None, None, :]
    indices = (tf.range(batch_size)[:, None, None] * height + rows) * width + columns
    is_inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    indices = tf.where(is_inside, indices, batch_size * height * width)
    return tf.reshape(indices, (window_size**2, -1))


def _extract_windows(image: Tensor, window_size: int) -> Tensor:
    """Return the zero-padded window centered on each tile, as (window pixels, tiles, channels)."""
    import tensorflow as tf

    pixels = tf.pad(tf.reshape(image, (-1, image.shape[-1])), ((0, 1), (0, 0)))
    return tf.gather(pixels, _get_window_indices(tf.shape(image)[:3], window_size))


def _assemble_tiles(transformed: Tensor, image_shape: Tensor) -> Tensor:
    """Return the image of `image_shape` (batch, height, width) from its transformed tiles."""
    import tensorflow as tf

    tiles = _apply_transform(_OUTPUT_TRANSFORM, transformed)
    batch_size, height, width = tf.unstack(image_shape)
    row_count, column_count = (-(-size // _TILE_SIZE) for size in (height, width))
    rows, columns = tf.range(height)[:, None], tf.range(width)
    tile_rows = tf.range(batch_size)[:, None, None] * row_count + rows // _TILE_SIZE
    tile_indices = tile_rows * column_count + columns // _TILE_SIZE
    pixel_indices = rows % _TILE_SIZE * _TILE_SIZE + columns % _TILE_SIZE
    indices = pixel_indices * tf.shape(tiles)[1] + tile_indices
    return tf.gather(tf.reshape(tiles, (-1, tiles.shape[-1])), indices)


def _convolve(image: Tensor, kernel: Tensor) -> tuple[Tensor, Tensor]:
    """Return the "same" convolution and its gradient function."""
    import tensorflow as tf

    image_shape = tf.shape(image)[:3]
    windows = _apply_transform(_INPUT_TRANSFORM, _extract_windows(image, _WINDOW_SIZE))
    weights = _apply_transform(_KERNEL_TRANSFORM, kernel)

    def compute_gradients(upstream: Tensor) -> tuple[Tensor, Tensor]:
        tiles = _apply_transform(_OUTPUT_TRANSFORM.T, _extract_windows(upstream, _TILE_SIZE))
        # The sum ignores a negative index, which replaces the padding's.
        indices = _get_window_indices(image_shape, _WINDOW_SIZE)
        pixel_count = tf.reduce_prod(image_shape)
        image_gradient = tf.math.unsorted_segment_sum(
            _apply_transform(_INPUT_TRANSFORM.T, tf.matmul(tiles, weights, transpose_b=True)),
            tf.where(indices < pixel_count, indices, -1),
            pixel_count,
        )
        kernel_gradient = _apply_transform(
            _KERNEL_TRANSFORM.T, tf.matmul(windows, tiles, transpose_a=True)
        )
        image_gradient = tf.reshape(image_gradient, tf.shape(image))
        return image_gradient, tf.reshape(kernel_gradient, kernel.shape)

    return _assemble_tiles(tf.matmul(windows, weights), image_shape), compute_gradients


@keras.saving.register_keras_serializable("license_ocr")
class WinogradConv2D(layers.Conv2D):
    """A 3x3 convolution with a stride of 1 and "same" padding, with its base class's weights."""

    def convolution_op(self, inputs: Tensor, kernel: Tensor) -> Tensor:
        import tensorflow as tf

        outputs = tf.custom_gradient(_convolve)(inputs, tf.convert_to_tensor(kernel))
        return tf.ensure_shape(outputs, (*inputs.shape[:3], self.filters))
