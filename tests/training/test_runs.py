import keras
import pytest
from helpers import ROOT

from training.loop.runs import CheckpointVariables, Progress, Run, RunError


def test_new_run_rejects_directory_with_weights():
    with pytest.raises(RunError, match="already contains weights"):
        Run.open("model", ROOT / "checkpoints", resume=False)


def test_default_directory_is_unused_unless_resuming(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first_run = Run.open("model", None, resume=False)
    first_run.directory.mkdir(parents=True)
    first_run.checkpoint_path.touch()
    assert Run.open("model", None, resume=False).directory.name == "model-2"
    assert Run.open("model", None, resume=True) == first_run


def test_checkpoint_with_other_shapes_is_rejected(tmp_path):
    run = Run(tmp_path)
    run.save_checkpoint(CheckpointVariables([keras.Variable([1.0, 2.0])]), Progress())
    with pytest.raises(RunError, match="another recipe"):
        run.restore_checkpoint(CheckpointVariables([keras.Variable([1.0])]))
