import pytest

from evaluate.metrics import (
    AccuracyCounter,
    compute_line_accuracy,
    match_boxes,
    normalize_field_text,
)
from ocr_core.samples import TextBox, build_rectangle


@pytest.mark.parametrize(
    ("key", "text", "expected"),
    [
        ("type", "有限公司【独资】 ※。", "有限公司(独资)"),
        ("address", "１—２号", "1-2号"),
        ("term", "二〇一零年至年月日", "二0一0年"),
        ("term", "/长期", "长期"),
        ("term", "2010年至***", "2010年"),
        ("credit_code", "91O", "91O"),
    ],
)
def test_field_text_is_normalized(key, text, expected):
    assert normalize_field_text(key, text) == expected


def test_line_accuracy_counts_lines_and_characters():
    assert compute_line_accuracy(["甲乙丙", "丁"], ["甲丙", "丁"]) == {
        "lines": 0.5,
        "characters": 0.75,
    }


def test_boxes_match_one_to_one():
    expected = [
        build_rectangle(0, 0, 100, 10),
        build_rectangle(0, 1, 100, 11),
        build_rectangle(0, 50, 100, 60),
    ]
    assert match_boxes(
        expected, [build_rectangle(0, 1, 100, 11), build_rectangle(0, 50, 50, 60)]
    ) == {1}
    assert match_boxes(expected, []) == match_boxes([], expected) == set()


def test_hits_merge_both_code_fields_and_skip_ignored_boxes():
    polygons = [build_rectangle(0, top, 100, top + 10) for top in (0, 20, 40)]
    boxes = [
        TextBox(polygons[0], key="credit_code"),
        TextBox(polygons[1], key="registration_number"),
        TextBox(polygons[2], ignore=True),
    ]
    counter = AccuracyCounter()
    counter.add_hits(boxes, polygons[1:])
    assert counter.get_counts("credit_code") == counter.get_counts() == (1, 2)
