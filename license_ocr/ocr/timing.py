"""Measurement of the time that each stage of the pipeline takes."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import StrEnum


class Stage(StrEnum):
    """A part of the pipeline. The value is its name in benchmark reports."""

    DECODING = "decode the file"
    RESAMPLING = "scale the page"
    DETECTION = "CTPN"
    JOINING = "join proposals"
    RECOGNITION = "crop lines, and CRNN"
    EXTRACTION = "extract fields"
    VALIDATION = "validate fields"
    OTHER = "other"


class _StageTimer:
    """Attributes elapsed time to the innermost active stage."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._stage = Stage.OTHER
        self._start_time = time.perf_counter()

    def switch_stage(self, stage: Stage) -> Stage:
        """Start timing `stage` and return the stage that it interrupts."""
        now, previous_stage = time.perf_counter(), self._stage
        self.seconds[previous_stage.value] += now - self._start_time
        self._stage, self._start_time = stage, now
        return previous_stage


# A context variable, because one Reader may serve several threads.
_active_timer: ContextVar[_StageTimer | None] = ContextVar("active_timer", default=None)


@contextmanager
def record_stage_times() -> Iterator[dict[str, float]]:
    """Yield a dict that receives the seconds per `Stage` that this thread spends in the block.

    The time of a nested stage is not counted in the enclosing one.
    """
    timer = _StageTimer()
    with _active_timer.set(timer):
        try:
            yield timer.seconds
        finally:
            timer.switch_stage(Stage.OTHER)


@contextmanager
def time_stage(stage: Stage) -> Iterator[None]:
    """Attribute a block or a decorated function to `stage`, if times are being recorded."""
    if (timer := _active_timer.get()) is None:
        yield
        return
    previous_stage = timer.switch_stage(stage)
    try:
        yield
    finally:
        timer.switch_stage(previous_stage)
