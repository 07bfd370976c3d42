"""The experiments behind docs/reproduction.md, in the order that they run."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from evaluate.records import MetricsRecord
from license_ocr.models import GENERAL_RECOGNIZER
from training.experiments import measurements

# Placeholder in a command -> description of its directory.
DATA_PLACEHOLDERS = {
    "LICENSES": "real licenses to train on",
    "DEV": "real licenses to score on",
    "ICDAR": "ICDAR 2013, in train/ and test/",
    "LINES": "line crops, in forms/, invoices/, signs/, handwriting/ and adverts/",
    "FONTS": "additional fonts for the generators",
    "CORPUS": "additional text for the generators",
    "ASSETS": "the output of python -m datasets.scenes.fetch",
}


@dataclass(frozen=True)
class Experiment:
    """An optional training command, and the measurement of the resulting weights."""

    measure: Callable[[Path, measurements.DataDirectories], MetricsRecord]
    # An argument may start with a key of DATA_PLACEHOLDERS or with RUNS.
    command: str = ""
    # The weights to measure if `command` is empty.
    weights_path: str = "checkpoints/ctpn_vgg16.keras"
    evaluation_data: tuple[str, ...] = ("DEV",)
    # If True, the experiment runs only when it is named.
    needs_gpu: bool = False


_GENERATOR_OPTIONS = "--fonts FONTS --corpus CORPUS"
_MIXED_DATA_OPTIONS = f"--data LICENSES {_GENERATOR_OPTIONS}"
_SHORT_RUN_OPTIONS = f"{_MIXED_DATA_OPTIONS} --steps 3000 --batch-size 1 --crop 192 640"
_FULL_RUN_OPTIONS = f"{_MIXED_DATA_OPTIONS} --snapshots 1000 2000 3000 5000 7500"
# Holding out every seventh of the 116 pages leaves 100.
_HUNDRED_PAGE_OPTIONS = "--data LICENSES --hold-out 7 --pages 0"


def _define_vgg16_experiment(recipe: str, options: str, needs_gpu: bool = False) -> Experiment:
    command = f"train_ctpn.py --recipe {recipe} {options}"
    return Experiment(measurements.measure_detector, command, needs_gpu=needs_gpu)


def _define_lite_experiment(options: str, recipe: str = "lite") -> Experiment:
    return Experiment(
        measurements.measure_detector, f"train_ctpn.py --recipe {recipe} --steps 3000 {options}"
    )


def _define_crnn_experiment(recipe: str) -> Experiment:
    command = f"train_crnn.py --recipe {recipe} {_MIXED_DATA_OPTIONS} --minutes 30 --threads 1"
    # Half the default batch size, so that the large networks complete at least 1,000 steps.
    command += " --batch-pixels 7680"
    return Experiment(measurements.measure_recognizer, command, evaluation_data=("DEV", "LINES"))


def _define_scene_experiment(recipe: str, needs_gpu: bool) -> Experiment:
    command = f"train_crnn.py --recipe {recipe} {_MIXED_DATA_OPTIONS} --assets ASSETS --photos ICDAR/train"
    if not needs_gpu:
        # 12 rows in place of 64.
        command += " --batch-pixels 7680"
    return Experiment(
        measurements.measure_trained_scenes,
        command,
        evaluation_data=("LINES",),
        needs_gpu=needs_gpu,
    )


EXPERIMENTS = {
    "paper": _define_vgg16_experiment("paper", _FULL_RUN_OPTIONS, needs_gpu=True),
    "rpn": _define_vgg16_experiment("rpn", _FULL_RUN_OPTIONS, needs_gpu=True),
    "ctpn_vgg16": _define_vgg16_experiment("paper-cpu", _FULL_RUN_OPTIONS),
    "rpn-cpu": _define_vgg16_experiment("rpn-cpu", _FULL_RUN_OPTIONS),
    "fields-real": Experiment(measurements.measure_real_fields),
    "fields-generated": Experiment(measurements.measure_generated_fields, evaluation_data=()),
    "joining": Experiment(measurements.measure_join_rules),
    "input-sizes": Experiment(measurements.measure_input_sizes),
    "short-ctpn": _define_vgg16_experiment("paper", _SHORT_RUN_OPTIONS),
    "short-rpn": _define_vgg16_experiment("rpn", _SHORT_RUN_OPTIONS),
    "short-sgd": _define_vgg16_experiment("paper-sgd", _SHORT_RUN_OPTIONS),
    "icdar": Experiment(
        measurements.measure_scene_text,
        "train_ctpn.py --recipe paper-cpu --init checkpoints/ctpn_vgg16.keras --data ICDAR/train "
        "--pages 0 --hold-out 0 --steps 3000 --rate 5e-5 --long-side 640 --crop 320 448",
        evaluation_data=("ICDAR",),
    ),
    "lite-200": _define_lite_experiment(f"--pages 200 {_GENERATOR_OPTIONS}"),
    "lite-500": _define_lite_experiment(f"--pages 500 {_GENERATOR_OPTIONS}"),
    "lite-2000": _define_lite_experiment(f"--pages 2000 {_GENERATOR_OPTIONS}"),
    "lite-no-lstm": _define_lite_experiment(f"--pages 2000 {_GENERATOR_OPTIONS}", "lite-no-lstm"),
    "lite-icdar": _define_lite_experiment(
        "--data ICDAR/train --pages 0 --hold-out 0 --long-side 480"
    ),
    "lite-100": _define_lite_experiment(_HUNDRED_PAGE_OPTIONS),
    "lite-100-pretrained": _define_lite_experiment(
        f"{_HUNDRED_PAGE_OPTIONS} --init RUNS/lite-icdar/model.keras --rate 3e-3 --long-side 1280"
    ),
    **{
        f"crnn-{name}": _define_crnn_experiment(name)
        for name in ("lite", "write-up", "write-up-grey", "shi")
    },
    "scenes-crnn": _define_scene_experiment("large-short", needs_gpu=True),
    "scenes-convnext": _define_scene_experiment("convnext", needs_gpu=True),
    "scenes-crnn-cpu": _define_scene_experiment("large-short", needs_gpu=False),
    "scenes-convnext-cpu": _define_scene_experiment("convnext", needs_gpu=False),
    "scenes-shipped": Experiment(
        measurements.measure_scenes,
        weights_path=str(GENERAL_RECOGNIZER),
        evaluation_data=("LINES",),
    ),
    "formats-ctpn_vgg16": Experiment(
        partial(measurements.measure_formats, reduced_formats=["onnx"])
    ),
    "formats-ctpn_lite": Experiment(
        measurements.measure_formats, weights_path="checkpoints/ctpn_lite.keras"
    ),
    "formats-crnn_lite": Experiment(
        measurements.measure_formats, weights_path="checkpoints/crnn_lite.keras"
    ),
    "copies": Experiment(
        measurements.measure_altered_copies, weights_path="license_ocr/data/ctpn_lite.onnx"
    ),
}
