import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

from datasets.annotations.loader import DatasetError
from evaluate import score
from evaluate.report.summary import format_summary
from evaluate.template import load_template
from license_ocr import Field, Line, Page

BOX = [[0, 0], [9, 0], [9, 9], [0, 9]]


def build_page(flagged_keys=(), **texts):
    fields = {key: Field(text, text, 0.9, key in flagged_keys, BOX) for key, text in texts.items()}
    return Page(None, 1, True, None, None, 0, [], {}, fields, [])


def test_each_kind_of_error_is_counted():
    expected = {
        "name": "甲公司",
        "type": "有限公司",
        "address": "某路1号",
        "legal_representative": None,
        "business_scope": "零售；批发。",
    }
    page = build_page(
        ["type"],
        name="甲公司",
        type="有限分司",
        legal_representative="王建国",
        business_scope="零售，批友",
        term="长期",
        issued="2020年1月1日",
    )
    scores = score.Scores()
    scores.add(Path("a.jpg"), {"fields": expected}, [], page)
    counts = scores.to_dict()
    assert counts["fields"] == {"name": (1, 1), "type": (0, 1), "address": (0, 1)}
    assert (counts["unflagged"], counts["whole_pages"]) == ((1, 1), (0, 1))
    assert (counts["scope_errors"], counts["invented"]) == ((1, 4), 1)
    mismatched_keys = {mismatch.key for mismatch in scores.mismatches}
    assert mismatched_keys == {"type", "address", "term", "business_scope"}


def test_held_out_pages_do_not_depend_on_row_order(tmp_path):
    class RecordingReader:
        def read(self, path):
            read_names.append(path.name)
            return [build_page()]

    read_names = []
    rows = [json.dumps({"file": f"{n:02}.jpg", "fields": {}}) for n in range(20, 0, -1)]
    (tmp_path / "fields.jsonl").write_text("\n".join(rows))
    score.score_directory(RecordingReader(), tmp_path, 5)
    assert sorted(read_names) == ["05.jpg", "10.jpg", "15.jpg", "20.jpg"]


def test_command_writes_counts_and_an_escaped_error_page(samples, sample, tmp_path):
    shutil.copy(sample, tmp_path / "a.jpg")
    fields = samples[sample] | {"name": "<b>另一家", "address": None}
    (tmp_path / "fields.jsonl").write_text(json.dumps({"file": "a.jpg", "fields": fields}))
    score.main([str(tmp_path), "--out", str(tmp_path)])
    counts = json.loads((tmp_path / "scores.json").read_text())
    assert counts["key_fields"] == [6, 7] and counts["fields"]["name"] == [0, 1]
    error_page = (tmp_path / "errors.html").read_text("utf-8")
    assert "&lt;b&gt;另一家" in error_page and "data:image/jpeg" in error_page


def test_command_names_a_missing_image(tmp_path, capsys):
    (tmp_path / "fields.jsonl").write_text(json.dumps({"file": "a.jpg", "fields": {}}))
    with pytest.raises(SystemExit, match="2"):
        score.main([str(tmp_path), "--out", str(tmp_path)])
    assert "a.jpg: no such file" in capsys.readouterr().err


def test_authority_is_scored_only_where_labelled():
    scores = score.Scores()
    for texts in ({"authority": "甲市局"}, {"authority": "乙市局"}, {"authority": None}, {}):
        scores.add(Path("a.jpg"), {"fields": texts}, [], build_page(authority="甲市局"))
    counts = scores.to_dict()
    assert (counts["fields"], counts["invented"]) == ({"authority": (1, 2)}, 0)
    assert "authority                  50.0%    1/2" in format_summary(counts)


def test_review_flags_are_counted_by_field_and_by_legible_page():
    texts, scores = {"name": "甲", "type": "乙"}, score.Scores()
    for expected, page in [
        (texts, build_page(["issued"], **texts, issued="丙")),
        (texts, build_page(name="丙", type="乙", term="长期")),
        (texts, build_page(["name"], name="丙", type="乙")),
        (texts, replace(build_page(), is_license=False)),
        (texts | {"address": None}, build_page(**texts)),
        ({}, replace(build_page(), is_license=False)),
    ]:
        scores.add(Path("a.jpg"), {"fields": expected}, [], page)
    counts = scores.to_dict()
    assert counts["unflagged_pages"] == (2, 4)
    assert [counts[key] for key in ("wrong_unflagged", "missing", "spurious_unflagged")] == [
        1,
        2,
        1,
    ]


