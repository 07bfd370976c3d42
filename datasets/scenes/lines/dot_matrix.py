"""Dot-matrix print, as on invoices and receipts."""

from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from datasets.rendering.fonts import LINE_HEIGHT_EMS, FontStyle
from ocr_core.samples import Array

ROW_COUNT, COLUMN_COUNT = 7, 5
SLASHED_ZERO_PROBABILITY = 0.7
# Each character is followed by its rows from the top. A row is one base-32 digit, with a bit per dot.
_GLYPH_TABLE = """
0ehhhhhe 14c4444e 2eh1248v 3v2421he 426aiv22 5vgu11he 668guhhe 7v124888 8ehhehhe 9ehhf12c
A4ahhvhh Buhhuhhu Cehggghe Dsihhhis Evgguggv Fvgguggg Gehgnhhf Hhhhvhhh Ie44444e J72222ic
Khikokih Lggggggv Mhrllhhh Nhhpljhh Oehhhhhe Puhhuggg Qehhhlid Ruhhukih Sehge1he Tv444444
Uhhhhhhe Vhhhhha4 Whhhllla Xhha4ahh Yhhha444 Zv1248gv .00000cc :0cc0cc0 -000v000 /01248g0
%op248j3 +044v440 *04lel40 <248g842 >8421248 ¥hav4v44 kggikoki m00qllhh
"""
_GLYPH_ROWS = {entry[0]: entry[1:] for entry in _GLYPH_TABLE.split()}
_SLASHED_ZERO_ROWS = "ehjlphe"
_SUBPIXEL_BITS = 3


@dataclass
class DotMatrixStyle(FontStyle):
    """A style whose digits, capitals and common symbols have 5x7 dots.

    Attributes:
        dot_radius: As a fraction of the vertical distance between dots.
        aspect_ratio: The horizontal distance between dots, relative to the vertical one.
        has_slashed_zero: If True, the zero has a diagonal.
    """

    dot_radius: float = 0.5
    aspect_ratio: float = 1.0
    has_slashed_zero: bool = True

    def render_glyph(self, character: str, em_pixels: int) -> Array:
        if not (rows := _GLYPH_ROWS.get(character)):
            return super().render_glyph(character, em_pixels)
        if character == "0" and self.has_slashed_zero:
            rows = _SLASHED_ZERO_ROWS
        y_pitch = em_pixels / (ROW_COUNT + 1)
        x_pitch, height = y_pitch * self.aspect_ratio, round(LINE_HEIGHT_EMS * em_pixels)
        glyph = np.zeros((height, round(x_pitch * (COLUMN_COUNT + 1))), np.uint8)
        bits = np.array([int(row, 32) for row in rows])[:, None] >> np.arange(COLUMN_COUNT)[::-1]
        for row, column in np.argwhere(bits & 1).tolist():
            circle = (column + 1) * x_pitch, height / 2 + (row - ROW_COUNT // 2) * y_pitch
            x, y, radius = (
                round(value * 2**_SUBPIXEL_BITS) for value in (*circle, self.dot_radius * y_pitch)
            )
            cv2.circle(glyph, (x, y), radius, 255, cv2.FILLED, cv2.LINE_AA, _SUBPIXEL_BITS)
        return glyph


def sample_dot_matrix_style(rng: Random, style: FontStyle) -> DotMatrixStyle:
    """Return a random printer's style, with the faces of `style` for the other characters."""
    return DotMatrixStyle(
        **vars(style),
        dot_radius=rng.uniform(0.25, 0.6),
        aspect_ratio=rng.uniform(0.6, 1.1),
        has_slashed_zero=rng.random() < SLASHED_ZERO_PROBABILITY,
    )


def convert_to_dot_matrix(rng: Random, mask: Array) -> Array:
    """Return `mask` quantized to a coarse grid of dots, sometimes with gaps between them."""
    pitch = rng.uniform(1.8, 3.4)
    x_scale, y_scale = 1 / min(pitch, mask.shape[1]), 1 / pitch
    coverage = cv2.resize(mask, None, fx=x_scale, fy=y_scale, interpolation=cv2.INTER_AREA)
    dots = ((coverage > coverage.max() * rng.uniform(0.25, 0.4)) * 255).astype(np.uint8)
    mask = cv2.resize(dots, mask.shape[::-1], interpolation=cv2.INTER_NEAREST)
    gap_rows, gap_columns = (np.arange(side) % pitch < rng.choice((0, 0.9)) for side in mask.shape)
    mask[gap_rows] //= 3
    mask[:, gap_columns] //= 3
    return mask
