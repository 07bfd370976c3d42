"""Keras building blocks that both networks use."""

from collections.abc import Sequence

from keras import layers, ops

from ocr_core import fused, winograd
from ocr_core.config import ConvConfig, Tensor

BATCH_NORM_MOMENTUM = 0.95


def pad_for_stride(x: Tensor, conv: ConvConfig, name: str) -> Tensor:
    """Pad `x` so that a "valid" convolution divides its size by `conv.stride`.

    Unlike "same" padding, this keeps a cell's position independent of the input's size.
    """
    paddings = [conv.kernel - stride for stride in conv.stride]
    if not any(paddings):
        return x
    return layers.ZeroPadding2D([((n + 1) // 2, n // 2) for n in paddings], name=name)(x)


def apply_convolutions(x: Tensor, conv_configs: Sequence[ConvConfig], portable: bool) -> Tensor:
    """Apply one block per config to `x`. The layers are named `conv1`, `conv2` and so on.

    `portable` disables the CPU training kernels, which cannot be exported.
    """
    use_cpu_kernels = not portable and fused.should_use_fused_kernels()
    for index, conv in enumerate(conv_configs, 1):
        name = f"conv{index}"
        is_strided = conv.stride != (1, 1)
        y = pad_for_stride(x, conv, f"{name}_pad") if is_strided else x
        use_winograd = use_cpu_kernels and winograd.is_applicable(conv, x.shape[-1])
        y = (winograd.WinogradConv2D if use_winograd else layers.Conv2D)(
            conv.channels,
            conv.kernel,
            strides=conv.stride,
            padding="valid" if is_strided else "same",
            use_bias=not conv.batch_norm,
            kernel_initializer="he_normal",
            name=name,
        )(y)
        if conv.batch_norm:
            norm_class = (
                fused.FusedBatchNormalization if use_cpu_kernels else layers.BatchNormalization
            )
            y = norm_class(momentum=BATCH_NORM_MOMENTUM, name=f"{name}_norm")(y)
        if conv.residual:
            y = layers.Add(name=f"{name}_add")([x, y])
        x = layers.ReLU(name=f"{name}_relu")(y)
        if conv.pool != (1, 1):
            x = layers.MaxPooling2D(conv.pool, name=f"{name}_pool")(x)
    return x


def apply_bilstm(x: Tensor, units: int, name: str, portable: bool) -> Tensor:
    """Apply a bidirectional LSTM to `x`. `portable` disables kernels that cannot be exported."""
    lstm_class = (
        fused.FusedLSTM if not portable and fused.should_use_fused_kernels() else layers.LSTM
    )
    # The 8 significant bits of bfloat16 are too few to accumulate a cell state.
    dtype = "float32" if fused.get_compute_dtype() == "bfloat16" else None
    lstm = lstm_class(
        units, return_sequences=True, use_cudnn=False if portable else "auto", dtype=dtype
    )
    return layers.Bidirectional(lstm, name=name, dtype=dtype)(x)


def to_float32(x: Tensor) -> Tensor:
    """Cast `x` from the compute dtype to float32."""
    return ops.cast(x, "float32")
