"""Conversion of a column of upright characters to a row of upright characters.

A column is cropped after a counterclockwise quarter turn, which lays its characters on their
sides. The recognizer has seen far fewer such characters than upright ones. A constant that ends in
`_SIZES` is a multiple of the character size.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import pairwise, product

import cv2
import numpy as np

from license_ocr.ocr.channels import Channel
from license_ocr.ocr.engine import OcrEngine
from license_ocr.ocr.polarity import make_text_dark
from ocr_core.samples import Array

# The clockwise rotation that turns a column into a row.
COLUMN_DEGREES = 270

_MIN_PITCH_SIZES, _USUAL_PITCH_SIZES, _MAX_PITCH_SIZES = 0.75, 1.1, 2.2
# The cost of an unusual pitch per unit of its logarithm, relative to a cut through average ink.
_PITCH_COST = 0.3
# The cost per size by which the characters are off the centers of their cells.
_OFFSET_COST = 2
# A flat first or last character, such as 一, ends this far inside its cell. The cost is per size.
_FLAT_END_SIZES, _FLAT_END_COST = 0.42, 0.15
# A cut may move this far from its evenly spaced position.
_MAX_CUT_SHIFT_SIZES = 0.12
# A row or a column of pixels is text if it has this fraction of the highest amount of ink.
_MIN_INK_FRACTION = 0.12


def _find_extent(profile: Array) -> tuple[int, int]:
    indices = np.flatnonzero(profile >= _MIN_INK_FRACTION * profile.max())
    return int(indices[0]), int(indices[-1]) + 1


def _measure_offset(profile: Array, cuts: Array, centers: Array) -> float:
    """Return the mean distance from each of `centers` to the middle of the ink between its cuts."""
    ink_xs = np.flatnonzero(profile >= _MIN_INK_FRACTION * profile.mean())
    bounds = np.searchsorted(ink_xs, [0, *cuts, len(profile)])
    firsts, lasts = (ink_xs.take(indices, mode="clip") for indices in (bounds[:-1], bounds[1:] - 1))
    offsets = abs((firsts + lasts + 1) / 2 - centers)
    # An empty cell counts as a whole pitch.
    return float(np.where(np.diff(bounds) > 0, offsets, centers[1] - centers[0]).mean())


def _generate_cuts(
    profile: Array, start: float, stop: float, size: int
) -> Iterator[tuple[float, list[int]]]:
    """Yield the cost and the cuts of each division of an interval into equal characters."""
    length, radius = stop - start, math.ceil(_MAX_CUT_SHIFT_SIZES * size)
    shifts = np.array(sorted(range(-radius, radius + 1), key=abs))
    min_count = max(math.ceil(length / (_MAX_PITCH_SIZES * size)), 2)
    for count in range(min_count, int(length / (_MIN_PITCH_SIZES * size)) + 1):
        character_length = min(size, length / count)
        pitch = (length - character_length) / (count - 1)
        positions = start + character_length / 2 + pitch * np.arange(0.5, count - 1)
        windows = np.clip(positions.astype(int)[:, None] + shifts, 0, len(profile) - 1)
        cuts = windows[np.arange(count - 1), profile[windows].argmin(1)]
        centers = start + character_length / 2 + pitch * np.arange(count)
        cost = (
            profile[cuts].mean() / profile.mean()
            + _PITCH_COST * abs(math.log(pitch / (_USUAL_PITCH_SIZES * size)))
            + _OFFSET_COST * _measure_offset(profile, cuts, centers) / size
        )
        yield cost, cuts.tolist()


def _find_cuts(profile: Array, size: int) -> list[int]:
    """Return the boundaries of the evenly spaced characters that best fit the ink `profile`."""
    start, stop = _find_extent(profile)
    options = (
        (cost + _FLAT_END_COST * (before + after) / size, cuts)
        for before, after in product((0, _FLAT_END_SIZES * size), repeat=2)
        for cost, cuts in _generate_cuts(profile, start - before, stop + after, size)
    )
    cuts = min(options, default=(0, []))[1]
    return sorted({start, *(cut for cut in cuts if start < cut < stop), stop})


def rotate_characters(line: Array) -> Array:
    """Return the single-channel `line` with each character rotated clockwise by a quarter turn."""
    line = make_text_dark(line)
    mask = cv2.threshold(line, 0, 1, cv2.THRESH_OTSU | cv2.THRESH_BINARY_INV)[1]
    if mask.all() or not mask.any():
        return line
    height, background = len(line), np.median(line[mask == 0])
    (top, bottom), profile = _find_extent(mask.mean(1)), mask.mean(0)
    margin = round((_USUAL_PITCH_SIZES - 1) * (bottom - top) / 2)
    rows, characters = line[max(top - margin, 0) : bottom + margin], []
    for start, stop in pairwise(_find_cuts(profile, bottom - top)):
        first, last = _find_extent(profile[start:stop])
        center = start + (first + last) // 2
        start, stop = max(start, center - height // 2), min(stop, center + height // 2)
        cell = np.full((len(rows), height), background, np.uint8)
        offset = height // 2 - center
        cell[:, start + offset : stop + offset] = rows[:, start:stop]
        characters.append(np.rot90(cell, -1))
    return np.hstack(characters)


@cache
def _build_column_channel(channel: Channel) -> Channel:
    return Channel(lambda crop: rotate_characters(channel.convert(crop)))


def build_column_engine(engine: OcrEngine) -> OcrEngine:
    """Return `engine` for columns of upright characters, in a view rotated by COLUMN_DEGREES."""
    return replace(engine, channel=_build_column_channel(engine.channel))
