import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from license_ocr import ModelError, Reader
from license_ocr.schema.fields import CalibrationGroup
from license_ocr.validation.calibration import IDENTITY_CALIBRATION, Calibration, load_calibration


@given(st.sampled_from(CalibrationGroup), st.floats(0, 1), st.floats(0, 1))
def test_bundled_calibration_is_monotonic(group, first, second):
    low, high = (
        Calibration.load().get_probability(group, score) for score in sorted((first, second))
    )
    assert 0 < low <= high < 1


@pytest.mark.parametrize("parameters", [{}, {**IDENTITY_CALIBRATION.parameters, "rulled": (1, 0)}])
def test_missing_or_unknown_group_raises(parameters):
    with pytest.raises(ValueError, match="calibration groups must be"):
        Calibration(parameters)


def test_reader_uses_the_given_calibration(sample):
    reader = Reader(calibration=Calibration(dict.fromkeys(CalibrationGroup, (0, 0))))
    fields = reader.read(sample)[0].fields.values()
    assert {(field.confidence, field.review) for field in fields} == {(0.5, True)}


def test_recognizer_without_a_calibration_does_not_get_the_bundled_one(tmp_path):
    assert load_calibration(tmp_path / "model.onnx") == IDENTITY_CALIBRATION
    assert load_calibration(None) != IDENTITY_CALIBRATION


@pytest.mark.parametrize(
    "content",
    [
        "",
        "[1]",
        "{}",
        *(json.dumps(dict.fromkeys(CalibrationGroup, pair)) for pair in ([1], [1, "nan"])),
    ],
)
def test_invalid_calibration_file_is_named_in_the_error(tmp_path, content):
    (tmp_path / "model.calibration.json").write_text(content)
    with pytest.raises(ModelError, match=r"model\.calibration\.json is not a valid calibration"):
        load_calibration(tmp_path / "model.onnx")
