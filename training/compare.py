"""Train and score the comparisons with the papers. An interrupted call resumes when repeated."""

import argparse
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from datasets.annotations.loader import DatasetError
from evaluate import records
from evaluate.records import ROOT, MetricsRecord
from evaluate.report.rpn_comparison import format_rpn_comparison
from evaluate.report.scene_comparison import format_scene_table
from evaluate.run_files import load_run_record
from license_ocr import ImageError, ModelError
from training.cli import log_message
from training.experiments.measurements import DataDirectories
from training.experiments.registry import DATA_PLACEHOLDERS, EXPERIMENTS, Experiment
from training.loop.runs import Run

CHECKPOINT_MINUTES = 15


def _list_required_data(experiment: Experiment) -> list[str]:
    arguments = [argument.partition("/")[0] for argument in experiment.command.split()]
    return [name for name in DATA_PLACEHOLDERS if name in (*arguments, *experiment.evaluation_data)]


def _run_training_command(command: str, directories: DataDirectories, run: Run) -> MetricsRecord:
    prefix_paths = {
        **directories,
        "RUNS": run.directory.parent,
        "checkpoints": ROOT / "checkpoints",
    }
    script, *arguments = command.split()
    for index, (prefix, _, suffix) in enumerate(argument.partition("/") for argument in arguments):
        arguments[index] = (
            str(prefix_paths[prefix] / suffix) if prefix in prefix_paths else arguments[index]
        )
    if not (run.directory / "model.onnx").exists():  # the last file that a run writes
        arguments += ["--out", str(run.directory), "--checkpoint-minutes", str(CHECKPOINT_MINUTES)]
        resume = ["--resume"] * run.checkpoint_path.exists()
        subprocess.run([sys.executable, ROOT / script, *arguments, *resume], check=True)
    return load_run_record(run.directory) | {"command": command}


def run_experiment(experiment: Experiment, directories: DataDirectories, run: Run) -> MetricsRecord:
    """Train `experiment` in `run` if it has a command, and return its metrics and provenance."""
    record, weights_path = {"scored_at": records.get_git_revision()}, ROOT / experiment.weights_path
    if experiment.command:
        record |= _run_training_command(experiment.command, directories, run)
        weights_path = run.weights_path
    data_digests = {
        name: records.compute_digest(directories[name]) for name in _list_required_data(experiment)
    }
    provenance = {
        "weights": {weights_path.name: records.compute_digest(weights_path)},
        "data": data_digests,
    }
    return record | provenance | experiment.measure(weights_path, directories)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m training.compare", description=__doc__)
    add_argument = parser.add_argument
    gpu_names = [name for name, experiment in EXPERIMENTS.items() if experiment.needs_gpu]
    cpu_names = [name for name in EXPERIMENTS if name not in gpu_names]
    add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help=f"default: all of {', '.join(cpu_names)}. On a GPU, also: {', '.join(gpu_names)}",
    )
    for name, description in DATA_PLACEHOLDERS.items():
        add_argument(f"--{name.lower()}", dest=name, type=Path, metavar="DIR", help=description)
    add_argument("--runs", type=Path, default=Path("runs/compare"), metavar="DIR")
    add_argument("--results", type=Path, metavar="DIR", help="default: results/ under --runs")
    args = parser.parse_args(argv)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    results_directory = args.results or args.runs / "results"
    directories = {name: vars(args)[name] for name in DATA_PLACEHOLDERS}
    names = args.names or cpu_names
    for name in names:
        if name not in EXPERIMENTS:
            parser.error(f"there is no experiment named {name}")
        for placeholder in _list_required_data(EXPERIMENTS[name]):
            if not (directories[placeholder] and directories[placeholder].is_dir()):
                parser.error(
                    f"{name} requires --{placeholder.lower()}, a directory of {DATA_PLACEHOLDERS[placeholder]}"
                )
    try:
        for name in names:
            path = results_directory / f"{name}.json"
            log_message(f"{name}: {path} already exists" if path.exists() else f"{name}:")
            if not path.exists():
                records.save_record(
                    run_experiment(EXPERIMENTS[name], directories, Run(args.runs / name)), path
                )
        results = records.load_results(results_directory)
        for table in filter(None, (format_rpn_comparison(results), format_scene_table(results))):
            print(table, end="\n\n")
    except subprocess.CalledProcessError as error:
        parser.exit(error.returncode)
    except (DatasetError, ImageError, ModelError, OSError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")
    except KeyboardInterrupt:
        parser.exit(130)
    print(f"Build the report:  python -m evaluate.paper --results {results_directory}")


if __name__ == "__main__":
    main()
