import pytest

from license_ocr.extraction import gazetteer
from license_ocr.extraction.gazetteer import Division


@pytest.mark.parametrize(
    ("code", "expected"),
    [("110000", "11"), ("440300", "4403"), ("440303", "440303"), ("411000", "4110"), ("", "")],
)
def test_code_is_trimmed_to_its_significant_digits(code, expected):
    assert gazetteer.trim_code(code) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [("朝阳区", "朝阳"), ("浦东新区", "浦东"), ("新疆维吾尔自治区", "新疆"), ("景县", "景县")],
)
def test_stem_omits_the_generic_suffix(name, expected):
    assert Division("11", name).stem == expected


def test_descendants_are_those_with_the_code_prefix():
    divisions = gazetteer.get_descendants("3501")
    assert {"福州市", "鼓楼区", "长乐市", "长乐区"} <= {division.name for division in divisions}
    assert all(division.code.startswith("3501") for division in divisions)


def test_renamed_division_has_both_names():
    assert [division.name for division in gazetteer.get_divisions("4206")] == ["襄樊市", "襄阳市"]


def test_retired_county_has_the_towns_of_its_successor():
    towns = gazetteer.get_towns("110228")
    assert towns == gazetteer.get_towns("110118")
    assert "古北口" in {town.stem for town in towns}


def test_unknown_code_has_no_divisions_or_towns():
    assert not gazetteer.get_divisions("999999") and not gazetteer.get_towns("999999")
