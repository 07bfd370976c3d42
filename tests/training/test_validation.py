from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from helpers import ROOT
from training_helpers import TINY_DETECTOR, load_events

import crnn_tf.network
import ctpn_tf.network
from crnn_tf.config import RecognizerConfig
from crnn_tf.decoding import decode_greedy
from ctpn_tf.joining import TextLine
from datasets.annotations.loader import load_annotated_pages
from datasets.annotations.real_lines import crop_lines
from ocr_core.model_files import load_keras_config
from ocr_core.samples import PageSample, TextBox, build_rectangle
from training.loop import validation
from training.loop.runs import Run
from training.loop.summaries import SummaryWriter


@pytest.fixture
def input_shapes(monkeypatch):
    """The set of shapes that reach a compiled runner."""
    shapes, build_runner = set(), validation._build_compiled_runner

    def build_recording_runner(model):
        runner = build_runner(model)
        return lambda images: shapes.add(images.shape) or runner(images)

    monkeypatch.setattr(validation, "_build_compiled_runner", build_recording_runner)
    return shapes


def test_detector_runs_at_one_shape_with_current_weights(input_shapes):
    network = ctpn_tf.network.build_network(TINY_DETECTOR, portable=True)
    detector = validation.build_validation_detector(TINY_DETECTOR, network)
    images = [np.full((*size, 3), 200, np.uint8) for size in ((300, 500), (700, 400), (90, 90))]
    assert detector.predict_grid(images[0]).any()
    network.set_weights([np.zeros_like(weights) for weights in network.get_weights()])
    assert not any(detector.predict_grid(image).any() for image in images)
    assert input_shapes == {(1, 1280, 1280, 3)}


def test_recognizer_transcribes_lines_at_few_widths(input_shapes):
    path = ROOT / "checkpoints/crnn_lite.keras"
    config = load_keras_config(path, RecognizerConfig)
    network = crnn_tf.network.build_network(config, portable=True)
    network.load_weights(path)
    lines, _ = crop_lines(load_annotated_pages(ROOT / "datasets/samples")[:2])
    samples = [line.to_sample(config.height) for line in lines]
    recognizer = validation.build_validation_recognizer(config, network)
    texts = [
        decode_greedy(frames).text
        for frames in recognizer.recognize_lines(line.image for line in samples)
    ]
    assert np.mean([text == line.text for text, line in zip(texts, samples, strict=True)]) > 0.85
    assert {shape[2] for shape in input_shapes} <= {512, 1024, 1536, 2048}


def test_tensorboard_image_shows_ground_truth_and_detections(tmp_path):
    cv2.imwrite(str(tmp_path / "page.png"), np.full((1024, 2048), 255, np.uint8))
    boxes = [TextBox(build_rectangle(200, top, 1000, top + 100), "text") for top in (200, 600)]
    detector = SimpleNamespace(detect_lines=lambda image: [TextLine(boxes[0].points + 16, 0.9)])
    result = validation.validate_detector(detector, [PageSample(tmp_path / "page.png", boxes)])
    assert result.score == result.metrics["hit_rate"] == 0.5

    run = Run(tmp_path)
    with SummaryWriter(run.tensorboard_directory, 0) as writer:
        writer.write_images(7, result.images)
    (event,) = load_events(run).Images("detections/1")
    image = cv2.imdecode(np.frombuffer(event.encoded_image_string, np.uint8), cv2.IMREAD_COLOR_RGB)
    assert (event.step, image.shape) == (7, (512, 1024, 3))
    np.testing.assert_allclose(image[300, 300], validation.GROUND_TRUTH_COLOR, atol=70)
    np.testing.assert_allclose(image[108, 300], validation.DETECTION_COLOR, atol=70)
