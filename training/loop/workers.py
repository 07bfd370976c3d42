"""Build batches in worker processes, and return their arrays through shared memory.

This module must not import Keras, because every worker imports it.
"""

import math
import multiprocessing
import os
import pickle
import shutil
import signal
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from multiprocessing.shared_memory import SharedMemory
from pathlib import Path

import cv2

from ocr_core.samples import Batch

# Maps a step to its batch. It must be picklable, and must not depend on earlier calls.
BatchSource = Callable[[int], Batch]

SHARED_MEMORY_DIRECTORY = Path("/dev/shm")
# Writing past the capacity of /dev/shm raises SIGBUS, so at most this fraction of it is reserved.
MAX_SHARED_MEMORY_FRACTION = 0.5
BATCHES_PER_WORKER = 2
# A buffer has this many times the size of the first batch, because batch sizes vary.
BUFFER_SIZE_FACTOR = 2

_worker_source: BatchSource


class WorkerError(RuntimeError):
    """A worker process terminated abruptly."""


@dataclass(frozen=True)
class TimedBatch:
    """A batch, the CPU time that building it took, and the `time.monotonic` of its completion."""

    batch: Batch
    cpu_seconds: float
    ready_time: float


def build_timed_batch(source: BatchSource, step: int) -> TimedBatch:
    """Return the batch of `step` with its timings."""
    start_seconds = time.thread_time()
    batch = source(step)
    return TimedBatch(batch, time.thread_time() - start_seconds, time.monotonic())


def _initialize_worker(pickled_source: bytes) -> None:
    global _worker_source
    # The parent handles Ctrl-C, and shuts the pool down.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    cv2.setNumThreads(1)
    _worker_source = pickle.loads(pickled_source)


def _exit_with_parent() -> None:
    """Without this, the workers of a killed trainer would block on their queue forever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _serialize_batch(step: int, buffer_name: str | None) -> tuple[bytes, list[slice]]:
    """Return the pickled TimedBatch of `step`, and the slices of the buffer that hold its arrays.

    An array that does not fit the shared buffer stays in the pickle.
    """
    timed_batch = build_timed_batch(_worker_source, step)
    if buffer_name is None:
        return pickle.dumps(timed_batch, protocol=5), []
    memory = SharedMemory(buffer_name, track=False)
    slices: list[slice] = []

    def store_array(array: pickle.PickleBuffer) -> bool:
        content = array.raw()
        start = slices[-1].stop if slices else 0
        is_in_band = start + content.nbytes > memory.size
        if not is_in_band:
            slices.append(slice(start, start + content.nbytes))
            _get_view(memory)[slices[-1]] = content
        return is_in_band

    try:
        return pickle.dumps(timed_batch, protocol=5, buffer_callback=store_array), slices
    finally:
        memory.close()


def _get_view(memory: SharedMemory) -> memoryview:
    assert memory.buf is not None, "the buffer is closed"
    return memory.buf


def _allocate_buffers(buffer_count: int, size: int) -> list[SharedMemory | None]:
    """Return `buffer_count` entries, of which those beyond the available shared memory are None."""
    available_bytes = math.inf
    if SHARED_MEMORY_DIRECTORY.is_dir():
        free_bytes = shutil.disk_usage(SHARED_MEMORY_DIRECTORY).free
        available_bytes = free_bytes * MAX_SHARED_MEMORY_FRACTION
    return [
        SharedMemory(create=True, size=size) if (index + 1) * size <= available_bytes else None
        for index in range(buffer_count)
    ]


class WorkerPool:
    """An infinite iterator over the TimedBatch of each step from `start_step`, in order.

    Args:
        source: Each worker receives a pickled copy.
        start_step: The first step.
        worker_count: The number of processes.
        batch_bytes: The total size of a typical batch's arrays.
    """

    def __init__(
        self, source: BatchSource, start_step: int, worker_count: int, batch_bytes: int
    ) -> None:
        # Forking is unsafe once TensorFlow or JAX has started its threads.
        context = multiprocessing.get_context("spawn")
        self._executor = ProcessPoolExecutor(
            worker_count, context, _initialize_worker, (pickle.dumps(source),)
        )
        self._buffers = _allocate_buffers(
            BATCHES_PER_WORKER * worker_count, BUFFER_SIZE_FACTOR * batch_bytes
        )
        self._next_step = start_step
        self._pending: deque[tuple[Future[tuple[bytes, list[slice]]], SharedMemory | None]] = (
            deque()
        )

    def _submit_next_step(self, memory: SharedMemory | None) -> None:
        buffer_name = memory.name if memory else None
        future = self._executor.submit(_serialize_batch, self._next_step, buffer_name)
        self._pending.append((future, memory))
        self._next_step += 1

    def __iter__(self) -> WorkerPool:
        return self

    def __next__(self) -> TimedBatch:
        try:
            if not self._pending:
                for memory in self._buffers:
                    self._submit_next_step(memory)
            future, memory = self._pending.popleft()
            payload, slices = future.result()
            # The arrays are copied, so that the buffer can be reused at once.
            arrays = [bytearray(_get_view(memory)[part]) for part in slices] if memory else []
            self._submit_next_step(memory)
        except BrokenProcessPool as error:
            raise WorkerError(
                "a batch worker was terminated, possibly for lack of memory: lower --workers"
            ) from error
        timed_batch: TimedBatch = pickle.loads(payload, buffers=arrays)
        return timed_batch

    def close(self) -> None:
        """Stop the workers and release the shared memory."""
        self._executor.shutdown(cancel_futures=True)
        for memory in filter(None, self._buffers):
            memory.close()
            memory.unlink()
