"""The measurements that experiments apply to trained weights."""

import json
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from crnn_tf.recognizer import Recognizer
from ctpn_tf.detector import Detector
from datasets.annotations.loader import load_annotated_pages, load_ground_truth
from evaluate import detection, deteval, lines, paper, photos
from evaluate.records import MetricsRecord
from evaluate.report.plots import EXAMPLE_PAGE_PATH
from evaluate.report.scene_comparison import SCENES
from evaluate.run_files import find_snapshots
from evaluate.score import score_directory
from license_ocr import Reader
from license_ocr.ocr.images import load_image
from ocr_core.geometry import get_corners
from ocr_core.model_files import read_config_json

# Data directories by their placeholder in `registry.DATA_PLACEHOLDERS`.
DataDirectories = Mapping[str, Path]

LONG_SIDES_PX = (600, 800, 1100, 1400, 1700)
OPTIONAL_LINE_SETS = ("invoices", "handwriting")


def measure_detector(weights_path: Path, directories: DataDirectories) -> MetricsRecord:
    """Score a detector and its run's snapshots on DEV, and record its boxes on a generated page."""
    pages, final_detector = load_annotated_pages(directories["DEV"]), Detector.open(weights_path)
    snapshots = find_snapshots(weights_path.parent)
    detected_lines = final_detector.detect_lines(load_image(EXAMPLE_PAGE_PATH))
    return {
        "scores": detection.score_detector(final_detector, pages),
        "snapshots": {
            step: detection.score_detector(Detector.open(snapshots[step]), pages)
            for step in sorted(snapshots)
        },
        "boxes": [
            get_corners(line.polygon).round().astype(int).tolist() for line in detected_lines
        ],
    }


def measure_join_rules(weights_path: Path, directories: DataDirectories) -> MetricsRecord:
    """Score a detector on DEV under each join rule."""
    model, pages = Detector.open(weights_path), load_annotated_pages(directories["DEV"])
    return {"scores": detection.score_joining_rules(model, pages, detection.JOIN_RULES)}


def measure_input_sizes(weights_path: Path, directories: DataDirectories) -> MetricsRecord:
    """Score a detector on DEV at each of LONG_SIDES_PX."""
    model, pages = Detector.open(weights_path), load_annotated_pages(directories["DEV"])
    return {
        "scores": {
            long_side: detection.score_detector(model, pages, long_side)
            for long_side in LONG_SIDES_PX
        }
    }


def measure_scene_text(weights_path: Path, directories: DataDirectories) -> MetricsRecord:
    """Return a detector's DetEval precision, recall and F-score on the ICDAR test set."""
    pages = load_annotated_pages(directories["ICDAR"] / "test")
    evaluation = deteval.score_word_detection(Detector.open(weights_path), pages)
    return {
        "scores": [round(value, 3) for value in evaluation.compute_scores()],
        "by_page": evaluation.page_counts,
    }


def measure_recognizer(weights_path: Path, directories: DataDirectories) -> MetricsRecord:
    """Return a recognizer's parameter count and its accuracy on each set of line crops."""
    model, line_directories = Recognizer.open(weights_path), {"licenses": directories["DEV"]}
    line_directories |= {name: directories["LINES"] / name for name in ("forms", "adverts")}
    line_directories |= {
        name: path for name in OPTIONAL_LINE_SETS if (path := directories["LINES"] / name).is_dir()
    }
    return {
        "parameters": lines.count_parameters(weights_path),
        "scores": {
            name: lines.score_recognizer(model, directory)
            for name, directory in line_directories.items()
        },
    }


def measure_scenes(weights_path: Path, directories: DataDirectories) -> MetricsRecord:
    """Return a recognizer's name, and its accuracy as the general recognizer on the four scenes."""
    reader = lines.CropReader(lines.ReadingOptions(weights_path, is_whole_line=True))
    return {
        "model": Recognizer.open(weights_path).config.name,
        "scores": {name: lines.score_crops(reader, directories["LINES"] / name) for name in SCENES},
    }


def measure_trained_scenes(weights_path: Path, directories: DataDirectories) -> MetricsRecord:
    """Return `measure_scenes` of a .keras recognizer, with its parameter count."""
    parameter_count = lines.count_parameters(weights_path)
    return {"parameters": parameter_count} | measure_scenes(weights_path, directories)


def measure_real_fields(weights_path: Path, directories: DataDirectories) -> MetricsRecord:
    """Score the fields of DEV, read with this detector."""
    return paper.score_weights(weights_path, paper.RECOGNIZER_CHECKPOINT, directories["DEV"])


def measure_generated_fields(weights_path: Path, directories: DataDirectories) -> MetricsRecord:
    """Score the fields of generated pages, read with this detector."""
    return paper.score_weights(weights_path, paper.RECOGNIZER_CHECKPOINT)


def measure_altered_copies(weights_path: Path, directories: DataDirectories) -> MetricsRecord:
    """Score rotated and degraded copies of DEV, read with this detector."""
    ground_truth = load_ground_truth(directories["DEV"])
    return {"scores": photos.score_distortions(Reader(weights_path), ground_truth)}


def _measure_format(kind: str, path: Path, directory: Path) -> MetricsRecord:
    """Score and time the `kind` of network at `path`, with the default model for the other kind."""
    reader = Reader(**{kind: path})  # type: ignore[arg-type]
    network, durations = getattr(reader, kind), []
    method_name = (
        Detector.predict_grid if kind == "detector" else Recognizer.recognize_lines
    ).__name__
    run_network = getattr(network, method_name)

    def run_timed(images: Any, *args: Any) -> Any:
        images = images if kind == "detector" else list(images)
        start_time = time.perf_counter()
        outputs = run_network(images, *args)
        durations.append(time.perf_counter() - start_time)
        return outputs

    reader.read(EXAMPLE_PAGE_PATH)
    setattr(network, method_name, run_timed)
    scores = score_directory(reader, directory)
    files = path.rglob("*") if path.is_dir() else [path]
    return {
        "megabytes": round(sum(file.stat().st_size for file in files if file.is_file()) / 1e6, 2),
        "ms": round(1000 * sum(durations) / scores.page_count, 1),
        "key_fields": scores.to_dict()["key_fields"],
    }


def measure_formats(
    weights_path: Path,
    directories: DataDirectories,
    reduced_formats: Sequence[str] = ("tflite", "onnx"),
) -> MetricsRecord:
    """Export and score every format in float32, and `reduced_formats` also in float16 and int8."""
    from training.export import DEFAULT_FORMATS, FORMAT_FILE_NAMES, PRECISIONS, export_model

    kind, scores = json.loads(read_config_json(weights_path))["kind"], {}
    for precision in PRECISIONS:
        names = DEFAULT_FORMATS if precision == "float32" else reduced_formats
        with tempfile.TemporaryDirectory() as directory:
            export_model(weights_path, Path(directory), precision, names)
            for name in names:
                path = Path(directory, FORMAT_FILE_NAMES[name])
                scores[f"{name} {precision}"] = _measure_format(kind, path, directories["DEV"])
    return {"scores": scores}
