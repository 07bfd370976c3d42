"""Annotated photographs, which supply backgrounds and real words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from random import Random

import cv2
import numpy as np

from datasets.input_files import DatasetError
from license_ocr.ocr.images import load_image
from ocr_core.cropping import crop_line
from ocr_core.geometry import get_corners, measure_line
from ocr_core.samples import Array, PageSample, TextBox, build_rectangle
from ocr_core.scaling import resize_image

# Together, these bound the memory of each process.
MAX_PHOTO_SIDE_PIXELS, MAX_CACHED_PHOTOS = 1600, 256
# Each level has half the size of the previous one.
PYRAMID_LEVEL_COUNT = 3
MAX_PATCH_ATTEMPTS = 100

WORD_HEIGHT_PIXELS, MIN_WORD_SIDE_PIXELS = 40, 10
# Margins around a tight box, relative to its height.
WORD_MARGIN_RATIO, LINE_MARGIN_RATIO = 0.1, 0.13
# Two words are on one line within these limits, which are relative to their heights.
MIN_VERTICAL_OVERLAP, MAX_HEIGHT_RATIO, MAX_WORD_GAP = 0.6, 1.9, 1.1


def build_line_polygon(left: float, top: float, right: float, bottom: float) -> Array:
    """Return the polygon of a tight line box, with the margin that the detector learns."""
    margin = LINE_MARGIN_RATIO * (bottom - top) + 0.5
    return build_rectangle(left - margin, top - margin, right + margin, bottom + margin)


def merge_words(word_polygons: Sequence[Array]) -> list[Array]:
    """Return line polygons: axis-aligned word boxes are merged, and other shapes are kept."""
    boxes, other_polygons = [], []
    for points in word_polygons:
        box = [*points.min(0).tolist(), *points.max(0).tolist()]
        if np.array_equal(points, build_rectangle(*box)):
            boxes.append(box)
        else:
            other_polygons.append(get_corners(points))
    lines: list[list[float]] = []
    for left, top, right, bottom in sorted(boxes):
        for line in lines:
            line_left, line_top, line_right, line_bottom = line
            min_height, max_height = sorted((bottom - top, line_bottom - line_top))
            if (
                min(bottom, line_bottom) - max(top, line_top) > MIN_VERTICAL_OVERLAP * min_height
                and max_height < MAX_HEIGHT_RATIO * min_height
                and left - line_right < MAX_WORD_GAP * max_height
            ):
                line[:] = (
                    line_left,
                    min(line_top, top),
                    max(line_right, right),
                    max(line_bottom, bottom),
                )
                break
        else:
            lines.append([left, top, right, bottom])
    return [build_line_polygon(*line) for line in lines] + other_polygons


@dataclass(frozen=True, eq=False)
class PhotoFile:
    """An image file and its boxes. It is hashable, as the key of `load_photo`'s cache."""

    path: Path
    boxes: Sequence[TextBox]


