"""The command line that both trainers share."""

import argparse
import json
import math
import os
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crnn_tf.inputs import LabelLengthError
from datasets.annotations.loader import DatasetError
from datasets.splits import DEFAULT_HOLD_OUT_INTERVAL, split_pages
from evaluate import records
from license_ocr.ocr.images import ImageError
from ocr_core.allocator import configure_training_malloc
from ocr_core.config import ModelError, to_stored_dict
from ocr_core.model_files import load_keras_config
from ocr_core.samples import PageSample
from training import imagenet
from training.config_file import apply_settings, load_settings
from training.loop.runs import Run, RunError
from training.loop.workers import WorkerError
from training.recipes import RECORD_KEYS

if TYPE_CHECKING:
    from training.loop.trainer import TrainingTask

# Takes the arguments, the recipe and the worker count. It loads and validates the data, and returns
# a function that builds the task within the distribution strategy's scope.
type TaskPreparer[Recipe] = Callable[[argparse.Namespace, Recipe, int], Callable[[], TrainingTask]]

MAX_VALIDATION_PAGES = 40
# The limit of ProcessPoolExecutor on Windows.
MAX_WORKER_COUNT = 61


def require_positive(number_type: Callable[[str], float]) -> Callable[[str], float]:
    """Return an argparse type that parses with `number_type` and rejects values of 0 or less."""

    def parse_number(text: str) -> float:
        if not (value := number_type(text)) > 0:
            raise argparse.ArgumentTypeError(f"must be greater than 0, got {text}")
        return value

    parse_number.__name__ = number_type.__name__  # argparse quotes it in its error message
    return parse_number


def parse_worker_count(text: str) -> int:
    """The argparse type of --workers."""
    if not (text.isdecimal() and int(text) <= MAX_WORKER_COUNT):
        raise argparse.ArgumentTypeError(f"must be from 0 to {MAX_WORKER_COUNT}, got {text}")
    return int(text)


def log_message(message: str) -> None:
    """Print `message` to standard error."""
    print(message, file=sys.stderr)


