"""Recognition of a field's lines from crops of other sizes and channels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from crnn_tf.decoding import Frames
from license_ocr.extraction.labels import LabeledPage
from license_ocr.extraction.refinement import get_free_margins
from license_ocr.ocr.channels import BRIGHTEST, GRAY, Channel
from license_ocr.ocr.engine import OcrEngine
from license_ocr.ocr.spans import Span


@dataclass(frozen=True)
class _CropVariant:
    height_ratio: float
    extension_heights: float
    # None selects the engine's channel.
    channel: Channel | None


_CROP_VARIANTS = (
    _CropVariant(0.86, 0.3, None),
    _CropVariant(1.12, 0.15, GRAY),
    _CropVariant(0.96, 0.7, BRIGHTEST),
)


def recognize_variants(
    engine: OcrEngine, page: LabeledPage, spans: Sequence[Span]
) -> Iterator[list[Frames]]:
    """Yield the frames of `spans` for each crop variant. Each is recognized when it is requested."""
    free_margins = [get_free_margins(page, span) for span in spans]
    for variant in _CROP_VARIANTS:
        polygons = [
            span.resize_polygon(
                variant.height_ratio, np.minimum(margins, variant.extension_heights)
            )
            for span, margins in zip(spans, free_margins, strict=True)
        ]
        channels = [variant.channel or engine.channel] * len(polygons)
        yield engine.recognizer.recognize(page.ocr.view, polygons, channels)
