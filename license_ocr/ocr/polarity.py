"""Estimation of whether a line's text is darker or lighter than its background."""

import cv2
import numpy as np

from ocr_core.samples import Array

# The side of the structuring element, which must be wider than any stroke, in line heights.
_ENVELOPE_SIDE_HEIGHTS = 2 / 3
# Logistic regression coefficients of the three features, fitted to generated scene lines.
_BORDER_WEIGHT, _ROW_WEIGHT, _ENVELOPE_WEIGHT = 4.3, 8.2, 8.6


def estimate_light_text_logit(line: Array) -> float:
    """Return the log-odds that the text of `line` is lighter than its background.

    Args:
        line: A single-channel uint8 crop. Inverting it negates the result.
    """
    mean, std = (value.item() for value in cv2.meanStdDev(line))
    # The border is mostly background, unless the crop is tight.
    border = np.concatenate([line[0], line[-1], line[:, 0], line[:, -1]])
    border_contrast = mean - float(np.median(border))

    # The rows with the most vertical edges contain the most text.
    pixels = line.astype(np.float32)
    row_weights = np.abs(np.diff(pixels, axis=1)).sum(1)
    row_contrast = float((pixels.mean(1) - mean) @ row_weights / (row_weights.sum() + 1))

    # Text covers less area than the background, so the mean is nearer to the background's envelope.
    side = int(_ENVELOPE_SIDE_HEIGHTS * len(line)) | 1
    dark_level, light_level = (
        cv2.mean(cv2.morphologyEx(line, operation, np.ones((side, side), np.uint8)))[0]
        for operation in (cv2.MORPH_OPEN, cv2.MORPH_CLOSE)
    )
    envelope_skew = (light_level + dark_level - 2 * mean) / (light_level - dark_level + 1)

    contrast = _BORDER_WEIGHT * border_contrast + _ROW_WEIGHT * row_contrast
    return float(contrast / (std + 1) + _ENVELOPE_WEIGHT * envelope_skew)


def make_text_dark(line: Array) -> Array:
    """Return the single-channel uint8 `line`, inverted if its text is probably light."""
    return 255 - line if estimate_light_text_logit(line) > 0 else line
