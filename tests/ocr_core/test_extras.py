import subprocess
import sys
import tomllib

import pytest
from helpers import ROOT
from packaging.requirements import Requirement

from ocr_core.extras import EXTRA_MODULES, get_install_hint

RUN_WITHOUT_TRAIN_EXTRA = f"""
import runpy, sys

sys.modules.update(dict.fromkeys({EXTRA_MODULES["train"]}))
del sys.argv[0]
runpy.run_module(sys.argv[0], run_name="__main__")
"""
COMMANDS = [
    "train_ctpn --recipe lite --out {output}",
    "train_crnn --out {output}",
    "training.export checkpoints/crnn_lite.keras --out {output}",
    "training.average checkpoints/crnn_lite.keras --out {output}.keras",
    "training.compare fields-generated --runs {output}",
    "evaluate.score datasets/samples --out {output}",
    "evaluate.photos datasets/samples",
    "datasets.generate {output}",
    "datasets.make_charset {output}",
    "evaluate.paper --out {output}",
]


def run_python(*arguments):
    return subprocess.run([sys.executable, *arguments], cwd=ROOT, capture_output=True, text=True)


@pytest.mark.parametrize("command", COMMANDS)
def test_command_without_train_extra_prints_install_command(command, tmp_path):
    arguments = [word.format(output=tmp_path / "output") for word in command.split()]
    process = run_python("-c", RUN_WITHOUT_TRAIN_EXTRA, *arguments)
    assert process.returncode == 2
    assert process.stderr.endswith(' is not installed: run pip install -e ".[train]"\n')
    assert "Traceback" not in process.stderr


def test_unrelated_import_error_keeps_its_traceback():
    process = run_python("-c", "import training, misspelled_module")
    assert process.returncode == 1
    assert "ModuleNotFoundError: No module named 'misspelled_module'" in process.stderr


def test_hint_names_top_level_module_and_its_extra():
    hint = get_install_hint(ModuleNotFoundError(name="rapidocr.main"))
    assert hint == 'rapidocr is not installed: run pip install -e ".[peers]"'


@pytest.mark.parametrize("extra", EXTRA_MODULES)
def test_module_table_covers_every_requirement(extra):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    required, optional = (
        {Requirement(line).name.replace("-", "_").lower() for line in lines}
        for lines in (project["dependencies"], project["optional-dependencies"][extra])
    )
    assert optional - required <= {name.lower() for name in EXTRA_MODULES[extra]}
