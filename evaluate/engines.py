"""The OCR engines that the benchmarks run, each in its own process so that memory is separate.

`python -m evaluate.engines NAME ARGUMENT...` runs an engine's batch interface, and prints the peak
memory of its largest process in MB.
"""

import math
import sys
import time
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

PROJECT_ENGINE = "license-ocr"
# The module that each peer engine needs, by the engine's name.
PEER_MODULES = {"rapidocr": "rapidocr", "faster-paddle tiny": "faster_paddle"}

# Reads the file at a path and returns the seconds per stage, if it measures them.
type TimedRead = Callable[[str], dict[str, float]]


def _load_faster_paddle() -> Any:
    from faster_paddle import OcrEngine

    return OcrEngine(model_size="tiny")


def load_peer(name: str) -> Callable[[str], Sequence[str]]:
    """Load the engine `name` of `PEER_MODULES`, as a function from an image path to its lines of text."""
    if name == "rapidocr":
        from rapidocr import RapidOCR

        rapid_ocr = RapidOCR(params={"Global.log_level": "error"})
        return lambda path: getattr(rapid_ocr(path), "txts", None) or ()
    engine = _load_faster_paddle()
    return lambda path: [
        line["text"] for line in engine.ocr(Path(path).read_bytes())["bounds"].values()
    ]


def _load_timed_engine(name: str, detector: Path | None, recognizer: Path | None) -> TimedRead:
    if name != PROJECT_ENGINE:
        read_lines = load_peer(name)

        def read_with_peer(path: str) -> dict[str, float]:
            read_lines(path)
            return {}

        return read_with_peer

    # Imported here, so that a peer's process does not load this project's libraries.
    from license_ocr import Reader
    from license_ocr.ocr.timing import record_stage_times

    reader = Reader(detector, recognizer)

    def read_with_reader(path: str) -> dict[str, float]:
        with record_stage_times() as stage_seconds:
            reader.read(path)
        return dict(stage_seconds)

    return read_with_reader


def _run_batch(name: str, arguments: Sequence[str]) -> None:
    """Run the batch interface of `name`. `arguments` are paths, and for this project options too."""
    if name == PROJECT_ENGINE:
        from license_ocr.cli import main

        if exit_code := main(arguments):
            raise SystemExit(f"{PROJECT_ENGINE} exited with code {exit_code}")
    elif name == "rapidocr":
        list(map(load_peer(name), arguments))
    else:
        _load_faster_paddle().ocr_batch([Path(path).read_bytes() for path in arguments])


def _get_peak_megabytes() -> float:
    """Return the peak resident memory of this process or of a finished child. NaN on Windows."""
    if sys.platform == "win32":
        return math.nan
    from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage

    children_peak = getrusage(RUSAGE_CHILDREN).ru_maxrss
    if sys.platform == "darwin":
        return max(getrusage(RUSAGE_SELF).ru_maxrss, children_peak) / 2**20
    # On Linux, getrusage includes the parent's peak.
    own_peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    return max(own_peak, children_peak) / 2**10


def serve_timed_reads(
    name: str, pipe: Connection, detector: Path | None, recognizer: Path | None
) -> None:
    """Read each path from `pipe` with the engine `name`, until an empty one.

    Each reply is the total seconds and the seconds per stage.
    """
    read = _load_timed_engine(name, detector, recognizer)
    while path := pipe.recv():
        start_time = time.perf_counter()
        stage_seconds = read(path)
        pipe.send((time.perf_counter() - start_time, stage_seconds))


if __name__ == "__main__":
    _run_batch(sys.argv[1], sys.argv[2:])
    print(_get_peak_megabytes())
