"""Count the licenses with a QR code, a seal, an emblem and the warning screen_photo."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from random import Random

from tqdm import tqdm

from datasets.annotations.loader import load_ground_truth
from datasets.augment.screen import photograph_screen
from evaluate.cli import exit_on_input_error
from license_ocr import Page, Reader
from license_ocr.ocr.images import load_image
from license_ocr.schema.issues import PageWarning

_MAX_LISTED_FILE_COUNT = 12


def get_marks(page: Page) -> dict[str, bool]:
    """Return whether `page` has each mark."""
    return {
        "qr_code": page.qr_code is not None,
        "has_seal": bool(page.has_seal),
        "has_emblem": bool(page.has_emblem),
        "screen_photo": PageWarning.SCREEN_PHOTO in page.warnings,
    }


def format_mark(mark: str, results: dict[str, bool]) -> str:
    """Return the count of a mark's `results` by file name, and list the rarer outcome's files."""
    count = sum(results.values())
    is_rare = count < len(results) / 2
    names = [name for name, result in results.items() if result == is_rare]
    line = f"{mark:14}{count:4}/{len(results)}"
    if 0 < len(names) <= _MAX_LISTED_FILE_COUNT:
        line += f"  {'only' if is_rare else 'all but'} {' '.join(names)}"
    return line


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m evaluate.marks", description=__doc__)
    parser.add_argument("directory", type=Path, help="images with a fields.jsonl")
    parser.add_argument(
        "--screen", action="store_true", help="read simulated photos of the images on a screen"
    )
    args = parser.parse_args(argv)
    results: dict[str, dict[str, bool]] = {}
    with exit_on_input_error(parser):
        reader = Reader()
        for path in tqdm(load_ground_truth(args.directory), disable=None, leave=False):
            source = photograph_screen(Random(path.name), load_image(path)) if args.screen else path
            for mark, result in get_marks(reader.read(source)[0]).items():
                results.setdefault(mark, {})[str(path.relative_to(args.directory))] = result
    for mark, mark_results in results.items():
        print(format_mark(mark, mark_results))


if __name__ == "__main__":
    main()
