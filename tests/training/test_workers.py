import pickle
import subprocess
import sys
from contextlib import closing
from itertools import islice
from multiprocessing.shared_memory import SharedMemory

import numpy as np
import pytest
from batch_sources import build_growing_batch, exit_process
from helpers import ROOT, start_process

from crnn_tf.inputs import LineBatchSource
from ctpn_tf.inputs import PageBatchSource
from datasets.annotations.loader import load_annotated_pages
from datasets.annotations.real_lines import RealLineSampler, crop_lines
from datasets.augment.detector import DetectionSampler
from datasets.lines.printed import LineGenerator
from training.loop import workers
from training.loop.workers import WorkerError, WorkerPool
from training.recipes import DETECTOR_RECIPES, RECOGNIZER_RECIPES
from training.recognizer import MixedLineSource

START_POOL = """
import sys
sys.path.append("tests")
from batch_sources import build_growing_batch
from training.loop.workers import WorkerPool

pool = WorkerPool(build_growing_batch, 0, 1, 64)
next(pool)
print("ready", flush=True)
input()
"""


def assert_pool_matches_source(source, worker_count, batch_count):
    batch_bytes = sum(array.nbytes for array in source(5).values())
    with closing(WorkerPool(source, 5, worker_count, batch_bytes)) as pool:
        timed_batches = list(islice(pool, batch_count))
    for step, timed_batch in enumerate(timed_batches, 5):
        np.testing.assert_equal(timed_batch.batch, source(step))


@pytest.mark.parametrize("shared_memory_fraction", [0.5, 0])
def test_batches_are_ordered_whether_or_not_they_fit_shared_memory(
    monkeypatch, shared_memory_fraction
):
    monkeypatch.setattr(workers, "MAX_SHARED_MEMORY_FRACTION", shared_memory_fraction)
    assert_pool_matches_source(build_growing_batch, worker_count=2, batch_count=30)


def test_arrays_travel_in_shared_memory_which_is_released(monkeypatch):
    buffers, payload_sizes, loads = [], [], pickle.loads

    def record_buffer(**options):
        buffers.append(SharedMemory(**options))
        return buffers[-1]

    def record_payload(payload, **options):
        payload_sizes.append(len(payload))
        return loads(payload, **options)

    monkeypatch.setattr(workers, "SharedMemory", record_buffer)
    monkeypatch.setattr(pickle, "loads", record_payload)
    with closing(WorkerPool(build_growing_batch, 1000, 1, 10**6)) as pool:
        assert next(pool).batch["image"].nbytes > 100 * max(payload_sizes)
    assert len(buffers) == workers.BATCHES_PER_WORKER
    for buffer in buffers:
        with pytest.raises(FileNotFoundError):
            SharedMemory(buffer.name)


def test_detector_batches_are_identical_in_workers():
    recipe = DETECTOR_RECIPES["lite"]
    sample_source = DetectionSampler(
        [(load_annotated_pages(ROOT / "datasets/samples"), 1)], 640, recipe.augmentation
    )
    source = PageBatchSource(recipe.model_config, recipe.matching, sample_source, 4)
    assert_pool_matches_source(source, worker_count=2, batch_count=6)


def test_recognizer_batches_are_identical_in_workers(fonts, corpus):
    config = RECOGNIZER_RECIPES["lite"].model_config
    lines, backgrounds = crop_lines(load_annotated_pages(ROOT / "datasets/samples")[:1])
    generator = LineGenerator(fonts, corpus, config.charset, config.height, backgrounds)
    line_source = MixedLineSource(
        RealLineSampler(lines, config.height, config.frame_width), generator, 0.5
    )
    source = LineBatchSource(config, line_source, 3840, 10)
    assert_pool_matches_source(source, worker_count=2, batch_count=6)


def test_terminated_worker_is_reported():
    with closing(WorkerPool(exit_process, 0, 1, 64)) as pool:
        with pytest.raises(WorkerError, match="lower --workers"):
            next(pool)


def test_workers_exit_when_trainer_is_killed():
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": ROOT}
    with start_process(sys.executable, "-c", START_POOL, **options) as process:
        assert process.stdout.readline().strip() == b"ready"
        process.kill()
        # The worker inherited the pipe, which therefore reaches its end only after it exits.
        assert process.communicate(timeout=60)[0] == b""
