"""Training batches for the detector, as NumPy arrays."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

import numpy as np

from ctpn_tf.config import DetectorConfig
from ctpn_tf.targets import MatchingConfig, assign_targets
from ocr_core.samples import Array, Batch


@dataclass
class DetectionSample:
    """An RGB image, its line polygons, and polygons that are neither text nor background."""

    image: Array
    line_polygons: list[Array]
    ignored_regions: list[Array]


@dataclass
class PageBatchSource:
    """Maps a step to its batch, which depends only on `seed` and the step."""

    config: DetectorConfig
    matching: MatchingConfig
    # Returns the given number of samples, all with the same image size.
    sample_source: Callable[[Random, int], list[DetectionSample]]
    batch_size: int
    seed: int = 0

    def __call__(self, step: int) -> Batch:
        rng = Random(f"{self.seed} {step}")
        samples = self.sample_source(rng, self.batch_size)
        targets = [
            assign_targets(
                self.config,
                self.matching,
                sample.image.shape[:2],
                sample.line_polygons,
                sample.ignored_regions,
            )
            for sample in samples
        ]
        labels = np.stack([labels for labels, _ in targets])
        return {
            "image": np.stack([sample.image for sample in samples]),
            "labels": labels,
            "offsets": np.stack([offsets for _, offsets in targets]),
            # Random priorities with which the loss subsamples anchors.
            "sampling_keys": np.random.default_rng(rng.getrandbits(32)).random(
                labels.shape, np.float32
            ),
        }
