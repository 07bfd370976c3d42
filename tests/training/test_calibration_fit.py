from pathlib import Path

import numpy as np
import pytest

from training.calibration_fit import FieldSample, cross_validate, fit_platt_scaling


def test_fit_recovers_known_parameters():
    rng = np.random.default_rng(0)
    scores = rng.normal(2, 2, 20_000)
    is_correct = rng.random(len(scores)) < 1 / (1 + np.exp(-0.6 * scores - 1))
    assert fit_platt_scaling(scores, is_correct) == pytest.approx([0.6, 1], abs=0.06)


def test_cross_validation_does_not_fit_to_the_page_that_it_judges():
    correct_samples = [FieldSample(Path(f"{index}.jpg"), "name", 0.99, True) for index in range(9)]
    incorrect_samples = [FieldSample(Path("bad.jpg"), "name", 0.99, False)] * 50
    assert cross_validate(correct_samples + incorrect_samples, [0.96])[0.96][1] == 50


def test_cross_validation_counts_only_key_fields_without_an_issue():
    samples = [
        FieldSample(Path("a.jpg"), "name", 0.999, True),
        FieldSample(Path("a.jpg"), "address", 0.999, False, has_issue=True),
        FieldSample(Path("a.jpg"), "issued", 0.999, False),
        FieldSample(Path("a.jpg"), "type", 0.6, False),
    ]
    assert cross_validate(samples, [0.5, 0.9]) == {0.5: (2, 1), 0.9: (1, 0)}