class Photo:
    """A decoded photograph. Its arrays are shared between samples and must not be modified."""

    def __init__(self, photo_file: PhotoFile) -> None:
        image = load_image(photo_file.path)
        self._scale = min(1.0, MAX_PHOTO_SIDE_PIXELS / max(image.shape))
        width, height = (max(1, round(side * self._scale)) for side in image.shape[1::-1])
        self._image, self._boxes = resize_image(image, (width, height)), photo_file.boxes
        word_polygons = [box.points * self._scale for box in self._boxes if not box.ignore]
        self.line_polygons = merge_words(word_polygons)
        self.ignored_regions = [box.points * self._scale for box in self._boxes if box.ignore]
        self._word_crops: dict[int, Array] = {}

    @cached_property
    def color_pyramid(self) -> list[Array]:
        """The RGB image at each level."""
        levels = [self._image]
        while len(levels) < PYRAMID_LEVEL_COUNT:
            levels.append(cv2.pyrDown(levels[-1]))
        return levels

    @cached_property
    def gray_pyramid(self) -> list[tuple[Array, Array]]:
        """The grayscale image, and a mask that is nonzero on annotated text, at each level."""
        image = cv2.cvtColor(self._image, cv2.COLOR_RGB2GRAY)
        text_mask = np.zeros_like(image)
        for box in self._boxes:
            cv2.fillPoly(text_mask, [(box.points * self._scale).astype(np.int32)], 1)
        levels = []
        for level in range(PYRAMID_LEVEL_COUNT):
            size = [max(1, round(side / 2**level)) for side in image.shape[::-1]]
            level_image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
            levels.append((level_image, cv2.resize(text_mask, size, interpolation=cv2.INTER_AREA)))
        return levels

    def get_word_crop(self, box_index: int) -> Array:
        """Return the cached grayscale crop of a box with a margin, `WORD_HEIGHT_PIXELS` high."""
        if box_index not in self._word_crops:
            self._word_crops[box_index] = self._crop_word(self._boxes[box_index])
        return self._word_crops[box_index]

    def _crop_word(self, box: TextBox) -> Array:
        corners = get_corners(box.points) * self._scale
        length, height = measure_line(corners)
        right = (corners[1] - corners[0]) * (height / max(length, 1))
        down = corners[3] - corners[0]
        offsets = np.array([-right - down, right - down, right + down, down - right])
        image = self.gray_pyramid[0][0]
        return crop_line(image, corners + offsets * WORD_MARGIN_RATIO, WORD_HEIGHT_PIXELS)


@lru_cache(MAX_CACHED_PHOTOS)
def load_photo(photo_file: PhotoFile) -> Photo:
    """Return the decoded `photo_file`.

    Raises:
        ImageError: The image cannot be decoded.
    """
    return Photo(photo_file)


class PhotoCollection:
    """Photographs whose text is boxed, word by word. Each is decoded on first use.

    Raises:
        DatasetError: `pages` is empty, or has line crops.
    """

    def __init__(self, pages: Sequence[PageSample]) -> None:
        if not pages or any(page.is_line for page in pages):
            raise DatasetError("the scene generators require annotated photographs, not line crops")
        self._files = [PhotoFile(page.path, page.boxes) for page in pages]
        self._words = [
            (photo_file, index)
            for photo_file in self._files
            for index, box in enumerate(photo_file.boxes)
            if not box.ignore
            and box.text.isascii()
            and box.text.isalnum()
            and min(measure_line(box.points)) * (1 + 2 * WORD_MARGIN_RATIO) >= MIN_WORD_SIDE_PIXELS
        ]

    def sample_photo(self, rng: Random) -> Photo:
        """Return a random photograph."""
        return load_photo(rng.choice(self._files))

    def sample_word(self, rng: Random) -> tuple[Array, str] | None:
        """Return the crop and the text of a word of ASCII letters and digits, if there is any."""
        if not self._words:
            return None
        photo_file, index = rng.choice(self._words)
        return load_photo(photo_file).get_word_crop(index), photo_file.boxes[index].text

    def sample_patch(self, rng: Random, height: int, width: int) -> Array:
        """Return a grayscale float32 patch without annotated text, or a flat one if none is found."""
        for _ in range(MAX_PATCH_ATTEMPTS):
            index, level = divmod(
                rng.randrange(len(self._files) * PYRAMID_LEVEL_COUNT), PYRAMID_LEVEL_COUNT
            )
            image, text_mask = load_photo(self._files[index]).gray_pyramid[level]
            row_count, column_count = min(height, len(image)), min(width, image.shape[1])
            top = rng.randint(0, len(image) - row_count)
            left = rng.randint(0, image.shape[1] - column_count)
            region = np.s_[top : top + row_count, left : left + column_count]
            if not text_mask[region].any():
                return cv2.resize(image[region], (width, height)).astype(np.float32)
        return np.full((height, width), rng.uniform(0, 255), np.float32)
