"""Text lines cropped from annotated pages, and augmented to vary as the detector's boxes do."""

import sys
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from crnn_tf.charset import normalize_text
from crnn_tf.inputs import count_required_frames
from datasets.augment.degradation import (
    add_phone_artifacts,
    adjust_stroke_weight,
    degrade_image,
    sample_smooth_noise,
)
from datasets.input_files import DatasetError
from license_ocr.ocr.images import load_image
from ocr_core.cropping import crop_line
from ocr_core.geometry import get_corners, measure_line
from ocr_core.samples import Array, LineSample, PageSample, TextBox

RED_CHANNEL = 0
# A stored line's height, and the margin of surrounding page that is stored on each side.
LINE_HEIGHT_PIXELS, MARGIN_PIXELS = 40, 12
# Narrower boxes are dropped.
MIN_ASPECT_RATIO = 0.2

# Background patches are sampled only from pages whose short side is longer than this.
MIN_PATCH_PAGE_SIDE_PIXELS = 400
PATCH_HEIGHT_PIXELS, PATCH_WIDTH_PIXELS = 48, 256
PATCH_ATTEMPTS_PER_PAGE = 40
# A patch is blank if its standard deviation is below this fraction of its mean.
MAX_PATCH_VARIATION = 0.1

# Every page repeats the same printed labels, so only every Nth is kept.
LABEL_SAMPLING_INTERVAL = 4
# A line may be compressed by this factor to fit a row.
MAX_COMPRESSION_RATIO = 1.05
# An exponent below 1 favors long lines, which fit few rows.
LENGTH_BIAS_EXPONENT = 0.6
MIN_SAMPLE_WIDTH_PIXELS = 8
DOWNSCALE_PROBABILITY, DEGRADATION_PROBABILITY = 0.3, 0.7


@dataclass
class StoredLine:
    """A one-channel crop with a margin, its text, its field key, and its origin for messages."""

    image: Array
    text: str
    key: str = "other"
    source: str = ""

    @property
    def aspect_ratio(self) -> float:
        return float(self.image.shape[1] - 2 * MARGIN_PIXELS) / LINE_HEIGHT_PIXELS

    def to_sample(self, height: int) -> LineSample:
        """Return the line without margin or augmentation, `height` pixels high."""
        crop = self.image[MARGIN_PIXELS:-MARGIN_PIXELS, MARGIN_PIXELS:-MARGIN_PIXELS]
        size = (max(4, round(self.aspect_ratio * height)), height)
        return LineSample(cv2.resize(crop, size, interpolation=cv2.INTER_AREA), self.text)


def crop_lines(
    pages: Sequence[PageSample], channel: int = RED_CHANNEL
) -> tuple[list[StoredLine], list[Array]]:
    """Return the transcribed lines of `pages`, and patches of their blank background.

    Args:
        pages: Annotated pages or line crops.
        channel: The index of the RGB channel to keep.

    Raises:
        ImageError: An image cannot be decoded.
    """
    lines: list[StoredLine] = []
    patches: list[Array] = []
    rng = Random(0)
    for page in pages:
        image = np.ascontiguousarray(load_image(page.path)[..., channel])
        if page.is_line:
            text = normalize_text(page.boxes[0].text)
            lines.append(StoredLine(_pad_crop(image), text, source=str(page.path)))
            continue
        for number, box in enumerate(page.boxes, 1):
            if not box.ignore and (text := normalize_text(box.text)):
                source = f"{page.path}: box {number}"
                line = StoredLine(_crop_with_margin(image, box), text, box.key, source)
                if line.aspect_ratio > MIN_ASPECT_RATIO:
                    lines.append(line)
        if min(image.shape) > MIN_PATCH_PAGE_SIDE_PIXELS:
            patches += _sample_background_patches(rng, image, page.boxes)
    return lines, patches


def _pad_crop(image: Array) -> Array:
    size = (max(4, round(image.shape[1] * LINE_HEIGHT_PIXELS / len(image))), LINE_HEIGHT_PIXELS)
    image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    background = float(np.median(image))
    return cv2.copyMakeBorder(image, *[MARGIN_PIXELS] * 4, cv2.BORDER_CONSTANT, value=background)


def _crop_with_margin(image: Array, box: TextBox) -> Array:
    quad = get_corners(box.points)
    length, height = measure_line(quad)
    right = (quad[1] + quad[2] - quad[0] - quad[3]) / 2 * (height / max(length, 1))
    down = (quad[2] + quad[3] - quad[0] - quad[1]) / 2
    offsets = np.array([-right - down, right - down, right + down, down - right])
    expanded = quad + offsets * (MARGIN_PIXELS / LINE_HEIGHT_PIXELS)
    return crop_line(image, expanded, LINE_HEIGHT_PIXELS + 2 * MARGIN_PIXELS)


