"""Load-test the service on 127.0.0.1 and the command line, and print a Markdown table."""

import argparse
import itertools
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from functools import partial
from http import HTTPStatus
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

import numpy as np

from evaluate import engines, workloads
from evaluate.cli import exit_on_input_error
from evaluate.report.markdown import format_table

MEMORY_SAMPLE_INTERVAL_SECONDS = 0.5
_HOST = "127.0.0.1"
_BOUNDARY = "license-ocr-load-boundary"
# The HTTP status and the first page's fields.
type _Response = tuple[int, object]


@contextmanager
def _start_server() -> Iterator[tuple[int, int]]:
    """Run the service in a child process, and yield its process ID and port."""
    command = [sys.executable, "-m", "license_ocr.web.server", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            message = server.stderr.readline().strip()
            if not message.startswith("Listening on "):
                raise ChildProcessError(f"the service did not start: {message}")
            yield server.pid, int(message.rpartition(":")[2])
        finally:
            server.terminate()


def _get_resident_megabytes(pid: int) -> int:
    """Return the resident memory of the largest of the process `pid` and its children."""
    table = subprocess.check_output(["ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "rss="])
    rows = (map(int, line.split()) for line in table.splitlines())
    return max((size for *pids, size in rows if pid in pids), default=0) // 1024


def _sample_memory(pid: int, run_workload: Callable[[], object]) -> str:
    """Call `run_workload`, and format the peak memory of `pid` in each quarter of that time."""
    samples = [_get_resident_megabytes(pid)]
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(run_workload)
        while wait([future], MEMORY_SAMPLE_INTERVAL_SECONDS).not_done:
            samples.append(_get_resident_megabytes(pid))
    future.result()
    peaks = (str(quarter.max()) for quarter in np.array_split(samples, 4) if quarter.size)
    return f"{', '.join(peaks)} MB"


def _post_file(port: int, path: str) -> _Response:
    header = f'--{_BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
    body = header.encode() + Path(path).read_bytes() + f"\r\n--{_BOUNDARY}--\r\n".encode()
    with closing(HTTPConnection(_HOST, port)) as connection:
        connection.request(
            "POST", "/api/ocr", body, {"Content-Type": f"multipart/form-data; boundary={_BOUNDARY}"}
        )
        response = connection.getresponse()
        return response.status, json.loads(response.read()).get("fields")


def _post_concurrently(port: int, paths: Iterable[str], client_count: int) -> list[_Response]:
    with ThreadPoolExecutor(client_count) as pool:
        return list(pool.map(partial(_post_file, port), paths, buffersize=2 * client_count))


def _measure_service(
    port: int, paths: Sequence[str], client_count: int, duration_seconds: float
) -> Iterator[tuple[str, str]]:
    expected, latencies = [], []
    for path in paths:
        start_time = time.monotonic()
        expected.append(_post_file(port, path))
        latencies.append(time.monotonic() - start_time)
    yield "Service: median, one client", f"{median(latencies) * 1000:.0f} ms"
    start_time = time.monotonic()
    repeated_paths = itertools.takewhile(
        lambda _: time.monotonic() < start_time + duration_seconds, itertools.cycle(paths)
    )
    responses = _post_concurrently(port, repeated_paths, client_count)
    rate = len(responses) / (time.monotonic() - start_time)
    yield f"Service: {client_count} clients", f"{rate:.1f} files/s"
    match_count = sum(
        response == expected[index % len(paths)] for index, response in enumerate(responses)
    )
    yield "Service: responses equal to one client's", f"{match_count} of {len(responses)}"


def _measure_service_memory(pid: int, port: int, paths: Sequence[str], client_count: int) -> str:
    def post_files() -> None:
        statuses = {status for status, _ in _post_concurrently(port, paths, client_count)}
        if statuses != {HTTPStatus.OK}:
            raise ChildProcessError(f"the service responded with the statuses {statuses}")

    return _sample_memory(pid, post_files)


def _measure_batch_memory(directory: Path) -> str:
    command = [sys.executable, "-m", engines.__name__, engines.PROJECT_ENGINE, str(directory)]
    command += ["--output", str(directory / "results.jsonl")]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        memory = _sample_memory(process.pid, process.wait)
    if process.returncode:
        raise ChildProcessError(f"the command exited with code {process.returncode}")
    return memory


def _measure_rows(paths: Sequence[str], args: argparse.Namespace) -> Iterator[tuple[str, str]]:
    with _start_server() as (pid, port), tempfile.TemporaryDirectory() as directory:
        yield from _measure_service(port, paths, args.clients, args.seconds)
        if args.count:
            files = workloads.write_varied_images(paths, Path(directory), args.count, args.interval)
            memory = _measure_service_memory(pid, port, files, args.clients)
            yield f"Service: memory by quarter of {args.count:,} requests", memory
            memory = _measure_batch_memory(Path(directory))
            yield f"Command: memory by quarter of {args.count:,} files", memory


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m evaluate.load", description=__doc__)
    add_argument = parser.add_argument
    add_argument("paths", nargs="+", help="images of licenses, or directories")
    add_argument("--clients", type=int, default=16, help="default: %(default)s")
    add_argument(
        "--seconds", type=float, default=10, help="of concurrent load; default: %(default)s"
    )
    add_argument(
        "--count", type=int, default=0, metavar="N", help="also sample memory over N varied images"
    )
    add_argument(
        "--interval",
        type=int,
        default=10,
        metavar="N",
        help="one in N of those is a whole license, and the others are excerpts; default: %(default)s",
    )
    args = parser.parse_args(argv)
    for name in ("clients", "seconds", "interval"):
        if not getattr(args, name) > 0:
            parser.error(f"--{name} must be positive, got {getattr(args, name)}")
    if args.count < 0:
        parser.error(f"--count must not be negative, got {args.count}")
    with exit_on_input_error(parser):
        if not (paths := workloads.find_images(list(map(Path, args.paths)))):
            parser.error(f"no image files in {', '.join(args.paths)}")
        header = [f"On {len(paths)} licenses", engines.PROJECT_ENGINE]
        print(format_table(header, _measure_rows(paths, args)))


if __name__ == "__main__":
    main()
