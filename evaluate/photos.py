"""Score a labelled directory under simulated phone-photo distortions."""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random

from tqdm import tqdm

from datasets.annotations.loader import load_ground_truth
from evaluate.cli import exit_on_input_error
from evaluate.distortions import DISTORTIONS, UNDISTORTED
from evaluate.intervals import Sample
from evaluate.records import MetricsRecord
from evaluate.score import Scores
from license_ocr import Page, Reader
from license_ocr.ocr.images import load_image


def _judge_orientation(pages: Mapping[str, Page], name: str) -> tuple[int, int]:
    """Return the (correct, total) orientations of the copy `name` among a page's `pages`."""
    if (degrees := DISTORTIONS[name].rotation_degrees) is None:
        return 0, 0
    return int(pages[name].rotation == (pages[UNDISTORTED].rotation + degrees) % 360), 1


def score_distortions(
    reader: Reader, records: Mapping[Path, MetricsRecord], names: Sequence[str] = tuple(DISTORTIONS)
) -> dict[str, MetricsRecord]:
    """Score `reader` on distorted copies of pages.

    Args:
        reader: The reader to score.
        records: The rows of fields.jsonl by image path. A row may be empty.
        names: Keys of DISTORTIONS, which must include UNDISTORTED.

    Returns:
        By distortion name, the (correct, total) counts `key_fields`, `unflagged` and `upright`,
        and `upright_by_page`. An orientation is correct if it is consistent with that of the
        undistorted page.
    """
    scores = {name: Scores() for name in names}
    orientations: dict[str, list[tuple[int, int]]] = {name: [] for name in names}
    for path, record in tqdm(records.items(), disable=None, leave=False):
        image, rng = load_image(path), Random(path.name)
        pages = {name: reader.read(DISTORTIONS[name].apply(rng, image))[0] for name in names}
        for name, page in pages.items():
            scores[name].add(path, record, [], page)
            orientations[name].append(_judge_orientation(pages, name))
    return {
        name: {key: scores[name].to_dict()[key] for key in ("key_fields", "unflagged")}
        | {
            "upright": Sample.from_pages(orientations[name]).counts,
            "upright_by_page": orientations[name],
        }
        for name in names
    }


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m evaluate.photos", description=__doc__)
    parser.add_argument("directory", type=Path, help="images with a fields.jsonl")
    parser.add_argument("--detector", type=Path)
    parser.add_argument("--recognizer", type=Path)
    args = parser.parse_args(argv)
    with exit_on_input_error(parser):
        records = load_ground_truth(args.directory)
        results = score_distortions(Reader(args.detector, args.recognizer), records)
    print(f"{'distortion':12}{'key fields':>12}{'unflagged':>12}{'upright':>12}")
    for name, scores in results.items():
        counts = (scores[key] for key in ("key_fields", "unflagged", "upright"))
        cells = (f"{correct}/{total}" if total else "" for correct, total in counts)
        print(f"{name:12}" + "".join(f"{cell:>12}" for cell in cells))


if __name__ == "__main__":
    main()
