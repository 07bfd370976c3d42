"""Export a .keras checkpoint as DIR/saved_model, DIR/model.tflite and DIR/model.onnx.

Each export is written to a temporary path, and renamed only if it matches the Keras model.
"""

import argparse
import contextlib
import io
import json
import os
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from crnn_tf import recognizer
from crnn_tf.config import RecognizerConfig
from crnn_tf.decoding import decode_greedy
from ctpn_tf import detector
from ctpn_tf.config import DetectorConfig
from datasets.generate import GenerationOptions, generate_page
from datasets.lines.printed import LineGenerator
from datasets.rendering.fonts import FontCollection
from datasets.text.corpus import Corpus
from evaluate.metrics import count_character_errors
from ocr_core.config import ModelConfig, ModelError
from ocr_core.files import write_atomically
from ocr_core.model_files import CONFIG_FILE_NAME, attach_config, read_config_json
from ocr_core.runners import build_keras_runner
from ocr_core.samples import Array
from ocr_core.scaling import resize_image

FORMAT_FILE_NAMES = {
    "saved_model": "saved_model",
    "tflite": "model.tflite",
    "onnx": "model.onnx",
    "keras": "model-float16.keras",
}
DEFAULT_FORMATS = ("saved_model", "tflite", "onnx")
PRECISIONS = ("float32", "float16", "int8")
# The upper limit of `_ExportSource.measure_difference` for each precision.
MAX_DIFFERENCE = {"float32": 0.002, "float16": 0.02, "int8": 0.1}
INT8_CALIBRATION_COUNT = 16
ONNX_OPSET = 17
SAMPLE_SEED = -2
# A detector's difference is this quantile of the absolute differences of its sigmoid outputs.
DIFFERENCE_QUANTILE = 0.99
MAX_LOGIT = 30
# A recognizer's difference is the character error rate on ROWS_PER_SAMPLE rows of generated lines.
ROWS_PER_SAMPLE, LINES_PER_ROW, LINE_WIDTH_PX = 4, 8, 400
MIN_COMPARED_CONFIDENCE = 0.6
# The lower limit of the error rate's denominator.
MIN_CHARACTER_COUNT = 50


@dataclass
class _ExportSource:
    """A loaded checkpoint, and the inputs that calibrate and verify its exports."""

    checkpoint_path: Path
    config: ModelConfig
    model: Any
    input_shape: tuple[int | None, ...]
    input_dtype: str
    # In alphabetical order.
    output_names: tuple[str, ...]
    calibration_inputs: list[Array]
    # Returns the difference, from 0 to 1, between an exported file and the Keras model.
    measure_difference: Callable[[Path], float]


def _load_detector(
    checkpoint_path: Path, config_json: str, calibration_count: int
) -> _ExportSource:
    config = DetectorConfig.from_json(config_json)
    model, side = detector.load_inference_model(config, checkpoint_path), config.square_side
    pages = [
        resize_image(generate_page(GenerationOptions(seed=SAMPLE_SEED), index).image, (side, side))[
            None
        ]
        for index in range(calibration_count)
    ]

    def compute_probabilities(runner: Callable[[Array], list[Array]]) -> Array:
        return 1 / (1 + np.exp(-np.clip(runner(pages[0])[0], -MAX_LOGIT, MAX_LOGIT)))

    expected = compute_probabilities(build_keras_runner(model))

    def measure_difference(path: Path) -> float:
        actual = compute_probabilities(detector.Detector.open(path).runner)
        return float(np.quantile(abs(actual - expected), DIFFERENCE_QUANTILE))

    return _ExportSource(
        checkpoint_path,
        config,
        model,
        (None, None, 3),
        "uint8",
        ("grid",),
        pages,
        measure_difference,
    )


def _load_recognizer(
    checkpoint_path: Path, config_json: str, calibration_count: int
) -> _ExportSource:
    config = RecognizerConfig.from_json(config_json)
    model = recognizer.load_inference_model(config, checkpoint_path)
    reference = recognizer.Recognizer(config, build_keras_runner(model))
    generator = LineGenerator(FontCollection(), Corpus(), config.charset, config.height)
    rng = Random(SAMPLE_SEED)
    rows = [
        [generator(rng, LINE_WIDTH_PX).image for _ in range(LINES_PER_ROW)]
        for _ in range(ROWS_PER_SAMPLE * calibration_count)
    ]
    lines = [line for row in rows[:ROWS_PER_SAMPLE] for line in row]
    expected = reference.recognize_lines(lines)

    def measure_difference(path: Path) -> float:
        actual = recognizer.Recognizer.open(path).recognize_lines(lines)
        if not all(np.isfinite(frames.probabilities).all() for frames in actual):
            return np.nan
        error_count = character_count = 0
        for transcript, frames in zip(map(decode_greedy, expected), actual, strict=True):
            # Rounding changes low-confidence predictions, so those lines are not compared.
            if transcript.text and transcript.confidences.min() > MIN_COMPARED_CONFIDENCE:
                error_count += count_character_errors(transcript.text, decode_greedy(frames).text)
                character_count += len(transcript.text)
        return error_count / max(character_count, MIN_CHARACTER_COUNT)

    return _ExportSource(
        checkpoint_path,
        config,
        model,
        (config.height, None, 1),
        "float32",
        ("characters", "frames", "ink", "probabilities"),
        [reference.pack_row(row)[0] for row in rows],
        measure_difference,
    )


def _build_tf_function(source: _ExportSource, input_shape: Sequence[int | None]) -> Any:
    import tensorflow as tf

    return tf.function(
        lambda image: source.model(image),
        input_signature=[tf.TensorSpec(input_shape, source.input_dtype, "image")],
    )