def _sample_background_patches(
    rng: Random, image: Array, boxes: Sequence[TextBox]
) -> Iterator[Array]:
    text_mask = np.zeros(image.shape, np.uint8)
    for box in boxes:
        cv2.fillPoly(text_mask, [box.points.astype(np.int32)], 1)
    # The title and the footer may have no boxes.
    body_top, body_bottom = len(image) // 3, len(image) * 7 // 8
    for _ in range(PATCH_ATTEMPTS_PER_PAGE):
        top = rng.randint(body_top, body_bottom - PATCH_HEIGHT_PIXELS)
        left = rng.randint(0, image.shape[1] - PATCH_WIDTH_PIXELS)
        region = np.s_[top : top + PATCH_HEIGHT_PIXELS, left : left + PATCH_WIDTH_PIXELS]
        patch = image[region]
        if not text_mask[region].any() and patch.std() < MAX_PATCH_VARIATION * patch.mean():
            yield patch.copy()


class RealLineSampler:
    """A sampler of augmented real lines, each wide enough for CTC to align its text.

    Args:
        lines: The lines to sample. Vertical text is skipped, with a warning on standard error.
        height: The recognizer's input height in pixels.
        frame_width: The recognizer's pixels per output frame.

    Raises:
        DatasetError: A horizontal line's text needs more frames than its crop has.
    """

    def __init__(self, lines: Sequence[StoredLine], height: int, frame_width: int) -> None:
        self.height, self.frame_width = height, frame_width
        self.lines = [
            line
            for index, line in enumerate(lines)
            if self._check_frame_count(line)
            and (line.key != "label" or index % LABEL_SAMPLING_INTERVAL == 0)
        ]
        self.lines.sort(key=lambda line: line.aspect_ratio)
        self._widths = [line.aspect_ratio * height for line in self.lines]

    def _check_frame_count(self, line: StoredLine) -> bool:
        """Return True if the text fits the crop's frames, and False for vertical text."""
        frame_count = max(1, round(line.aspect_ratio * self.height) // self.frame_width)
        if (required_count := count_required_frames(line.text)) <= frame_count:
            return True
        message = (
            f"{line.source}: the text needs {required_count} CTC frames, "
            f"but the crop has {frame_count}"
        )
        if line.aspect_ratio >= 1:
            raise DatasetError(f"{message}; correct the text, or box each line separately")
        print(f"{message}; skipped as vertical text", file=sys.stderr)
        return False

    def sample_line(self, rng: Random, max_width: int) -> LineSample | None:
        """Return an augmented line at most `max_width` pixels wide, or None if none fits."""
        if not (fitting_count := bisect_right(self._widths, max_width * MAX_COMPRESSION_RATIO)):
            return None
        line = self.lines[int(fitting_count * rng.random() ** LENGTH_BIAS_EXPONENT)]
        min_width = max(
            MIN_SAMPLE_WIDTH_PIXELS, count_required_frames(line.text) * self.frame_width
        )
        if min_width > max_width:
            return None
        left = MARGIN_PIXELS - rng.triangular(-2, 11, 1)
        right = line.image.shape[1] - MARGIN_PIXELS + rng.triangular(-2, 11, 1)
        top = MARGIN_PIXELS + rng.gauss(1, 2)
        bottom = LINE_HEIGHT_PIXELS + MARGIN_PIXELS - rng.gauss(1, 2)
        shear, tilt = rng.gauss(0, 1.2), rng.gauss(0, 1)
        stretch = rng.uniform(0.85, 1.15)
        width = round((right - left) * self.height / (bottom - top) * stretch)
        width = min(max_width, max(min_width, width))
        source = [
            [left + shear, top - tilt],
            [right + shear, top + tilt],
            [left - shear, bottom - tilt],
        ]
        target = [[0, 0], [width, 0], [0, self.height]]
        matrix = cv2.getAffineTransform(np.array(source, np.float32), np.array(target, np.float32))
        stroke_weight = rng.triangular(-0.6, 0.4, 0)
        image = 255 - adjust_stroke_weight(255 - line.image, stroke_weight)
        image = cv2.warpAffine(image, matrix, (width, self.height), borderMode=cv2.BORDER_REPLICATE)
        return LineSample(cv2.resize(_degrade_line(rng, image), (width, self.height)), line.text)


def _degrade_line(rng: Random, image: Array) -> Array:
    if rng.random() < DOWNSCALE_PROBABILITY:
        scale = rng.uniform(0.4, 0.8)
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    if rng.random() < DEGRADATION_PROBABILITY:
        contrast = float(image.std())
        shading = sample_smooth_noise(rng, len(image), image.shape[1], rng.uniform(6, 80))
        shading_amplitude = contrast * rng.uniform(0, 0.5)
        image = add_phone_artifacts(
            rng, image + shading * shading_amplitude, 0.7 * len(image), 4 * contrast
        )
        image = degrade_image(rng, image, max_blur=1.0, max_noise=contrast * 0.5)
    return image
