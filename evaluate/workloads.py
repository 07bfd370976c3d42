"""Generated inputs for the benchmarks, and the command lines that are timed on them."""

import csv
import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageOps

from datasets.generate import GenerationOptions, generate_page
from datasets.scenes.pages.backdrops import draw_distractors
from license_ocr import Reader
from license_ocr.batch.writer import ResultWriter
from license_ocr.ocr.images import load_image
from license_ocr.output.file_result import FileResult

GENERAL_IMAGE_COUNT = 5
GENERAL_IMAGE_SIZE_PX = (1600, 1200)
SCREENSHOT_WIDTH_PX, SCREENSHOT_HEIGHTS_PX = 1170, (12_000, 40_000)
PDF_PAGE_COUNT = 20
WORKBOOK_ROW_COUNTS = (20, 2000)
EXPECTED_VALUES = {"name": "样本贸易有限公司", "established": "2013-2-27", "注册资本": "200万"}
# The columns and rows of random colors that are blended into a background.
_BACKGROUND_GRID = (8, 6)
_DISTRACTOR_ROUND_COUNT = 4
# The range of an excerpt's sides, as fractions of the page's.
_EXCERPT_WIDTH_RANGE, _EXCERPT_HEIGHT_RANGE = (0.1, 0.3), (0.015, 0.035)
_IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png")
_PAGE_SCALE_RANGE = (0.7, 1.0)


def find_images(inputs: Sequence[Path]) -> list[str]:
    """Return the JPEG and PNG files among `inputs`, and below those that are directories."""
    return [
        str(path)
        for root in inputs
        for path in (sorted(root.rglob("*")) if root.is_dir() else [root])
        if path.is_file() and path.suffix.lower() in _IMAGE_SUFFIXES
    ]


def _open_image(path: str) -> Image.Image:
    return Image.fromarray(load_image(Path(path)))


def _save_image(image: Image.Image, path: Path) -> str:
    image.save(path, quality=90)
    return str(path)


def write_text_pages(directory: Path) -> list[str]:
    """Write pages of text that are not licenses, and return their paths."""
    options = GenerationOptions(layouts=("document",), long_side=max(GENERAL_IMAGE_SIZE_PX))
    return [
        _save_image(
            Image.fromarray(generate_page(options, index).image), directory / f"text{index}.jpg"
        )
        for index in range(GENERAL_IMAGE_COUNT)
    ]


def write_textless_images(directory: Path) -> list[str]:
    """Write images of shapes on a colored background, and return their paths."""
    rng, paths = Random(0), []
    for index in range(GENERAL_IMAGE_COUNT):
        grid = Image.frombytes(
            "RGB", _BACKGROUND_GRID, rng.randbytes(3 * math.prod(_BACKGROUND_GRID))
        )
        image = np.array(grid.resize(GENERAL_IMAGE_SIZE_PX))
        for _ in range(_DISTRACTOR_ROUND_COUNT):
            draw_distractors(rng, image)
        paths.append(_save_image(Image.fromarray(image), directory / f"shapes{index}.jpg"))
    return paths


def write_varied_images(
    paths: Sequence[str], directory: Path, count: int, page_interval: int
) -> list[str]:
    """Write `count` images of different sizes, and return their paths.

    One in every `page_interval` is one of `paths`, rescaled. The others are small excerpts of it.
    """
    rng, sources, written_paths = Random(0), cycle(paths), []
    for index in range(count):
        if index % page_interval == 0:
            page = _open_image(next(sources))
            image = ImageOps.scale(page, rng.uniform(*_PAGE_SCALE_RANGE), Image.Resampling.BILINEAR)
        else:
            width = page.width * rng.uniform(*_EXCERPT_WIDTH_RANGE) + 1
            height = page.height * rng.uniform(*_EXCERPT_HEIGHT_RANGE) + 1
            left, top = rng.uniform(0, page.width - width), rng.uniform(0, page.height - height)
            image = page.crop((left, top, left + width, top + height))
        written_paths.append(_save_image(image, directory / f"{index:05}.jpg"))
    return written_paths


def _write_screenshot(license_path: str, text_path: str, height: int, path: Path) -> str:
    """Write a column of text pages with a license in its middle."""
    text, page = (
        ImageOps.contain(_open_image(source), (SCREENSHOT_WIDTH_PX, height))
        for source in (text_path, license_path)
    )
    screenshot = Image.new("RGB", (SCREENSHOT_WIDTH_PX, height))
    for top in range(0, height, text.height):
        screenshot.paste(text, (0, top))
    screenshot.paste(page, (0, height // 2))
    return _save_image(screenshot, path)


def _write_expected_file(paths: Sequence[str], path: Path) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["file", *EXPECTED_VALUES])
        writer.writerows([Path(name).absolute(), *EXPECTED_VALUES.values()] for name in paths)
    return path


def _write_workbook(license_path: str, row_count: int, path: Path) -> Path:
    record = Reader().read(license_path)[0].to_dict()
    with closing(ResultWriter("xlsx", "en", path)) as writer:
        for name in (f"{index}.jpg" for index in range(row_count)):
            writer.write(FileResult(name, [record | {"file": name}], [{}]))
        writer.finish()
    return path


def generate_commands(
    paths: Sequence[str], text_path: str, directory: Path
) -> Iterator[tuple[str, list[object]]]:
    """Yield the description and the arguments of each command, after writing its inputs.

    Args:
        paths: Images of licenses.
        text_path: A page of other text.
        directory: Receives the inputs and the outputs.
    """
    output = ["--output", directory / "output.xlsx", "--overwrite"]
    for description, files in (("one license", paths[:1]), (f"{len(paths)} licenses", paths)):
        expected_path = _write_expected_file(files, directory / "expected.csv")
        yield f"Verifying {description}, to XLSX", [*files, "--expected", expected_path, *output]
    for row_count in WORKBOOK_ROW_COUNTS:
        workbook_path = _write_workbook(paths[0], row_count, directory / "edited.xlsx")
        yield f"Importing {row_count:,} rows", ["--import-workbook", workbook_path, *output]
    for height in SCREENSHOT_HEIGHTS_PX:
        screenshot_path = _write_screenshot(paths[0], text_path, height, directory / "long.jpg")
        yield f"A {SCREENSHOT_WIDTH_PX}×{height} screenshot", [screenshot_path]
    first, *others = map(_open_image, islice(cycle(paths), PDF_PAGE_COUNT))
    first.save(directory / "pages.pdf", save_all=True, append_images=others, resolution=200)
    yield f"A {PDF_PAGE_COUNT}-page PDF", [directory / "pages.pdf"]
