import json
from pathlib import Path

import pytest

from datasets.annotations.loader import DatasetError, load_annotated_pages

POINTS = [[10, 20], [110, 20], [110, 50], [10, 50]]


def format_row(image_path, text):
    return f"{image_path}\t{json.dumps([{'transcription': text, 'points': POINTS}])}\n"


def format_labelme(text, **values):
    shapes = [{"label": "text", "description": text, "points": POINTS}]
    return json.dumps({"shapes": shapes} | values)


def read_texts(directory):
    return {
        page.path.relative_to(directory).as_posix(): page.boxes[0].text
        for page in load_annotated_pages(directory)
    }


@pytest.mark.parametrize(
    ("annotation_path", "stored_path", "image_path"),
    [
        ("Label.txt", "images/1.jpg", "images/1.jpg"),
        ("Label.txt", "./Images/A.JPG", "Images/a.jpg"),
        ("Label.txt", "1.jpg", "images/1.jpg"),
        ("Label.txt", "D:\\data\\images\\1.jpg", "images/1.jpg"),
        ("Label.txt", "former/1.jpg", "renamed/1.jpg"),
        ("b1/Label.txt", "b1/1.jpg", "b1/1.jpg"),
        ("b1/Label.txt", "/home/user/former/1.jpg", "b1/1.jpg"),
        ("labels/Label.txt", "../images/1.jpg", "images/1.jpg"),
        ("labels/train/Label.txt", "images/train/1.jpg", "images/train/1.jpg"),
    ],
)
def test_listed_image_is_found(write_files, annotation_path, stored_path, image_path):
    directory = write_files({annotation_path: format_row(stored_path, "甲"), image_path: None})
    assert read_texts(directory) == {image_path: "甲"}


def test_dataset_directory_may_be_relative(write_files, monkeypatch):
    directory = write_files(
        {"b1/Label.txt": format_row("images/1.jpg", "甲"), "b1/images/1.jpg": None}
    )
    monkeypatch.chdir(directory / "b1")
    for root in (Path(), Path("../b1"), Path("images/..")):
        assert read_texts(root) == {"images/1.jpg": "甲"}


@pytest.mark.parametrize(
    ("annotation_template", "image_template"),
    [
        ("{}/1.v2.json", "{}/1.v2.jpg"),
        ("{}/Annotations/1.json", "{}/JPEGImages/1.jpg"),
        ("labels/{}/1.json", "images/{}/1.jpg"),
        ("{}/1.json", "{}/images/1.jpg"),
        ("{}/labels/1.json", "{}/1.jpg"),
        ("{}/gt_1.json", "{}/gt_1.jpg"),
    ],
)
def test_sidecar_takes_the_image_of_its_own_subset(
    write_files, annotation_template, image_template
):
    contents = {annotation_template.format(name): format_labelme(name) for name in ("b1", "b2")}
    expected = {image_template.format(name): name for name in ("b1", "b2")}
    assert read_texts(write_files(contents | dict.fromkeys(expected))) == expected


@pytest.mark.parametrize(
    "contents",
    [
        {"b1/Label.txt": format_row("b1/1.jpg", "甲")},
        {"b1/Label.txt": format_row("b1/1.jpg", "甲"), "b1/2.jpg": None},
        {"b1/Label.txt": format_row("1.jpg", "甲"), "b1/2.jpg": None},
        {"b1/Label.txt": format_row("1.jpg", "甲"), "b1/1.png": None},
        {"b1/rec_gt.txt": "crop_img/1.jpg\t甲", "b1/crop_img/2.jpg": None},
        {"Label.txt": format_row("b1/1.jpg", "甲") + format_row("b2/2.jpg", "乙")},
        {"b1/1.json": format_labelme("甲"), "b1/2.jpg": None},
        {"b1/labels/1.json": format_labelme("甲"), "b1/images/2.jpg": None},
    ],
)
def test_missing_image_is_not_replaced_by_another(write_files, contents):
    with pytest.raises(DatasetError, match=r"no image found for .*1"):
        load_annotated_pages(write_files(contents | {"b2/1.jpg": None}))


@pytest.mark.parametrize("stored_path", ["b1/1.jpg", "1.jpg"])
def test_other_directory_keeps_its_own_text(write_files, capsys, stored_path):
    contents = {
        "b1/Label.txt": format_row(stored_path, "甲"),
        "b2/Label.txt": format_row("b2/1.jpg", "乙"),
        "b2/1.jpg": None,
    }
    assert read_texts(write_files(contents)) == {"b2/1.jpg": "乙"}
    assert f"Label.txt:1: no image found for {stored_path}" in capsys.readouterr().err


def test_stated_name_selects_among_images_with_one_stem(write_files):
    directory = write_files({"1.json": format_labelme("甲"), "1.jpg": None, "1.png": None})
    with pytest.raises(DatasetError, match=r"1\.json: matches both"):
        load_annotated_pages(directory)
    write_files({"1.json": format_labelme("甲", imagePath="1.png")})
    assert read_texts(directory) == {"1.png": "甲"}


def test_contradictory_rows_are_rejected(write_files):
    row = format_row("1.jpg", "甲")
    directory = write_files({"Label.txt": row * 2, "1.jpg": None})
    assert read_texts(directory) == {"1.jpg": "甲"}
    write_files({"Label.txt": row + format_row("1.jpg", "乙")})
    with pytest.raises(DatasetError, match=r"Label\.txt:1 and .*Label\.txt:2 annotate"):
        load_annotated_pages(directory)


def test_listing_takes_precedence_over_sidecars(write_files):
    contents = {
        "Label.txt": format_row("1.jpg", "甲"),
        "1.json": format_labelme("乙"),
        "gt_1.txt": "1,2,30,40,丙",
    }
    assert read_texts(write_files(contents | {"1.jpg": None})) == {"1.jpg": "甲"}
