"""The architectures and hyperparameters of every network that the project trains."""

from dataclasses import dataclass, replace

from crnn_tf.charset import load_default_charset
from crnn_tf.config import RecognizerConfig
from crnn_tf.inputs import DEFAULT_ROW_WIDTHS_PX
from ctpn_tf.config import DetectorConfig
from ctpn_tf.loss_config import LossConfig
from ctpn_tf.targets import MatchingConfig
from datasets.augment.detector import Augmentation
from ocr_core.config import STORED_KEYS, ConvConfig
from training.imagenet import CONVNEXT_TINY_DEPTHS
from training.loop.schedule import OptimizerConfig

# Attribute name -> key in run.jsonl and in stored results, where the two differ.
RECORD_KEYS = STORED_KEYS | {
    "clahe_probability": "clahe",
    "degradation_probability": "wear",
    "description": "about",
    "frozen_convolution_count": "frozen_convolutions",
    "init_learning_rate_factor": "init_rate",
    "learning_rate": "rate",
    "loss_config": "weighting",
    "max_brightness_change": "light",
    "max_positive_count": "positives",
    "min_negative_count": "negatives",
    "min_positive_count": "scarce",
    "min_real_fraction": "real_share",
    "mine_hard_negatives": "hardest",
    "model_config": "settings",
    "negative_iou": "negative",
    "negative_ratio": "ratio",
    "optimizer_config": "optimisation",
    "page_count": "pages",
    "positive_iou": "positive",
    "real_fraction": "real_share",
    "side_weight": "side",
    "smooth_l1_beta": "knee",
    "use_imagenet_weights": "imagenet",
    "vertical_weight": "vertical",
    "warmup_fraction": "warm_up",
}


@dataclass(frozen=True)
class RecognizerRecipe:
    """A recognizer architecture and its training hyperparameters."""

    description: str
    model_config: RecognizerConfig
    optimizer_config: OptimizerConfig
    # The total width of a batch's rows. A character is about 25 pixels wide.
    batch_pixels: int = 15360
    # The fraction of lines that come from `--data`.
    real_fraction: float = 0.1
    # The factor on the learning rate when starting from trained weights.
    init_learning_rate_factor: float = 0.1
    # If True, train only the output layers, and only for the characters in `--data`.
    heads_only: bool = False
    # In pixels. Each batch draws one of these; repeated entries are more probable.
    row_widths: tuple[int, ...] = DEFAULT_ROW_WIDTHS_PX
    # The alignment loss's weight decays over this many steps. With `--init` it starts decayed.
    alignment_step_count: int = 2000
    # The fraction of frames that get the full softmax in the loss.
    scored_fraction: float = 0.22
    # The fraction of rows that contain scene lines: signs, handwriting, documents and seals.
    scene_fraction: float = 0.0
    # In the other rows, the fraction of lines that are photographs without text.
    background_fraction: float = 0.0
    # If True, the backbone starts from ConvNeXt-Tiny's ImageNet weights.
    use_imagenet_weights: bool = False
    # Those of these characters that the charset lacks are appended to it, also with `--init`.
    extra_characters: str = ""

    def __post_init__(self) -> None:
        charset = self.model_config.charset
        charset += "".join(dict.fromkeys(c for c in self.extra_characters if c not in charset))
        object.__setattr__(self, "model_config", replace(self.model_config, charset=charset))

    def replace_model(self, config: RecognizerConfig) -> RecognizerRecipe:
        """Return this recipe for a trained network with the architecture `config`."""
        return replace(self, model_config=config, use_imagenet_weights=False)


RECOGNIZER_RECIPES = {
    "lite": RecognizerRecipe(
        "the default model for inference",
        RecognizerConfig(
            "crnn_lite",
            (
                ConvConfig(32, kernel=4, stride=(2, 2)),
                ConvConfig(32),
                ConvConfig(96, stride=(2, 2)),
                ConvConfig(96, residual=True),
                ConvConfig(160, stride=(2, 2)),
                ConvConfig(160, residual=True),
            ),
            load_default_charset(),
            column_size=256,
            lstm_units=(96,),
            skip_connection=True,
            bottleneck_size=160,
        ),
        OptimizerConfig(
            "muon", 2.5e-3, steps=30_000, weight_decay=0.04, warmup_fraction=0.005, decay="linear"
        ),
    ),
}

