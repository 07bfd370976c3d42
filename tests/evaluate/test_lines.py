import re
from random import Random

import numpy as np
import pytest
from PIL import Image

from evaluate import lines


@pytest.fixture
def sets_directory(tmp_path, fonts):
    """Two sets of one crop each: dark text on white, and white text on blue."""
    mask = fonts.sample_style(Random(0), "hei").render_text("人民广场")[0]
    alpha = np.pad(mask, ((0, 0), (6, 6)))[..., None] / 255
    for name, text_color, background in (("dark", 20, [250] * 3), ("light", 250, [20, 60, 160])):
        (tmp_path / name).mkdir()
        image = alpha * text_color + (1 - alpha) * background
        Image.fromarray(image.astype(np.uint8)).save(tmp_path / name / "0.png")
        (tmp_path / name / "rec_gt.txt").write_text("0.png\t人民 广场\n", "utf-8")
    return tmp_path


def parse_accuracies(output):
    return {
        name: float(value)
        for name, value in re.findall(r"(\w+):? +[\d.]+% of .* ([\d.]+)% of characters", output)
    }


@pytest.mark.parametrize(
    "options", [[], ["--whole-line", "--greedy", "--no-stretch"], ["--contrast", "clahe"]]
)
def test_each_set_is_scored_without_white_space(sets_directory, capsys, options):
    lines.main([str(sets_directory), *options])
    assert parse_accuracies(capsys.readouterr().out) == {"dark": 100, "light": 100}


def test_errors_are_counted_by_kind(sets_directory, capsys):
    (sets_directory / "dark/rec_gt.txt").write_text("0.png\t人民市场1\n", "utf-8")
    lines.main([str(sets_directory / "dark"), "--errors", "--whole-line", "--no-polarity"])
    summary, *errors = capsys.readouterr().out.splitlines()
    assert summary.endswith("0.0% of 1 lines, 60.0% of characters")
    assert sorted(map(str.strip, errors)) == ["1 misread Chinese character", "1 omitted digit"]


def test_lines_are_cropped_from_annotated_pages(sample):
    reader = lines.CropReader(lines.ReadingOptions(is_whole_line=True, rereads_stretched=False))
    result = lines.score_crops(reader, sample.parents[1])
    assert result["count"] > 50 and result["characters"] > 0.8


def test_both_decoders_of_the_license_recognizer_are_scored(sample, capsys):
    lines.main([str(sample.parents[1]), "--license-recognizer"])
    accuracies = parse_accuracies(capsys.readouterr().out)
    assert list(accuracies) == ["greedy", "beam"] and min(accuracies.values()) > 85


@pytest.mark.parametrize(
    ("options", "message"),
    [([], "no annotation files"), (["--license-recognizer", "--greedy"], "takes no option")],
)
def test_invalid_call_is_a_usage_error(tmp_path, capsys, options, message):
    with pytest.raises(SystemExit, match="2"):
        lines.main([str(tmp_path), *options])
    assert message in capsys.readouterr().err
