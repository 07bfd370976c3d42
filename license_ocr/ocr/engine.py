"""Detection and recognition of the lines in one view."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ctpn_tf.detector import Detector
from ctpn_tf.joining import TextLine
from license_ocr.ocr.channels import Channel
from license_ocr.ocr.overlaps import resolve_overlaps
from license_ocr.ocr.recognition import LineRecognizer
from license_ocr.ocr.result import OcrResult
from license_ocr.ocr.skew import SkewModel
from license_ocr.ocr.spans import Span
from license_ocr.ocr.timing import Stage, time_stage
from license_ocr.ocr.views import View
from ocr_core.geometry import measure_line
from ocr_core.samples import Array, build_rectangle
from ocr_core.tasks import SERIAL_POOL, TaskPool

# Only the longest lines of one view are recognized, which bounds the time on a textured image.
MAX_LINE_COUNT = 600
MAX_DEFAULT_SCALE = 3
# A region is detected again at this multiple of the page's scale.
_REGION_MAGNIFICATION = 1.4
_MIN_REGION_SIDE_PX = 8


@dataclass(frozen=True)
class OcrEngine:
    """A detector and a recognizer. `dataclasses.replace` derives one with another part.

    Attributes:
        detector: Finds line polygons.
        recognizer: Reads them.
        channel: The channel that lines are read in by default.
        keywords: Words that keep their last character where two detections overlap.
        pool: Runs the independent steps of a page concurrently.
    """

    detector: Detector
    recognizer: LineRecognizer
    channel: Channel
    keywords: tuple[str, ...] = ()
    pool: TaskPool = SERIAL_POOL

    def get_default_scale(self, view: View) -> float:
        """Return the scale at which `view` has the long side that the detector was trained on."""
        return min(self.detector.config.long_side / view.size.max(), MAX_DEFAULT_SCALE)

    def detect_text_lines(
        self, view: View, scale: float, channel: Channel | None = None
    ) -> list[TextLine]:
        """Return the lines of `view` at `scale`, detected in `channel` or else in RGB."""
        size = self.detector.get_input_size(view.size[0], view.size[1], scale)
        image = view.render(size)
        if channel:
            image = cv2.cvtColor(channel.convert(image), cv2.COLOR_GRAY2RGB)
        with time_stage(Stage.DETECTION):
            grid = self.detector.predict_grid(image, 1)
        with time_stage(Stage.JOINING):
            lines = self.detector.decode_lines(image, grid)
        factors = (view.size / size).astype(np.float32)
        lines = [TextLine(line.polygon * factors, line.score) for line in lines]
        if len(lines) > MAX_LINE_COUNT:
            return sorted(lines, key=lambda line: -measure_line(line.polygon)[0])[:MAX_LINE_COUNT]
        return lines

    def detect_lines(self, view: View, scale: float, channel: Channel | None = None) -> list[Array]:
        """Return the polygons of `detect_text_lines`."""
        return [line.polygon for line in self.detect_text_lines(view, scale, channel)]

    def recognize_spans(
        self, view: View, polygons: Sequence[Array], skew: SkewModel, channel: Channel | None = None
    ) -> list[Span]:
        """Return one span for each of `polygons`, read in `channel` or else the default one."""
        lines = self.recognizer.recognize(view, polygons, [channel or self.channel] * len(polygons))
        return [
            Span(polygon, frames, skew) for polygon, frames in zip(polygons, lines, strict=True)
        ]

    def run_ocr(self, view: View, scale: float | None = None) -> OcrResult:
        """Detect the lines of `view` at `scale`, or else the default scale, and recognize them."""
        scale = scale or self.get_default_scale(view)
        polygons = self.detect_lines(view, scale)
        spans = self.recognize_spans(view, polygons, SkewModel.fit(polygons))
        spans = resolve_overlaps([span for span in spans if span.text], self.keywords)
        return OcrResult(view, tuple(spans), scale)

    def run_ocr_in_region(self, ocr: OcrResult, region: Array, channel: Channel) -> list[Span]:
        """Return the spans in the bounding box of `region`, detected again at a larger scale."""
        view = ocr.view
        low, high = (np.clip(point, 0, view.size) for point in (region.min(0), region.max(0)))
        if (high - low).min() < _MIN_REGION_SIDE_PX:
            return []
        region_view = view.rectify(build_rectangle(*low, *high))
        polygons = [
            polygon + low.astype(np.float32)
            for polygon in self.detect_lines(
                region_view, _REGION_MAGNIFICATION * ocr.scale, channel
            )
        ]
        spans = self.recognize_spans(view, polygons, ocr.spans[0].skew, channel)
        return [span for span in spans if span.text]
