"""The ConvNeXt backbone (Liu et al. 2022), for the baseline that the CRNN is compared with."""

from collections.abc import Sequence

from keras import layers, ops

from ocr_core.config import ConvConfig, Tensor
from ocr_core.layers import pad_for_stride

DEPTHWISE_KERNEL_SIZE = 7
# The hidden size of a block's MLP, as a multiple of its channels.
EXPANSION_RATIO = 4
LAYER_NORM_EPSILON = 1e-6


def _normalize_channels(x: Tensor, name: str) -> Tensor:
    return layers.LayerNormalization(epsilon=LAYER_NORM_EPSILON, name=name)(x)


def _apply_block(x: Tensor, name: str) -> Tensor:
    """Apply one residual block. Its layer scale is folded into the `contract` layer's weights."""
    channels = x.shape[-1]
    y = layers.DepthwiseConv2D(DEPTHWISE_KERNEL_SIZE, padding="same", name=f"{name}_depthwise")(x)
    y = _normalize_channels(y, f"{name}_norm")
    y = layers.Dense(EXPANSION_RATIO * channels, name=f"{name}_expand")(y)
    # The exact GELU cannot be exported: ONNX lacks Erfc, and TFLite lacks Erf.
    y = ops.gelu(y, approximate=True)
    # Without pretrained weights, a block starts as the identity.
    y = layers.Dense(channels, kernel_initializer="zeros", name=f"{name}_contract")(y)
    return layers.Add(name=f"{name}_add")([x, y])


def apply_convnext(x: Tensor, conv_configs: Sequence[ConvConfig], depths: Sequence[int]) -> Tensor:
    """Apply a ConvNeXt to `x`, and return its layer-normalized feature map.

    Args:
        x: (batch, height, width, channels).
        conv_configs: The downsampling convolution that begins each stage.
        depths: The number of blocks in each stage.
    """
    for stage, (conv, depth) in enumerate(zip(conv_configs, depths, strict=True), 1):
        name = f"conv{stage}"
        # The stem is normalized after its convolution, and the later stages before theirs.
        if stage > 1:
            x = _normalize_channels(x, f"{name}_norm")
        x = pad_for_stride(x, conv, f"{name}_pad")
        x = layers.Conv2D(conv.channels, conv.kernel, strides=conv.stride, name=name)(x)
        if stage == 1:
            x = _normalize_channels(x, f"{name}_norm")
        for block in range(1, depth + 1):
            x = _apply_block(x, f"stage{stage}_block{block}")
    return _normalize_channels(x, "features_norm")
