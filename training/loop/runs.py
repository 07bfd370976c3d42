"""A run's directory: its arguments, checkpoint, history and plots."""

import argparse
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ocr_core.files import write_atomically
from training.loop.best_weights import load_best_record


class RunError(ValueError):
    """A run cannot start or continue with the given arguments."""


@dataclass
class Progress:
    """The position of a run. Checkpoints store these attribute names."""

    step: int = 0
    seconds: float = 0.0
    # One row of losses per logging interval, and one row of metrics per validation.
    history: list[dict[str, float]] = field(default_factory=list)


@dataclass(frozen=True)
class CheckpointVariables:
    """The Keras variables of a run."""

    # Stored by position, so their order must never change.
    required: Sequence[Any]
    # Stored by name. One that a checkpoint lacks keeps its initial value.
    optional: Mapping[str, Any] = field(default_factory=dict)


@dataclass
class Run:
    """The files of one training run."""

    directory: Path

    @classmethod
    def open(cls, name: str, output_directory: Path | None, resume: bool) -> Run:
        """Select the directory of a run, without creating it.

        Args:
            name: The base name of the directories under runs/.
            output_directory: If None, use the next unused name, or with `resume` the last run.
            resume: If True, continue from an existing checkpoint.

        Raises:
            RunError: There is no checkpoint to resume, or a new run would overwrite weights.
        """
        if output_directory is None:
            candidates = [Path("runs", name)]
            while candidates[-1].exists():
                candidates.append(Path("runs", f"{name}-{len(candidates) + 1}"))
            resumable = [
                directory
                for directory in candidates
                if resume and cls(directory).checkpoint_path.exists()
            ]
            output_directory = resumable[-1] if resumable else candidates[0 if resume else -1]
        run = cls(output_directory)
        if resume and not run.checkpoint_path.exists():
            raise RunError(f"{output_directory} contains no checkpoint to resume")
        if not resume and run._has_weights():
            raise RunError(
                f"{output_directory} already contains weights: add --resume, or choose another --out"
            )
        return run

    def _has_weights(self) -> bool:
        paths = {*self.directory.glob("*.keras"), *self.directory.glob("*.onnx")}
        # A run that failed before its first checkpoint left only its initial weights.
        if (record := load_best_record(self.best_weights_path)) and record.is_initial:
            paths.discard(self.best_weights_path)
        return self.checkpoint_path.exists() or bool(paths)

    @property
    def checkpoint_path(self) -> Path:
        return self.directory / "checkpoint.npz"

    @property
    def weights_path(self) -> Path:
        return self.directory / "model.keras"

    @property
    def best_weights_path(self) -> Path:
        return self.directory / "best.keras"

    @property
    def tensorboard_directory(self) -> Path:
        return self.directory / "tensorboard"

    @property
    def record_path(self) -> Path:
        return self.directory / "run.jsonl"

    @property
    def history_path(self) -> Path:
        return self.directory / "history.json"

    def get_snapshot_path(self, step: int) -> Path:
        return self.directory / f"model-{step}.keras"

    def save_arguments(self, args: argparse.Namespace) -> None:
        """Store the parsed command line, which `load_arguments` returns on resume."""
        with write_atomically(self.directory / "arguments.json") as temporary_path:
            temporary_path.write_text(
                json.dumps(vars(args), default=lambda path: {"path": str(path)})
            )

    def load_arguments(self) -> argparse.Namespace:
        text = (self.directory / "arguments.json").read_text()
        return argparse.Namespace(
            **json.loads(
                text,
                object_hook=lambda values: Path(values["path"]) if "path" in values else values,
            )
        )

    def save_checkpoint(self, variables: CheckpointVariables, progress: Progress) -> None:
        """Write `variables` and `progress` atomically to one file, so that they stay consistent."""
        with write_atomically(self.checkpoint_path) as temporary_path:
            np.savez(
                temporary_path,
                *[variable.numpy() for variable in variables.required],
                **{name: variable.numpy() for name, variable in variables.optional.items()},
                progress=json.dumps(asdict(progress)),
            )
        with write_atomically(self.history_path) as temporary_path:
            temporary_path.write_text(json.dumps(progress.history))

    def restore_checkpoint(self, variables: CheckpointVariables) -> Progress:
        """Assign the checkpoint's values to `variables`, and return its progress.

        Raises:
            RunError: The stored shapes differ from those of `variables`.
        """
        with np.load(self.checkpoint_path) as arrays:
            array_count = sum(name.startswith("arr_") for name in arrays)
            values = [arrays[f"arr_{index}"] for index in range(array_count)]
            expected_shapes = [tuple(variable.shape) for variable in variables.required]
            if [value.shape for value in values] != expected_shapes:
                raise RunError(f"{self.directory} contains a checkpoint of another recipe")
            for variable, value in zip(variables.required, values, strict=True):
                variable.assign(value)
            for name in variables.optional.keys() & arrays.keys():
                variables.optional[name].assign(arrays[name])
            return Progress(**json.loads(str(arrays["progress"])))

    def plot_history(self, history: list[dict[str, float]]) -> None:
        """Write the loss and validation curves of `history` to curves.png."""
        figure = Figure((10, 4), layout="constrained")
        loss_axes, metric_axes = figure.subplots(1, 2)
        for name in sorted({key for row in history for key in row} - {"step", "rate", "seconds"}):
            rows = [row for row in history if name in row]
            axes, marker = (metric_axes, "o") if name.startswith("val_") else (loss_axes, "")
            axes.plot(
                [row["step"] for row in rows],
                [row[name] for row in rows],
                marker=marker,
                label=name,
            )
        loss_axes.set(xlabel="step", title="Training loss", yscale="log")
        metric_axes.set(xlabel="step", title="Validation")
        for axes in (loss_axes, metric_axes):
            if axes.lines:
                axes.legend()
        figure.savefig(self.directory / "curves.png")
