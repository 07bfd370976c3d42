import json
import re
from dataclasses import asdict, replace
from pathlib import Path

import pytest
from command_helpers import run_trainer
from helpers import ROOT
from training_helpers import TINY_DETECTOR

from ctpn_tf.network import build_network
from datasets.input_files import DatasetError
from ocr_core.config import ConvConfig
from ocr_core.model_files import save_keras_model
from training.config_file import apply_settings, load_settings
from training.loop.runs import Run
from training.recipes import DETECTOR_RECIPES, RECOGNIZER_RECIPES

PAPER, LITE = DETECTOR_RECIPES["paper-cpu"], RECOGNIZER_RECIPES["lite"]
CONVNEXT = RECOGNIZER_RECIPES["convnext"]


def apply_text(tmp_path, recipe, text, encoding="utf-8"):
    path = tmp_path / "config.toml"
    path.write_text(text, encoding)
    return apply_settings(recipe, load_settings(path), path)


def test_every_setting_of_every_recipe_can_be_set():
    for recipes in (DETECTOR_RECIPES, RECOGNIZER_RECIPES):
        for recipe in recipes.values():
            assert apply_settings(recipes["lite"], asdict(recipe), Path()) == recipe


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_tables_are_merged_and_arrays_are_replaced(tmp_path, encoding, newline):
    lines = [
        "frozen_convolution_count = 2  # 冻结",
        "augmentation.crop = false",
        "loss_config.side_weight = 2",
        "[model_config]",
        "anchor_heights = [12, 24]",
    ]
    assert apply_text(tmp_path, PAPER, newline.join(lines), encoding) == replace(
        PAPER,
        frozen_convolution_count=2,
        augmentation=replace(PAPER.augmentation, crop=None),
        loss_config=replace(PAPER.loss_config, side_weight=2.0),
        model_config=replace(PAPER.model_config, anchor_heights=(12, 24)),
    )


def test_convolutions_take_defaults_for_omitted_keys(tmp_path):
    text = "[[model_config.convolutions]]\nchannels = 8\npool = [4, 4]"
    config = apply_text(tmp_path, LITE, text).model_config
    assert config.convolutions == (ConvConfig(8, pool=(4, 4)),)


@pytest.mark.parametrize(
    ("recipe", "text", "expected_message"),
    [
        (PAPER, "batchsize = 2", "unknown key batchsize (did you mean batch_size?)"),
        (PAPER, "learning_rate = 0.1", "did you mean optimizer_config.learning_rate?"),
        (PAPER, "matching.xyz = 1", "valid keys there: positive_iou, negative_iou"),
        (PAPER, "[optimizer]\nsteps = 1", "did you mean optimizer_config?"),
        (LITE, "batch_size = 2", "unknown key batch_size"),
        (PAPER, 'batch_size = "2"', 'batch_size: must be a valid integer, got "2"'),
        (PAPER, "batch_size = true", "batch_size: must be a valid integer, got true"),
        (PAPER, "batch_size = 2.5", "batch_size: must be a valid integer, got 2.5"),
        (PAPER, "batch_size = 2026-01-01", "no setting is a date"),
        (PAPER, "batch_size = 0", "batch_size: must be greater than 0"),
        (PAPER, "batch_size = 2,", "not valid TOML"),
        (PAPER, "\nbatch_size =\xa02", r"line 2, column 13): 'batch_size =\xa02'"),
        (PAPER, "matching = 1", "matching: must be a table"),
        (PAPER, "matching.negative_iou = 0.8", "must be at most positive_iou (0.7)"),
        (PAPER, "matching.positive_iou = 70", "positive_iou: must be at most 1"),
        (PAPER, "loss_config.side_weight = -1", "must be at least 0"),
        (PAPER, "loss_config.side_weight = nan", "must be finite"),
        (PAPER, 'optimizer_config.method = "lion"', "must be 'sgd', 'adam' or 'muon'"),
        (PAPER, "optimizer_config.warmup_fraction = 1", "must be less than 1"),
        (PAPER, "augmentation.crop = [320]", "augmentation.crop[1] is missing"),
        (PAPER, "augmentation.crop = [100, 320]", "multiples of the network's stride [16, 16]"),
        (PAPER, "augmentation.scale = [2, 1]", "must be [minimum, maximum]"),
        (PAPER, "frozen_convolution_count = 15", "at most the number of convolutions (14)"),
        (PAPER, "model_config.anchor_heights = []", "must not be empty"),
        (PAPER, "model_config.anchor_heights = [8, 0]", "anchor_heights[1]: must be greater"),
        (PAPER, "model_config.anchor_widths = [8]", "each of the 10 anchor_heights"),
        (PAPER, 'model_config.name = "a/b"', "model_config.name: must consist of"),
        (DETECTOR_RECIPES["lite"], "use_imagenet_weights = true", "those of VGG16"),
        (LITE, "model_config.convolutions = [{}]", "convolutions[0].channels is missing"),
        (LITE, "model_config.convolutions = [{channels = 2, size = 3}]", "valid keys there: chan"),
        (LITE, "model_config.convolutions = [{channels = 2, residual = true}]", "1 input channels"),
        (LITE, "model_config.frame_width = 3", "divide the network's horizontal stride (8)"),
        (LITE, 'model_config.charset = "aba"', "repeated characters"),
        (DETECTOR_RECIPES["scene"], "augmentation.crop = false", "be 0 without augmentation.crop"),
        (LITE, "row_widths = [16]", "at least 40"),
        (LITE, "use_imagenet_weights = true", "those of ConvNeXt-Tiny"),
        (LITE, "model_config.convnext_depths = [1, 1, 1, 1, 1, 1]", "batch_norm: must be false"),
        (CONVNEXT, "model_config.convnext_depths = [3, 3]", "each of the 4 convolutions"),
        (CONVNEXT, "model_config.convnext_depths = [1, 1, 1, 1]", "those of ConvNeXt-Tiny"),
    ],
)
def test_invalid_setting_is_reported_with_file_and_key(tmp_path, recipe, text, expected_message):
    with pytest.raises(DatasetError, match=rf"config\.toml: .*{re.escape(expected_message)}"):
        apply_text(tmp_path, recipe, text)


