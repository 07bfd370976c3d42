"""Measure the batches per second that a trainer's loader builds, by number of workers."""

import argparse
import sys
import time
from collections.abc import Sequence

from ocr_core.runners import get_usable_core_count
from training import cli, detector, recognizer
from training.config_file import load_settings
from training.loop.workers import BATCHES_PER_WORKER, BatchSource
from training.recipes import DETECTOR_RECIPES, RECOGNIZER_RECIPES


def measure_batches_per_second(source: BatchSource, worker_count: int, seconds: float) -> float:
    """Consume batches without training, and return their rate.

    Args:
        source: Maps a step to its batch.
        worker_count: The number of worker processes, or 0 to build batches in this process.
        seconds: The duration of the measurement, and of the warmup that precedes it. The warmup
            starts the workers and fills their caches.
    """
    # Workers import this module, and must not import Keras.
    from training.loop.loader import BatchLoader

    with BatchLoader(source, 0, worker_count) as loader:

        def measure_interval() -> float:
            batch_count, start_time = 0, time.monotonic()
            min_batch_count = BATCHES_PER_WORKER * max(worker_count, 1)
            while batch_count < min_batch_count or time.monotonic() - start_time < seconds:
                loader.load_next_batch()
                loader.finish_step(None)
                batch_count += 1
            return batch_count / (time.monotonic() - start_time)

        measure_interval()
        return measure_interval()


def _build_source(network: str, args: argparse.Namespace, worker_count: int) -> BatchSource:
    real_pages, _ = cli.load_annotated_pages(args)
    if network == "detector":
        recipe = cli.load_recipe(DETECTOR_RECIPES, args)
        return detector.build_batch_source(args, recipe, real_pages, worker_count)
    return recognizer.build_batch_source(
        args, cli.load_recipe(RECOGNIZER_RECIPES, args), real_pages
    )


def main(argv: Sequence[str] | None = None) -> None:
    argv = sys.argv[1:] if argv is None else argv
    trainers = {"detector": detector, "recognizer": recognizer}
    network_parser = argparse.ArgumentParser(description=__doc__)
    network_parser.add_argument("network", choices=trainers, help="add --help for its options")
    network = network_parser.parse_args(argv[:1]).network
    parser = trainers[network].build_parser(str(__doc__))
    parser.prog += f" {network}"
    parser.add_argument(
        "--workers",
        type=cli.parse_worker_count,
        nargs="+",
        default=[0, 1, 2, 4],
        metavar="N",
        help="the worker counts to measure; default: 0 1 2 4",
    )
    parser.add_argument(
        "--seconds",
        type=cli.require_positive(float),
        default=15.0,
        help="the duration of each measurement, and of its warmup; default: 15",
    )
    args = parser.parse_args(argv[1:])
    with cli.exit_on_input_error(parser):
        args.settings = load_settings(args.config) if args.config else {}
        cli.log_message(f"Measuring {args.recipe} on {get_usable_core_count()} cores")
        for index, worker_count in enumerate(args.workers):
            source = _build_source(network, args, worker_count)
            rate = measure_batches_per_second(source, worker_count, args.seconds)
            if index == 0:
                print("| Workers | Batches per second |\n|---|---|")
            print(f"| {worker_count} | {rate:.2f} |", flush=True)


if __name__ == "__main__":
    main()
