"""Admission control and round-robin scheduling of requests on a fixed number of CPU slots."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from werkzeug.exceptions import ClientDisconnected, ServiceUnavailable

DISCONNECT_POLL_SECONDS = 0.2
RETRY_AFTER_SECONDS = 1


class Scheduler:
    """A bounded FIFO queue whose first `slot_count` requests may run.

    Args:
        slot_count: Number of requests that run concurrently.
        queue_size: Number of additional requests that may wait for a slot.
    """

    def __init__(self, slot_count: int, queue_size: int) -> None:
        self._slot_count = slot_count
        self._capacity = slot_count + queue_size
        self._tickets: list[object] = []
        self._condition = threading.Condition()

    @property
    def request_count(self) -> int:
        """Number of running and waiting requests."""
        with self._condition:
            return len(self._tickets)

    @contextmanager
    def acquire_slot(self, is_disconnected: Callable[[], bool]) -> Iterator[Callable[[], None]]:
        """Wait for a CPU slot and hold it until the block exits.

        Args:
            is_disconnected: Returns True once the request's client has disconnected.

        Yields:
            A function that moves the request to the back of the queue and waits for a slot again.

        Raises:
            ServiceUnavailable: The queue is full.
            ClientDisconnected: The client disconnected. The yielded function raises it too.
        """
        ticket = object()
        with self._condition:
            if len(self._tickets) >= self._capacity:
                raise ServiceUnavailable(
                    "the queue is full: try again shortly", retry_after=RETRY_AFTER_SECONDS
                )
            self._tickets.append(ticket)
        try:
            self._wait_for_slot(ticket, is_disconnected)
            yield partial(self._yield_slot, ticket, is_disconnected)
        finally:
            with self._condition:
                self._tickets.remove(ticket)
                self._condition.notify_all()

    def _yield_slot(self, ticket: object, is_disconnected: Callable[[], bool]) -> None:
        with self._condition:
            self._tickets.remove(ticket)
            self._tickets.append(ticket)
            self._condition.notify_all()
        self._wait_for_slot(ticket, is_disconnected)

    def _wait_for_slot(self, ticket: object, is_disconnected: Callable[[], bool]) -> None:
        with self._condition:
            while not is_disconnected():
                if ticket in self._tickets[: self._slot_count]:
                    return
                self._condition.wait(DISCONNECT_POLL_SECONDS)
        raise ClientDisconnected("the client closed the connection before the response")
