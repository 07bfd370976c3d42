from random import Random

import cv2
import numpy as np
import pytest
from helpers import encode_image

from datasets.annotations.loader import load_annotated_pages
from datasets.augment.detector import Augmentation, DetectionSampler


@pytest.mark.parametrize("crop", [None, (160, 192)])
def test_polygons_follow_the_augmented_pixels(write_files, crop):
    image = np.full((300, 400, 3), 128, np.uint8)
    image[140:160, 180:220] = (255, 0, 0)
    pages = load_annotated_pages(
        write_files({"a.png": encode_image(image), "a.txt": "180,140,220,160,甲"})
    )
    source = DetectionSampler(
        [(pages, 1), ([], 1)], 200, Augmentation(crop, clahe_probability=0, shift=0)
    )
    samples = source(Random(0), 8)
    assert {sample.image.shape[:2] for sample in samples} == {crop or (160, 208)}
    checked_count = 0
    for sample in samples:
        pixels, polygons, _ = vars(sample).values()
        moments = cv2.moments((pixels[..., 0].astype(int) - pixels[..., 1] > 100).astype(np.uint8))
        if polygons and (polygons[0] > 0).all() and (polygons[0] < pixels.shape[1::-1]).all():
            centroid = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
            np.testing.assert_allclose(polygons[0].mean(0), centroid, atol=1.5)
            checked_count += 1
    assert checked_count >= 3
