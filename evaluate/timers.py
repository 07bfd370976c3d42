"""Time an engine in another process: file by file once it is warm, or as a whole command."""

import multiprocessing
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from evaluate import engines

# The delay before each timed call, in which the previous engine's threads stop spin-waiting.
COOLDOWN_SECONDS = 0.1
_PROCESS_CONTEXT = multiprocessing.get_context("spawn")


@dataclass(frozen=True)
class FileTiming:
    """The time from a file's path to its result, and the part of it that each stage took."""

    seconds: float
    stage_seconds: dict[str, float]


class EngineProcess:
    """The engine `name` in a child process. The models apply to this project's engine."""

    def __init__(self, name: str, detector: Path | None, recognizer: Path | None) -> None:
        self.name = name
        self._connection, child_connection = _PROCESS_CONTEXT.Pipe()
        _PROCESS_CONTEXT.Process(
            target=engines.serve_timed_reads,
            args=(name, child_connection, detector, recognizer),
            daemon=True,
        ).start()
        child_connection.close()

    def time_file(self, path: str) -> FileTiming:
        """Read the file at `path`."""
        time.sleep(COOLDOWN_SECONDS)
        self._connection.send(path)
        return FileTiming(*self._connection.recv())

    def close(self) -> None:
        """End the process."""
        self._connection.send(None)


@dataclass(frozen=True)
class CommandTiming:
    """The time of a whole command, including its start, and the memory of its largest process."""

    seconds: float
    peak_megabytes: float


def time_command(name: str, arguments: Sequence[object]) -> CommandTiming:
    """Run the batch interface of the engine `name` in a new process.

    Raises:
        ChildProcessError: The command failed. The message includes its standard error.
    """
    command = [sys.executable, "-m", engines.__name__, name, *map(str, arguments)]
    start_time = time.perf_counter()
    process = subprocess.run(command, capture_output=True, check=False)
    if process.returncode:
        raise ChildProcessError(f"{name} failed: {process.stderr.decode(errors='replace')}")
    return CommandTiming(time.perf_counter() - start_time, float(process.stdout.splitlines()[-1]))
