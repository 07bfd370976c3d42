from random import Random

import pytest

from datasets.scenes.pages.backdrops import sample_backdrop


@pytest.mark.parametrize("keep_text", [True, False])
def test_photographed_text_is_boxed_or_erased(resources, keep_text):
    for seed in range(10):
        sample = sample_backdrop(Random(seed), resources.photos, (160, 256), keep_text)
        assert len(sample.line_polygons) == (2 if keep_text else 0)
        assert (sample.image.std((0, 1)).max() > 5) == keep_text