class OneLineReader:
    def read(self, path):
        return [replace(build_page(name="甲"), lines=[Line("甲", 0.9, BOX)])]


VOC_OBJECT = "<object><name>{}</name><bndbox><xmin>0</xmin><ymin>{}</ymin><xmax>9</xmax><ymax>{}</ymax></bndbox></object>"
LOWER_BOX = [[x, y + 20] for x, y in BOX]
ANNOTATIONS = {
    "a.xml": f"<annotation>{VOC_OBJECT.format('name', 0, 9)}{VOC_OBJECT.format('type', 20, 29)}</annotation>",
    "a.json": json.dumps(
        {
            "imagePath": "a.png",
            "shapes": [{"label": "name", "points": BOX}, {"label": "type", "points": LOWER_BOX}],
        }
    ),
    "Label.txt": "a.png\t"
    + json.dumps(
        [
            {"points": BOX, "key_cls": "名称", "transcription": "甲"},
            {"points": LOWER_BOX, "key_cls": "类型", "transcription": "乙"},
        ]
    ),
    "gt_a.txt": "0,0,9,0,9,9,0,9,甲\n0,20,9,20,9,29,0,29,乙",
}


@pytest.mark.parametrize("file_name", ANNOTATIONS)
def test_boxes_in_any_format_give_hit_rates_without_fields(file_name, tmp_path):
    Image.new("RGB", (60, 40)).save(tmp_path / "a.png")
    (tmp_path / file_name).write_text(ANNOTATIONS[file_name], "utf-8")
    counts = score.score_directory(OneLineReader(), tmp_path).to_dict()
    assert counts["recall"] == (1, 2)
    assert counts["hits"] == ({} if file_name == "gt_a.txt" else {"name": (1, 1), "type": (0, 1)})
    assert (counts["invented"], counts["whole_pages"]) == (0, (0, 0))
    assert "key fields" not in format_summary(counts)


def test_unlabelled_directory_names_the_alternatives(tmp_path):
    Image.new("RGB", (60, 40)).save(tmp_path / "a.png")
    with pytest.raises(DatasetError, match=r"--template.*evaluate\.lines"):
        score.score_directory(OneLineReader(), tmp_path)


def test_template_scores_the_printed_fields_of_pages_without_boxes(tmp_path, monkeypatch, capsys):
    for name, size in {"a": (60, 40), "b&": (60, 40), "c": (60, 40), "d": (40, 60)}.items():
        Image.new("RGB", size).save(tmp_path / f"{name}.png")
    (tmp_path / "gt_a.txt").write_text("0,0,9,0,9,9,0,9,x")
    (tmp_path / "fields.jsonl").write_text('{"file": "c.png", "fields": {"name": null}}')
    regions = {"name": [0, 0, 18, 24], "type": [0, 40, 18, 58]}
    (tmp_path / "template.json").write_text(json.dumps({"size": [120, 80], "fields": regions}))
    monkeypatch.setattr(score, "Reader", lambda *models: OneLineReader())
    monkeypatch.chdir(tmp_path)
    score.main([".", "--template", "template.json"])
    counts = json.loads(Path("runs/score/scores.json").read_bytes())
    assert (counts["hits"], counts["page_count"]) == ({"name": [2, 2], "type": [0, 1]}, 4)
    assert Path("runs/score/hits.md").read_text().splitlines()[2:] == [
        "| c.png | 0.75 |  |",
        r"| b\&.png | 0.75 | **0.00 miss** |",
    ]
    assert "2/4" in capsys.readouterr().out


def test_template_that_fits_no_page_is_an_error(tmp_path):
    Image.new("RGB", (40, 60)).save(tmp_path / "a.png")
    (tmp_path / "t.json").write_text('{"size": [6, 4], "fields": {"name": [0, 0, 1, 1]}}')
    with pytest.raises(DatasetError, match="no landscape page"):
        score.score_directory(OneLineReader(), tmp_path, 1, load_template(tmp_path / "t.json"))