RECOGNIZER_RECIPES["fine-tune"] = replace(
    RECOGNIZER_RECIPES["lite"],
    description="the default with --init and --data: trains only the output weights of those characters",
    optimizer_config=OptimizerConfig(
        "adam", 1e-4, steps=300, weight_decay=0, warmup_fraction=0.05, decay="linear"
    ),
    init_learning_rate_factor=1,
    heads_only=True,
)
RECOGNIZER_RECIPES["wide"] = replace(
    RECOGNIZER_RECIPES["lite"],
    description="a wider and deeper lite, to serve as its --teacher",
    model_config=replace(
        RECOGNIZER_RECIPES["lite"].model_config,
        name="crnn_wide",
        convolutions=(
            ConvConfig(32, kernel=4, stride=(2, 2)),
            ConvConfig(48),
            ConvConfig(128, stride=(2, 2)),
            ConvConfig(128, residual=True),
            ConvConfig(224, stride=(2, 2)),
            ConvConfig(224, residual=True),
            ConvConfig(224, residual=True),
        ),
        column_size=384,
        lstm_units=(160,),
        bottleneck_size=224,
    ),
)
RECOGNIZER_RECIPES["lite-distilled"] = replace(
    RECOGNIZER_RECIPES["lite"],
    description="lite with the schedule and license rows of large, which is its --teacher",
    optimizer_config=OptimizerConfig(
        "muon", 3e-3, steps=15_000, weight_decay=0.04, warmup_fraction=0.01, decay="linear"
    ),
    batch_pixels=128 * 640,
    real_fraction=0.02,
    row_widths=(640,),
    alignment_step_count=1200,
    scored_fraction=0.24,
    background_fraction=0.005,
)
RECOGNIZER_RECIPES["tiny"] = replace(
    RECOGNIZER_RECIPES["lite-distilled"],
    description="the same training for a network with about half the arithmetic",
    model_config=replace(
        RECOGNIZER_RECIPES["lite"].model_config,
        name="crnn_tiny",
        convolutions=(
            ConvConfig(32, kernel=4, stride=(2, 2)),
            ConvConfig(64, stride=(2, 2)),
            ConvConfig(64, residual=True),
            ConvConfig(128, stride=(2, 2)),
            ConvConfig(128, residual=True),
        ),
        column_size=192,
        lstm_units=(64,),
        bottleneck_size=128,
    ),
)
RECOGNIZER_RECIPES["large"] = replace(
    RECOGNIZER_RECIPES["lite-distilled"],
    description="a large network for licenses and general text; needs a GPU",
    model_config=replace(
        RECOGNIZER_RECIPES["lite"].model_config,
        name="crnn_large",
        convolutions=(
            ConvConfig(48, kernel=4, stride=(2, 2)),
            ConvConfig(64),
            ConvConfig(64, residual=True),
            ConvConfig(192, stride=(2, 2)),
            *[ConvConfig(192, residual=True)] * 2,
            ConvConfig(320, stride=(2, 2)),
            *[ConvConfig(320, residual=True)] * 3,
        ),
        column_size=512,
        lstm_units=(256,),
        bottleneck_size=256,
    ),
    batch_pixels=256 * 640,
    scene_fraction=0.5,
)
RECOGNIZER_RECIPES["large-short"] = replace(
    RECOGNIZER_RECIPES["large"],
    description="large with the data, steps and batch size of convnext",
    optimizer_config=OptimizerConfig(
        "muon", 3e-3, steps=2000, weight_decay=0.04, warmup_fraction=0.05, decay="linear"
    ),
    batch_pixels=64 * 640,
    alignment_step_count=600,
)
RECOGNIZER_RECIPES["convnext"] = replace(
    RECOGNIZER_RECIPES["large-short"],
    description="the CRNN write-up's baseline: ImageNet's ConvNeXt-Tiny with CTC and no BiLSTM",
    model_config=RecognizerConfig(
        "convnext_tiny",
        # The last two stages keep the width, so that columns are 8 pixels apart, as in the CRNN.
        (
            ConvConfig(96, kernel=4, stride=(4, 4), batch_norm=False),
            ConvConfig(192, kernel=2, stride=(2, 2), batch_norm=False),
            ConvConfig(384, kernel=2, stride=(2, 1), batch_norm=False),
            ConvConfig(768, kernel=2, stride=(2, 1), batch_norm=False),
        ),
        load_default_charset(),
        bottleneck_size=RECOGNIZER_RECIPES["large"].model_config.bottleneck_size,
        convnext_depths=CONVNEXT_TINY_DEPTHS,
    ),
    use_imagenet_weights=True,
)
RECOGNIZER_RECIPES["write-up"] = replace(
    RECOGNIZER_RECIPES["lite"],
    description="the CRNN write-up's network, with its equalized and binarized input",
    model_config=RecognizerConfig(
        "crnn_write_up",
        (
            ConvConfig(64, pool=(2, 2), batch_norm=False),
            ConvConfig(128, pool=(2, 2), batch_norm=False),
            ConvConfig(256),
        ),
        load_default_charset(),
        lstm_units=(256,),
        bottleneck_size=0,
        binarize=True,
    ),
)
RECOGNIZER_RECIPES["write-up-grey"] = replace(
    RECOGNIZER_RECIPES["write-up"],
    description="the same network on grayscale lines",
    model_config=replace(
        RECOGNIZER_RECIPES["write-up"].model_config, name="crnn_write_up_grey", binarize=False
    ),
)
RECOGNIZER_RECIPES["shi"] = replace(
    RECOGNIZER_RECIPES["lite"],
    description="the network of Shi et al. 2015",
    model_config=RecognizerConfig(
        "crnn_shi",
        (
            ConvConfig(64, pool=(2, 2), batch_norm=False),
            ConvConfig(128, pool=(2, 2), batch_norm=False),
            ConvConfig(256, batch_norm=False),
            ConvConfig(256, pool=(2, 1), batch_norm=False),
            ConvConfig(512),
            ConvConfig(512, pool=(2, 1)),
            ConvConfig(512, kernel=2, stride=(2, 1), batch_norm=False),
        ),
        load_default_charset(),
        lstm_units=(256, 256),
        bottleneck_size=0,
    ),
)


