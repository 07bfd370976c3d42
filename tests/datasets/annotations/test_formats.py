import json

import pytest

from datasets.annotations.loader import DatasetError, load_annotated_pages

BOX = [[10, 20], [110, 20], [110, 50], [10, 50]]
PPOCR_BOXES = json.dumps(
    [{"transcription": "甲,1", "points": BOX[2:] + BOX[:2], "difficult": False}], ensure_ascii=False
)
VOC_BOX = "<bndbox><xmin>10</xmin><ymin>20</ymin><xmax>110</xmax><ymax>50</ymax></bndbox>"
VOC = f"<annotation><object><name>甲,1</name>{VOC_BOX}</object></annotation>"
ROTATED_BOX = (
    "<robndbox><cx>60</cx><cy>35</cy><w>30</w><h>100</h><angle>1.570796</angle></robndbox>"
)
LABELME_SHAPES = [
    {"label": "甲,1", "shape_type": "rectangle", "points": [BOX[2], BOX[0]]},
    {"label": "dot", "shape_type": "point", "points": [[1, 1]]},
]
FILES = {
    "PPOCRLabel": ("Label.txt", f"C:\\old\\data\\a.jpg\t{PPOCR_BOXES}\n"),
    "lower-case name": ("label.txt", f"a.jpg\t{PPOCR_BOXES}\n"),
    "quoted cell": ("Label.txt", 'a.jpg\t"' + PPOCR_BOXES.replace('"', '""') + '"\n'),
    "string flag": ("Label.txt", "a.jpg\t" + PPOCR_BOXES.replace("false", '"false"')),
    "ICDAR 2015": ("gt_a.txt", "10,20,110,20,110,50,10,50,甲,1\n"),
    "labelme": ("a.json", json.dumps({"shapes": LABELME_SHAPES})),
    "X-AnyLabeling": (
        "a.JSON",
        json.dumps({"shapes": [{"label": "other", "description": "甲,1", "points": BOX}]}),
    ),
    "LabelImg": ("a.xml", VOC),
    "roLabelImg": ("a.xml", VOC.replace(VOC_BOX, ROTATED_BOX)),
    "ANSI declaration": ("a.xml", f'<?xml version="1.0" encoding="ANSI"?>\n{VOC}'),
    "stale declaration": ("a.xml", f'<?xml version="1.0" encoding="gb2312"?>\n{VOC}'),
    "namespace": ("a.xml", VOC.replace("<annotation>", '<annotation xmlns="urn:voc">')),
    "VOC part": ("a.xml", VOC.replace("</object>", "<part><name>b</name></part></object>")),
}


@pytest.mark.parametrize("is_windows_file", [False, True])
@pytest.mark.parametrize("case", FILES)
def test_each_format_gives_the_same_box(write_files, case, is_windows_file):
    name, content = FILES[case]
    if is_windows_file:
        content = "\ufeff" + (content + "\n").replace("\n", "\r\n")
    (page,) = load_annotated_pages(write_files({"a.jpg": None, name: content}))
    (box,) = page.boxes
    assert (page.path.name, box.text, box.ignore) == ("a.jpg", "甲,1", False)
    assert box.points.round().tolist() == BOX


@pytest.mark.parametrize("case", ["LabelImg", "labelme"])
def test_xml_and_json_may_be_utf16(write_files, case):
    name, content = FILES[case]
    (page,) = load_annotated_pages(write_files({"a.jpg": None, name: content.encode("utf-16")}))
    assert page.boxes[0].text == "甲,1"


def test_null_shapes_give_a_page_without_boxes(write_files):
    (page,) = load_annotated_pages(write_files({"a.jpg": None, "a.json": '{"shapes": null}'}))
    assert page.boxes == []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        FILES["PPOCRLabel"],
        FILES["ICDAR 2015"],
        FILES["LabelImg"],
        FILES["ANSI declaration"],
        FILES["stale declaration"],
        ("a.json", json.dumps({"shapes": LABELME_SHAPES}, ensure_ascii=False)),
        ("rec_gt.txt", "a.jpg\t营业执照"),
    ],
)
def test_gbk_file_is_rejected_with_the_remedy(write_files, name, content):
    directory = write_files({"a.jpg": None, name: content.replace("甲", "营业执照").encode("gbk")})
    with pytest.raises(DatasetError, match=f"{name}: .*not UTF-8.*iconv -f GB18030"):
        load_annotated_pages(directory)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("Label.txt", 'a.jpg\t[{"transcription": ""}]', "Label.txt:1: 'points' is missing"),
        ("Label.txt", "a.jpg []", "Label.txt:1: expected an image path, a tab"),
        ("label.txt", "a.jpg\t甲", "label.txt:1: .*rename it to rec_gt.txt"),
        ("rec_gt.txt", "a.jpg\t甲\t0.98", "rec_gt.txt:1: expected 2 columns"),
        ("a.xml", "<annotation>\n<object>", "a.xml: .*line 2"),
        ("a.xml", VOC.replace("<xmin>10</xmin>", ""), "a.xml: object 1: 'xmin' is missing"),
        ("a.json", "{\n,", "a.json: .*line 2"),
        ("a.json", '{"shapes": 3}', 'a.json: "shapes" must be a list'),
        ("a.json", '{"shapes": [null]}', "a.json: shape 1"),
        ("a.json", '{"shapes": [{"shape_type": "star"}]}', "shape 1: unknown shape_type 'star'"),
    ],
)
def test_error_names_the_file_and_position(write_files, name, content, message):
    with pytest.raises(DatasetError, match=message):
        load_annotated_pages(write_files({"a.jpg": None, name: content}))
