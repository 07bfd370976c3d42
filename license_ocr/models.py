"""The models of a reader. Those that an ordinary license does not need load on first use."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from crnn_tf.recognizer import Recognizer
from ctpn_tf.detector import Detector

_DATA_DIRECTORY = Path(__file__).with_name("data")
DEFAULT_DETECTOR = _DATA_DIRECTORY / "ctpn_lite.onnx"
DEFAULT_RECOGNIZER = _DATA_DIRECTORY / "crnn_lite.onnx"
GENERAL_DETECTOR = _DATA_DIRECTORY / "ctpn_scene.onnx"
GENERAL_RECOGNIZER = _DATA_DIRECTORY / "crnn_general.onnx"


@dataclass
class Models:
    """The bundled models. A model that the user gives replaces every bundled one of its kind.

    Each property raises `ModelError` if its model cannot be loaded.

    Attributes:
        detector_path: The user's detector.
        recognizer_path: The user's recognizer.
        thread_count: The number of threads for one page.
    """

    detector_path: Path | None = None
    recognizer_path: Path | None = None
    thread_count: int | None = None

    @cached_property
    def detector(self) -> Detector:
        """The detector for licenses."""
        return Detector.open(self.detector_path or DEFAULT_DETECTOR, self.thread_count)

    @cached_property
    def recognizer(self) -> Recognizer:
        """The recognizer for licenses."""
        return Recognizer.open(self.recognizer_path or DEFAULT_RECOGNIZER, self.thread_count)

    @cached_property
    def general_detector(self) -> Detector:
        """The detector for images that are not licenses."""
        if self.detector_path:
            return self.detector
        return Detector.open(GENERAL_DETECTOR, self.thread_count)

    @cached_property
    def general_recognizer(self) -> Recognizer:
        """The recognizer for images that are not licenses."""
        if self.recognizer_path:
            return self.recognizer
        return Recognizer.open(GENERAL_RECOGNIZER, self.thread_count)