@dataclass(frozen=True)
class DetectorRecipe:
    """A detector architecture and its training hyperparameters."""

    description: str
    model_config: DetectorConfig
    optimizer_config: OptimizerConfig
    augmentation: Augmentation
    matching: MatchingConfig
    loss_config: LossConfig
    batch_size: int
    # The total of the pages in `--data` and the generated pages.
    page_count: int = 2000
    # The minimum fraction of samples that come from `--data`.
    min_real_fraction: float = 0.0
    init_learning_rate_factor: float = 0.1
    use_imagenet_weights: bool = False
    frozen_convolution_count: int = 0
    # The fraction of samples that are generated scene crops instead of pages.
    scene_fraction: float = 0.0

    def replace_model(self, config: DetectorConfig) -> DetectorRecipe:
        """Return this recipe for a trained network with the architecture `config`."""
        recipe = replace(self, model_config=config)
        if config.convolutions == self.model_config.convolutions:
            return recipe
        return replace(recipe, use_imagenet_weights=False, frozen_convolution_count=0)


def build_vgg16_convolutions() -> tuple[ConvConfig, ...]:
    """Return VGG16 up to conv5_3, followed by the paper's 3x3 sliding window."""
    stages = ((64, 2), (128, 2), (256, 3), (512, 3), (512, 4))
    return tuple(
        ConvConfig(
            channels, batch_norm=False, pool=(2, 2) if layer == depth - 1 and stage < 4 else (1, 1)
        )
        for stage, (channels, depth) in enumerate(stages)
        for layer in range(depth)
    )


_PAPER_RECIPE = DetectorRecipe(
    "the license paper's experiment: VGG16, whole pages at batch 4; needs a GPU",
    DetectorConfig(
        "ctpn_vgg16",
        build_vgg16_convolutions(),
        lstm_units=(128, 128),
        long_side=1400,
        mean=(0.485, 0.456, 0.406),
        std=(0.229, 0.224, 0.225),
    ),
    # The write-up's SGD does not converge at this learning rate: see docs/reproduction.md.
    OptimizerConfig(
        "adam", 1e-4, steps=10_000, weight_decay=5e-4, warmup_fraction=0.1, decay="cosine"
    ),
    Augmentation(),
    MatchingConfig(0.7, 0.3, min_positive_count=32),
    LossConfig(),
    batch_size=4,
    min_real_fraction=0.35,
    use_imagenet_weights=True,
    frozen_convolution_count=4,
)

