"""Preprocess line images for the recognizer."""

import cv2
import numpy as np

from crnn_tf.config import RecognizerConfig
from ocr_core.samples import Array

# Adaptive thresholding: the window size in pixels and the offset in gray levels.
THRESHOLD_WINDOW_PX, THRESHOLD_OFFSET = 11, 2
# Added to the divisor, in gray levels, so that the noise of a blank line is not amplified.
CONTRAST_EPSILON = 4
MAX_MAGNITUDE = 2


def extract_red_channel(image: Array) -> Array:
    """Return the red channel of an RGB image, which suppresses a red seal but not black text."""
    return np.ascontiguousarray(image[..., 0])


def binarize_line(line: Array) -> Array:
    """Return a uint8 `line` after histogram equalization and adaptive thresholding."""
    return cv2.adaptiveThreshold(
        cv2.equalizeHist(line),
        255,
        cv2.ADAPTIVE_THRESH_GAUSSIAN_C,
        cv2.THRESH_BINARY,
        THRESHOLD_WINDOW_PX,
        THRESHOLD_OFFSET,
    )


def normalize_line(line: Array, config: RecognizerConfig) -> Array:
    """Return a uint8 `line` as float32 with zero mean and fixed contrast, so zeros can pad it."""
    if config.binarize:
        line = binarize_line(line)
    mean, std = (float(value.item()) for value in cv2.meanStdDev(line))
    scaled = (line.astype(np.float32) - mean) * (1 / (2 * std + CONTRAST_EPSILON))
    return np.clip(scaled, -MAX_MAGNITUDE, MAX_MAGNITUDE, out=scaled)
