import numpy as np
import pytest

from datasets.annotations.loader import DatasetError
from evaluate.template import load_template

TEMPLATE = '{"size": [60, 40], "fields": {"名称": [6, 4, 30, 12]}}'


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_regions_follow_the_size_and_rotation_of_the_image(rotation, encoding, tmp_path):
    (tmp_path / "a.json").write_text(TEMPLATE, encoding)
    upright_mask = np.zeros((80, 120), bool)
    upright_mask[8:24, 12:60] = True
    mask = np.rot90(upright_mask, rotation // 90)
    (box,) = load_template(tmp_path / "a.json").build_boxes(mask.shape[1], len(mask), rotation)
    pixels = np.argwhere(mask)[:, ::-1]
    assert box.key == "name"
    assert box.points.min(0) == pytest.approx(pixels.min(0))
    assert box.points.max(0) == pytest.approx(pixels.max(0) + 1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"size"', '"Size"', "'size' is missing"),
        ("[60, 40]", "[0, 0]", "within a size of 0x0"),
        ("名称", "nmae", "unknown field 'nmae'"),
        ("30, 12", "3, 12", "left, top, right, bottom"),
        ("30, 12", "30, NaN", "4 non-negative numbers"),
        ("30, 12", '30, "12"', "4 non-negative numbers"),
        ("]}}", '], "name": [1, 1, 2, 2]}}', "'name' is given twice"),
        (TEMPLATE, "[]", "expected a JSON object"),
    ],
)
def test_invalid_template_names_the_file_and_the_cause(old, new, message, tmp_path):
    (tmp_path / "a.json").write_text(TEMPLATE.replace(old, new), "utf-8")
    with pytest.raises(DatasetError, match=f"a.json: .*{message}"):
        load_template(tmp_path / "a.json")