DETECTOR_RECIPES = {
    "paper": _PAPER_RECIPE,
    "paper-cpu": replace(
        _PAPER_RECIPE,
        description="the same 10,000 iterations on one crop each",
        augmentation=Augmentation(crop=(336, 576)),
        batch_size=1,
    ),
    "paper-sgd": replace(
        _PAPER_RECIPE,
        description="the paper's experiment with the write-up's optimizer and learning rate",
        optimizer_config=replace(_PAPER_RECIPE.optimizer_config, method="sgd"),
    ),
    "rpn": replace(
        _PAPER_RECIPE,
        description="the papers' baseline: VGG16 with an anchor for each whole line, and no BiLSTM",
        # Faster R-CNN's anchors are at most twice as wide as high, and would match no line.
        model_config=replace(
            _PAPER_RECIPE.model_config,
            name="rpn_vgg16",
            anchor_heights=(26,) * 5 + (42,) * 4 + (84,) * 3,
            anchor_widths=(48, 96, 192, 384, 768, 80, 160, 320, 640, 160, 320, 640),
            lstm_units=(),
        ),
        matching=MatchingConfig(0.5, 0.3),
        loss_config=LossConfig(side_weight=2),
    ),
    "tian": replace(
        _PAPER_RECIPE,
        description="the hyperparameters of Tian et al. 2016",
        model_config=replace(
            _PAPER_RECIPE.model_config,
            name="ctpn_tian",
            lstm_units=(128,),
            long_side=848,
            score_threshold=0.7,
        ),
        optimizer_config=OptimizerConfig(
            "sgd", 1e-3, steps=20_000, weight_decay=5e-4, warmup_fraction=0, decay="step"
        ),
        augmentation=Augmentation(
            clahe_probability=0,
            max_brightness_change=0,
            scale=(1, 1),
            shift=0,
            degrees=0,
            perspective=0,
        ),
        matching=MatchingConfig(0.7, 0.5),
        loss_config=LossConfig(
            min_negative_count=64, mine_hard_negatives=False, max_positive_count=64, side_weight=2
        ),
        batch_size=1,
    ),
    "lite": DetectorRecipe(
        "the default model for inference",
        DetectorConfig(
            "ctpn_lite",
            (
                ConvConfig(24, kernel=4, stride=(4, 4)),
                ConvConfig(32),
                ConvConfig(64, stride=(2, 2)),
                ConvConfig(64, residual=True),
                ConvConfig(64, stride=(1, 2)),
                ConvConfig(64, residual=True),
                ConvConfig(64, residual=True),
            ),
            anchor_heights=(13, 19, 27, 40, 62, 100),
            lstm_units=(32,),
            skip_connection=True,
            hidden_size=96,
        ),
        OptimizerConfig(
            "muon", 3e-3, steps=9_000, weight_decay=0.04, warmup_fraction=0.01, decay="linear"
        ),
        Augmentation(
            (208, 512),
            clahe_probability=0.1,
            max_brightness_change=0.25,
            scale=(0.68, 1.5),
            degrees=6,
            perspective=0.05,
            degradation_probability=0.2,
        ),
        MatchingConfig(0.6, 0.42),
        LossConfig(
            min_negative_count=64,
            negative_ratio=3,
            vertical_weight=1.5,
            side_weight=1.2,
            smooth_l1_beta=0.05,
        ),
        batch_size=8,
        page_count=1200,
        min_real_fraction=0.35,
    ),
}
DETECTOR_RECIPES["rpn-cpu"] = replace(
    DETECTOR_RECIPES["paper-cpu"],
    description="the rpn baseline with the budget and data of paper-cpu",
    model_config=DETECTOR_RECIPES["rpn"].model_config,
    matching=DETECTOR_RECIPES["rpn"].matching,
    loss_config=DETECTOR_RECIPES["rpn"].loss_config,
)
DETECTOR_RECIPES["scene"] = replace(
    DETECTOR_RECIPES["lite"],
    description="a deeper lite for general text, trained mostly on generated scenes",
    model_config=replace(
        DETECTOR_RECIPES["lite"].model_config,
        name="ctpn_scene",
        convolutions=(
            ConvConfig(32, kernel=4, stride=(4, 4)),
            ConvConfig(48),
            ConvConfig(96, stride=(2, 2)),
            ConvConfig(96, residual=True),
            ConvConfig(96, stride=(1, 2)),
            *[ConvConfig(96, residual=True)] * 7,
        ),
        anchor_heights=(12, 17, 24, 34, 48, 68, 96, 135),
        lstm_units=(64,),
        hidden_size=128,
    ),
    optimizer_config=replace(DETECTOR_RECIPES["lite"].optimizer_config, steps=12_000),
    augmentation=replace(DETECTOR_RECIPES["lite"].augmentation, crop=(320, 512)),
    batch_size=16,
    page_count=2000,
    scene_fraction=0.87,
)
DETECTOR_RECIPES["lite-no-lstm"] = replace(
    DETECTOR_RECIPES["lite"],
    description="the lite detector without its BiLSTM",
    model_config=replace(
        DETECTOR_RECIPES["lite"].model_config, name="ctpn_lite_no_lstm", lstm_units=()
    ),
)
