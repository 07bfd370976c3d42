"""The mix of all kinds of scene crop."""

from random import Random

import cv2
import numpy as np

from ctpn_tf.inputs import DetectionSample
from datasets.augment.degradation import degrade_image, sample_smooth_noise
from datasets.rendering.fonts import sample_key
from datasets.scenes.pages.sheets import render_sheet
from datasets.scenes.pages.streets import render_street
from datasets.scenes.pages.text_masks import TextMaskSampler
from datasets.scenes.resources import SceneResources
from ocr_core.samples import Array

KIND_WEIGHTS = {"street": 62, "screenshot": 11, "receipt": 13, "notebook": 14}
UNEVEN_LIGHT_PROBABILITY, DEGRADATION_PROBABILITY = 0.6, 0.6
# The orientation search also runs the detector on images that are upside down.
UPSIDE_DOWN_PROBABILITY = 0.06
# A line that extends no further into the image is dropped.
MIN_VISIBLE_PIXELS = 4
# A line outside these limits is neither text nor background.
MIN_LINE_HEIGHT_PIXELS, MAX_LINE_HEIGHT_PIXELS, MIN_LINE_WIDTH_PIXELS = 9, 165, 2


def _degrade_scene(rng: Random, image: Array) -> Array:
    if rng.random() < UNEVEN_LIGHT_PROBABILITY:
        exposure, feature_size = rng.uniform(0.6, 1.05), rng.uniform(40, 300)
        variation = sample_smooth_noise(rng, len(image), image.shape[1], feature_size)
        gain = np.clip(exposure + variation * rng.uniform(0, 0.15), 0.25, 1.4)
        image = cv2.multiply(image, cv2.merge([gain] * 3), dtype=cv2.CV_8U)
    if rng.random() < DEGRADATION_PROBABILITY:
        image = degrade_image(rng, image, max_blur=1.4, max_noise=12)
    return image


def _rotate_upside_down(sample: DetectionSample) -> DetectionSample:
    size = np.array(sample.image.shape[1::-1], np.float32)
    line_polygons, ignored_regions = (
        [np.roll(size - polygon, len(polygon) // 2, 0) for polygon in polygons]
        for polygons in (sample.line_polygons, sample.ignored_regions)
    )
    return DetectionSample(cv2.rotate(sample.image, cv2.ROTATE_180), line_polygons, ignored_regions)


def _select_lines(sample: DetectionSample) -> DetectionSample:
    """Drop the lines outside the image, and ignore those that the anchors cannot fit."""
    polygons = np.reshape(sample.line_polygons, (-1, 4, 2)).astype(np.float32)
    far_corner = np.subtract(sample.image.shape[1::-1], MIN_VISIBLE_PIXELS)
    is_visible = ((polygons.max(1) > MIN_VISIBLE_PIXELS) & (polygons.min(1) < far_corner)).all(1)
    heights = np.linalg.norm(polygons[:, 2:].mean(1) - polygons[:, :2].mean(1), axis=1)
    is_detectable = (
        (heights >= MIN_LINE_HEIGHT_PIXELS)
        & (heights <= MAX_LINE_HEIGHT_PIXELS)
        & (polygons[:, 1, 0] - polygons[:, 0, 0] > MIN_LINE_WIDTH_PIXELS)
    )
    return DetectionSample(
        sample.image,
        list(polygons[is_visible & is_detectable]),
        [*polygons[is_visible & ~is_detectable], *sample.ignored_regions],
    )


class ScenePageGenerator:
    """A picklable generator of detector crops. Each crop depends only on the `rng` passed."""

    def __init__(self, resources: SceneResources) -> None:
        self._resources, self._text_masks = resources, TextMaskSampler(resources)

    def __call__(self, rng: Random, shape: tuple[int, int]) -> DetectionSample:
        """Return `render_crop`'s result for a kind drawn from `KIND_WEIGHTS`."""
        return self.render_crop(rng, sample_key(rng, KIND_WEIGHTS), shape)

    def render_crop(self, rng: Random, kind: str, shape: tuple[int, int]) -> DetectionSample:
        """Return an RGB crop with the polygons of its lines.

        Args:
            rng: The only source of randomness.
            kind: A key of `KIND_WEIGHTS`.
            shape: The height and width in pixels.
        """
        if kind == "street":
            sample = render_street(rng, self._resources.photos, self._text_masks, shape)
        else:
            sample = render_sheet(rng, self._resources.fonts, self._text_masks, shape, kind)
        sample.image = _degrade_scene(rng, sample.image)
        if rng.random() < UPSIDE_DOWN_PROBABILITY:
            sample = _rotate_upside_down(sample)
        return _select_lines(sample)
