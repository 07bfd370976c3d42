"""Store and read the configuration inside Keras, TFLite and SavedModel files."""

import zipfile
from pathlib import Path
from typing import Any

from ocr_core.config import ModelConfig, ModelError
from ocr_core.files import write_atomically

# The zip member, the SavedModel asset and the ONNX metadata key.
CONFIG_FILE_NAME = "license_ocr.json"
UNKNOWN_MODEL_MESSAGE = "not a model that license-ocr wrote"


def attach_config(path: Path, config: ModelConfig) -> None:
    """Add `config` to a SavedModel directory, or as a zip member to a .keras or .tflite file."""
    if path.is_dir():
        (path / "assets.extra").mkdir(exist_ok=True)
        (path / "assets.extra" / CONFIG_FILE_NAME).write_text(config.to_json(), "utf-8")
    else:
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr(CONFIG_FILE_NAME, config.to_json())


def read_config_json(path: Path) -> str:
    """Return the JSON that `attach_config` stored in `path`.

    Raises:
        ModelError: `path` does not exist or contains no configuration.
    """
    try:
        if path.is_dir():
            return (path / "assets.extra" / CONFIG_FILE_NAME).read_text("utf-8")
        with zipfile.ZipFile(path) as archive:
            return archive.read(CONFIG_FILE_NAME).decode()
    except (OSError, KeyError, zipfile.BadZipFile) as error:
        raise ModelError(UNKNOWN_MODEL_MESSAGE if path.exists() else "no such file") from error


def load_keras_config[Config: ModelConfig](path: Path, config_class: type[Config]) -> Config:
    """Return the configuration of the .keras file at `path`.

    Raises:
        ModelError: `path` is not a .keras file of `config_class`. The message names `path`.
    """
    try:
        if path.suffix != ".keras":
            raise ModelError("expected a .keras file")
        return config_class.from_json(read_config_json(path))
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from error


def _replace_custom_layers(network: Any) -> Any:
    """Return a model that shares the weights of `network`, and has only Keras's own layers."""
    import keras

    def call_layer(layer: Any, *args: Any, **kwargs: Any) -> Any:
        return getattr(layer, "apply_builtin_operations", layer)(*args, **kwargs)

    return keras.models.clone_model(
        network, clone_function=lambda layer: layer, call_function=call_layer
    )


def save_keras_model(network: Any, config: ModelConfig, path: Path) -> None:
    """Atomically write `network` and its `config` to the .keras file at `path`.

    Each custom layer is stored as its `apply_builtin_operations`, so that
    `keras.saving.load_model` opens the file without this project.
    """
    with write_atomically(path) as temporary_path:
        _replace_custom_layers(network).save(temporary_path)
        attach_config(temporary_path, config)
