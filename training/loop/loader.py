"""Supply batches to the training loop, and measure how long it waits for them."""

import itertools
import threading
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import keras

from ocr_core.config import Tensor
from ocr_core.samples import Batch
from training.loop.workers import BatchSource, TimedBatch, WorkerPool, build_timed_batch

PREFETCH_BATCH_COUNT = 4


@dataclass
class ThroughputStats:
    """Totals over the recorded training steps."""

    image_count: int = 0
    step_seconds: float = 0.0
    # The part of `step_seconds` before the step's batch was ready.
    wait_seconds: float = 0.0
    batch_cpu_seconds: float = 0.0

    def add_step(self, timed_batch: TimedBatch, start_time: float, end_time: float) -> None:
        """Record the step that consumed `timed_batch`. The times are from `time.monotonic`."""
        self.image_count += len(timed_batch.batch["image"])
        self.step_seconds += end_time - start_time
        self.wait_seconds += max(timed_batch.ready_time - start_time, 0)
        self.batch_cpu_seconds += timed_batch.cpu_seconds

    def format_summary(self) -> str:
        return (
            f"{self.image_count / self.step_seconds:.1f} images per second. Building batches used "
            f"{self.batch_cpu_seconds / self.step_seconds:.0%} of a core, and training waited for "
            f"them {self.wait_seconds / self.step_seconds:.0%} of the time."
        )


class BatchLoader:
    """A context manager that loads the batches from `start_step` in order.

    If the source raises inside a tf.data pipeline, TensorFlow wraps the exception. Leaving the
    context raises the original.

    Args:
        source: Maps a step to its batch. It must be picklable if `worker_count` is above 0.
        start_step: The first step.
        worker_count: The number of worker processes, or 0 to build batches in this process.
    """

    def __init__(self, source: BatchSource, start_step: int, worker_count: int) -> None:
        self.stats = ThroughputStats()
        self._example_batch = source(start_step)
        self._timed_batches: Iterator[TimedBatch]
        if worker_count:
            batch_bytes = sum(array.nbytes for array in self._example_batch.values())
            self._timed_batches = WorkerPool(source, start_step, worker_count, batch_bytes)
        else:
            steps = itertools.count(start_step)
            self._timed_batches = (build_timed_batch(source, step) for step in steps)
        # Batches that were handed to the backend, and whose steps have not ended.
        self._in_flight: deque[TimedBatch] = deque()
        self._lock = threading.Lock()
        self._is_closed = False
        self._source_error: Exception | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, error: BaseException | None, traceback: object) -> None:
        with self._lock:
            self._is_closed = True
            if isinstance(self._timed_batches, WorkerPool):
                self._timed_batches.close()
        if isinstance(error, Exception) and self._source_error:
            raise self._source_error

    def load_next_batch(self) -> Batch:
        """Return the batch of the next step."""
        with self._lock:
            # The prefetch thread of tf.data keeps calling after training has ended or failed.
            if self._is_closed or self._source_error:
                return self._example_batch
            try:
                timed_batch = next(self._timed_batches)
            except Exception as error:
                self._source_error = error
                raise
            self._in_flight.append(timed_batch)
            return timed_batch.batch

    def finish_step(self, start_time: float | None) -> None:
        """Release the oldest batch, and add its step to `stats` unless `start_time` is None."""
        timed_batch = self._in_flight.popleft()
        if start_time is not None:
            self.stats.add_step(timed_batch, start_time, time.monotonic())

    def build_dataset(self) -> Any:
        """Return the input of `keras.Model.fit`: a tf.data.Dataset, or else a generator."""
        if keras.backend.backend() != "tensorflow":
            return ((self.load_next_batch(),) for _ in itertools.count())
        import tensorflow as tf

        example = self._example_batch

        def load_tensors(_: Tensor) -> dict[str, Tensor]:
            dtypes = [array.dtype for array in example.values()]
            tensors = tf.numpy_function(lambda: list(self.load_next_batch().values()), [], dtypes)
            batch = dict(zip(example, tensors, strict=True))
            for name, array in example.items():
                # Only the last axis of images and anchor arrays has a constant size.
                last_size = array.shape[-1] if array.ndim >= 4 else None
                batch[name] = tf.ensure_shape(batch[name], [None] * (array.ndim - 1) + [last_size])
            return batch

        return tf.data.Dataset.range(2**62).map(load_tensors).prefetch(PREFETCH_BATCH_COUNT)
