import json

import pytest

from datasets.annotations.loader import (
    DatasetError,
    NoAnnotationsError,
    load_annotated_pages,
    load_ground_truth,
)

ROW = '{"file": "images\\\\a.jpg", "fields": {"name": "甲", "term": null}}\n'


def format_labelme(*names):
    return json.dumps({"shapes": [{"label": name, "points": [[1, 1], [9, 9]]} for name in names]})


def test_unrelated_files_are_not_annotations(write_files):
    contents = {
        "classes.txt": "text",
        "label.txt": "__ignore__\ntext",
        "a.json": "[]",
        "a.xml": "<a/>",
    }
    with pytest.raises(NoAnnotationsError):
        load_annotated_pages(write_files(contents | {"a.jpg": None, "._a.json": b"\0\5"}))


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (("甲", "乙", "text"), [("甲", "other"), ("乙", "other"), ("", "text")]),
        (("名称",) * 3, [("", "名称")] * 3),
    ],
)
def test_shape_names_are_text_unless_they_repeat(write_files, names, expected):
    (page,) = load_annotated_pages(write_files({"a.jpg": None, "a.json": format_labelme(*names)}))
    assert [(box.text, box.key) for box in page.boxes] == expected


def test_line_crops_are_read_only_without_a_page_listing(write_files):
    directory = write_files({"crops/a.jpg": None, "REC_GT.TXT": "crops/a.jpg\t甲 乙\n"})
    (page,) = load_annotated_pages(directory)
    assert (page.is_line, page.boxes[0].text) == (True, "甲 乙")
    write_files({"b.jpg": None, "label.txt": "b.jpg\t[]"})
    assert [page.path.name for page in load_annotated_pages(directory)] == ["b.jpg"]


def test_fields_are_read_from_concatenated_windows_files(write_files):
    directory = write_files({"fields.jsonl": f"\ufeff{ROW}\r\n" * 2})
    ((path, record),) = load_ground_truth(directory).items()
    assert (path, record["fields"]) == (directory / "images/a.jpg", {"name": "甲", "term": None})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", "fields.jsonl: the file is empty"),
        (f"[{ROW.strip()}]", "fields.jsonl:1: expected one JSON object"),
        ('{"file": "a.jpg"}', "fields.jsonl:1: 'fields' is missing"),
        (ROW.replace("null", "5"), "fields.jsonl:1: field 'term' must be a string or null"),
        (ROW + ROW.replace("甲", "乙"), "fields.jsonl:2: .*already has a different row"),
    ],
)
def test_invalid_fields_are_rejected(write_files, content, message):
    with pytest.raises(DatasetError, match=message):
        load_ground_truth(write_files({"fields.jsonl": content}))
