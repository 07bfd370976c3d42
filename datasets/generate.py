"""Write generated license pages, with their boxes (Label.txt) and fields (fields.jsonl).

Every entity is fictitious, the emblem is a placeholder, and each license is marked 样本.
"""

import argparse
import hashlib
import json
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image
from tqdm import tqdm

from datasets.augment.camera import simulate_capture
from datasets.input_files import DatasetError
from datasets.pages.documents import render_document
from datasets.pages.layouts import LAYOUTS, get_variants
from datasets.pages.license_page import GeneratedPage, render_license
from datasets.rendering import overlays
from datasets.rendering.canvas import composite_mask
from datasets.rendering.fonts import FontCollection, sample_key
from datasets.text.corpus import Corpus
from datasets.text.entities import generate_entity
from ocr_core.files import write_atomically
from ocr_core.runners import get_usable_core_count
from ocr_core.samples import Array

# The landscape form is the most common in use, and the rarest among annotated pages.
LAYOUT_WEIGHTS = {
    "landscape-duplicate": 28, "landscape-original": 18, "landscape-electronic": 8,
    "portrait-duplicate": 15, "portrait-original": 10, "portrait-electronic": 2,
    "old-original": 8, "old-duplicate": 4, "document": 7,
}  # fmt: skip
JPEG_QUALITY = 88
# Starting a worker process pays off only with this many pages.
MIN_PAGES_PER_WORKER = 40
# The limit of ProcessPoolExecutor on Windows.
MAX_WORKERS = 61
MIN_LONG_SIDE_PIXELS, MAX_LONG_SIDE_PIXELS = 64, 10000
CACHE_DIRECTORY = Path("runs/pages")

_SPECIMEN_MARK_COLOR = (220, 40, 40)


@dataclass(frozen=True)
class GenerationOptions:
    """The options that, with a page's index, determine the page.

    Attributes:
        seed: The random seed.
        font_directory: A directory of additional fonts.
        corpus_directory: A directory of corpus files.
        layouts: Keys of `LAYOUT_WEIGHTS` to cycle through; empty to sample by weight.
        long_side: The long side of each page in pixels; None for random sizes.
    """

    seed: int = 0
    font_directory: Path | None = None
    corpus_directory: Path | None = None
    layouts: tuple[str, ...] = ()
    long_side: int | None = None


@cache
def _load_resources(
    font_directory: Path | None, corpus_directory: Path | None
) -> tuple[FontCollection, Corpus]:
    return FontCollection(font_directory), Corpus(corpus_directory)


def _add_specimen_mark(rng: Random, fonts: FontCollection, image: Array) -> None:
    height, width = image.shape[:2]
    x = (0.5 + rng.choice((-1, 1)) * rng.uniform(0.2, 0.36)) * width
    y = rng.uniform(0.1, 0.2) * height
    text_mask = fonts.sample_style(rng, "hei").render_text("样本", em_pixels=120)[0]
    mask = np.zeros((height, width), np.uint8)
    overlays.paste_centered(mask, text_mask, x, y, scale=0.9, degrees=rng.uniform(25, 40))
    composite_mask(image, mask, _SPECIMEN_MARK_COLOR, opacity=0.6)


def generate_page(options: GenerationOptions, index: int) -> GeneratedPage:
    """Return page number `index` as a simulated photo, scan or photocopy."""
    fonts, corpus = _load_resources(options.font_directory, options.corpus_directory)
    rng = Random(f"page {options.seed} {index}")
    layout_name = sample_key(rng, LAYOUT_WEIGHTS)
    if options.layouts:
        layout_name = options.layouts[index % len(options.layouts)]
    if layout_name == "document":
        page = render_document(rng, fonts, corpus)
    else:
        variant = rng.choice(["company"] * 4 + list(get_variants(layout_name)))
        entity = generate_entity(
            rng, corpus, variant.partition("-")[0], LAYOUTS[layout_name].form == "old"
        )
        page = render_license(rng, fonts, entity, layout_name, variant)
        _add_specimen_mark(rng, fonts, page.image)
    return simulate_capture(rng, fonts, page, options.long_side)


