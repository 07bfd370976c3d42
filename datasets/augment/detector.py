"""Augmented training samples for the detector."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import cv2
import numpy as np

from ctpn_tf.inputs import DetectionSample
from datasets.augment.degradation import degrade_image
from license_ocr.ocr.images import load_image
from ocr_core.geometry import transform_points
from ocr_core.samples import Array, PageSample, build_rectangle
from ocr_core.scaling import resize_image

MAX_CACHE_BYTES = 3 * 2**30
# The sides of a whole-page sample are multiples of the detector's stride.
STRIDE_PIXELS = 16
# The remaining crops are positioned uniformly.
CROP_NEAR_TEXT_PROBABILITY = 0.8
CLAHE_CLIP_LIMIT, CLAHE_TILES_PER_PAGE_SIDE = 2.0, 8
LUMA_WEIGHTS = (0.3, 0.59, 0.11)

# Fractions of the page's height or width, for pages on which only the fields have boxes.
MIN_FOOTER_TOP, FOOTER_GAP = 0.76, 0.04
MIN_TITLE_WIDTH, MAX_TITLE_OFFSET = 0.2, 0.05


@dataclass(frozen=True)
class Augmentation:
    """Augmentation settings. The defaults are those of the `paper` recipe.

    Attributes:
        crop: The height and width of a crop in pixels, or None for whole pages.
        clahe: The probability of contrast-limited adaptive histogram equalization.
        light: The largest relative change of brightness and of contrast.
        scale: The range of the zoom factor.
        shift: The largest translation, as a fraction of the page size.
        degrees: The largest rotation.
        perspective: The largest displacement of a corner, as a fraction of half the sample size.
        wear: The probability of blur and noise, and that of a color cast. Conversion to
            grayscale has half this probability.
    """

    crop: tuple[int, int] | None = None
    clahe_probability: float = 0.5
    max_brightness_change: float = 0.1
    scale: tuple[float, float] = (0.9, 1.1)
    shift: float = 0.05
    degrees: float = 5.0
    perspective: float = 0.02
    degradation_probability: float = 0.0


class DetectionSampler:
    """A source of augmented detector samples.

    Args:
        groups: Groups of pages, each with its sampling weight. Empty groups are dropped.
        long_side: The long side in pixels to which each page is scaled before augmentation.
        augmentation: The augmentation settings.
        max_cache_bytes: The approximate size limit of the cache of decoded pages.
    """

    def __init__(
        self,
        groups: Sequence[tuple[Sequence[PageSample], float]],
        long_side: int,
        augmentation: Augmentation,
        max_cache_bytes: int = MAX_CACHE_BYTES,
    ) -> None:
        self._groups = [pages for pages, _ in groups if pages]
        self._weights = [weight for pages, weight in groups if pages]
        self.long_side, self.augmentation = long_side, augmentation
        self._max_cache_bytes = max_cache_bytes
        self._cache: dict[Path, tuple[Array, float]] = {}

    def __call__(self, rng: Random, count: int) -> list[DetectionSample]:
        """Return `count` samples of equal size."""
        pages = [self._sample_page(rng) for _ in range(count)]
        if self.augmentation.crop:
            return [self._augment_page(rng, page, self.augmentation.crop) for page in pages]

        # Whole pages of one batch share an orientation, and a 4:3 canvas.
        is_portrait = self._is_portrait(pages[0])
        for index in range(1, count):
            while self._is_portrait(pages[index]) != is_portrait:
                pages[index] = self._sample_page(rng)
        long_side, short_side = (
            -(-side // STRIDE_PIXELS) * STRIDE_PIXELS
            for side in (self.long_side, self.long_side * 3 // 4)
        )
        shape = (long_side, short_side) if is_portrait else (short_side, long_side)
        return [self._augment_page(rng, page, shape) for page in pages]

    def _sample_page(self, rng: Random) -> PageSample:
        return rng.choice(rng.choices(self._groups, self._weights)[0])

    def _is_portrait(self, page: PageSample) -> bool:
        height, width = self._load_scaled_image(page)[0].shape[:2]
        return bool(height > width)

    def _load_scaled_image(self, page: PageSample) -> tuple[Array, float]:
        """Return the page's image at `long_side`, and the scale factor applied."""
        if page.path in self._cache:
            return self._cache[page.path]
        image = load_image(page.path)
        height, width = image.shape[:2]
        scale = self.long_side / max(height, width)
        image = resize_image(image, (max(1, round(width * scale)), max(1, round(height * scale))))
        if len(self._cache) * image.nbytes < self._max_cache_bytes:
            self._cache[page.path] = image, scale
        return image, scale

    def _augment_page(
        self, rng: Random, page: PageSample, shape: tuple[int, int]
    ) -> DetectionSample:
        config, size = self.augmentation, shape[::-1]
        image, scale = self._load_scaled_image(page)
        page_size = np.array(image.shape[1::-1])
        shift = np.array([rng.uniform(-config.shift, config.shift) for _ in range(2)])
        center = page_size * (0.5 + shift)
        labeled_boxes = [box for box in page.boxes if not box.ignore]
        if config.crop and labeled_boxes and rng.random() < CROP_NEAR_TEXT_PROBABILITY:
            anchor_point = rng.choice(rng.choice(labeled_boxes).points) * scale
            center = anchor_point + [rng.uniform(-0.4, 0.4) * side for side in size]
        elif config.crop:
            center = page_size * [rng.uniform(0.05, 0.95) for _ in range(2)]
        zoom = rng.triangular(*config.scale, 1.0)
        degrees = rng.uniform(-config.degrees, config.degrees) * rng.choice((0, 0.3, 1))
        rotation = cv2.getRotationMatrix2D((0, 0), degrees, zoom)[:, :2]
        target = build_rectangle(0, 0, *size)
        source = (target - target.mean(0)) @ np.linalg.inv(rotation).T + center
        source += [
            [rng.uniform(-1, 1) * config.perspective * side / 2 for side in size] for _ in range(4)
        ]
        matrix = cv2.getPerspectiveTransform(source.astype(np.float32), target)
        image = cv2.warpPerspective(image, matrix, size, borderValue=(rng.randint(0, 255),) * 3)

        matrix = matrix @ np.diag([scale, scale, 1])
        ignored_regions = [box.points for box in page.boxes if box.ignore]
        if page.is_partially_labelled:
            ignored_regions += _find_unlabeled_regions(page, page_size / scale)
        polygons = [transform_points(box.points, matrix) for box in labeled_boxes]
        return DetectionSample(
            self._augment_colors(rng, image),
            [
                points
                for points in polygons
                if (points.max(0) > 0).all() and (points.min(0) < size).all()
            ],
            [transform_points(points, matrix) for points in ignored_regions],
        )

    def _augment_colors(self, rng: Random, image: Array) -> Array:
        config = self.augmentation
        if rng.random() < config.clahe_probability:
            luma, *chroma = cv2.split(cv2.cvtColor(image, cv2.COLOR_RGB2YCrCb))
            sides = image.shape[1::-1] if config.crop else (self.long_side,) * 2
            tile_counts = [
                max(1, round(CLAHE_TILES_PER_PAGE_SIDE * side / self.long_side)) for side in sides
            ]
            luma = cv2.createCLAHE(CLAHE_CLIP_LIMIT, tile_counts).apply(luma)
            image = cv2.cvtColor(cv2.merge([luma, *chroma]), cv2.COLOR_YCrCb2RGB)
        gain = np.eye(3) * (
            1 + rng.uniform(-config.max_brightness_change, config.max_brightness_change)
        )
        if rng.random() < config.degradation_probability:
            gain *= [rng.uniform(0.88, 1.12) for _ in range(3)]
        if rng.random() < config.degradation_probability / 2:
            gain = gain @ np.tile(LUMA_WEIGHTS, (3, 1))
        bias = np.full((3, 1), rng.uniform(-128, 128) * config.max_brightness_change)
        image = cv2.transform(image, np.hstack([gain, bias]))
        if rng.random() < config.degradation_probability:
            image = degrade_image(rng, image, max_blur=1.2, max_noise=8)
        return image


def _find_unlabeled_regions(page: PageSample, page_size: Array) -> list[Array]:
    """Return the regions of a partly labeled page that may have text without a box.

    These are the footer, and the header unless an ignored box already covers the title.
    """
    width, height = page_size
    field_ys = np.vstack([box.points for box in page.boxes if box.key != "other"])[:, 1]
    top, bottom = field_ys.min(), field_ys.max()
    footer = build_rectangle(
        0, max(bottom + FOOTER_GAP * height, MIN_FOOTER_TOP * height), width, height
    )
    has_title_box = any(
        box.ignore
        and np.ptp(box.points[:, 0]) > MIN_TITLE_WIDTH * width
        and box.points[:, 1].min() < top + MAX_TITLE_OFFSET * height
        for box in page.boxes
    )
    return [footer] if has_title_box else [footer, build_rectangle(0, 0, width, top)]
