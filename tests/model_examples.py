"""Execution of the examples in docs/models.md."""

import re
import sys

import numpy as np
from helpers import ROOT

from crnn_tf.charset import normalize_text
from crnn_tf.line_images import extract_red_channel
from ctpn_tf.anchors import decode_proposals
from ctpn_tf.detector import Detector
from datasets.annotations.loader import load_annotated_pages
from license_ocr.ocr.images import load_image
from ocr_core.cropping import crop_line

# Per section of the document: its runtime's package.
EXAMPLE_RUNTIMES = {
    "ONNX": "onnxruntime",
    "TFLite": "ai_edge_litert",
    "SavedModel": "tensorflow",
    "Keras": "keras",
}


def _read_code(*headings):
    sections = re.split(r"^#+ ", (ROOT / "docs/models.md").read_text("utf-8"), flags=re.M)
    bodies = dict(section.split("\n", 1) for section in sections[1:])
    return "\n".join(re.search("```python\n(.*?)```", bodies[name], re.S)[1] for name in headings)


def check_model_example(heading, detector_directory, recognizer_directory):
    """Run one format's example on the models of two finished runs, and check its results."""
    code = _read_code("Detector", "Recognizer", heading)
    imports = set(re.findall(r"^(?:import|from) (\w+)", code, re.M))
    assert imports - sys.stdlib_module_names == {"numpy", EXAMPLE_RUNTIMES[heading]}
    for documented_path, path in {
        "runs/detector": detector_directory,
        "runs/recognizer": recognizer_directory,
        "checkpoints/ctpn_lite.keras": detector_directory / "model.keras",
        "checkpoints/crnn_lite.keras": recognizer_directory / "model.keras",
    }.items():
        code = code.replace(f'"{documented_path}', f'"{path.as_posix()}')

    sample = load_annotated_pages(ROOT / "datasets/samples")[0]
    box, image = next(box for box in sample.boxes if box.key == "name"), load_image(sample.path)
    left, top = box.points.min(0).astype(int) - 40
    # The width needs no padding, and the height does.
    page = image[top : top + 250, left : left + 480]
    namespace = {"page": page, "line": crop_line(extract_red_channel(image), box.points, 32)}
    exec(code, namespace)
    assert namespace["text"] == normalize_text(box.text)

    detector = Detector.open(detector_directory / "model.onnx")
    padded_page = np.pad(page, ((0, 6), (0, 0), (0, 0)), mode="edge")
    config, grid = detector.config, detector.predict_grid(padded_page, scale=1)
    expected = decode_proposals(config, grid, config.score_threshold)
    expected_x = (expected.column + 0.5) * config.stride[1]
    expected_rows = np.stack([expected_x, expected.center, expected.height], 1)
    # A TFLite detector's input has more padding, which changes its outputs slightly.
    distances = abs(expected_rows[:, None] - namespace["proposals"][:, :3]).max(-1).min(-1)
    assert len(expected) > 10 and np.mean(distances < 2) > 0.9