def build_parser(
    description: str, recipes: Mapping[str, Any], default_recipe: str
) -> argparse.ArgumentParser:
    """Return a parser with the shared options that determine the network and its batches.

    A run stores the `dest` name of every option for --resume.
    """
    recipe_list = "\n".join(f"  {name:14} {recipe.description}" for name, recipe in recipes.items())
    parser = argparse.ArgumentParser(
        description=description,
        epilog=f"recipes:\n{recipe_list}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add_argument = parser.add_argument
    add_argument(
        "--recipe", choices=recipes, default=default_recipe, help=f"default: {default_recipe}"
    )
    add_argument(
        "--config",
        type=Path,
        metavar="FILE",
        help="a TOML file that overrides settings of the recipe",
    )
    # The content of --config, so that a resumed run does not depend on the file.
    parser.set_defaults(settings={})
    add_argument(
        "--data",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="annotated images; may be repeated",
    )
    add_argument(
        "--hold-out",
        type=int,
        default=DEFAULT_HOLD_OUT_INTERVAL,
        metavar="N",
        help="validate on every Nth page of --data; 0 trains on all",
    )
    add_argument("--fonts", type=Path, metavar="DIR", help="additional fonts for the generator")
    add_argument("--corpus", type=Path, metavar="DIR", help="additional text for the generator")
    add_argument(
        "--assets",
        type=Path,
        metavar="DIR",
        help="for recipes with scene data: the output of python -m datasets.scenes.fetch",
    )
    add_argument(
        "--photos",
        type=Path,
        metavar="DIR",
        help="for recipes with scene data: photographs in which all text is annotated",
    )
    add_argument("--init", type=Path, metavar="FILE", help="start from these .keras weights")
    add_argument("--seed", type=int, default=0)
    return parser


def add_run_options(parser: argparse.ArgumentParser) -> None:
    """Add the options for a run's length, output and hardware."""
    add_argument = parser.add_argument
    positive_int, positive_float = require_positive(int), require_positive(float)
    add_argument(
        "--start-step",
        type=int,
        default=0,
        metavar="N",
        help="with --init: continue the schedule from this step",
    )
    add_argument(
        "--backbone-weights",
        type=Path,
        metavar="FILE",
        help="for recipes with ImageNet weights: their model.safetensors, instead of a download",
    )
    add_argument("--steps", type=positive_int, help="default: the recipe's")
    add_argument("--minutes", type=positive_float, help="scale the schedule to this duration")
    add_argument("--rate", type=positive_float, help="the peak learning rate")
    add_argument("--out", type=Path, metavar="DIR", help="default: a new directory under runs/")
    add_argument("--resume", action="store_true", help="continue a run from its last checkpoint")
    add_argument(
        "--checkpoint-minutes",
        type=positive_float,
        default=5.0,
        metavar="M",
        help="the interval between checkpoints, each of which is validated",
    )
    add_argument(
        "--snapshots",
        type=int,
        nargs="+",
        default=[],
        metavar="STEP",
        help="keep the weights of these steps, as model-STEP.keras",
    )
    add_argument("--threads", type=positive_int, help="default: every core")
    add_argument(
        "--workers",
        type=parse_worker_count,
        metavar="N",
        help="processes that build batches; default: one per spare core with a GPU, else 0",
    )
    add_argument("--cpu", action="store_true", help="do not use a GPU")
    add_argument("--float32", action="store_true", help="disable mixed precision")


def load_annotated_pages(args: argparse.Namespace) -> tuple[list[PageSample], list[PageSample]]:
    """Return the training pages of --data, and at most MAX_VALIDATION_PAGES held-out pages."""
    splits = [split_pages(directory, args.hold_out) for directory in args.data]
    training_pages = [page for pages, _ in splits for page in pages]
    validation_pages = [page for _, pages in splits for page in pages]
    return training_pages, validation_pages[:MAX_VALIDATION_PAGES]


def fetch_backbone_weights(
    args: argparse.Namespace, recipe: Any, backbone: imagenet.Backbone
) -> imagenet.LayerWeights:
    """Return the ImageNet weights of `backbone`, or no weights if the run does not start from them.

    Raises:
        RunError: The download failed, or --backbone-weights is not a file of `backbone`.
    """
    if args.init or args.resume or not recipe.use_imagenet_weights:
        return {}
    return imagenet.fetch_weights(backbone, args.backbone_weights)


def check_scene_options(args: argparse.Namespace, uses_scenes: bool) -> None:
    """Check that --assets and --photos are given if and only if `uses_scenes` is True.

    Raises:
        RunError: An option is missing, or would have no effect.
    """
    if uses_scenes and not (args.assets and args.photos):
        raise RunError(
            f"the {args.recipe} recipe generates scene data, and requires both of:\n"
            "  --assets DIR  the output of `python -m datasets.scenes.fetch DIR`\n"
            "  --photos DIR  photographs in which all text is annotated, such as the ICDAR 2013 "
            "training set\nSee docs/data.md#scene-generators."
        )
    # A resumed run cannot unset a stored option.
    if not uses_scenes and (args.assets or args.photos) and not getattr(args, "resume", False):
        raise RunError(
            f"the {args.recipe} recipe uses neither --assets nor --photos: "
            "choose another --recipe, or set scene_fraction with --config"
        )


def _open_run(name: str, args: argparse.Namespace) -> Run:
    output_directory = args.out
    # Every host writes a complete run, and hosts may share a file system.
    if host_index := json.loads(os.environ.get("TF_CONFIG", "{}")).get("task", {}).get("index"):
        name = f"{name}-host{host_index}"
        output_directory = output_directory and Path(f"{output_directory}-host{host_index}")
    return Run.open(name, output_directory, args.resume)


def load_recipe(recipes: Mapping[str, Any], args: argparse.Namespace) -> Any:
    """Return the selected recipe, with the architecture of --init and then `args.settings` applied."""
    recipe = recipes[args.recipe]
    if args.init:
        recipe = recipe.replace_model(load_keras_config(args.init, type(recipe.model_config)))
    return apply_settings(recipe, args.settings, args.config) if args.settings else recipe


def _apply_learning_rate(recipe: Any, args: argparse.Namespace) -> Any:
    config = recipe.optimizer_config
    is_explicit = "learning_rate" in args.settings.get("optimizer_config", {})
    is_reduced = args.init and not args.start_step and not is_explicit
    factor = recipe.init_learning_rate_factor if is_reduced else 1
    learning_rate = args.rate or config.learning_rate * factor
    return replace(recipe, optimizer_config=replace(config, learning_rate=learning_rate))


@contextmanager
def exit_on_input_error(parser: argparse.ArgumentParser) -> Iterator[None]:
    """Print the message of an error that the user can correct, and exit with status 2."""
    try:
        yield
    except (
        DatasetError,
        ImageError,
        LabelLengthError,
        ModelError,
        RunError,
        WorkerError,
        OSError,
    ) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")


def _append_run_record(run: Run, recipe: Any, task: TrainingTask, device_description: str) -> None:
    record = {
        "command": shlex.join(sys.argv),
        "commit": records.get_git_revision(),
        "device": device_description,
        "recipe": to_stored_dict(recipe, RECORD_KEYS),
        **task.record,
    }
    with run.record_path.open("a", encoding="utf-8") as file:
        file.write(json.dumps(record, ensure_ascii=False) + "\n")


def _train_and_export(
    args: argparse.Namespace, recipe: Any, run: Run, prepare_task: TaskPreparer[Any]
) -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    configure_training_malloc()
    import keras

    from training.export import export_model
    from training.loop import devices
    from training.loop.trainer import RunLimits, train_model

    scope, device_description = devices.configure_devices(args.cpu, args.threads, not args.float32)
    log_message(f"Training {args.recipe} on {device_description}, into {run.directory}")
    limits = RunLimits(
        args.steps or (math.inf if args.minutes else recipe.optimizer_config.steps),
        args.minutes or math.inf,
        args.checkpoint_minutes,
        args.snapshots,
    )
    worker_count = devices.get_worker_count(args.workers)
    build_task = prepare_task(args, recipe, worker_count)
    keras.utils.set_random_seed(args.seed)
    with scope:
        task = build_task()
        run.directory.mkdir(parents=True, exist_ok=True)
        run.save_arguments(args)
        _append_run_record(run, recipe, task, device_description)
        train_model(task, recipe.optimizer_config, limits, run, args.start_step, worker_count)
    if keras.backend.backend() != "tensorflow":
        command = f"python -m training.export {run.weights_path} --out {run.directory}"
        print(f"Export where TensorFlow is installed: {command}")
        return
    export_model(run.weights_path, run.directory)
    option = f"--{recipe.model_config.kind} {shlex.quote(str(run.directory / 'model.onnx'))}"
    print(f"Run inference:  python infer.py datasets/samples/images {option}")
    print(f"Evaluate:       python -m evaluate.score datasets/samples {option}")


def run_trainer[Recipe](
    parser: argparse.ArgumentParser,
    argv: Sequence[str] | None,
    recipes: Mapping[str, Recipe],
    prepare_task: TaskPreparer[Recipe],
) -> None:
    """Parse `argv`, then train and export a model. Invalid input exits with status 2.

    Args:
        parser: The result of `build_parser`, with the run's and the trainer's options added.
        argv: The command-line arguments, or None for `sys.argv`.
        recipes: The recipes by name.
        prepare_task: Loads the data of the trainer.
    """
    args = parser.parse_args(argv)
    default_recipe: Any = recipes[args.recipe]
    config_path = args.config
    try:
        with exit_on_input_error(parser):
            run = _open_run(default_recipe.model_config.name, args)
            if args.resume:
                # The stored arguments are the defaults, so only those given again change.
                args = parser.parse_args(namespace=run.load_arguments(), args=argv)
                args.data = list(dict.fromkeys(args.data))
            if config_path:
                args.settings = load_settings(config_path)
            recipe = _apply_learning_rate(load_recipe(recipes, args), args)
            _train_and_export(args, recipe, run, prepare_task)
    except KeyboardInterrupt:
        parser.exit(130, "\nInterrupted. Add --resume to continue from the last checkpoint.\n")
