"""Conversion of a composited line to a sample, as a camera or a scanner captures it."""

from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from datasets.augment.degradation import add_phone_artifacts, degrade_image
from datasets.lines.labels import build_line_sample
from datasets.scenes.lines.geometry import LineLayout
from ocr_core.samples import Array, LineSample

MAX_CAPTURE_HEIGHT_PIXELS = 32
# Relative to the line's contrast.
MAX_NOISE_RATIO = 0.09


@dataclass(frozen=True)
class CaptureQuality:
    """The lowest height in pixels at which a line is captured, and its largest relative blur."""

    min_height: int
    max_blur_ratio: float


SIGN_QUALITY = CaptureQuality(min_height=11, max_blur_ratio=1 / 22)
PRINT_QUALITY = CaptureQuality(min_height=15, max_blur_ratio=1 / 22)
HANDWRITING_QUALITY = CaptureQuality(min_height=21, max_blur_ratio=1 / 32)


def _resize_to_sample(
    image: Array, canvas: Array, text: str, centers: Array, layout: LineLayout, interpolation: int
) -> LineSample:
    width = layout.get_width(canvas)
    image = cv2.resize(image, (width, layout.height), interpolation=interpolation)
    return build_line_sample(image, text[: len(centers)], centers * (width / canvas.shape[1]))


def scan_line(canvas: Array, text: str, centers: Array, layout: LineLayout) -> LineSample:
    """Return `canvas` as a sample without degradation. The arguments are `photograph_line`'s."""
    image = np.clip(canvas, 0, 255).astype(np.uint8)
    return _resize_to_sample(image, canvas, text, centers, layout, cv2.INTER_AREA)


def photograph_line(
    rng: Random,
    canvas: Array,
    text: str,
    centers: Array,
    layout: LineLayout,
    quality: CaptureQuality,
) -> LineSample:
    """Return `canvas` as a sample, degraded at a random resolution.

    Args:
        rng: The only source of randomness.
        canvas: The float32 line, in gray levels.
        text: The text, of which the first `len(centers)` characters were rendered.
        centers: The x of each rendered character in `canvas`.
        layout: The output geometry.
        quality: The limits of the degradation.
    """
    max_height = MAX_CAPTURE_HEIGHT_PIXELS
    low_height, medium_height = rng.uniform(quality.min_height, 24), rng.uniform(20, max_height)
    height = round(rng.choice((low_height, medium_height, max_height, max_height)))
    width = max(4, round(layout.get_width(canvas) * height / layout.height))
    contrast = 3 * cv2.meanStdDev(canvas)[1].item()
    image = cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA)
    image = add_phone_artifacts(rng, image, em_pixels=0.8 * height, contrast=contrast)
    image = degrade_image(rng, image, height * quality.max_blur_ratio, contrast * MAX_NOISE_RATIO)
    return _resize_to_sample(image, canvas, text, centers, layout, cv2.INTER_LINEAR)
