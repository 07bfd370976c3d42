"""The model configuration that is stored inside every model file."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

FORMAT_VERSION = 1
# Attribute name -> key in model files, where the two differ. Stored keys must never change.
STORED_KEYS = {
    "batch_norm": "normalise",
    "binarize": "binarise",
    "bottleneck_size": "bottleneck",
    "skip_connection": "shortcut",
    "std": "deviation",
}
# Omitted when empty, so that the stored format of the other models has no such key.
_OPTIONAL_KEYS = frozenset({"convnext_depths"})
_ATTRIBUTE_NAMES = {key: attribute for attribute, key in STORED_KEYS.items()}

# A tensor of the active Keras backend.
Tensor = Any


class ModelError(ValueError):
    """A model file is missing, invalid or unsupported."""


@dataclass(frozen=True)
class ConvConfig:
    """One convolution block with a ReLU. `stride` and `pool` are (vertical, horizontal)."""

    channels: int
    kernel: int = 3
    stride: tuple[int, int] = (1, 1)
    pool: tuple[int, int] = (1, 1)
    batch_norm: bool = True
    residual: bool = False


@dataclass(frozen=True)
class ModelConfig:
    """The architecture of a network and the preprocessing of its input."""

    kind: ClassVar[str]
    name: str
    convolutions: tuple[ConvConfig, ...]

    @property
    def stride(self) -> tuple[int, int]:
        """Input pixels per feature cell, as (vertical, horizontal)."""
        stride_y = stride_x = 1
        for conv in self.convolutions:
            stride_y *= conv.stride[0] * conv.pool[0]
            stride_x *= conv.stride[1] * conv.pool[1]
        return stride_y, stride_x

    def to_json(self) -> str:
        """Serialize the configuration with its stored keys."""
        values = {
            key: value
            for key, value in to_stored_dict(self, STORED_KEYS).items()
            if value or key not in _OPTIONAL_KEYS
        }
        return json.dumps({"format": FORMAT_VERSION, "kind": self.kind, **values})

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Parse the result of `to_json`.

        Raises:
            ModelError: `text` has a newer format version, or describes another kind of model.
        """
        values = json.loads(text)
        if (version := values.pop("format")) > FORMAT_VERSION:
            raise ModelError(f"format version {version} requires a newer release of license-ocr")
        if (kind := values.pop("kind")) != cls.kind:
            raise ModelError(f"the model is a {kind}, not a {cls.kind}")
        values["convolutions"] = [ConvConfig(**_to_arguments(c)) for c in values["convolutions"]]
        return cls(**_to_arguments(values))


def to_stored_dict(instance: Any, stored_keys: Mapping[str, str]) -> dict[str, Any]:
    """Convert nested dataclasses to dicts, renaming the attributes listed in `stored_keys`."""
    return asdict(
        instance, dict_factory=lambda items: {stored_keys.get(k, k): value for k, value in items}
    )


def _to_arguments(stored_values: dict[str, Any]) -> dict[str, Any]:
    return {
        _ATTRIBUTE_NAMES.get(key, key): tuple(value) if isinstance(value, list) else value
        for key, value in stored_values.items()
    }
