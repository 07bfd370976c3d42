"""The training loop that both networks share."""

import math
import shutil
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import keras
from tqdm import tqdm

from training.loop import devices
from training.loop.best_weights import BestRecord, load_best_record, update_best_weights
from training.loop.loader import BatchLoader
from training.loop.model import TrainingModel
from training.loop.optimizers import build_optimizer
from training.loop.runs import Progress, Run, RunError
from training.loop.schedule import OptimizerConfig
from training.loop.summaries import SummaryWriter
from training.loop.validation import Validation
from training.loop.workers import BatchSource

LOG_INTERVAL_STEPS = 50
# The remaining time is estimated once, after this much training.
ESTIMATE_DELAY_SECONDS = 15
# Longer estimates are printed in hours.
MAX_ESTIMATE_MINUTES = 120
_UNLIMITED_EPOCHS = 2**30


@dataclass
class TrainingTask:
    """The network-specific parts of a run."""

    # Maps a batch to a scalar for each of its `loss_names`.
    loss_model: keras.Model
    # A batch depends only on its step, so a resumed run sees the same data as an uninterrupted one.
    batch_source: BatchSource
    # Evaluates the current weights.
    validate: Callable[[], Validation]
    # Writes the current weights to a .keras file.
    save_weights: Callable[[Path], None]
    # Additional values for the run's line in run.jsonl.
    record: dict[str, int] = field(default_factory=dict)


@dataclass
class RunLimits:
    """When a run stops, and when it writes checkpoints."""

    steps: float = math.inf
    minutes: float = math.inf
    checkpoint_minutes: float = 5.0
    # Additional checkpoint steps, whose weights are kept as copies.
    snapshot_steps: Sequence[int] = ()

    def get_completed_fraction(self, progress: Progress) -> float:
        """Return the larger of the completed fractions of the step limit and the time limit."""
        return max(progress.step / self.steps, progress.seconds / 60 / self.minutes)


def _print_message(message: str) -> None:
    """Print `message` to standard error, above the progress bar."""
    tqdm.write(message, file=sys.stderr)


def _validate_weights(
    task: TrainingTask, run: Run, progress: Progress, writer: SummaryWriter, is_initial: bool
) -> None:
    """Validate the current weights, log the result, and keep them if their score is the best."""
    step, validation = progress.step, task.validate()
    metrics = validation.metrics
    record = BestRecord(step, validation.score, is_initial)
    update_best_weights(run.best_weights_path, record, task.save_weights)
    progress.history.append(
        {"step": step} | {f"val_{name}": value for name, value in metrics.items()}
    )
    writer.write_scalars(step, "validation", metrics)
    writer.write_images(step, validation.images)
    summary = ", ".join(f"{name} {value:.4f}" for name, value in metrics.items())
    _print_message(f"step {step}: {summary}")


