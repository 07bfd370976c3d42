import pickle
from random import Random

import cv2
import numpy as np
import pytest

from datasets.scenes.pages.generator import (
    KIND_WEIGHTS,
    MAX_LINE_HEIGHT_PIXELS,
    MIN_LINE_HEIGHT_PIXELS,
    ScenePageGenerator,
)
from ocr_core.geometry import measure_line

SHAPE = (150, 255)


@pytest.fixture(scope="module")
def generator(resources):
    return ScenePageGenerator(resources)


@pytest.mark.parametrize("kind", KIND_WEIGHTS)
def test_polygons_are_visible_and_cover_the_text(generator, kind):
    inside_gradient = total_gradient = covered_fraction = 0
    for seed in range(25):
        sample = generator.render_crop(Random(seed), kind, SHAPE)
        assert sample.image.shape == (*SHAPE, 3) and sample.image.dtype == np.uint8
        for polygon in sample.line_polygons:
            assert polygon.shape == (4, 2) and polygon[0, 0] < polygon[1, 0]
            assert (polygon.max(0) > 0).all() and (polygon.min(0) < SHAPE[::-1]).all()
            assert MIN_LINE_HEIGHT_PIXELS <= measure_line(polygon)[1] < MAX_LINE_HEIGHT_PIXELS + 1
        mask = np.zeros(SHAPE, np.uint8)
        for polygon in sample.line_polygons + sample.ignored_regions:
            cv2.fillPoly(mask, [polygon.astype(np.int32)], 1)
        gradient = abs(cv2.Sobel(cv2.blur(sample.image[..., 1], (3, 3)), cv2.CV_32F, 1, 0)) ** 2
        inside_gradient += (gradient * mask).sum()
        total_gradient += gradient.sum()
        covered_fraction += mask.mean() / 25
    assert inside_gradient / total_gradient > max(0.6, 1.8 * covered_fraction)


def test_crop_depends_only_on_the_seed(generator, pickled_resources):
    seeds = range(15)
    expected = [generator(Random(seed), SHAPE) for seed in seeds]
    unpickled = pickle.loads(pickle.dumps(ScenePageGenerator(pickle.loads(pickled_resources))))
    for seed in reversed(seeds):
        for actual in (unpickled(Random(seed), SHAPE), generator(Random(seed), SHAPE)):
            assert np.array_equal(actual.image, expected[seed].image)
            assert np.array_equal(actual.line_polygons, expected[seed].line_polygons)
