"""Platt scaling of field scores, and its cross-validation at several review thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from license_ocr.schema.fields import FIELD_SPECS, KEY_FIELDS, CalibrationGroup
from license_ocr.validation.calibration import Calibration, to_log_odds
from ocr_core.samples import Array

FOLD_COUNT = 5
_NEWTON_ITERATIONS, _NEWTON_STEP_SIZE = 200, 0.2


@dataclass(frozen=True)
class FieldSample:
    """One reading of a labelled field.

    Attributes:
        path: The image. Its distorted copies have the same path, and so share its fold.
        key: The field's key.
        score: The uncalibrated confidence.
        is_correct: The text equals the label.
        has_issue: The field is flagged at any confidence.
    """

    path: Path
    key: str
    score: float
    is_correct: bool
    has_issue: bool = False

    @property
    def group(self) -> CalibrationGroup:
        """The calibration group of the field."""
        return FIELD_SPECS[self.key].calibration_group


def fit_platt_scaling(log_odds: Array, is_correct: Array) -> list[float]:
    """Return the slope and the offset of a logistic regression, regularized towards (1, 0)."""
    features, identity = np.stack([log_odds, np.ones_like(log_odds)], 1), np.array([1.0, 0.0])
    weights = identity.copy()
    for _ in range(_NEWTON_ITERATIONS):
        probabilities = 1 / (1 + np.exp(-features @ weights))
        gradient = features.T @ (probabilities - is_correct) + weights - identity
        hessian = (features.T * probabilities * (1 - probabilities)) @ features + np.eye(2)
        weights -= _NEWTON_STEP_SIZE * np.linalg.solve(hessian, gradient)
    return list(weights.round(3).tolist())


def fit_calibration(samples: Sequence[FieldSample]) -> Calibration:
    """Return the calibration for `samples`. A group without samples gets the identity."""
    parameters = {}
    for group in sorted(CalibrationGroup):
        rows = [(to_log_odds(s.score), s.is_correct) for s in samples if s.group is group]
        parameters[group.value] = fit_platt_scaling(*np.reshape(rows, (-1, 2)).T)
    return Calibration(parameters)


def cross_validate(
    samples: Sequence[FieldSample], thresholds: Sequence[float]
) -> dict[float, tuple[int, int]]:
    """Return the number of key fields that pass each threshold, and of incorrect ones among them.

    Each field is judged by a calibration that was fitted to the pages of the other folds.
    """
    paths = sorted({sample.path for sample in samples})
    Random(0).shuffle(paths)
    outcomes = []
    for fold_index in range(FOLD_COUNT):
        fold_paths = set(paths[fold_index::FOLD_COUNT])
        calibration = fit_calibration([s for s in samples if s.path not in fold_paths])
        outcomes += [
            (calibration.get_probability(sample.group, sample.score), sample.is_correct)
            for sample in samples
            if sample.path in fold_paths and sample.key in KEY_FIELDS and not sample.has_issue
        ]
    counts = {}
    for threshold in thresholds:
        passed = [is_correct for confidence, is_correct in outcomes if confidence >= threshold]
        counts[threshold] = len(passed), passed.count(False)
    return counts