def test_documented_example_is_valid(tmp_path):
    (example,) = re.findall(
        "```toml\n(.*?)```", (ROOT / "docs/training.md").read_text("utf-8"), re.S
    )
    assert apply_text(tmp_path, PAPER, example).frozen_convolution_count == 7


@pytest.fixture
def run_detector(tmp_path, monkeypatch):
    """A function that runs train_ctpn.py with an empty checkpoint in place of training."""

    def write_checkpoint(task, optimizer_config, limits, run, *arguments):
        run.checkpoint_path.touch()

    monkeypatch.setattr("training.loop.trainer.train_model", write_checkpoint)
    monkeypatch.setattr("training.export.export_model", lambda *args: None)
    monkeypatch.setattr("training.detector._load_generated_pages", lambda *args: [])
    save_keras_model(
        build_network(TINY_DETECTOR, portable=True), TINY_DETECTOR, tmp_path / "tiny.keras"
    )
    return lambda *options: run_trainer("train_ctpn.py", "--out", "run", *options, cwd=tmp_path)


INIT_OPTIONS = ("--init", "tiny.keras", "--data", ROOT / "datasets/samples", "--float32")


def test_resume_keeps_settings_until_another_file_is_given(tmp_path, run_detector):
    path = tmp_path / "a.toml"
    path.write_text("optimizer_config.learning_rate = 0.5\nmodel_config.anchor_heights = [9, 20]")
    assert run_detector(*INIT_OPTIONS, "--config", path).returncode == 0
    path.write_text("frozen_convolution_count = 1")
    assert run_detector("--resume", "--rate", 0.25).returncode == 0
    assert run_detector("--resume", "--config", path).returncode == 0
    records = map(json.loads, Run(tmp_path / "run").record_path.read_bytes().splitlines())
    assert [
        (r["optimisation"]["rate"], r["settings"]["anchor_heights"], r["frozen_convolutions"])
        for r in (record["recipe"] for record in records)
    ] == [(0.5, [9, 20], 0), (0.25, [9, 20], 0), (0.25, [16, 28], 1)]


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [("model_config.anchor_heights = [9]", "do not fit the network"), ("x = 1", "a.toml: unknown")],
)
def test_invalid_file_stops_the_command_before_it_writes(
    tmp_path, run_detector, text, expected_message
):
    (tmp_path / "a.toml").write_text(text)
    process = run_detector(*INIT_OPTIONS, "--config", "a.toml")
    assert process.returncode == 2 and expected_message in process.stderr
    assert not (tmp_path / "run").exists()
