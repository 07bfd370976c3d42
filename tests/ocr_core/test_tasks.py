import subprocess
import sys
import threading

import pytest

from ocr_core.tasks import TaskPool

TIMEOUT_SECONDS = 30


def test_one_thread_runs_every_call_in_the_caller():
    pool = TaskPool(1)
    assert pool.start_task(threading.get_ident).get_result() == threading.get_ident()
    assert set(pool.map_items(lambda _: threading.get_ident(), range(9))) == {threading.get_ident()}


def test_caller_and_workers_run_concurrently():
    barrier = threading.Barrier(3, timeout=TIMEOUT_SECONDS)
    thread_ids = TaskPool(3).map_items(lambda _: (barrier.wait(), threading.get_ident())[1], "abc")
    assert len(set(thread_ids)) == 3 and threading.get_ident() in thread_ids


@pytest.mark.parametrize("thread_count", [1, 2, 4])
def test_nested_calls_run_once_and_keep_their_order(thread_count):
    pool, calls = TaskPool(thread_count), []

    def record_call(item):
        calls.append(item)
        return item

    rows = [[(row, column) for column in range(5)] for row in range(20)]
    assert pool.map_items(lambda row: pool.map_items(record_call, row), rows) == rows
    assert sorted(calls) == [item for row in rows for item in row]


@pytest.mark.parametrize("thread_count", [1, 2])
def test_exception_reaches_the_caller(thread_count):
    with pytest.raises(ZeroDivisionError):
        TaskPool(thread_count).start_task(lambda: 1 / 0).get_result()
    with pytest.raises(ZeroDivisionError):
        TaskPool(thread_count).map_items(lambda item: 1 / item, [1, 0, 2])


def test_prefetch_computes_only_the_first_item_in_advance():
    has_started, generated = threading.Event(), []

    def generate_items():
        for item in range(3):
            generated.append(item)
            has_started.set()
            yield item

    items = TaskPool(2).prefetch_first(generate_items())
    assert has_started.wait(TIMEOUT_SECONDS)
    assert (next(items), generated) == (0, [0])
    assert list(items) == [1, 2]
    assert list(TaskPool(2).prefetch_first(iter(()))) == []


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")
def test_forked_child_gets_its_own_workers():
    script = f"""
import os, threading
from ocr_core.tasks import TaskPool

def run_in_worker():
    event = threading.Event()
    TaskPool(2).start_task(event.set)
    return event.wait({TIMEOUT_SECONDS})

assert run_in_worker()
if os.fork() == 0:
    os._exit(0 if run_in_worker() else 1)
assert os.wait()[1] == 0
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
