"""A persistent thread pool in which the calling thread is one of the workers."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice


@cache
def _get_executor(worker_count: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(worker_count, "license-ocr")


# A forked child has none of the workers, so an inherited queue would only grow.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_get_executor.cache_clear)


class Task[Result]:
    """A call that runs once: in a worker, or else in the thread that asks for its result.

    A thread never waits for a queued call, so tasks may start other tasks without deadlock.
    """

    def __init__(self, function: Callable[[], Result], future: Future[Result]) -> None:
        self._function, self._future = function, future

    def run_if_queued(self) -> None:
        """Run the call in this thread, unless it has already started."""
        if self._future.cancel():
            result = self._function()
            self._future = Future()
            self._future.set_result(result)

    def get_result(self) -> Result:
        """Return the call's result, or raise its exception."""
        self.run_if_queued()
        return self._future.result()


@dataclass(frozen=True)
class TaskPool:
    """Runs calls on `thread_count` threads, including the caller's. Equal pools share workers."""

    thread_count: int = 1

    def start_task[Result](self, function: Callable[[], Result]) -> Task[Result]:
        """Queue `function`. With one thread, it runs when its result is requested."""
        if self.thread_count == 1:
            return Task(function, Future())
        return Task(function, _get_executor(self.thread_count - 1).submit(function))

    def prefetch_first[Item](self, items: Iterator[Item]) -> Iterator[Item]:
        """Return the same `items`, and queue the computation of the first one."""
        task = self.start_task(lambda: list(islice(items, 1)))

        def generate_items() -> Iterator[Item]:
            yield from task.get_result()
            yield from items

        return generate_items()

    def map_items[Item, Result](
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> list[Result]:
        """Return `function` of each of `items`. Calls overlap with the iteration of `items`."""
        if self.thread_count == 1:
            return list(map(function, items))
        tasks = [self.start_task(partial(function, item)) for item in items]
        for task in tasks:
            task.run_if_queued()
        return [task.get_result() for task in tasks]


SERIAL_POOL = TaskPool()
