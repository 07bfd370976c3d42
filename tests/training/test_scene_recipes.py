"""The batches of the recipes that use the scene generators."""

import json
import pickle
from random import Random

import numpy as np
import pytest
from command_helpers import TINY_RECOGNIZER_TOML, run_trainer
from helpers import ROOT
from scene_helpers import write_scene_assets

from datasets.scenes.lines.generator import SceneLineGenerator
from datasets.scenes.pages.generator import ScenePageGenerator
from training import cli, detector, recognizer
from training.loop.runs import Run
from training.recipes import DETECTOR_RECIPES, RECOGNIZER_RECIPES


@pytest.fixture(scope="module")
def scene_options(tmp_path_factory):
    assets_directory, photo_directory = write_scene_assets(tmp_path_factory.mktemp("scenes"))
    return ["--assets", str(assets_directory), "--photos", str(photo_directory)]


def build_line_source(recipe_name, scene_options):
    args = recognizer.build_parser("").parse_args([*scene_options, "--batch-pixels", "2560"])
    return recognizer.build_batch_source(args, RECOGNIZER_RECIPES[recipe_name], [])


@pytest.mark.parametrize(("name", "expected"), [("large", [0, 1, 0, 1]), ("tiny", [0, 0, 0, 0])])
def test_only_large_has_scene_rows(scene_options, monkeypatch, name, expected):
    source = build_line_source(name, scene_options)
    np.testing.assert_equal(pickle.loads(pickle.dumps(source))(3), source(3))
    monkeypatch.setattr(
        SceneLineGenerator,
        "__call__",
        lambda self, rng, max_width: self.render_line(rng, "background", max_width),
    )
    batch = source(3)
    assert batch["image"].shape == (4, 32, 640, 1)
    assert (batch["lengths"] == 0).tolist() == expected


def test_license_rows_have_village_addresses_and_backgrounds(scene_options, monkeypatch):
    line_source = build_line_source("tiny", scene_options).line_source
    assert "全州县全州镇水南村1号" in line_source.generator.corpus.streets
    monkeypatch.setattr(SceneLineGenerator, "render_line", lambda self, rng, kind, width: kind)
    monkeypatch.setattr(type(line_source.generator), "__call__", lambda *args: "printed")
    rng = Random(0)
    kinds = [line_source(rng, 100) for _ in range(20_000)]
    assert kinds.count("background") == pytest.approx(100, abs=30)


def test_scene_detector_mixes_scenes_and_pages(scene_options, monkeypatch):
    options = [
        "--data",
        str(ROOT / "datasets/samples"),
        *"--pages 0 --crop 64 128 --long-side 256".split(),
    ]
    args = detector.build_parser("").parse_args([*scene_options, *options])
    pages, _ = cli.load_annotated_pages(args)
    source = detector.build_batch_source(args, DETECTOR_RECIPES["scene"], pages, 0)
    batch = pickle.loads(pickle.dumps(source))(0)
    assert batch["image"].shape == (16, 64, 128, 3)
    np.testing.assert_equal(batch, source(0))
    monkeypatch.setattr(ScenePageGenerator, "__call__", lambda *args: "scene")
    assert source.sample_source(Random(0), 500).count("scene") == pytest.approx(435, abs=20)


def test_large_recipe_trains(tmp_path, scene_options, monkeypatch, skip_plots):
    monkeypatch.setattr("training.export.export_model", lambda *args: None)
    (tmp_path / "tiny.toml").write_text(TINY_RECOGNIZER_TOML)
    options = "--recipe large --config tiny.toml --steps 1 --batch-pixels 1280 --float32".split()
    process = run_trainer("train_crnn.py", *options, *scene_options, cwd=tmp_path)
    assert process.returncode == 0, process.stderr
    assert json.loads(Run(tmp_path / "runs/crnn_large").history_path.read_bytes())[1]["ctc"] > 0


@pytest.mark.parametrize(
    ("command", "expected_message"),
    [
        ("train_ctpn.py --recipe scene", "python -m datasets.scenes.fetch DIR"),
        ("train_crnn.py --recipe large --assets .", "--photos DIR"),
        ("train_crnn.py --recipe tiny --assets . --photos .", "python -m datasets.scenes.fetch"),
        ("train_crnn.py --assets .", "uses neither --assets nor --photos"),
    ],
)
def test_missing_or_unused_assets_are_reported(tmp_path, command, expected_message):
    process = run_trainer(*command.split(), cwd=tmp_path)
    assert process.returncode == 2 and expected_message in process.stderr
    assert not (tmp_path / "runs").exists()
