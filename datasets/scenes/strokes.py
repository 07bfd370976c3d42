"""Handwritten glyphs, drawn from randomly deformed stroke medians."""

import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from random import Random

import cv2
import numpy as np

from datasets.augment.degradation import sample_noise
from datasets.input_files import DatasetError
from datasets.rendering.fonts import EM_PIXELS, LINE_HEIGHT_EMS
from ocr_core.samples import Array

# Standard deviations at a jitter of 1. Offsets and amplitudes are in ems.
STROKE_SCALE_STD, STROKE_SHEAR_STD, STROKE_OFFSET_STD = 0.16, 0.09, 0.018
WAVE_AMPLITUDE, GLYPH_SHEAR_STD = 0.04, 0.07
# Above this join probability, each point moves toward its neighbors by at most this weight.
MIN_SMOOTHED_JOIN_PROBABILITY, MAX_SMOOTHING_WEIGHT = 0.1, 0.28
SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class WritingStyle:
    """One writer's habits.

    Attributes:
        jitter: The scale of the random deformations; 1 is typical.
        join_probability: The probability that a stroke continues into the next.
        thickness: The pen width in pixels.
    """

    jitter: float
    join_probability: float
    thickness: int


def save_strokes(path: Path, strokes: Mapping[str, tuple[Array, Sequence[int]]]) -> None:
    """Write each character's (n, 2) points, in ems from the top left, and its points per stroke."""
    points, point_counts = zip(*strokes.values(), strict=True)
    np.savez_compressed(
        path,
        characters=list(strokes),
        stroke_counts=[len(counts) for counts in point_counts],
        point_counts=np.concatenate(point_counts),
        points=np.clip(np.concatenate(points) * 255, 0, 255).round().astype(np.uint8),
    )


class StrokeFont:
    """The glyphs in a file that `save_strokes` wrote.

    Raises:
        OSError: The file cannot be opened.
        DatasetError: The file is invalid.
    """

    def __init__(self, path: Path) -> None:
        try:
            with path.open("rb") as file, np.load(file) as arrays:
                characters = arrays["characters"].tolist()
                counts = np.split(arrays["point_counts"], np.cumsum(arrays["stroke_counts"])[:-1])
                ends = np.cumsum([count.sum() for count in counts])
                points = np.split(arrays["points"].astype(np.float32) / 255 - 0.5, ends[:-1])
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise DatasetError(f"{path}: not a stroke file; fetch the assets again") from error
        self._strokes = dict(zip(characters, zip(points, counts, strict=True), strict=True))

    def __contains__(self, character: str) -> bool:
        return character in self._strokes

    def render_glyph(self, rng: Random, character: str, style: WritingStyle) -> Array:
        """Return an alpha mask of `character`, as high as a font's glyph at `EM_PIXELS`."""
        points, point_counts = self._strokes[character]
        points = _deform_strokes(rng, points, point_counts, style.jitter)
        stroke_ends = np.cumsum(point_counts)[:-1].tolist()
        pen_lifts = [end for end in stroke_ends if rng.random() >= style.join_probability]
        if style.join_probability > MIN_SMOOTHED_JOIN_PROBABILITY:
            is_joined = np.ones(len(points) + 1, np.float32)
            is_joined[[0, -1, *pen_lifts]] = 0
            weight = min(MAX_SMOOTHING_WEIGHT, style.join_probability / 2)
            weights = (is_joined[1:-2] * is_joined[2:-1])[:, None] * weight
            points[1:-1] += weights * (points[:-2] + points[2:] - 2 * points[1:-1])
        width, height = EM_PIXELS * rng.uniform(0.8, 1.1), EM_PIXELS * rng.uniform(0.85, 1.15)
        glyph = np.zeros((round(LINE_HEIGHT_EMS * EM_PIXELS), round(width)), np.uint8)
        points = points * (width, height) + (width / 2, len(glyph) / 2)
        fixed_points = (points * 2**SUBPIXEL_BITS).astype(np.int32)
        paths = [fixed_points[start:end] for start, end in pairwise([0, *pen_lifts, len(points)])]
        return cv2.polylines(glyph, paths, False, 255, style.thickness, cv2.LINE_AA, SUBPIXEL_BITS)


def _deform_strokes(rng: Random, points: Array, point_counts: Array, jitter: float) -> Array:
    """Return new points: each stroke is transformed separately, then the glyph as a whole."""
    stroke_indices = np.repeat(np.arange(len(point_counts)), point_counts)
    starts = np.cumsum(point_counts) - point_counts
    centroids = np.add.reduceat(points, starts) / point_counts[:, None]
    local_points = points - centroids[stroke_indices]
    noise = sample_noise(rng, len(point_counts) + 3, 6)
    stroke_noise = noise[stroke_indices] * jitter
    points = points + (
        local_points * stroke_noise[:, :2] * STROKE_SCALE_STD
        + local_points[:, ::-1] * stroke_noise[:, 2:4] * STROKE_SHEAR_STD
        + stroke_noise[:, 4:] * STROKE_OFFSET_STD
    )
    frequencies, phases, shear = noise[-3:-1, :2] * 3, noise[-1, :2] * 3, noise[-1, 2:4]
    points += np.sin(points @ frequencies + phases) * (WAVE_AMPLITUDE * jitter)
    points += points[:, ::-1] * shear * (GLYPH_SHEAR_STD * jitter)
    return points
