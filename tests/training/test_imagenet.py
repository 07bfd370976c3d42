"""The conversion of timm's weights, against a NumPy implementation in PyTorch's layout."""

import math
from dataclasses import replace
from functools import partial

import keras
import numpy as np
import pytest
from command_helpers import run_trainer
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import save_file

from crnn_tf.convnext import apply_convnext
from ocr_core.config import ConvConfig
from training import imagenet
from training.loop.runs import RunError
from training.recipes import RECOGNIZER_RECIPES

CHANNELS, DEPTHS = (4, 6), (1, 2)
CONVOLUTIONS = (ConvConfig(CHANNELS[0], 4, (4, 4)), ConvConfig(CHANNELS[1], 2, (2, 2)))


def generate_convnext_tensors(rng):
    """Return the tensors of a miniature ConvNeXt, with timm's names and shapes."""
    first, last = CHANNELS
    weight_shapes = {
        "stem.0": (first, 3, 4, 4),
        "stem.1": (first,),
        "stages.1.downsample.0": (first,),
        "stages.1.downsample.1": (last, first, 2, 2),
        "head.norm": (last,),
    }
    shapes = {}
    for stage, (channels, depth) in enumerate(zip(CHANNELS, DEPTHS, strict=True)):
        for prefix in (f"stages.{stage}.blocks.{block}" for block in range(depth)):
            shapes[f"{prefix}.gamma"] = (channels,)
            weight_shapes |= {
                f"{prefix}.conv_dw": (channels, 1, 7, 7),
                f"{prefix}.norm": (channels,),
                f"{prefix}.mlp.fc1": (4 * channels, channels),
                f"{prefix}.mlp.fc2": (channels, 4 * channels),
            }
    for prefix, shape in weight_shapes.items():
        shapes |= {f"{prefix}.weight": shape, f"{prefix}.bias": shape[:1]}
    return {name: rng.normal(0, 0.5, shape).astype(np.float32) for name, shape in shapes.items()}


def compute_reference_features(tensors, image, depths):
    """Return the features of one (height, width, 3) image, as Liu et al. 2022 define them."""

    def normalize_channels(x, prefix):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-6)
        return x * tensors[f"{prefix}.weight"] + tensors[f"{prefix}.bias"]

    def downsample_features(x, prefix):
        kernel = tensors[f"{prefix}.weight"]
        size = kernel.shape[-1]
        patches = sliding_window_view(x, (size, size), (0, 1))[::size, ::size]
        return np.einsum("hwcij,ocij->hwo", patches, kernel) + tensors[f"{prefix}.bias"]

    def apply_linear(x, prefix):
        return x @ tensors[f"{prefix}.weight"].T + tensors[f"{prefix}.bias"]

    x = normalize_channels(downsample_features(image, "stem.0"), "stem.1")
    for stage, depth in enumerate(depths):
        if stage:
            x = normalize_channels(x, f"stages.{stage}.downsample.0")
            x = downsample_features(x, f"stages.{stage}.downsample.1")
        for prefix in (f"stages.{stage}.blocks.{block}" for block in range(depth)):
            patches = sliding_window_view(np.pad(x, [(3, 3), (3, 3), (0, 0)]), (7, 7), (0, 1))
            y = np.einsum("hwcij,cij->hwc", patches, tensors[f"{prefix}.conv_dw.weight"][:, 0])
            y = normalize_channels(y + tensors[f"{prefix}.conv_dw.bias"], f"{prefix}.norm")
            y = apply_linear(y, f"{prefix}.mlp.fc1")
            y *= (1 + np.vectorize(math.erf)(y / math.sqrt(2))) / 2
            x = x + tensors[f"{prefix}.gamma"] * apply_linear(y, f"{prefix}.mlp.fc2")
    return normalize_channels(x, "head.norm")


def test_converted_convnext_matches_the_reference_on_a_grayscale_image():
    rng = np.random.default_rng(0)
    tensors, image = generate_convnext_tensors(rng), rng.normal(size=(1, 32, 48, 1))
    inputs = keras.Input(image.shape[1:])
    network = keras.Model(inputs, apply_convnext(inputs, CONVOLUTIONS, DEPTHS))
    imagenet.load_backbone(network, imagenet.convert_convnext(tensors, DEPTHS))
    expected = compute_reference_features(tensors, image[0].repeat(3, -1), DEPTHS)
    # The tolerance covers the tanh approximation of GELU.
    np.testing.assert_allclose(network(image)[0], expected, atol=2e-3)


@pytest.mark.parametrize("backbone", [imagenet.VGG16, imagenet.CONVNEXT_TINY])
def test_weights_of_another_network_are_rejected(tmp_path, backbone):
    path = tmp_path / "model.safetensors"
    save_file(generate_convnext_tensors(np.random.default_rng(0)), path)
    with pytest.raises(RunError, match=f"is not the model.safetensors of {backbone.repository}"):
        imagenet.fetch_weights(backbone, path)


def test_convnext_recipe_trains_from_the_backbone_weights(tmp_path, monkeypatch, skip_plots):
    tensors = generate_convnext_tensors(np.random.default_rng(0))
    save_file(tensors, tmp_path / "model.safetensors")
    recipe = RECOGNIZER_RECIPES["convnext"]
    config = replace(
        recipe.model_config, convolutions=CONVOLUTIONS, convnext_depths=DEPTHS, bottleneck_size=4
    )
    recipe = replace(recipe, model_config=config, scene_fraction=0, background_fraction=0)
    backbone = replace(
        imagenet.CONVNEXT_TINY, convert_tensors=partial(imagenet.convert_convnext, depths=DEPTHS)
    )
    monkeypatch.setitem(RECOGNIZER_RECIPES, "convnext", recipe)
    monkeypatch.setattr(imagenet, "CONVNEXT_TINY", backbone)
    monkeypatch.setattr("training.recognizer.VALIDATION_LINE_COUNT", 1)
    monkeypatch.setattr("training.export.export_model", lambda *args: None)
    options = "--recipe convnext --steps 1 --batch-pixels 640 --float32 --out run".split()
    process = run_trainer(
        "train_crnn.py", *options, "--backbone-weights", "model.safetensors", cwd=tmp_path
    )
    assert process.returncode == 0, process.stderr
    network = keras.saving.load_model(tmp_path / "run/model.keras")
    for name, (initial_weight, _) in backbone.convert_tensors(tensors).items():
        assert 0 < abs(network.get_layer(name).get_weights()[0] - initial_weight).max() < 0.01, name
