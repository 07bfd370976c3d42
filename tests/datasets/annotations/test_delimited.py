import pytest

from datasets.annotations.delimited import read_delimited
from datasets.input_files import DatasetError

BOX = [[10, 20], [110, 20], [110, 50], [10, 50]]
CORNERS = "10,20,110,20,110,50,10,50"


def read_boxes(write_files, content):
    return read_delimited(write_files({"a.txt": content}) / "a.txt")[0].boxes


@pytest.mark.parametrize(
    ("row", "expected_text", "expected_key"),
    [
        ('10 20 110 50 "甲,1"', "甲,1", "other"),
        ('10, 20, 110, 50, "a \\"b\\""', 'a "b"', "other"),
        (f"{CORNERS},Hello,", "Hello,", "other"),
        (f"{CORNERS},1,000,000", "1,000,000", "other"),
        (f'{CORNERS},"a ""b"", c"', 'a "b", c', "other"),
        (CORNERS, "", "other"),
        (f"1,{CORNERS},甲,1,name", "甲,1", "name"),
        ('"' + f"1,{CORNERS},甲,name".replace(",", '","') + '"', "甲", "name"),
        *[(f"{CORNERS},甲".replace(",", mark), "甲", "other") for mark in "\t;， "],
        *[(f"1,{CORNERS},甲,name".replace(",", mark), "甲", "name") for mark in "\t;"],
    ],
)
def test_row_formats(write_files, row, expected_text, expected_key):
    (box,) = read_boxes(write_files, row)
    assert (box.points.tolist(), box.text, box.key) == (BOX, expected_text, expected_key)


def test_empty_spreadsheet_rows_and_columns_are_dropped(write_files):
    boxes = read_boxes(write_files, f"{CORNERS},甲,,\n,,,,,,,,,,\n{CORNERS},乙,丙,\n")
    assert [box.text for box in boxes] == ["甲", "乙,丙"]


def test_delimiter_that_ends_every_row_is_dropped(write_files):
    boxes = read_boxes(write_files, f"{CORNERS},甲,\n{CORNERS},乙,丙,\n")
    assert [box.text for box in boxes] == ["甲", "乙,丙"]


def test_indexed_rows_may_have_an_empty_class_name(write_files):
    boxes = read_boxes(write_files, f"0.0,{CORNERS},甲,,\n1.0,{CORNERS},乙,,\n")
    assert [(box.points.tolist(), box.text) for box in boxes] == [(BOX, "甲"), (BOX, "乙")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1,2,3,4,a\n\n1,2,x\n", "a.txt:3: expected 4 coordinates"),
        (f"{CORNERS},a\n10,20,110,20,110,50,10,b\n", "a.txt:2: expected 8 coordinates"),
        ('10,20,"1,100",20,"1,100",50,10,50,a', "a.txt:1: expected 8 coordinates"),
        (f'{CORNERS},"a","b"', "a.txt:1: the text is split"),
        (f"{CORNERS},a,b".replace(",", "\t"), "a.txt:1: the text is split"),
        ("1,2,1,9,a\n", "a.txt:1: the box has no area"),
        ("3 0.5 0.4 0.2 0.1\n", "a.txt:1: .*YOLO"),
        (f"{CORNERS},a".encode("utf-16-le"), "a.txt: the file is not UTF-8"),
    ],
)
def test_invalid_row_is_rejected(write_files, content, message):
    with pytest.raises(DatasetError, match=message):
        read_boxes(write_files, content)