class _RunCallback(keras.callbacks.Callback):
    """Sets the learning rate, reports progress, writes checkpoints and stops training."""

    def __init__(
        self,
        task: TrainingTask,
        optimizer_config: OptimizerConfig,
        limits: RunLimits,
        run: Run,
        progress: Progress,
        loader: BatchLoader,
        writer: SummaryWriter,
    ) -> None:
        super().__init__()
        self.task, self.optimizer_config, self.limits = task, optimizer_config, limits
        self.run, self.progress, self.loader, self.writer = run, progress, loader, writer
        self.progress_bar = tqdm(
            total=1.0,
            initial=limits.get_completed_fraction(progress),
            bar_format="{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}",
            smoothing=0.05,
            mininterval=2,
        )
        self.last_checkpoint_seconds = progress.seconds
        self.start_time = self.step_start_time = time.monotonic() - progress.seconds
        # (seconds, completed fraction) after the first step, which includes compilation.
        self.first_step_progress: tuple[float, float] | None = None
        self.has_printed_estimate = False

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        fraction = self.limits.get_completed_fraction(self.progress)
        self.model.optimizer.learning_rate = self.optimizer_config.get_learning_rate(fraction)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        progress, limits = self.progress, self.limits
        self.loader.finish_step(self.step_start_time if self.first_step_progress else None)
        progress.step += 1
        progress.seconds = devices.average_over_hosts(time.monotonic() - self.start_time)
        fraction = min(limits.get_completed_fraction(progress), 1)
        losses = {name: float(logs[name]) for name in self.task.loss_model.loss_names}
        if not math.isfinite(sum(losses.values())):
            raise RunError(f"the loss is not finite at step {progress.step}: lower --rate")
        self.progress_bar.set_postfix({"step": str(progress.step), **losses}, refresh=False)
        self.progress_bar.update(fraction - self.progress_bar.n)
        self.print_time_estimate(fraction)
        is_checkpoint_due = (
            fraction >= 1
            or progress.step in limits.snapshot_steps
            or progress.seconds - self.last_checkpoint_seconds >= 60 * limits.checkpoint_minutes
        )
        if is_checkpoint_due or batch == LOG_INTERVAL_STEPS - 1:
            learning_rate = self.optimizer_config.get_learning_rate(fraction)
            row = {"step": progress.step, "seconds": round(progress.seconds), "rate": learning_rate}
            progress.history.append(row | losses)
            self.writer.write_scalars(progress.step, "loss", losses)
            self.writer.write_scalars(progress.step, "optimizer", {"learning_rate": learning_rate})
        if is_checkpoint_due:
            self.save_checkpoint()
        self.model.stop_training = fraction >= 1
        self.step_start_time = time.monotonic()

    def on_train_end(self, logs: Any = None) -> None:
        if self.loader.stats.image_count:
            _print_message(self.loader.stats.format_summary())

    def print_time_estimate(self, fraction: float) -> None:
        self.first_step_progress = self.first_step_progress or (self.progress.seconds, fraction)
        first_seconds, first_fraction = self.first_step_progress
        elapsed_seconds = self.progress.seconds - first_seconds
        if not self.has_printed_estimate and elapsed_seconds > ESTIMATE_DELAY_SECONDS:
            minutes = elapsed_seconds / max(fraction - first_fraction, 1e-9) * (1 - fraction) / 60
            is_short = minutes < MAX_ESTIMATE_MINUTES
            duration = f"{math.ceil(minutes)} min" if is_short else f"{minutes / 60:.0f} hours"
            _print_message(f"Estimated time remaining: {duration}.")
            self.has_printed_estimate = True

    def save_checkpoint(self) -> None:
        step = self.progress.step
        # Under JAX, accessing `self.model` copies the training state back into the layers.
        variables = self.model.get_checkpoint_variables()
        self.task.save_weights(self.run.weights_path)
        if step in self.limits.snapshot_steps:
            shutil.copy(self.run.weights_path, self.run.get_snapshot_path(step))
        _validate_weights(self.task, self.run, self.progress, self.writer, is_initial=False)
        self.run.save_checkpoint(variables, self.progress)
        self.run.plot_history(self.progress.history)
        self.last_checkpoint_seconds = self.progress.seconds


def train_model(
    task: TrainingTask,
    optimizer_config: OptimizerConfig,
    limits: RunLimits,
    run: Run,
    start_step: int = 0,
    worker_count: int = 0,
) -> Progress:
    """Train until a limit is reached, and return the final progress.

    Args:
        task: The loss, the batches and the validation.
        optimizer_config: The optimizer and its schedule, which is scaled to `limits`.
        limits: The stop and checkpoint conditions.
        run: The output directory. If it has a checkpoint, training resumes from it. Otherwise
            the initial weights are validated before the first step.
        start_step: The first step if there is no checkpoint.
        worker_count: The number of processes that build batches, or 0 for none.

    Raises:
        RunError: The checkpoint is of another network, or the loss is not finite.
    """
    model = TrainingModel(task.loss_model)
    optimizer = build_optimizer(optimizer_config, devices.get_replica_count())
    # XLA cannot compile the cuDNN LSTM, so only JAX, which requires XLA, uses it.
    model.compile(optimizer, jit_compile=keras.backend.backend() == "jax")
    model.optimizer.build(model.trainable_variables)
    progress, is_resumed = Progress(start_step), run.checkpoint_path.exists()
    if is_resumed:
        progress = run.restore_checkpoint(model.get_checkpoint_variables())
    if limits.get_completed_fraction(progress) >= 1:
        task.save_weights(run.weights_path)
        return progress
    with SummaryWriter(run.tensorboard_directory, progress.step + 1 if is_resumed else 0) as writer:
        if not is_resumed:
            _validate_weights(task, run, progress, writer, is_initial=True)
        loader = BatchLoader(task.batch_source, progress.step, worker_count)
        callback = _RunCallback(task, optimizer_config, limits, run, progress, loader, writer)
        with loader, callback.progress_bar:
            model.fit(
                loader.build_dataset(),
                steps_per_epoch=LOG_INTERVAL_STEPS,
                epochs=_UNLIMITED_EPOCHS,
                callbacks=[callback],
                verbose=0,
                shuffle=False,
            )
    if best := load_best_record(run.best_weights_path):
        _print_message(
            f"Best score: {best.score:.4f} at step {best.step}, in {run.best_weights_path}"
        )
    return progress
