import json
import shutil

import pytest
from helpers import ROOT
from PIL import Image
from report_helpers import build_scene_run

from datasets.annotations.loader import load_annotated_pages
from evaluate import records
from evaluate.report.scene_comparison import SCENES
from license_ocr.ocr.images import load_image
from ocr_core.cropping import crop_line
from training import compare, detector, recognizer
from training.experiments.registry import DATA_PLACEHOLDERS, EXPERIMENTS

COMMANDS = {
    name: experiment.command for name, experiment in EXPERIMENTS.items() if experiment.command
}


@pytest.mark.parametrize("name", COMMANDS)
def test_experiment_command_parses_with_full_budget(name, monkeypatch):
    script, *arguments = COMMANDS[name].split()
    calls = []
    monkeypatch.setattr("training.cli.run_trainer", lambda *args: calls.append(args))
    (detector if script == "train_ctpn.py" else recognizer).main(arguments)
    ((parser, argv, recipes, _),) = calls
    args = parser.parse_args(argv)
    if script == "train_ctpn.py":
        assert (args.steps or recipes[args.recipe].optimizer_config.steps) in (3000, 10_000)
    else:
        assert args.minutes == 30 or recipes[args.recipe].optimizer_config.steps == 2000


def test_missing_data_option_is_reported(capsys):
    with pytest.raises(SystemExit):
        compare.main(["copies"])
    assert "copies requires --dev" in capsys.readouterr().err


def test_result_records_its_data_and_is_not_recomputed(tmp_path, capsys):
    data_directory = tmp_path / "dev"
    shutil.copytree(ROOT / "datasets/samples/images", data_directory / "images")
    first_row = (ROOT / "datasets/samples/fields.jsonl").read_bytes().splitlines()[0]
    (data_directory / "fields.jsonl").write_bytes(first_row)
    for _ in range(2):
        compare.main(["copies", "--dev", str(data_directory), "--runs", str(tmp_path)])
    assert "already exists" in capsys.readouterr().err
    result = json.loads((tmp_path / "results/copies.json").read_bytes())
    assert result["data"] == {"DEV": records.compute_digest(data_directory)}
    for scores in result["scores"].values():
        assert scores["upright"][0] == scores["upright"][1]
        assert scores["key_fields"][0] > 0.8 * scores["key_fields"][1]
    assert result["scores"]["turned 90"]["upright_by_page"] == [[1, 1]]


def test_default_call_skips_gpu_runs_and_prints_the_comparisons(tmp_path, capsys):
    results_directory = tmp_path / "results"
    shutil.copytree(records.RESULTS_DIRECTORY, results_directory)
    shutil.copy(results_directory / "ctpn_vgg16.json", results_directory / "rpn-cpu.json")
    for name in ("scenes-crnn-cpu", "scenes-convnext-cpu"):
        records.save_record(build_scene_run(0.5), results_directory / f"{name}.json")
    options = [f"--{name.lower()}={tmp_path}" for name in DATA_PLACEHOLDERS]
    compare.main([*options, "--runs", str(tmp_path)])
    output = capsys.readouterr()
    assert "rpn-cpu:" in output.err and "paper:" not in output.err
    assert "| 7,500 | 94.2% | 94.2% | +0.0 [" in output.out
    assert "| ConvNeXt-Tiny, 9.0M parameters |" in output.out


def test_shipped_recognizer_is_scored_on_each_scene(tmp_path, capsys):
    page = load_annotated_pages(ROOT / "datasets/samples")[0]
    box = next(box for box in page.boxes if box.key == "name")
    crop = Image.fromarray(crop_line(load_image(page.path), box.points, 32))
    for name in SCENES:
        (directory := tmp_path / "lines" / name).mkdir(parents=True)
        crop.save(directory / "0.png")
        label = "0" if name == "signs" else box.text
        (directory / "rec_gt.txt").write_text(f"0.png\t{label}\n", "utf-8")
    compare.main(["scenes-shipped", "--lines", str(tmp_path / "lines"), "--runs", str(tmp_path)])
    scores = records.load_record(tmp_path / "results/scenes-shipped.json")["scores"]
    assert [scores[name]["lines"] for name in SCENES] == [1, 1, 0, 1]
    assert "| The shipped `crnn_" in capsys.readouterr().out
