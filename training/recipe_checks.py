"""The ranges of a recipe's values, and the constraints between them."""

import math
import re
from dataclasses import asdict
from typing import Any

from crnn_tf.inputs import MIN_LINE_WIDTH_PX
from datasets.augment.detector import STRIDE_PIXELS
from ocr_core.config import ModelConfig
from training.imagenet import VGG16_CONVOLUTION_COUNT
from training.recipes import (
    RECOGNIZER_RECIPES,
    DetectorRecipe,
    RecognizerRecipe,
    build_vgg16_convolutions,
)

# Attribute names. Every other number must be at least 0.
POSITIVE_NAMES = frozenset(
    "anchor_heights anchor_widths batch_pixels batch_size channels crop frame_width height "
    "hidden_size init_learning_rate_factor kernel learning_rate long_side lstm_units pool "
    "row_widths scale scored_fraction smooth_l1_beta std steps stride".split()
)
NON_EMPTY_NAMES = frozenset({"anchor_heights", "charset", "convolutions", "row_widths"})
# A number whose name has one of these suffixes must be at most 1.
UNIT_INTERVAL_SUFFIXES = ("_fraction", "_iou", "_probability", "_threshold")


def _require(is_valid: bool, key: str, requirement: str, value: object) -> None:
    if not is_valid:
        shown_value = list(value) if isinstance(value, tuple) else value
        raise ValueError(f"{key}: must {requirement}, got {shown_value!r}")


def _check_ranges(value: Any, key: str = "", name: str = "") -> None:
    if name in NON_EMPTY_NAMES and isinstance(value, str | tuple):
        _require(len(value) > 0, key, "not be empty", value)
    if isinstance(value, dict):
        for child_name, child in value.items():
            _check_ranges(child, f"{key}.{child_name}".removeprefix("."), child_name)
    elif isinstance(value, tuple):
        for index, item in enumerate(value):
            _check_ranges(item, f"{key}[{index}]", name)
    elif isinstance(value, int | float):
        _require(math.isfinite(value), key, "be finite", value)
        _require(value > 0 or name not in POSITIVE_NAMES, key, "be greater than 0", value)
        _require(value >= 0, key, "be at least 0", value)
        _require(
            value <= 1 or not name.endswith(UNIT_INTERVAL_SUFFIXES), key, "be at most 1", value
        )


def _check_model(config: ModelConfig, input_channels: int) -> None:
    is_valid_name = bool(re.fullmatch(r"[A-Za-z0-9][\w.-]*", config.name, re.ASCII))
    _require(
        is_valid_name, "model_config.name", "consist of ASCII letters, digits and _.-", config.name
    )
    for index, conv in enumerate(config.convolutions):
        key = f"model_config.convolutions[{index}]"
        _require(
            conv.kernel >= max(conv.stride), f"{key}.kernel", "be at least the stride", conv.kernel
        )
        if conv.residual:
            _require(
                conv.stride == (1, 1), f"{key}.stride", "be [1, 1] in a residual block", conv.stride
            )
            requirement = f"equal its {input_channels} input channels in a residual block"
            _require(conv.channels == input_channels, f"{key}.channels", requirement, conv.channels)
        input_channels = conv.channels


