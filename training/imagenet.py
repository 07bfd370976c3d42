"""ImageNet weights for the VGG16 and ConvNeXt-Tiny backbones."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.numpy import load_file

from ocr_core.samples import Array
from training.loop.runs import RunError

# The weights of Keras layers, by layer name.
LayerWeights = dict[str, list[Array]]

# The indices of the thirteen convolutions in torchvision's `features`.
_VGG16_INDICES = (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28)
VGG16_CONVOLUTION_COUNT = len(_VGG16_INDICES)
CONVNEXT_TINY_DEPTHS = (3, 3, 9, 3)
# From PyTorch's (output, input, height, width) to Keras's (height, width, input, output).
_KERNEL_AXES = (2, 3, 1, 0)
_DEPTHWISE_KERNEL_AXES = (2, 3, 0, 1)


def _get_layer_weights(
    tensors: Mapping[str, Array], prefix: str, axes: Sequence[int] | None = None
) -> list[Array]:
    """Return the weight, transposed to `axes` or else reversed, and the bias of a PyTorch layer."""
    return [tensors[f"{prefix}.weight"].transpose(axes), tensors[f"{prefix}.bias"]]


def convert_vgg16(tensors: Mapping[str, Array]) -> LayerWeights:
    """Convert timm's VGG16 for `ocr_core.layers.apply_convolutions`."""
    return {
        f"conv{number}": _get_layer_weights(tensors, f"features.{index}", _KERNEL_AXES)
        for number, index in enumerate(_VGG16_INDICES, 1)
    }


def convert_convnext(
    tensors: Mapping[str, Array], depths: Sequence[int] = CONVNEXT_TINY_DEPTHS
) -> LayerWeights:
    """Convert timm's ConvNeXt, with `depths` blocks per stage, for `crnn_tf.convnext`."""
    stem_kernel, stem_bias = _get_layer_weights(tensors, "stem.0", _KERNEL_AXES)
    weights = {
        # On one channel, the summed kernel equals the RGB kernel on three copies of it.
        "conv1": [stem_kernel.sum(axis=2, keepdims=True), stem_bias],
        "conv1_norm": _get_layer_weights(tensors, "stem.1"),
        "features_norm": _get_layer_weights(tensors, "head.norm"),
    }
    for stage, depth in enumerate(depths):
        if stage:
            name, prefix = f"conv{stage + 1}", f"stages.{stage}.downsample"
            weights[f"{name}_norm"] = _get_layer_weights(tensors, f"{prefix}.0")
            weights[name] = _get_layer_weights(tensors, f"{prefix}.1", _KERNEL_AXES)
        for block in range(depth):
            name, prefix = f"stage{stage + 1}_block{block + 1}", f"stages.{stage}.blocks.{block}"
            weights[f"{name}_depthwise"] = _get_layer_weights(
                tensors, f"{prefix}.conv_dw", _DEPTHWISE_KERNEL_AXES
            )
            weights[f"{name}_norm"] = _get_layer_weights(tensors, f"{prefix}.norm")
            weights[f"{name}_expand"] = _get_layer_weights(tensors, f"{prefix}.mlp.fc1")
            weights[f"{name}_contract"] = [
                array * tensors[f"{prefix}.gamma"]
                for array in _get_layer_weights(tensors, f"{prefix}.mlp.fc2")
            ]
    return weights


@dataclass(frozen=True)
class Backbone:
    """A pretrained network on Hugging Face, and the conversion of its tensors to Keras layers."""

    name: str
    repository: str
    convert_tensors: Callable[[Mapping[str, Array]], LayerWeights]


VGG16 = Backbone("VGG16", "timm/vgg16.tv_in1k", convert_vgg16)
CONVNEXT_TINY = Backbone("ConvNeXt-Tiny", "timm/convnext_tiny.fb_in1k", convert_convnext)


def fetch_weights(backbone: Backbone, path: Path | None) -> LayerWeights:
    """Return the weights of `backbone`, from `path` or, if it is None, from Hugging Face.

    Raises:
        RunError: The download failed, or the file does not contain the weights of `backbone`.
    """
    if path is None:
        from huggingface_hub import hf_hub_download

        try:
            path = Path(hf_hub_download(backbone.repository, "model.safetensors"))
        except Exception as error:  # the client's network errors have no common base class
            raise RunError(
                f"{backbone.name} could not be downloaded ({type(error).__name__}): get "
                f"model.safetensors from huggingface.co/{backbone.repository} elsewhere, and pass "
                "it as --backbone-weights FILE"
            ) from error
    try:
        return backbone.convert_tensors(load_file(path))
    except (KeyError, SafetensorError) as error:
        raise RunError(f"{path} is not the model.safetensors of {backbone.repository}") from error


def load_backbone(network: Any, weights: LayerWeights) -> None:
    """Assign the result of `fetch_weights` to the layers of `network`."""
    for name, layer_weights in weights.items():
        network.get_layer(name).set_weights(layer_weights)
