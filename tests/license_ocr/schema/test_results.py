from dataclasses import fields

import pytest

from license_ocr.schema.results import Field, Page, get_page_status

BOX = [[10, 0], [30, 0], [30, 10], [10, 10]]


def build_record(is_license=True, warnings=(), review=False):
    name = Field("甲", "甲", 0.9, review, BOX)
    page_fields = {"name": name} if is_license else {}
    return Page(None, 1, is_license, None, None, 0, list(warnings), {}, page_fields, []).to_dict()


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (build_record(), "ok"),
        (build_record(warnings=["black_and_white"]), "ok"),
        (build_record(review=True), "review"),
        (build_record(warnings=["blurred"]), "review"),
        (build_record(warnings=["cut_off"]), "review"),
        (build_record(warnings=["several_licenses"]), "review"),
        (build_record(warnings=["damaged_pages"]), "review"),
        (build_record(is_license=False), "not_license"),
        (build_record(is_license=False, warnings=["damaged_pages"]), "review"),
        ({"file": "a.jpg", "error": "the file is empty"}, "failed"),
    ],
)
def test_page_status(record, expected):
    assert get_page_status(record) == expected


def test_record_has_every_page_attribute():
    attribute_names = {field.name for field in fields(Page)} | {"status", "expired"}
    assert set(build_record()) == attribute_names - {"verification", "review_fields"}


def test_review_region_of_unreadable_field_includes_value_area():
    assert Field("甲", "甲", 0.9, True, BOX).review_box == BOX
    assert Field(None, None, 0, True, BOX).review_box == [[10, 0], [90, 0], [90, 10], [10, 10]]
