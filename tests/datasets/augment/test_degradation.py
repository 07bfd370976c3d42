from random import Random

import numpy as np

from datasets.augment.degradation import adjust_stroke_weight, sample_noise


def test_stroke_weight_changes_the_covered_area():
    mask = np.pad(np.full((4, 4), 255, np.uint8), 4)
    assert [adjust_stroke_weight(mask, weight).sum() / 255 for weight in (-1, 0, 1)] == [9, 16, 36]


def test_noise_larger_than_its_texture_is_standard_normal():
    noise = sample_noise(Random(0), 800, 2100)
    assert noise.shape == (800, 2100)
    np.testing.assert_allclose([noise.mean(), noise.std()], [0, 1], atol=0.01)
