import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import wait_until
from werkzeug.exceptions import ClientDisconnected, ServiceUnavailable

from license_ocr.web.scheduler import Scheduler


def is_never_disconnected():
    return False


def run_steps(scheduler, name, step_count, log, is_disconnected=is_never_disconnected):
    with scheduler.acquire_slot(is_disconnected) as yield_slot:
        for index in range(step_count):
            if index:
                yield_slot()
            log.append(name)


def test_requests_run_in_round_robin_order():
    scheduler, log, futures = Scheduler(slot_count=1, queue_size=3), [], []
    with ThreadPoolExecutor(3) as pool, scheduler.acquire_slot(is_never_disconnected):
        for name, step_count in (("a", 4), ("b", 1), ("c", 2)):
            futures.append(pool.submit(run_steps, scheduler, name, step_count, log))
            wait_until(lambda: scheduler.request_count == 1 + len(futures))
        assert not log
    assert "".join(log) == "abcacaa"
    assert scheduler.request_count == 0


def test_slots_run_concurrently_and_a_full_queue_is_refused():
    scheduler, log = Scheduler(slot_count=2, queue_size=0), []
    with scheduler.acquire_slot(is_never_disconnected):
        with scheduler.acquire_slot(is_never_disconnected), pytest.raises(ServiceUnavailable):
            run_steps(scheduler, "refused", 1, log)
        run_steps(scheduler, "admitted", 1, log)
    assert log == ["admitted"]


def test_a_disconnected_request_leaves_the_queue_without_running():
    scheduler, log, disconnected = Scheduler(slot_count=1, queue_size=1), [], threading.Event()
    with ThreadPoolExecutor(1) as pool, scheduler.acquire_slot(is_never_disconnected):
        future = pool.submit(run_steps, scheduler, "a", 1, log, disconnected.is_set)
        wait_until(lambda: scheduler.request_count == 2)
        disconnected.set()
        assert isinstance(future.exception(30), ClientDisconnected)
        assert scheduler.request_count == 1
    assert not log


def test_a_running_request_stops_at_its_next_yield():
    scheduler, log = Scheduler(slot_count=1, queue_size=0), []
    with pytest.raises(ClientDisconnected):
        run_steps(scheduler, "a", 10, log, lambda: len(log) == 3)
    assert (len(log), scheduler.request_count) == (3, 0)
