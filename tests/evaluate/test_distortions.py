from random import Random

import numpy as np
import pytest

from evaluate.distortions import DISTORTIONS, UNDISTORTED


@pytest.mark.parametrize("name", DISTORTIONS)
def test_distortion_is_deterministic_and_does_not_mutate_its_input(name):
    original = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)
    image = original.copy()
    first, second = (DISTORTIONS[name].apply(Random(1), image) for _ in range(2))
    assert first.dtype == np.uint8 and np.array_equal(first, second)
    assert np.array_equal(image, original)
    assert np.array_equal(first, original) == (name == UNDISTORTED)
