"""Lines cropped from photographs: real words, and backgrounds without text."""

import math
from random import Random

import cv2
import numpy as np

from datasets.augment.degradation import (
    add_phone_artifacts,
    adjust_stroke_weight,
    degrade_image,
    sample_noise,
    sample_smooth_noise,
)
from datasets.scenes.lines.signs import render_sign
from datasets.scenes.resources import SceneResources
from ocr_core.samples import Array, LineSample, build_rectangle

MIN_BACKGROUND_WIDTH_PIXELS, MAX_BACKGROUND_WIDTH_PIXELS = 24, 200
# A word may be compressed to this fraction of its width, to fit a row.
MIN_WORD_STRETCH = 0.8
MIN_CHARACTER_WIDTH_PIXELS, MIN_WORD_WIDTH_PIXELS = 10, 12
DEGRADATION_PROBABILITY, INVERSION_PROBABILITY = 0.6, 0.25
# The direction in which each corner of a rectangle moves when its margin grows.
_OUTWARD_DIRECTIONS = build_rectangle(-1, -1, 1, 1)


def render_background(
    rng: Random, resources: SceneResources, height: int, max_width: int
) -> LineSample:
    """Return a patch of a photograph, with an empty label."""
    width = rng.randint(MIN_BACKGROUND_WIDTH_PIXELS, min(max_width, MAX_BACKGROUND_WIDTH_PIXELS))
    patch = resources.photos.sample_patch(rng, height, width)
    return LineSample(patch.astype(np.uint8), "", np.zeros(0))


def _augment_crop(rng: Random, crop: Array, height: int, width: int) -> Array:
    """Return `crop` at the given size, with a jittered box, stroke weight, polarity and noise."""
    mean_margins = np.array([rng.uniform(0, 0.2), rng.uniform(-0.03, 0.12)], np.float32)
    margins = (mean_margins + sample_noise(rng, 4, 2) * 0.04) * len(crop)
    source = build_rectangle(0, 0, *crop.shape[::-1]) + _OUTWARD_DIRECTIONS * margins
    matrix = cv2.getPerspectiveTransform(source, build_rectangle(0, 0, width, height))
    image = 255 - adjust_stroke_weight(255 - crop, rng.triangular(-0.5, 0.4, 0))
    image = cv2.warpPerspective(image, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
    if rng.random() < DEGRADATION_PROBABILITY:
        std = float(image.std())
        shading = sample_smooth_noise(rng, height, width, feature_size=rng.uniform(4, 80))
        image = image + shading * (std * rng.uniform(0, 0.4))
        image = add_phone_artifacts(rng, image, em_pixels=0.75 * height, contrast=3 * std)
        image = degrade_image(rng, image, max_blur=1.0, max_noise=std * 0.4)
    return 255 - image if rng.random() < INVERSION_PROBABILITY else image


def render_word(rng: Random, resources: SceneResources, height: int, max_width: int) -> LineSample:
    """Return an augmented word of a photograph, or a sign if the sampled word does not fit."""
    if word := resources.photos.sample_word(rng):
        crop, text = word
        natural_width = crop.shape[1] * height / len(crop)
        min_width = max(MIN_CHARACTER_WIDTH_PIXELS * len(text), MIN_WORD_WIDTH_PIXELS)
        if max(natural_width * MIN_WORD_STRETCH, min_width) <= max_width:
            width = round(max(natural_width * math.exp(rng.gauss(0, 0.14)), min_width))
            return LineSample(_augment_crop(rng, crop, height, min(width, max_width)), text)
    return render_sign(rng, resources, height, max_width)
