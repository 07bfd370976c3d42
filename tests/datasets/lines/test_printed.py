import pickle
from random import Random

import numpy as np

from crnn_tf.charset import load_default_charset
from datasets.lines.printed import LineGenerator
from datasets.rendering.fonts import FontCollection


def test_lines_fit_the_width_and_the_charset(fonts, corpus):
    generator, charset = (
        LineGenerator(fonts, corpus, load_default_charset(), 32),
        set(load_default_charset()),
    )
    for seed in range(400):
        max_width = 40 + 2 * seed
        line = generator(Random(seed), max_width)
        assert len(line.image) == 32 and line.image.shape[1] <= max_width
        assert set(line.text) <= charset
        assert len(line.character_centers) == len(line.text)
        assert (np.diff(line.character_centers) > 0).all()


def test_pickled_generator_gives_the_same_line(corpus):
    generator = LineGenerator(FontCollection(), corpus, load_default_charset(), 32)
    expected = generator(Random(0), 320)
    actual = pickle.loads(pickle.dumps(generator))(Random(0), 320)
    assert actual.text == expected.text
    assert np.array_equal(actual.image, expected.image)
