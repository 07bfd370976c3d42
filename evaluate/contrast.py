"""Contrast enhancements of a line, which are measured as preprocessing steps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2

from crnn_tf.decoding import Frames
from crnn_tf.line_images import binarize_line
from license_ocr.ocr.channels import Channel
from license_ocr.ocr.recognition import LineRecognizer
from license_ocr.ocr.views import View
from ocr_core.samples import Array

_CLAHE_CLIP_LIMIT = 2.0


def _apply_clahe(line: Array) -> Array:
    """Equalize `line` in roughly square tiles of its height, with a limited gain."""
    column_count = max(line.shape[1] // len(line), 1)
    return cv2.createCLAHE(_CLAHE_CLIP_LIMIT, (column_count, 1)).apply(line)


# The CRNN write-up equalizes the histogram and then binarizes.
ENHANCEMENTS: dict[str, Callable[[Array], Array]] = {
    "equalize": cv2.equalizeHist,
    "binarize": binarize_line,
    "clahe": _apply_clahe,
}


@dataclass(frozen=True)
class EnhancingRecognizer:
    """A `LineRecognizer` that applies `enhance` to each single-channel line."""

    recognizer: LineRecognizer
    enhance: Callable[[Array], Array]

    def _wrap_channel(self, channel: Channel) -> Channel:
        return Channel(lambda crop: self.enhance(channel.convert(crop)))

    def recognize(
        self, view: View, polygons: Sequence[Array], channels: Sequence[Channel]
    ) -> list[Frames]:
        """Return the frames of each of `polygons`, read in the corresponding one of `channels`."""
        return self.recognizer.recognize(view, polygons, list(map(self._wrap_channel, channels)))
