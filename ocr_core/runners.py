"""Run a model in any supported format. Each runtime is imported on first use."""

import math
import os
import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ocr_core.cgroups import get_cpu_quota
from ocr_core.config import ModelConfig, ModelError, Tensor
from ocr_core.model_files import CONFIG_FILE_NAME, UNKNOWN_MODEL_MESSAGE, read_config_json
from ocr_core.samples import Array

# Maps a batch of images to the model's outputs, sorted by output name.
Runner = Callable[[Array], list[Array]]

# More threads gain little speed, and each reserves address space for a malloc arena.
MAX_DEFAULT_THREADS = 4
_ONNX_LOG_LEVEL_ERROR = 3


def get_usable_core_count() -> int:
    """Return the number of cores allowed by the affinity mask and the cgroup quota."""
    return math.ceil(min(os.process_cpu_count() or 1, get_cpu_quota()))


def get_default_thread_count() -> int:
    """Return the number of inference threads to use if the caller gives none."""
    return min(get_usable_core_count(), MAX_DEFAULT_THREADS)


def _sort_outputs(outputs: Tensor) -> list[Tensor]:
    return [outputs[name] for name in sorted(outputs)] if isinstance(outputs, dict) else [outputs]


def _load_onnx(path: Path, thread_count: int) -> tuple[str, Runner]:
    import onnxruntime

    # For a host program that imported ONNX Runtime before `ocr_core` set ORT_DISABLE_TELEMETRY.
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count
    options.log_severity_level = _ONNX_LOG_LEVEL_ERROR
    # Input shapes vary between calls, so a cached memory pattern would not be reused.
    options.enable_mem_pattern = False
    # An arena would keep each session's largest buffers, and is no faster than malloc.
    options.enable_cpu_mem_arena = False
    # The detector and the recognizer alternate; the idle session must not busy-wait.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    content = path.read_bytes()
    try:
        session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        config_json = session.get_modelmeta().custom_metadata_map[CONFIG_FILE_NAME]
    except Exception as error:  # ONNX Runtime's exceptions have no narrower base class
        raise ModelError(UNKNOWN_MODEL_MESSAGE) from error
    input_key, output_names = (
        session.get_inputs()[0].name,
        sorted(output.name for output in session.get_outputs()),
    )
    return config_json, lambda images: list(session.run(output_names, {input_key: images}))


def _load_tflite(path: Path, thread_count: int) -> Runner:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_content=path.read_bytes(), num_threads=thread_count)
    signature, lock = interpreter.get_signature_runner(), threading.Lock()

    def run_model(images: Array) -> list[Array]:
        with lock:
            return _sort_outputs(signature(image=images))

    return run_model


def _load_saved_model(path: Path) -> Runner:
    import tensorflow as tf

    saved_model = tf.saved_model.load(str(path))
    return lambda images: [output.numpy() for output in _sort_outputs(saved_model.serve(images))]


def build_keras_runner(model: Tensor) -> Runner:
    """Return a `Runner` for a Keras model, traced as a graph under TensorFlow."""
    import keras

    forward = model
    if keras.backend.backend() == "tensorflow":
        import tensorflow as tf

        forward = tf.function(lambda images: model(images), reduce_retracing=True)
    return lambda images: [
        np.asarray(keras.ops.convert_to_numpy(output)) for output in _sort_outputs(forward(images))
    ]


def open_model[Config: ModelConfig](
    path: Path,
    config_class: type[Config],
    load_keras: Callable[[Config, Path], Tensor],
    thread_count: int | None = None,
) -> tuple[Config, Runner]:
    """Load a model file and return its configuration and its runner.

    Args:
        path: An .onnx, .tflite or .keras file, or a SavedModel directory.
        config_class: The expected configuration class.
        load_keras: Builds the inference model from a configuration and a .keras file.
        thread_count: Threads for ONNX Runtime or TFLite. None selects the default.

    Raises:
        ModelError: The file is missing, invalid or of another kind, or its runtime is not installed.
    """
    thread_count = thread_count or get_default_thread_count()
    try:
        if path.suffix == ".onnx":
            config_json, runner = _load_onnx(path, thread_count)
            return config_class.from_json(config_json), runner
        config = config_class.from_json(read_config_json(path))
        if path.is_dir():
            return config, _load_saved_model(path)
        if path.suffix == ".tflite":
            return config, _load_tflite(path, thread_count)
        return config, build_keras_runner(load_keras(config, path))
    except ImportError as error:
        raise ModelError(
            f'{path}: this format needs {error.name}: pip install ".[train]"'
        ) from error
    except (ModelError, OSError) as error:
        raise ModelError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
