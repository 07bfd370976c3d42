"""Detection of a photographed screen, whose pixel grid leaves a periodic pattern on the page."""

from collections import Counter
from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np

from license_ocr.ocr.result import OcrResult
from ocr_core.geometry import transform_points
from ocr_core.samples import Array

_PATCH_SIDE_PX = 128
# The patches' centers, as fractions of the width and the height of the text's bounding box.
_PATCH_POSITIONS = tuple(product((0.3, 0.5, 0.7), repeat=2))
_WINDOW = cv2.createHanningWindow((_PATCH_SIDE_PX, _PATCH_SIDE_PX), cv2.CV_32F)
# Pixels are clipped to this fraction of the paper's level around it, which suppresses print.
_MAX_DEVIATION = 0.12
# Rows of text and shadows have lower frequencies than this, in cycles per patch.
_MIN_FREQUENCY = 12
_FREQUENCIES = np.abs(np.arange(_PATCH_SIDE_PX) - _PATCH_SIDE_PX // 2)
_HIGH_FREQUENCY_MASK = np.maximum.outer(_FREQUENCIES, _FREQUENCIES) >= _MIN_FREQUENCY
# A peak counts by its excess over this multiple of the mean along its row or column. Straight
# strokes and the wavy security pattern spread their energy there.
_NEIGHBOR_COUNT, _NEIGHBOR_WEIGHT = 15, 2.5
# The pattern's amplitude in most patches, as a fraction of the paper's level.
MIN_MOIRE_AMPLITUDE = 0.003


def _measure_peak(patch: Array) -> float:
    """Return the amplitude of the strongest isolated frequency in a single-channel `patch`."""
    paper_level = float(np.median(patch[::4, ::4])) + 1
    deviations = (patch.astype(np.float32) / paper_level - 1).clip(-_MAX_DEVIATION, _MAX_DEVIATION)
    spectrum = cv2.dft((deviations - deviations.mean()) * _WINDOW, flags=cv2.DFT_COMPLEX_OUTPUT)
    amplitudes = np.fft.fftshift(cv2.magnitude(*cv2.split(spectrum))) * (2 / _WINDOW.sum())
    neighbors = np.maximum(
        cv2.blur(amplitudes, (_NEIGHBOR_COUNT, 1)), cv2.blur(amplitudes, (1, _NEIGHBOR_COUNT))
    )
    return float((amplitudes - _NEIGHBOR_WEIGHT * neighbors)[_HIGH_FREQUENCY_MASK].max())


def _iter_patches(ocr: OcrResult) -> Iterator[Array]:
    """Yield the green channel at each of _PATCH_POSITIONS, unless the image is too small."""
    page_image = ocr.view.page_image
    max_origin = np.array(page_image.image.shape[1::-1]) - _PATCH_SIDE_PX
    if max_origin.min() < 0:
        return
    points = np.vstack([span.polygon for span in ocr.spans])
    centers = points.min(0) + np.array(_PATCH_POSITIONS, np.float32) * np.ptp(points, axis=0)
    # The patches are not resampled, which would blur the pattern.
    centers = transform_points(centers, ocr.view.to_input) / page_image.scale
    origins = (centers - _PATCH_SIDE_PX / 2).clip(0, max_origin).astype(int)
    for x, y in origins:
        yield page_image.image[y : y + _PATCH_SIDE_PX, x : x + _PATCH_SIDE_PX, 1]


def is_screen_photo(ocr: OcrResult) -> bool:
    """Return True if the page has the moiré of a photographed screen."""
    votes = Counter[bool]()
    for patch in _iter_patches(ocr):
        has_moire = _measure_peak(patch) >= MIN_MOIRE_AMPLITUDE
        votes[has_moire] += 1
        if votes[has_moire] > len(_PATCH_POSITIONS) / 2:
            return has_moire
    return False
