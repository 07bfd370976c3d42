import itertools

import pytest
from batch_sources import build_growing_batch
from helpers import ROOT

from training import benchmark


def test_rate_excludes_the_warmup(monkeypatch):
    steps = []

    def build_batch(step):
        steps.append(step)
        return build_growing_batch(step)

    def get_time():
        """The loader's example batch and the first two steps take 10 seconds each, others 0.25."""
        return sum(itertools.islice(itertools.chain([10] * 3, itertools.repeat(0.25)), len(steps)))

    monkeypatch.setattr(benchmark, "time", type("Clock", (), {"monotonic": get_time}))
    assert benchmark.measure_batches_per_second(build_batch, 0, seconds=2) == 4


@pytest.mark.parametrize(
    ("options", "worker_counts"),
    [
        (
            ["detector", "--recipe", "lite", "--pages", "0", "--data", f"{ROOT}/datasets/samples"],
            "01",
        ),
        (["recognizer", "--batch-pixels", "960"], "0"),
    ],
)
def test_command_prints_one_row_per_worker_count(capsys, options, worker_counts):
    benchmark.main([*options, "--seconds", "0.001", "--workers", *worker_counts])
    rows = [row.split("|")[1:3] for row in capsys.readouterr().out.splitlines()[2:]]
    assert [count.strip() for count, _ in rows] == list(worker_counts)
    assert all(float(rate) > 0 for _, rate in rows)