def _check_detector(recipe: DetectorRecipe) -> None:
    config, matching, augmentation = recipe.model_config, recipe.matching, recipe.augmentation
    _check_model(config, input_channels=3)
    _require(
        len(config.anchor_widths) in (0, len(config.anchor_heights)),
        "model_config.anchor_widths",
        f"be empty or have one width for each of the {len(config.anchor_heights)} anchor_heights",
        config.anchor_widths,
    )
    _require(
        matching.negative_iou <= matching.positive_iou,
        "matching.negative_iou",
        f"be at most positive_iou ({matching.positive_iou})",
        matching.negative_iou,
    )
    _require(
        augmentation.scale[0] <= augmentation.scale[1],
        "augmentation.scale",
        "be [minimum, maximum]",
        augmentation.scale,
    )
    _require(
        bool(augmentation.crop) or not recipe.scene_fraction,
        "scene_fraction",
        "be 0 without augmentation.crop",
        recipe.scene_fraction,
    )
    sample_sides = augmentation.crop or (STRIDE_PIXELS, STRIDE_PIXELS)
    _require(
        not any(side % step for side, step in zip(sample_sides, config.stride, strict=True)),
        "augmentation.crop",
        f"be multiples of the network's stride {list(config.stride)}",
        augmentation.crop or False,
    )
    _require(
        recipe.frozen_convolution_count <= len(config.convolutions),
        "frozen_convolution_count",
        f"be at most the number of convolutions ({len(config.convolutions)})",
        recipe.frozen_convolution_count,
    )
    backbone, vgg16 = (
        [
            (conv.channels, conv.kernel, conv.batch_norm)
            for conv in convolutions[:VGG16_CONVOLUTION_COUNT]
        ]
        for convolutions in (config.convolutions, build_vgg16_convolutions())
    )
    _require(
        backbone == vgg16 or not recipe.use_imagenet_weights,
        "use_imagenet_weights",
        f"be false unless the first {VGG16_CONVOLUTION_COUNT} convolutions are those of VGG16",
        recipe.use_imagenet_weights,
    )


def _check_convnext(recipe: RecognizerRecipe) -> None:
    config = recipe.model_config
    if config.convnext_depths:
        _require(
            len(config.convnext_depths) == len(config.convolutions),
            "model_config.convnext_depths",
            f"be empty or have one depth for each of the {len(config.convolutions)} convolutions",
            config.convnext_depths,
        )
        for index, conv in enumerate(config.convolutions):
            key = f"model_config.convolutions[{index}]"
            _require(conv.pool == (1, 1), f"{key}.pool", "be [1, 1] in a ConvNeXt", conv.pool)
            for name in ("batch_norm", "residual"):
                is_set = getattr(conv, name)
                _require(not is_set, f"{key}.{name}", "be false in a ConvNeXt", is_set)
    backbone, convnext_tiny = (
        (model.convnext_depths, [(conv.channels, conv.kernel) for conv in model.convolutions])
        for model in (config, RECOGNIZER_RECIPES["convnext"].model_config)
    )
    _require(
        backbone == convnext_tiny or not recipe.use_imagenet_weights,
        "use_imagenet_weights",
        "be false unless the channels, kernels and convnext_depths are those of ConvNeXt-Tiny",
        recipe.use_imagenet_weights,
    )


def _check_recognizer(recipe: RecognizerRecipe) -> None:
    config = recipe.model_config
    stride_y, stride_x = config.stride
    _check_model(config, input_channels=1)
    _check_convnext(recipe)
    _require(
        config.height % stride_y == 0,
        "model_config.height",
        f"be a multiple of the network's vertical stride ({stride_y})",
        config.height,
    )
    _require(
        stride_x % config.frame_width == 0,
        "model_config.frame_width",
        f"divide the network's horizontal stride ({stride_x})",
        config.frame_width,
    )
    repeated_count = len(config.charset) - len(set(config.charset))
    _require(
        not repeated_count, "model_config.charset", "have 0 repeated characters", repeated_count
    )
    _require(
        all(width >= MIN_LINE_WIDTH_PX and width % stride_x == 0 for width in recipe.row_widths),
        "row_widths",
        f"be multiples of the horizontal stride ({stride_x}) and at least {MIN_LINE_WIDTH_PX}",
        recipe.row_widths,
    )


def check_recipe(recipe: DetectorRecipe | RecognizerRecipe) -> None:
    """Check the values of a recipe whose types are correct.

    Raises:
        ValueError: A value is out of range or conflicts with another. The message names its key.
    """
    _check_ranges(asdict(recipe))
    warmup = recipe.optimizer_config.warmup_fraction
    _require(warmup < 1, "optimizer_config.warmup_fraction", "be less than 1", warmup)
    if isinstance(recipe, DetectorRecipe):
        _check_detector(recipe)
    else:
        _check_recognizer(recipe)
