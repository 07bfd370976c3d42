"""Benchmark license-ocr and its peers on the same files, and print a Markdown table."""

import argparse
import importlib.util
import math
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median

import numpy as np
from tqdm import tqdm

from evaluate import engines, workloads
from evaluate.cli import exit_on_input_error
from evaluate.report.markdown import format_table
from evaluate.timers import EngineProcess, FileTiming, time_command

# An engine that takes seconds per file reads only this many, evenly spaced.
MAX_FILE_COUNTS = {"rapidocr": 12}
STARTUP_FILE_COUNT = 3
TFLITE_FILE_COUNT = 8

# A description, and one cell for each engine that it applies to. This project's is the first.
type _Row = list[str]


def _sample_evenly(paths: Sequence[str], max_count: int) -> Sequence[str]:
    return paths[:: math.ceil(len(paths) / max_count)]


def _select_files(name: str, paths: Sequence[str]) -> Sequence[str]:
    return _sample_evenly(paths, MAX_FILE_COUNTS.get(name, len(paths)))


def _format_latency_row(
    description: str, timings: Sequence[Sequence[FileTiming]], percentile: int = 50
) -> _Row:
    seconds = ([timing.seconds for timing in engine_timings] for engine_timings in timings)
    return [description, *(f"{1000 * np.percentile(row, percentile):,.0f} ms" for row in seconds)]


@dataclass(frozen=True)
class _Benchmark:
    """The engines `names` on the licenses `paths`. The models apply to this project's engine."""

    names: Sequence[str]
    paths: Sequence[str]
    detector: Path | None = None
    recognizer: Path | None = None

    def time_files(self, paths: Sequence[str]) -> list[list[FileTiming]]:
        """Return each warmed-up engine's timings. The engines alternate on each file."""
        timings: list[list[FileTiming]] = [[] for _ in self.names]
        with ExitStack() as stack:
            processes = [
                stack.enter_context(closing(EngineProcess(name, self.detector, self.recognizer)))
                for name in self.names
            ]
            for process in processes:
                process.time_file(paths[-1])
            for path in tqdm(paths, disable=None, leave=False):
                for process, engine_timings in zip(processes, timings, strict=True):
                    if path in _select_files(process.name, paths):
                        engine_timings.append(process.time_file(path))
        return timings

    def measure_latency(self) -> Iterator[_Row]:
        timings = self.time_files(self.paths)
        yield _format_latency_row("License, median", timings)
        yield _format_latency_row("License, 95th percentile", timings, 95)
        page_stages = [timing.stage_seconds for timing in timings[0]]
        for stage in dict.fromkeys(stage for stages in page_stages for stage in stages):
            seconds = fmean(stages.get(stage, 0) for stages in page_stages)
            yield [f"Stage mean: {stage}", f"{1000 * seconds:.1f} ms"]

    def measure_batch(self, directory: Path) -> Iterator[_Row]:
        rates, peaks = [], []
        for name in self.names:
            files = _select_files(name, self.paths)
            options = ["--output", directory / "results.jsonl"] * (name == engines.PROJECT_ENGINE)
            timing = time_command(name, [*files, *options])
            rates.append(f"{len(files) / timing.seconds:.1f} files/s")
            peaks.append(f"{timing.peak_megabytes:,.0f} MB")
        yield ["A directory, with startup", *rates]
        yield ["Peak memory on that directory", *peaks]

    def measure_startup(self) -> _Row:
        files = _sample_evenly(self.paths, STARTUP_FILE_COUNT)
        seconds = ([time_command(name, [path]).seconds for path in files] for name in self.names)
        return ["One license in a new process", *(f"{median(row):.2f} s" for row in seconds)]


def _measure_command(description: str, arguments: Sequence[object]) -> _Row:
    timing = time_command(engines.PROJECT_ENGINE, arguments)
    return [description, f"{timing.seconds:.2f} s, {timing.peak_megabytes:,.0f} MB"]


