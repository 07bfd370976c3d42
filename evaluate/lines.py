"""Score the reading of annotated lines, each given to the reader as a crop."""

import argparse
import importlib
import time
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tqdm import tqdm

from crnn_tf.decoding import decode_beam_search, decode_greedy
from crnn_tf.recognizer import Recognizer
from datasets.annotations.loader import DatasetError, load_annotated_pages
from datasets.annotations.real_lines import crop_lines
from evaluate.cli import exit_on_input_error
from evaluate.contrast import ENHANCEMENTS, EnhancingRecognizer
from evaluate.line_errors import classify_errors
from evaluate.metrics import compute_line_accuracy
from evaluate.records import MetricsRecord
from license_ocr import Reader
from license_ocr.models import DEFAULT_RECOGNIZER
from license_ocr.ocr.general_recognition import GeneralLineRecognizer
from license_ocr.ocr.images import load_image
from license_ocr.ocr.recognition import recognize_images
from license_ocr.schema.parsers import restore_punctuation
from ocr_core.cropping import crop_line
from ocr_core.geometry import measure_line
from ocr_core.samples import Array


@dataclass(frozen=True)
class ReadingOptions:
    """Departures from the command line's reading of a crop.

    Attributes:
        recognizer_path: Replaces the general recognizer.
        is_greedy: Omit the word model.
        normalizes_polarity: If False, light text is not inverted.
        rereads_stretched: If False, a weak line is not read again at other widths.
        enhancement: A key of `ENHANCEMENTS`, to apply to each line before it is recognized.
        is_whole_line: Recognize each whole crop as one upright line, without the detector.
    """

    recognizer_path: Path | None = None
    is_greedy: bool = False
    normalizes_polarity: bool = True
    rereads_stretched: bool = True
    enhancement: str | None = None
    is_whole_line: bool = False


class CropReader:
    """Reads RGB line crops as the command line does, apart from `options`.

    Raises:
        ModelError: A model cannot be loaded.
    """

    def __init__(self, options: ReadingOptions) -> None:
        self._reader, self._is_whole_line = Reader(), options.is_whole_line
        models = self._reader.models
        if options.recognizer_path:
            models.general_recognizer = Recognizer.open(options.recognizer_path)
        engine = self._reader.general_engine
        recognizer = engine.recognizer
        assert isinstance(recognizer, GeneralLineRecognizer)
        if options.is_greedy:
            recognizer = replace(recognizer, word_model_weight=0)
        if not options.normalizes_polarity:
            recognizer = replace(recognizer, normalizes_polarity=False)
        if not options.rereads_stretched:
            recognizer = replace(recognizer, rereads_stretched=False)
        if options.enhancement:
            enhancing = EnhancingRecognizer(
                recognizer.recognizer, ENHANCEMENTS[options.enhancement]
            )
            recognizer = replace(recognizer, recognizer=enhancing)
        self._reader.general_engine = replace(engine, recognizer=recognizer)

    def read_text(self, crop: Array) -> str:
        """Return all text of `crop`."""
        if not self._is_whole_line:
            return self._reader.read(crop)[0].text
        engine = self._reader.general_engine
        (frames,) = recognize_images(engine.recognizer, [crop], engine.channel)
        return restore_punctuation(decode_greedy(frames).text)


def _normalize_line(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).split())


def _load_crops(directory: Path) -> Iterator[tuple[Array, str]]:
    """Yield the RGB image and the text of each transcribed line."""
    for page in load_annotated_pages(directory):
        image = load_image(page.path)
        for box in page.boxes:
            if page.is_line:
                yield image, box.text
            elif box.text.strip() and not box.ignore:
                height = max(round(measure_line(box.points)[1]), 1)
                yield crop_line(image, box.points, height), box.text


def score_crops(reader: CropReader, directory: Path) -> MetricsRecord:
    """Score `reader` on the transcribed lines in `directory`, after NFKC and without white space.

    Returns:
        The line `count`, the fractions of correct `lines` and `characters`, and the numbers of
        character `errors` by kind.

    Raises:
        DatasetError: An annotation is invalid, or no line is transcribed.
        ImageError: An image cannot be decoded.
    """
    expected, predicted = [], []
    for crop, text in tqdm(_load_crops(directory), disable=None, leave=False):
        expected.append(_normalize_line(text))
        predicted.append(_normalize_line(reader.read_text(crop)))
    if not expected:
        raise DatasetError(f"{directory} contains no transcribed line")
    errors = sum(map(classify_errors, expected, predicted, strict=True), Counter[str]())
    accuracy = compute_line_accuracy(expected, predicted)
    return {"count": len(expected), **accuracy, "errors": dict(errors.most_common())}


