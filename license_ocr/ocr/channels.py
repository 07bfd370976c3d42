"""Conversions from RGB to the single channel that the recognizer reads."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from crnn_tf.line_images import extract_red_channel
from ocr_core.samples import Array

_RED_SUPPRESSION_WEIGHTS = np.array([[1.35, -0.55, 0]], np.float32)


@dataclass(frozen=True)
class Channel:
    """A conversion from an RGB image to one channel.

    Attributes:
        convert: The conversion.
        is_cached: Convert the whole image once and crop lines from the result. This is faster
            for a channel in which many lines are read. Otherwise each crop is converted.
    """

    convert: Callable[[Array], Array]
    is_cached: bool = False


def _convert_to_gray(image: Array) -> Array:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def _extract_green(image: Array) -> Array:
    return np.ascontiguousarray(image[..., 1])


def _suppress_red(image: Array) -> Array:
    return cv2.transform(image, _RED_SUPPRESSION_WEIGHTS)


def _take_brightest(image: Array) -> Array:
    return np.maximum(np.maximum(image[..., 0], image[..., 1]), image[..., 2])


def _project_on_principal_component(image: Array) -> Array:
    pixels = cv2.subtract(image, cv2.mean(image), dtype=cv2.CV_32F).reshape(-1, 3)
    axis = np.linalg.eigh(pixels.T @ pixels).eigenvectors[:, -1]
    # With unit L1 norm, the projection spans at most 255 levels, and gray keeps its contrast.
    axis /= abs(axis).sum() * (1 if axis.sum() >= 0 else -1)
    offset = -255 * np.minimum(axis, 0).sum()
    return cv2.transform(image, np.append(axis, offset)[None])


# All three channels, for checks of color. The recognizer cannot read it.
RGB = Channel(np.asarray)
GRAY = Channel(_convert_to_gray)
# A red seal fades, and black print does not.
RED = Channel(extract_red_channel, is_cached=True)
# A red seal has its highest contrast.
GREEN = Channel(_extract_green)
# Red pixels are brightened further, because a dark seal is still visible in the red channel.
RED_SUPPRESSED = Channel(_suppress_red)
# The maximum of R, G and B, in which a stamp or a watermark of any color fades.
BRIGHTEST = Channel(_take_brightest)
# The mix of R, G and B with the most contrast in each crop. Its text may be light on dark.
PRINCIPAL_COMPONENT = Channel(_project_on_principal_component)
