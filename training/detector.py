"""Train the CTPN that detects text lines."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import TYPE_CHECKING

from crnn_tf.charset import load_default_charset
from ctpn_tf.inputs import DetectionSample, PageBatchSource
from datasets.annotations.loader import load_annotated_pages
from datasets.augment.detector import MAX_CACHE_BYTES, DetectionSampler
from datasets.generate import GenerationOptions, get_cached_pages
from datasets.rendering.fonts import FontCollection
from datasets.scenes.pages.generator import ScenePageGenerator
from datasets.scenes.resources import SceneResources
from datasets.text.corpus import Corpus
from ocr_core.samples import PageSample
from training import cli, imagenet
from training.loop.runs import RunError
from training.recipes import DETECTOR_RECIPES, DetectorRecipe

if TYPE_CHECKING:
    from training.loop.trainer import TrainingTask

# Generated pages validate a run whose --data holds none out.
VALIDATION_SEED = -1
MIN_GENERATED_VALIDATION_PAGES, MAX_GENERATED_VALIDATION_PAGES = 2, 20


@dataclass(frozen=True)
class MixedCropSource:
    """A picklable sample source that returns a scene crop with probability `scene_fraction`."""

    page_sampler: DetectionSampler
    scene_generator: ScenePageGenerator
    scene_fraction: float

    def __call__(self, rng: Random, count: int) -> list[DetectionSample]:
        crop = self.page_sampler.augmentation.crop
        assert crop is not None, "check_recipe requires a crop where scene_fraction is above 0"
        return [
            self.scene_generator(rng, crop)
            if rng.random() < self.scene_fraction
            else self.page_sampler(rng, 1)[0]
            for _ in range(count)
        ]


def _build_scene_generator(args: argparse.Namespace) -> ScenePageGenerator:
    photos, fonts = load_annotated_pages(args.photos), FontCollection(args.fonts)
    return ScenePageGenerator(
        SceneResources(args.assets, photos, fonts, Corpus(args.corpus), load_default_charset())
    )


def _load_generated_pages(args: argparse.Namespace, seed: int, page_count: int) -> list[PageSample]:
    if page_count <= 0:
        return []
    return load_annotated_pages(
        get_cached_pages(GenerationOptions(seed, args.fonts, args.corpus), page_count)
    )


def _round_batch_size(batch_size: int, replica_count: int) -> int:
    """Round up to a multiple of `replica_count`. The loss weights every replica equally."""
    rounded_size = batch_size + -batch_size % replica_count
    if rounded_size != batch_size:
        cli.log_message(
            f"The batch size is {rounded_size}, not {batch_size}, to divide over {replica_count} replicas."
        )
    return rounded_size


def _count_generated_pages(
    args: argparse.Namespace, recipe: DetectorRecipe, real_pages: Sequence[PageSample]
) -> int:
    return (recipe.page_count if args.pages is None else args.pages) - len(real_pages)


def build_batch_source(
    args: argparse.Namespace,
    recipe: DetectorRecipe,
    real_pages: Sequence[PageSample],
    worker_count: int,
) -> PageBatchSource:
    """Return the training batches, generating the pages that are not yet cached on disk.

    Raises:
        RunError: The options are inconsistent, or give no training pages.
    """
    config = replace(recipe.model_config, long_side=args.long_side or recipe.model_config.long_side)
    crop = tuple(args.crop) if args.crop else recipe.augmentation.crop
    augmentation = replace(recipe.augmentation, crop=crop)
    if args.crop and any(side % step for side, step in zip(args.crop, config.stride, strict=True)):
        raise RunError(f"--crop must be multiples of the stride {config.stride}, got {args.crop}")
    if any(page.is_line for page in real_pages):
        raise RunError("--data contains line crops, which only train_crnn.py accepts")
    cli.check_scene_options(args, recipe.scene_fraction > 0)
    scene_generator = _build_scene_generator(args) if recipe.scene_fraction else None
    generated_count = _count_generated_pages(args, recipe, real_pages)
    generated_pages = _load_generated_pages(args, args.seed, generated_count)
    if not real_pages and not generated_pages:
        raise RunError("there are no training pages: give --data, or --pages above 0")
    real_fraction = len(real_pages) / (len(real_pages) + len(generated_pages))
    real_fraction = max(real_fraction, recipe.min_real_fraction)
    weighted_pages = [(real_pages, real_fraction), (generated_pages, 1 - real_fraction)]
    # Each worker has its own page cache.
    cache_bytes = MAX_CACHE_BYTES // max(worker_count, 1)
    sampler = DetectionSampler(weighted_pages, config.long_side, augmentation, cache_bytes)
    sample_source = (
        MixedCropSource(sampler, scene_generator, recipe.scene_fraction)
        if scene_generator
        else sampler
    )
    batch_size = args.batch_size or recipe.batch_size
    return PageBatchSource(config, recipe.matching, sample_source, batch_size, args.seed)


def _prepare_task(
    args: argparse.Namespace, recipe: DetectorRecipe, worker_count: int
) -> Callable[[], TrainingTask]:
    from ctpn_tf.loss import DetectorLoss
    from ctpn_tf.network import build_network
    from training.loop.devices import get_replica_count
    from training.loop.networks import ExportCopy, build_training_network
    from training.loop.trainer import TrainingTask
    from training.loop.validation import Validation, build_validation_detector, validate_detector

    real_pages, validation_pages = cli.load_annotated_pages(args)
    backbone_weights = cli.fetch_backbone_weights(args, recipe, imagenet.VGG16)
    batch_source = build_batch_source(args, recipe, real_pages, worker_count)
    config = batch_source.config
    if not validation_pages:
        generated_count = _count_generated_pages(args, recipe, real_pages)
        page_count = max(generated_count, MIN_GENERATED_VALIDATION_PAGES)
        page_count = min(page_count, MAX_GENERATED_VALIDATION_PAGES)
        validation_pages = _load_generated_pages(args, VALIDATION_SEED, page_count)

    def build_task() -> TrainingTask:
        network = build_training_network(build_network, config, args.init)
        export_copy = ExportCopy(build_network, config, network)
        imagenet.load_backbone(network, backbone_weights)
        for index in range(recipe.frozen_convolution_count):
            network.get_layer(f"conv{index + 1}").trainable = False
        detector = build_validation_detector(config, export_copy.network)

        def validate() -> Validation:
            export_copy.update_weights()
            return validate_detector(detector, validation_pages)

        batch_size = _round_batch_size(batch_source.batch_size, get_replica_count())
        return TrainingTask(
            DetectorLoss(network, recipe.loss_config),
            replace(batch_source, batch_size=batch_size),
            validate,
            export_copy.save_weights,
            {"validation_pages": len(validation_pages)},
        )

    return build_task


def build_parser(description: str) -> argparse.ArgumentParser:
    """Return a parser with the options that `build_batch_source` reads."""
    parser = cli.build_parser(description, DETECTOR_RECIPES, "paper")
    positive_int = cli.require_positive(int)
    parser.add_argument(
        "--pages",
        type=int,
        metavar="N",
        help="the total page count: generated pages are added to --data; 0 uses only --data",
    )
    parser.add_argument("--batch-size", type=positive_int, metavar="N", help="over all devices")
    parser.add_argument(
        "--crop",
        type=positive_int,
        nargs=2,
        metavar=("HEIGHT", "WIDTH"),
        help="train on crops of this size",
    )
    parser.add_argument(
        "--long-side", type=positive_int, metavar="PIXELS", help="resize pages to this long side"
    )
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    parser = build_parser(str(__doc__))
    cli.add_run_options(parser)
    cli.run_trainer(parser, argv, DETECTOR_RECIPES, _prepare_task)