def score_recognizer(recognizer: Recognizer, directory: Path) -> MetricsRecord:
    """Score `recognizer` on the transcribed lines in `directory`.

    Returns:
        The line `count`, the mean `ms` per line, and the accuracy of `greedy` and `beam` decoding.

    Raises:
        DatasetError: An annotation is invalid, or no line is transcribed.
    """
    if not (lines := crop_lines(load_annotated_pages(directory))[0]):
        raise DatasetError(f"{directory} contains no transcribed line")
    images = [line.to_sample(recognizer.config.height).image for line in lines]
    expected, start_time = [line.text for line in lines], time.perf_counter()
    outputs = recognizer.recognize_lines(images)
    return {
        "count": len(lines),
        "ms": round(1000 * (time.perf_counter() - start_time) / len(lines), 2),
        "greedy": compute_line_accuracy(
            expected, [decode_greedy(frames).text for frames in outputs]
        ),
        "beam": compute_line_accuracy(
            expected, [decode_beam_search([frames])[0][0] for frames in outputs]
        ),
    }


def count_parameters(weights_path: Path) -> int:
    """Return the parameter count of the recognizer in a .keras file."""
    import keras

    importlib.import_module("crnn_tf.network")  # Registers the custom layers.
    return keras.models.load_model(weights_path).count_params()


def _find_sets(directory: Path) -> list[Path]:
    """Return the subdirectories of `directory` if each has a rec_gt.txt, or else `directory`."""
    children = sorted(directory.glob("[!.]*/"))
    is_collection = children and all((child / "rec_gt.txt").is_file() for child in children)
    return children if is_collection and not (directory / "rec_gt.txt").exists() else [directory]


def _format_accuracy(accuracy: MetricsRecord, count: int) -> str:
    return f"{accuracy['lines']:.1%} of {count} lines, {accuracy['characters']:.1%} of characters"


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m evaluate.lines", description=__doc__)
    parser.add_argument(
        "directory",
        type=Path,
        help="crops with a rec_gt.txt, a directory of such sets, or annotated pages",
    )
    parser.add_argument("--recognizer", type=Path, help="replaces the general recognizer")
    parser.add_argument("--greedy", action="store_true", help="omit the word model")
    parser.add_argument("--no-polarity", action="store_true", help="do not invert light text")
    parser.add_argument("--no-stretch", action="store_true", help="read each line at one width")
    parser.add_argument("--contrast", choices=ENHANCEMENTS, help="enhance each line first")
    parser.add_argument(
        "--whole-line",
        action="store_true",
        help="recognize each whole crop as one upright line, without the detector",
    )
    parser.add_argument("--errors", action="store_true", help="count character errors by kind")
    parser.add_argument(
        "--license-recognizer",
        action="store_true",
        help="score only the license recognizer, or --recognizer in its place: on the red "
        "channel, with greedy decoding and with beam search",
    )
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    parser = _build_parser()
    args = parser.parse_args(argv)
    options = ReadingOptions(
        recognizer_path=args.recognizer,
        is_greedy=args.greedy,
        normalizes_polarity=not args.no_polarity,
        rereads_stretched=not args.no_stretch,
        enhancement=args.contrast,
        is_whole_line=args.whole_line,
    )
    if args.license_recognizer and (args.errors or options != ReadingOptions(args.recognizer)):
        parser.error("--license-recognizer takes no option other than --recognizer")
    with exit_on_input_error(parser):
        if args.license_recognizer:
            recognizer = Recognizer.open(args.recognizer or DEFAULT_RECOGNIZER)
            result = score_recognizer(recognizer, args.directory)
            for decoder in ("greedy", "beam"):
                print(f"{decoder:8} {_format_accuracy(result[decoder], result['count'])}")
            return
        reader = CropReader(options)
        for directory in _find_sets(args.directory):
            result = score_crops(reader, directory)
            print(f"{directory}: {_format_accuracy(result, result['count'])}", flush=True)
            if args.errors:
                for kind, count in result["errors"].items():
                    print(f"{count:8} {kind}")


if __name__ == "__main__":
    main()
