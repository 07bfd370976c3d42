import numpy as np
import pytest
from batch_sources import build_growing_batch

from crnn_tf.inputs import LabelLengthError
from training.loop.loader import BatchLoader, ThroughputStats
from training.loop.workers import TimedBatch


def test_summary_reports_throughput_and_wait_time():
    stats, batch = ThroughputStats(), {"image": np.zeros(12)}
    stats.add_step(TimedBatch(batch, cpu_seconds=1, ready_time=3), start_time=0, end_time=4)
    stats.add_step(TimedBatch(batch, cpu_seconds=0.5, ready_time=4.5), start_time=6, end_time=8)
    assert stats.format_summary() == (
        "4.0 images per second. Building batches used 25% of a core, and training waited for them "
        "50% of the time."
    )


@pytest.mark.parametrize("worker_count", [0, 1])
def test_dataset_yields_steps_in_order(worker_count):
    with BatchLoader(build_growing_batch, 5, worker_count) as loader:
        steps = [int(batch["image"][0, 0]) for batch in loader.build_dataset().take(10)]
    assert steps == list(range(5, 15))


def test_source_error_is_raised_unwrapped():
    def build_batch(step):
        if step == 2:
            raise LabelLengthError("step 2")
        return build_growing_batch(step)

    with pytest.raises(LabelLengthError, match="step 2"), BatchLoader(build_batch, 0, 0) as loader:
        list(loader.build_dataset().take(5))
