"""The interface through which every stage recognizes lines, and its CRNN implementation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from crnn_tf.decoding import Frames
from crnn_tf.recognizer import Recognizer
from license_ocr.ocr.channels import Channel
from license_ocr.ocr.images import PageImage
from license_ocr.ocr.timing import Stage, time_stage
from license_ocr.ocr.views import View
from ocr_core.samples import Array


class LineRecognizer(Protocol):
    """A model that converts line regions to CTC posteriors."""

    def recognize(
        self, view: View, polygons: Sequence[Array], channels: Sequence[Channel]
    ) -> list[Frames]:
        """Return the frames of each of `polygons`, read in the corresponding one of `channels`."""


@dataclass(frozen=True)
class CrnnLineRecognizer:
    """A `LineRecognizer` that crops lines at the input height of `model`."""

    model: Recognizer

    @time_stage(Stage.RECOGNITION)
    def recognize(
        self, view: View, polygons: Sequence[Array], channels: Sequence[Channel]
    ) -> list[Frames]:
        """Return the frames of each of `polygons`, read in the corresponding one of `channels`."""
        return self.model.recognize_lines(
            view.crop_line(polygon, self.model.config.height, channel)
            for polygon, channel in zip(polygons, channels, strict=True)
        )


def recognize_images(
    recognizer: LineRecognizer, images: Sequence[Array], channel: Channel
) -> list[Frames]:
    """Return the frames of RGB line `images` that were not cropped from a view."""
    views = [View.from_image(PageImage(image)) for image in images]
    return [recognizer.recognize(view, [view.bounds], [channel])[0] for view in views]
