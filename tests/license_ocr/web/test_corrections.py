import shutil
from pathlib import Path

import pytest

from datasets.annotations.loader import load_annotated_pages
from datasets.annotations.real_lines import crop_lines
from license_ocr.web.correction_checks import CorrectionError
from license_ocr.web.corrections import save_correction, split_correction

STORED_CORRECTIONS = Path(__file__).with_name("stored") / "corrections-0.1.0"


def load_training_texts(directory):
    return [line.text for line in crop_lines(load_annotated_pages(directory))[0]]


def test_corrections_are_disabled_by_default(client):
    assert client.post("/api/corrections", json={}).status_code == 404
    assert client.delete("/api/corrections/" + "0" * 16).status_code == 404


def test_the_latest_valid_correction_becomes_training_data(create_client, ocr_body, tmp_path):
    client = create_client(feedback=tmp_path)
    record = client.post("/api/ocr?preview=1", json=ocr_body).json
    assert not list(tmp_path.iterdir())
    lines, suffix = record["preview"]["line_crops"]["name"], record["fields"]["name"]["text"][1:]
    status_codes = [
        client.post("/api/corrections", json={"lines": lines, "text": text}).status_code
        for text in ("甲" + suffix, "乙" + suffix, "全然无关的另一段文字内容")
    ]
    assert status_codes == [201, 201, 422]
    assert "".join(load_training_texts(tmp_path)) == "乙" + suffix


@pytest.mark.parametrize("lines", [[], [{"text": "甲", "image": "aGVsbG8="}], [{"text": "甲"}]])
def test_invalid_lines_store_nothing(create_client, tmp_path, lines):
    client = create_client(feedback=tmp_path)
    response = client.post("/api/corrections", json={"lines": lines, "text": "乙"})
    assert response.status_code == 400 and response.json["error"].startswith('"lines')
    assert not list(tmp_path.iterdir())


def test_a_correction_stored_by_version_0_1_0_loads_and_is_replaced(tmp_path):
    directory = shutil.copytree(STORED_CORRECTIONS, tmp_path / "feedback")
    assert load_training_texts(directory) == ["某市某路十八", "号一楼"]
    images = [path.read_bytes() for path in sorted(directory.rglob("*.png"))]
    assert (
        save_correction(
            directory, images, ["某市某路十八", "号一搂"], "某市某路十八号二楼"
        ).line_count
        == 2
    )
    assert load_training_texts(directory) == ["某市某路十八", "号二楼"]


def test_a_correction_stored_by_version_0_1_0_is_withdrawn(create_client, tmp_path):
    directory = shutil.copytree(STORED_CORRECTIONS, tmp_path / "feedback")
    (correction_directory,) = directory.iterdir()
    client = create_client(feedback=directory)
    for _ in range(2):
        assert client.delete(f"/api/corrections/{correction_directory.name}").status_code == 204
        assert not list(directory.iterdir())


@pytest.mark.parametrize(("name", "status_code"), [("notes", 400), ("0" * 16, 204)])
def test_withdrawal_keeps_other_directories(create_client, tmp_path, name, status_code):
    (tmp_path / name).mkdir()
    client = create_client(feedback=tmp_path)
    assert client.delete(f"/api/corrections/{name}").status_code == status_code
    assert (tmp_path / name).is_dir()


def test_corrected_text_is_split_at_the_recognized_line_breaks():
    lines = split_correction(["某市某路十八", "号一搂"], "某某市某路十八号一楼")
    assert lines == ["某某市某路十八", "号一楼"]


def test_an_insertion_at_a_line_break_is_refused():
    with pytest.raises(CorrectionError, match="either line"):
        split_correction(["某市某路", "八号"], "某市某路十八号")
