"""Score the whole pipeline on annotated images of general text."""

import argparse
import re
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import numpy as np
from tqdm import tqdm

from crnn_tf.recognizer import Recognizer
from ctpn_tf.detector import Detector
from datasets.annotations.loader import load_annotated_pages
from evaluate.cli import exit_on_input_error
from evaluate.metrics import AccuracyCounter
from license_ocr import Page, Reader
from ocr_core.samples import TextBox

_WORD = re.compile("[a-z]{4,}")


def _count_words(text: str) -> Counter[str]:
    return Counter(_WORD.findall(text.lower()))


@dataclass
class SceneScores:
    """Counts that are accumulated over images. Only transcribed boxes are scored.

    Attributes:
        lines: The boxes that a line of the result matches, one to one, at an IoU over 0.5.
        word_count: The number of words of four or more Latin letters.
        read_word_count: Those that are whole words of the page's text, ignoring case.
        seconds: The time of each image.
    """

    lines: AccuracyCounter = field(default_factory=AccuracyCounter)
    word_count: int = 0
    read_word_count: int = 0
    seconds: list[float] = field(default_factory=list)

    def add(self, boxes: Sequence[TextBox], page: Page) -> None:
        """Score `page` against its annotated `boxes`."""
        boxes = [box for box in boxes if box.text and not box.ignore]
        self.lines.add_hits(boxes, [np.array(line.box, np.float32) for line in page.lines])
        expected_words = _count_words(" ".join(box.text for box in boxes))
        self.word_count += expected_words.total()
        self.read_word_count += (expected_words & _count_words(page.text)).total()


def score_scenes(reader: Reader, directory: Path, limit: int | None = None) -> SceneScores:
    """Score `reader` on the images in `directory`, or on `limit` evenly spaced ones.

    Raises:
        DatasetError: An annotation is invalid.
        ImageError: An image cannot be decoded.
    """
    samples, scores = load_annotated_pages(directory), SceneScores()
    count = min(limit or len(samples), len(samples))
    for index in tqdm(range(count), disable=None, leave=False):
        sample, start_time = samples[index * len(samples) // count], time.perf_counter()
        page = reader.read(sample.path)[0]
        scores.seconds.append(time.perf_counter() - start_time)
        scores.add(sample.boxes, page)
    return scores


def _format_counts(correct_count: int, total_count: int) -> str:
    rate = f" {correct_count / total_count:.1%}" if total_count else ""
    return f"{correct_count}/{total_count}{rate}"


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m evaluate.scenes", description=__doc__)
    parser.add_argument(
        "directories", nargs="+", type=Path, metavar="DIR", help="images with line or word boxes"
    )
    parser.add_argument("--limit", type=int, metavar="N", help="images per directory")
    parser.add_argument("--detector", type=Path, help="replaces the general detector only")
    parser.add_argument("--recognizer", type=Path, help="replaces the general recognizer only")
    args = parser.parse_args(argv)
    if args.limit is not None and args.limit < 1:
        parser.error(f"--limit must be positive, got {args.limit}")
    with exit_on_input_error(parser):
        reader = Reader()
        if args.detector:
            reader.models.general_detector = Detector.open(args.detector)
        if args.recognizer:
            reader.models.general_recognizer = Recognizer.open(args.recognizer)
        for directory in args.directories:
            scores = score_scenes(reader, directory, args.limit)
            print(
                f"{directory}: lines found {_format_counts(*scores.lines.get_counts())}, "
                f"words read {_format_counts(scores.read_word_count, scores.word_count)}, "
                f"median {1000 * median(scores.seconds):.0f} ms"
            )


if __name__ == "__main__":
    main()