def _measure_tflite(paths: Sequence[str], detector: Path, recognizer: Path) -> Iterator[_Row]:
    benchmark = _Benchmark([engines.PROJECT_ENGINE], paths, detector, recognizer)
    timings = benchmark.time_files(_sample_evenly(paths, TFLITE_FILE_COUNT))
    yield _format_latency_row("TFLite: license, median", timings)
    arguments = [paths[0], "--detector", detector, "--recognizer", recognizer]
    yield _measure_command("TFLite: one license in a new process", arguments)


def _measure_rows(
    benchmark: _Benchmark, args: argparse.Namespace, directory: Path
) -> Iterator[_Row]:
    if not args.folder:
        yield from benchmark.measure_latency()
    if args.folder or args.all:
        yield from benchmark.measure_batch(directory)
    if args.all:
        yield benchmark.measure_startup()
        text_paths = workloads.find_images(args.text) or workloads.write_text_pages(directory)
        yield _format_latency_row("General text, median", benchmark.time_files(text_paths))
        textless_paths = workloads.find_images(args.no_text) or workloads.write_textless_images(
            directory
        )
        yield _format_latency_row("No text, median", benchmark.time_files(textless_paths))
        for command in workloads.generate_commands(benchmark.paths, text_paths[0], directory):
            yield _measure_command(*command)
    if args.tflite:
        yield from _measure_tflite(benchmark.paths, *args.tflite)


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m evaluate.speed", description=__doc__)
    parser.add_argument(
        "paths",
        nargs="*",
        type=Path,
        default=[Path(__file__).parents[1] / "datasets/samples"],
        help="JPEG and PNG files of licenses, or directories; default: the samples",
    )
    parser.add_argument("--detector", type=Path)
    parser.add_argument("--recognizer", type=Path)
    parser.add_argument("--alone", action="store_true", help="skip the peers")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--folder", action="store_true", help="time the files as one batch, including startup"
    )
    mode.add_argument(
        "--all", action="store_true", help="also time a batch, startup, other images and commands"
    )
    for option, content in (("--text", "general text"), ("--no-text", "no text")):
        parser.add_argument(
            option,
            type=Path,
            action="append",
            default=[],
            metavar="PATH",
            help=f"with --all, images of {content}; default: generated ones",
        )
    parser.add_argument(
        "--tflite",
        nargs=2,
        type=Path,
        metavar=("DETECTOR", "RECOGNIZER"),
        help="also time these TFLite models",
    )
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    parser = _build_parser()
    args = parser.parse_args(argv)
    if (args.folder or args.all) and (args.detector or args.recognizer):
        parser.error("--folder and --all cannot be combined with --detector or --recognizer")
    for inputs in filter(None, (args.paths, args.text, args.no_text)):
        if not workloads.find_images(inputs):
            parser.error(f"no JPEG or PNG files in {', '.join(map(str, inputs))}")
    if missing_paths := [path for path in args.tflite or () if not path.is_file()]:
        parser.error(f"{missing_paths[0]}: no such file")
    names = [engines.PROJECT_ENGINE]
    for name, module_name in () if args.alone else engines.PEER_MODULES.items():
        if importlib.util.find_spec(module_name):
            names.append(name)
        else:
            print(f'skipping {name}: run pip install -e ".[peers]"', file=sys.stderr)
    benchmark = _Benchmark(names, workloads.find_images(args.paths), args.detector, args.recognizer)
    rows = []
    with exit_on_input_error(parser), tempfile.TemporaryDirectory() as directory:
        try:
            for row in _measure_rows(benchmark, args, Path(directory)):
                rows.append(row + [""] * (len(names) + 1 - len(row)))
        except EOFError, ConnectionError:
            parser.exit(1, f"{parser.prog}: an engine process failed; its error is above\n")
        finally:
            print(format_table([f"On {len(benchmark.paths)} licenses", *names], rows))


if __name__ == "__main__":
    main()