def _write_page(options: GenerationOptions, output_directory: Path, index: int) -> dict[str, str]:
    """Write one image, and return its row of each annotation file by file name."""
    page, name = generate_page(options, index), f"images/{index:05}.jpg"
    # Several hosts may write to one cache directory at the same time.
    with write_atomically(output_directory / name) as temporary_path:
        Image.fromarray(page.image).save(temporary_path, quality=JPEG_QUALITY)
    boxes = [
        {
            "transcription": box.text,
            "points": box.points.astype(float).round(1).tolist(),
            "difficult": box.ignore,
            "key_cls": box.key,
        }
        for box in page.boxes
    ]
    record = {"file": name, "layout": page.layout, "fields": page.fields}
    return {
        "fields.jsonl": json.dumps(record, ensure_ascii=False) + "\n",
        "Label.txt": f"{name}\t{json.dumps(boxes, ensure_ascii=False)}\n",
    }


def write_pages(
    options: GenerationOptions,
    output_directory: Path,
    page_count: int,
    max_workers: int | None = None,
) -> None:
    """Write images, fields.jsonl and then Label.txt, whose presence marks a complete directory.

    Raises:
        DatasetError: A font or corpus file is invalid.
        OSError: An input directory is missing, or `output_directory` is not writable.
    """
    # Invalid resources fail once here, instead of in every worker.
    _load_resources(options.font_directory, options.corpus_directory)
    (output_directory / "images").mkdir(parents=True, exist_ok=True)
    write_page, indices = partial(_write_page, options, output_directory), range(page_count)
    worker_count = min(
        max_workers or get_usable_core_count(), 1 + page_count // MIN_PAGES_PER_WORKER, MAX_WORKERS
    )
    # Forking is unsafe once a trainer has started TensorFlow's threads.
    with ProcessPoolExecutor(worker_count, get_context("spawn")) as pool:
        map_pages = partial(pool.map, chunksize=4) if worker_count > 1 else map
        rows = list(
            tqdm(map_pages(write_page, indices), "Generating pages", page_count, mininterval=2)
        )
    for name in ("fields.jsonl", "Label.txt"):
        with write_atomically(output_directory / name) as temporary_path:
            temporary_path.write_text("".join(row[name] for row in rows), "utf-8")


def get_cached_pages(options: GenerationOptions, page_count: int) -> Path:
    """Return a directory of generated pages under `CACHE_DIRECTORY`, writing it if absent.

    The cache key covers the arguments, this package's source, and the input files' sizes.
    """
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))]
    inputs = [
        (str(path), path.stat().st_size)
        for directory in (options.font_directory, options.corpus_directory)
        if directory
        for path in sorted(directory.rglob("*"))
    ]
    digest = hashlib.sha256(repr((options, page_count, inputs, sources)).encode()).hexdigest()
    output_directory = CACHE_DIRECTORY / digest[:12]
    if not (output_directory / "Label.txt").exists():
        write_pages(options, output_directory, page_count)
    return output_directory


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m datasets.generate", description=__doc__)
    parser.add_argument("output_directory", type=Path, help="a new or empty directory")
    parser.add_argument("--pages", type=int, default=100, help="default: 100")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--fonts", type=Path, metavar="DIR", help="additional fonts")
    parser.add_argument("--corpus", type=Path, metavar="DIR", help="additional text")
    parser.add_argument(
        "--layouts",
        nargs="+",
        choices=LAYOUT_WEIGHTS,
        default=[],
        metavar="NAME",
        help=", ".join(LAYOUT_WEIGHTS),
    )
    parser.add_argument("--long-side", type=int, metavar="PIXELS", help="default: random")
    parser.add_argument("--workers", type=int, help="default: every core")
    args = parser.parse_args(argv)
    for flag, value in (("--pages", args.pages), ("--workers", args.workers)):
        if value is not None and value < 1:
            parser.error(f"{flag} must be at least 1, got {value}")
    if (
        args.long_side is not None
        and not MIN_LONG_SIDE_PIXELS <= args.long_side <= MAX_LONG_SIDE_PIXELS
    ):
        parser.error(
            f"--long-side must be from {MIN_LONG_SIDE_PIXELS} to {MAX_LONG_SIDE_PIXELS}, "
            f"got {args.long_side}"
        )
    options = GenerationOptions(
        args.seed, args.fonts, args.corpus, tuple(args.layouts), args.long_side
    )
    try:
        if args.output_directory.exists() and any(args.output_directory.iterdir()):
            parser.error(f"{args.output_directory} is not empty")
        write_pages(options, args.output_directory, args.pages, args.workers)
    except (DatasetError, OSError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