def _write_saved_model(source: _ExportSource, path: Path, precision: str) -> None:
    import keras

    archive = keras.export.ExportArchive()
    archive.track(source.model)
    archive.add_endpoint(
        "serve",
        lambda image: source.model(image),
        _build_tf_function(source, (None, *source.input_shape)).input_signature,
    )
    archive.write_out(str(path), verbose=False)
    attach_config(path, source.config)


def _write_tflite(source: _ExportSource, path: Path, precision: str) -> None:
    """Freeze at batch size 1, and a detector at one image size, so that the LSTM needs no Flex ops."""
    import tensorflow as tf
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    config, input_shape = source.config, source.input_shape
    if isinstance(config, DetectorConfig):
        config = replace(config, fixed_size=True)
        input_shape = (config.square_side, config.square_side, 3)
    function = _build_tf_function(source, (1, *input_shape))
    frozen = convert_variables_to_constants_v2(
        function.get_concrete_function(), lower_control_flow=False
    )
    # Freezing flattens the outputs in alphabetical order, and discards their names.
    named = tf.function(
        lambda image: dict(zip(source.output_names, tf.nest.flatten(frozen(image)), strict=True)),
        input_signature=function.input_signature,
    )
    converter = tf.lite.TFLiteConverter.from_concrete_functions(
        [named.get_concrete_function()], tf.Module()
    )
    if precision != "float32":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.target_spec.supported_types = [tf.float16] if precision == "float16" else []
    path.write_bytes(converter.convert())
    attach_config(path, config)


def _write_onnx(source: _ExportSource, path: Path, precision: str) -> None:
    import onnx
    import tf2onnx

    from training.conversion import onnx_weights

    function = _build_tf_function(source, (None, *source.input_shape))
    tf2onnx.convert.from_function(
        function, function.input_signature, opset=ONNX_OPSET, output_path=str(path)
    )
    if precision == "float16":
        onnx_weights.convert_to_float16(path)
    elif precision == "int8":
        # A detector's LSTM has a large batch. Dynamic quantization computes one scale for each
        # thread's rows, which would make the results depend on the thread count.
        onnx_weights.quantize_to_int8(
            path, source.calibration_inputs, source.config.kind != "detector"
        )
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {CONFIG_FILE_NAME: source.config.to_json()})
    onnx.save(model, path)


def _write_keras(source: _ExportSource, path: Path, precision: str) -> None:
    """Copy the checkpoint with float16 weights, which Keras casts to float32 on loading."""
    import h5py

    if precision != "float16":
        raise ModelError(f"--formats keras requires --precision float16, got {precision}")

    def copy_item(name: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset):
            float16_file[name] = item[()].astype(np.float16) if item.ndim > 1 else item[()]
        else:
            float16_file.create_group(name).attrs.update(item.attrs)

    with zipfile.ZipFile(source.checkpoint_path) as archive, zipfile.ZipFile(path, "w") as target:
        for name in archive.namelist():
            content = io.BytesIO(archive.read(name))
            if name.endswith(".h5"):
                with (
                    h5py.File(content) as float32_file,
                    h5py.File(content := io.BytesIO(), "w") as float16_file,
                ):
                    float32_file.visititems(copy_item)
            target.writestr(name, content.getvalue())


_WRITERS = {
    "saved_model": _write_saved_model,
    "tflite": _write_tflite,
    "onnx": _write_onnx,
    "keras": _write_keras,
}


def export_model(
    checkpoint_path: Path,
    output_directory: Path,
    precision: str = "float32",
    formats: Sequence[str] = DEFAULT_FORMATS,
) -> None:
    """Export a checkpoint, and verify each export against the Keras model.

    Args:
        checkpoint_path: A .keras detector or recognizer.
        output_directory: Receives one entry of FORMAT_FILE_NAMES per format.
        precision: One of PRECISIONS. A SavedModel is always float32.
        formats: Keys of FORMAT_FILE_NAMES.

    Raises:
        ModelError: The checkpoint is invalid, or an export exceeds MAX_DIFFERENCE.
    """
    import keras

    keras.config.set_dtype_policy("float32")
    try:
        config_json = read_config_json(checkpoint_path)
    except ModelError as error:
        raise ModelError(f"{checkpoint_path}: {error}") from error
    load_source = (
        _load_detector if json.loads(config_json)["kind"] == "detector" else _load_recognizer
    )
    calibration_count = INT8_CALIBRATION_COUNT if precision == "int8" else 1
    source = load_source(checkpoint_path, config_json, calibration_count)
    output_directory.mkdir(parents=True, exist_ok=True)
    for name in formats:
        path = output_directory / FORMAT_FILE_NAMES[name]
        with write_atomically(path) as temporary_path:
            with contextlib.redirect_stdout(io.StringIO()):
                _WRITERS[name](source, temporary_path, precision)
            difference = source.measure_difference(temporary_path)
            if not difference <= MAX_DIFFERENCE[precision]:
                raise ModelError(
                    f"{path}: the export differs from the Keras model by {difference:.3g}"
                )
        print(f"{path}: differs from the Keras model by {difference:.2g}")


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m training.export", description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument(
        "--precision", choices=PRECISIONS, default="float32", help="a SavedModel is always float32"
    )
    parser.add_argument("--formats", nargs="+", choices=FORMAT_FILE_NAMES, default=DEFAULT_FORMATS)
    args = parser.parse_args(argv)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    try:
        export_model(args.checkpoint, args.out, args.precision, args.formats)
    except (ModelError, OSError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    main()
