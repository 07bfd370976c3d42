"""Validation during training, at a few fixed input shapes so that XLA rarely recompiles."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import cv2
import keras
import numpy as np

from crnn_tf.config import RecognizerConfig
from crnn_tf.decoding import decode_greedy
from crnn_tf.network import MIN_NONBLANK_LOGIT, InferenceModel
from crnn_tf.recognizer import Recognizer
from ctpn_tf.config import DetectorConfig
from ctpn_tf.detector import Detector
from evaluate.metrics import AccuracyCounter, compute_line_accuracy
from license_ocr.ocr.images import load_image
from ocr_core.runners import Runner, build_keras_runner
from ocr_core.samples import Array, LineSample, PageSample
from ocr_core.scaling import resize_image

ROW_WIDTH_MULTIPLE_PX = 512
MIN_NONBLANK_PROBABILITY = 1 / (1 + np.exp(-MIN_NONBLANK_LOGIT))
DRAWN_PAGE_COUNT, DRAWN_PAGE_LONG_SIDE_PX = 4, 1024
GROUND_TRUTH_COLOR, DETECTION_COLOR = (0, 170, 0), (255, 0, 255)


@dataclass(frozen=True)
class Validation:
    """The result of evaluating a run's current weights."""

    # The value of the metric that selects the best weights. Higher is better.
    score: float
    metrics: dict[str, float]
    # RGB images for TensorBoard, by tag.
    images: dict[str, Array] = field(default_factory=dict)


def _build_compiled_runner(model: keras.Model) -> Runner:
    if keras.backend.backend() != "jax":
        return build_keras_runner(model)
    # `flatten` sorts a dict of outputs by name.
    return lambda images: keras.tree.flatten(model.predict_on_batch(images))


def _run_padded_row(runner: Runner, frame_width: int, row: Array) -> list[Array]:
    """Run a dense model on `row` padded on the right, and drop the blank and padding frames."""
    width = row.shape[2]
    outputs = runner(np.pad(row, [(0, 0), (0, 0), (0, -width % ROW_WIDTH_MULTIPLE_PX), (0, 0)]))
    _, frame_indices, nonblank_probabilities, _ = outputs
    is_kept = nonblank_probabilities > MIN_NONBLANK_PROBABILITY
    is_kept &= frame_indices < width // frame_width
    return [output[is_kept] for output in outputs]


def build_validation_detector(config: DetectorConfig, network: keras.Model) -> Detector:
    """Return a detector that follows the weights of `network`, and pads images to one square."""
    return Detector(replace(config, fixed_size=True), _build_compiled_runner(network))


def build_validation_recognizer(config: RecognizerConfig, network: keras.Model) -> Recognizer:
    """Return a recognizer that follows the weights of `network`, and pads rows to few widths."""
    runner = _build_compiled_runner(InferenceModel(network, keep_all_frames=True))
    return Recognizer(config, partial(_run_padded_row, runner, config.frame_width))


def _draw_detections(image: Array, page: PageSample, detected_polygons: Sequence[Array]) -> Array:
    scale = DRAWN_PAGE_LONG_SIDE_PX / max(image.shape[:2])
    width, height = (max(1, round(side * scale)) for side in image.shape[1::-1])
    drawing = resize_image(image, (width, height)).copy()
    expected_polygons = [box.points for box in page.boxes if not box.ignore]
    for polygons, color in (
        (expected_polygons, GROUND_TRUTH_COLOR),
        (detected_polygons, DETECTION_COLOR),
    ):
        contours = [np.rint(polygon * scale).astype(np.int32) for polygon in polygons]
        cv2.polylines(drawing, contours, True, color, 2)
    return drawing


def validate_detector(detector: Detector, pages: Sequence[PageSample]) -> Validation:
    """Return the hit rate on `pages`, and images of the first DRAWN_PAGE_COUNT with their lines."""
    counter, images = AccuracyCounter(), {}
    for index, page in enumerate(pages):
        image = load_image(page.path)
        polygons = [line.polygon for line in detector.detect_lines(image)]
        counter.add_hits(page.boxes, polygons)
        if index < DRAWN_PAGE_COUNT:
            images[f"detections/{index + 1}"] = _draw_detections(image, page, polygons)
    hit_rate = counter.get_accuracy()
    return Validation(hit_rate, {"hit_rate": hit_rate}, images)


def validate_recognizer(recognizer: Recognizer, lines: Sequence[LineSample]) -> Validation:
    """Return the line and character accuracy on `lines`. The score is the character accuracy."""
    outputs = recognizer.recognize_lines([line.image for line in lines])
    metrics = compute_line_accuracy(
        [line.text for line in lines], [decode_greedy(frames).text for frames in outputs]
    )
    return Validation(metrics["characters"], metrics)
