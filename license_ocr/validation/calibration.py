"""Platt scaling from a field's raw score to the probability that its text is correct."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from license_ocr.schema.fields import CalibrationGroup
from ocr_core.config import ModelError

_BUNDLED_CALIBRATION_PATH = Path(__file__).parents[1] / "data" / "calibration.json"
# Scores are clipped to this distance from 0 and 1, so that their log-odds are finite.
_SCORE_EPSILON = 1e-3


def to_log_odds(score: float) -> float:
    """Return the log-odds of a `score` from 0 to 1."""
    score = min(max(score, _SCORE_EPSILON), 1 - _SCORE_EPSILON)
    return math.log(score / (1 - score))


def get_calibration_path(recognizer_path: Path | None) -> Path:
    """Return the calibration file of a user's recognizer, or for None that of the bundled ones."""
    if recognizer_path is None:
        return _BUNDLED_CALIBRATION_PATH
    return recognizer_path.resolve().with_suffix(".calibration.json")


@dataclass(frozen=True)
class Calibration:
    """The slope and the offset to apply to the log-odds, for each `CalibrationGroup`.

    Raises:
        ValueError: `parameters` lacks a group, or has an unknown one or a non-finite value.
    """

    parameters: Mapping[str, Sequence[float]]

    def __post_init__(self) -> None:
        expected_groups = sorted(group.value for group in CalibrationGroup)
        if sorted(self.parameters) != expected_groups:
            raise ValueError(
                f"calibration groups must be {expected_groups}, got {sorted(self.parameters)}"
            )
        if not all(math.isfinite(sum(pair)) for pair in self.parameters.values()):
            raise ValueError(f"calibration parameters must be finite, got {self.parameters}")

    @classmethod
    def load(cls, path: Path = _BUNDLED_CALIBRATION_PATH) -> Calibration:
        """Read the JSON file that `training.calibrate` writes.

        Raises:
            ModelError: The file is not a calibration.
        """
        try:
            groups = dict(json.loads(path.read_bytes())).items()
            return cls({name: (float(slope), float(offset)) for name, (slope, offset) in groups})
        except (TypeError, ValueError) as error:
            raise ModelError(f"{path} is not a valid calibration: {error}") from error

    def get_probability(self, group: CalibrationGroup, score: float) -> float:
        """Return the probability that a field of `group` with the raw `score` is correct."""
        slope, offset = self.parameters[group]
        return 1 / (1 + math.exp(-slope * to_log_odds(score) - offset))


# Leaves scores unchanged.
IDENTITY_CALIBRATION = Calibration({group.value: (1, 0) for group in CalibrationGroup})


def load_calibration(recognizer_path: Path | None) -> Calibration:
    """Return the calibration at `get_calibration_path`, or the identity if there is no such file."""
    path = get_calibration_path(recognizer_path)
    return Calibration.load(path) if path.exists() else IDENTITY_CALIBRATION
