"""Train the CRNN that recognizes text lines."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

import numpy as np

from crnn_tf.config import RecognizerConfig
from crnn_tf.inputs import LineBatchSource
from datasets.annotations.loader import load_annotated_pages
from datasets.annotations.real_lines import RealLineSampler, StoredLine, crop_lines
from datasets.lines.printed import LineGenerator
from datasets.rendering.fonts import FontCollection
from datasets.scenes.lines.generator import SceneLineGenerator
from datasets.scenes.resources import SceneResources, add_village_addresses
from datasets.text.corpus import Corpus
from ocr_core.config import Tensor
from ocr_core.model_files import load_keras_config
from ocr_core.samples import Array, LineSample, PageSample
from training import cli, imagenet
from training.loop.runs import RunError
from training.recipes import RECOGNIZER_RECIPES, RecognizerRecipe

if TYPE_CHECKING:
    from training.loop.trainer import TrainingTask

# Narrower gaps in a row are filled with generated lines; few real lines fit, and would be overfitted.
MIN_REAL_LINE_GAP_PX = 200
# Generated lines validate a run whose --data holds none out.
VALIDATION_LINE_COUNT, VALIDATION_LINE_WIDTH_PX = 200, 480
MAX_REPORTED_CHARACTERS = 40


@dataclass(frozen=True)
class MixedLineSource:
    """A picklable `LineSource` of generated lines, real lines and photographs without text."""

    real_lines: RealLineSampler
    generator: LineGenerator
    real_fraction: float
    # The source of the photographs.
    scene_generator: SceneLineGenerator | None = None
    background_fraction: float = 0.0

    def __call__(self, rng: Random, max_width: int) -> LineSample:
        if self.scene_generator and rng.random() < self.background_fraction:
            return self.scene_generator.render_line(rng, "background", max_width)
        use_real = max_width > MIN_REAL_LINE_GAP_PX and rng.random() < self.real_fraction
        real_line = self.real_lines.sample_line(rng, max_width) if use_real else None
        return real_line or self.generator(rng, max_width)


def _freeze_all_but_classes(network: Tensor, is_trainable: Sequence[bool]) -> None:
    """Freeze all weights except the non-blank head and the classes marked in `is_trainable`."""
    from keras.constraints import Constraint

    trainable_mask = np.array(is_trainable, np.float32)

    class RestoreFrozenWeights(Constraint):
        def __init__(self, frozen_weights: Array) -> None:
            self.frozen_weights = frozen_weights

        def __call__(self, weights: Tensor) -> Tensor:
            return weights * trainable_mask + self.frozen_weights

    for layer in network.layers:
        layer.trainable = layer.name.startswith("head_")
    for variable in network.get_layer("head_characters").weights:
        variable.constraint = RestoreFrozenWeights(variable.numpy() * (1 - trainable_mask))


def build_initial_network(config: RecognizerConfig, weights_path: Path | None) -> Tensor:
    """Return a network with the weights at `weights_path`, whose charset `config` may extend.

    An appended character starts with the mean of the output weights, which makes it improbable.
    """
    from crnn_tf.network import build_network
    from training.loop.networks import build_training_network

    charset = load_keras_config(weights_path, RecognizerConfig).charset if weights_path else ""
    is_extended = charset and config.charset.startswith(charset) and config.charset != charset
    if not is_extended:
        return build_training_network(build_network, config, weights_path)
    source = build_training_network(build_network, replace(config, charset=charset), weights_path)
    network = build_network(config)
    for variable, values in zip(network.weights, source.get_weights(), strict=True):
        paddings = [(0, count) for count in np.subtract(variable.shape, values.shape)]
        variable.assign(np.pad(values, paddings, "mean"))
    return network


def _load_teacher_config(path: Path, student_config: RecognizerConfig) -> RecognizerConfig:
    config = load_keras_config(path, RecognizerConfig)
    for name in ("charset", "height", "frame_width", "binarize"):
        if getattr(config, name) != getattr(student_config, name):
            raise RunError(f"--teacher {path} and the network to train differ in `{name}`")
    return config


def _filter_by_charset(lines: Sequence[StoredLine], charset: str) -> list[StoredLine]:
    """Return the lines whose text is within `charset`, and log the number of the others."""
    unsupported = {character for line in lines for character in line.text} - set(charset)
    supported_lines = [line for line in lines if unsupported.isdisjoint(line.text)]
    if unsupported:
        examples = "".join(sorted(unsupported))[:MAX_REPORTED_CHARACTERS]
        skipped_count = len(lines) - len(supported_lines)
        cli.log_message(
            f"Skipped {skipped_count} lines with characters outside the charset: {examples}"
        )
    return supported_lines


def _build_line_source(
    args: argparse.Namespace, recipe: RecognizerRecipe, real_pages: Sequence[PageSample]
) -> MixedLineSource:
    config = recipe.model_config
    uses_scenes = recipe.scene_fraction > 0 or recipe.background_fraction > 0
    cli.check_scene_options(args, uses_scenes)
    fonts, corpus, scene_generator = FontCollection(args.fonts), Corpus(args.corpus), None
    if uses_scenes:
        corpus = add_village_addresses(corpus, args.assets)
        photos = load_annotated_pages(args.photos)
        resources = SceneResources(args.assets, photos, fonts, corpus, config.charset)
        scene_generator = SceneLineGenerator(resources, config.height, config.frame_width)
    lines, backgrounds = crop_lines(real_pages)
    lines = _filter_by_charset(lines, config.charset)
    if args.data and not lines:
        raise RunError("--data contains no transcribed line whose characters are in the charset")
    generator = LineGenerator(fonts, corpus, config.charset, config.height, backgrounds)
    real_lines = RealLineSampler(lines, config.height, config.frame_width)
    return MixedLineSource(
        real_lines, generator, recipe.real_fraction, scene_generator, recipe.background_fraction
    )


def build_batch_source(
    args: argparse.Namespace, recipe: RecognizerRecipe, real_pages: Sequence[PageSample]
) -> LineBatchSource[MixedLineSource]:
    """Return the training batches.

    Raises:
        RunError: --data has no usable line, or --assets and --photos do not match the recipe.
    """
    line_source = _build_line_source(args, recipe, real_pages)
    return LineBatchSource(
        recipe.model_config,
        line_source,
        args.batch_pixels or recipe.batch_pixels,
        0 if args.init else recipe.alignment_step_count,
        args.seed,
        row_widths=recipe.row_widths,
        secondary_source=line_source.scene_generator,
        secondary_fraction=recipe.scene_fraction,
    )


def _prepare_task(
    args: argparse.Namespace, recipe: RecognizerRecipe, worker_count: int
) -> Callable[[], TrainingTask]:
    from crnn_tf.loss import RecognizerLoss
    from crnn_tf.network import build_network
    from training.loop.devices import get_replica_count
    from training.loop.networks import ExportCopy, build_training_network
    from training.loop.trainer import TrainingTask
    from training.loop.validation import (
        Validation,
        build_validation_recognizer,
        validate_recognizer,
    )

    config = recipe.model_config
    if recipe.heads_only and not (args.init and args.data):
        raise RunError(f"the {args.recipe} recipe requires --init and --data")
    teacher_config = args.teacher and _load_teacher_config(args.teacher, config)
    training_pages, validation_pages = cli.load_annotated_pages(args)
    batch_source = build_batch_source(args, recipe, training_pages)
    backbone_weights = cli.fetch_backbone_weights(args, recipe, imagenet.CONVNEXT_TINY)
    line_source = batch_source.line_source
    validation_lines = [
        line.to_sample(config.height)
        for line in crop_lines(validation_pages)[0]
        if line.key != "label"
    ] or [
        line_source.generator(Random(f"validation {index}"), VALIDATION_LINE_WIDTH_PX)
        for index in range(VALIDATION_LINE_COUNT)
    ]

    def build_task() -> TrainingTask:
        network = build_initial_network(config, args.init)
        imagenet.load_backbone(network, backbone_weights)
        export_copy = ExportCopy(build_network, config, network)
        recognizer = build_validation_recognizer(config, export_copy.network)
        if recipe.heads_only:
            characters = {c for line in line_source.real_lines.lines for c in line.text}
            _freeze_all_but_classes(network, [c in characters for c in config.charset])

        def validate() -> Validation:
            export_copy.update_weights()
            return validate_recognizer(recognizer, validation_lines)

        teacher = args.teacher and build_training_network(
            build_network, teacher_config, args.teacher
        )
        return TrainingTask(
            RecognizerLoss(network, recipe.scored_fraction, teacher),
            replace(batch_source, replica_count=get_replica_count()),
            validate,
            export_copy.save_weights,
        )

    return build_task


def build_parser(description: str) -> argparse.ArgumentParser:
    """Return a parser with the options that `build_batch_source` reads."""
    parser = cli.build_parser(description, RECOGNIZER_RECIPES, "lite")
    parser.add_argument(
        "--batch-pixels",
        type=cli.require_positive(int),
        metavar="N",
        help="the total width of a batch's rows",
    )
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    parser = build_parser(str(__doc__))
    cli.add_run_options(parser)
    parser.add_argument(
        "--teacher", type=Path, metavar="FILE", help="also distill this larger .keras recognizer"
    )
    args = parser.parse_args(argv)
    if args.init and args.data and not (args.start_step or args.teacher):
        parser.set_defaults(recipe="fine-tune")
    cli.run_trainer(parser, argv, RECOGNIZER_RECIPES, _prepare_task)
