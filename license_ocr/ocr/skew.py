"""The slope of a page's text rows, and the coordinates in which they are horizontal."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ocr_core.samples import Array

_FIT_ITERATIONS = 3
# A line whose slope differs from the fit by this much has half its weight.
_OUTLIER_SLOPE = 0.015
# Regularizes `slope_gradient`, as a fraction of the vertical extent of the lines.
_GRADIENT_DAMPING = 0.1
_INVERSION_ITERATIONS = 6


@dataclass(frozen=True)
class SkewModel:
    """The slope of rows as a linear function of y, which covers rotation and perspective.

    Attributes:
        x: The x of the reference point.
        y: The y of the reference point.
        slope: The slope of the row through the reference point.
        slope_gradient: The change of the slope per pixel of y.
    """

    x: float = 0.0
    y: float = 0.0
    slope: float = 0.0
    slope_gradient: float = 0.0

    @classmethod
    def fit(cls, polygons: Sequence[Array]) -> SkewModel:
        """Fit the model to line `polygons` by iteratively reweighted least squares."""
        if not polygons:
            return cls()
        ends = np.array([[p[0] + p[-1], p[len(p) // 2 - 1] + p[len(p) // 2]] for p in polygons]) / 2
        directions, centers = ends[:, 1] - ends[:, 0], ends.mean(1)
        widths = np.maximum(directions[:, 0], 1)
        slopes, base_weights = directions[:, 1] / widths, widths**2
        x, y = np.average(centers, 0, base_weights)
        offsets = centers[:, 1] - y
        damping = (np.ptp(offsets) * _GRADIENT_DAMPING) ** 2
        slope = gradient = 0.0
        weights = base_weights
        for _ in range(_FIT_ITERATIONS):
            mean_offset = np.average(offsets, weights=weights)
            variance = np.average((offsets - mean_offset) ** 2, weights=weights) + damping + 1
            gradient = np.average((offsets - mean_offset) * slopes, weights=weights) / variance
            slope = np.average(slopes, weights=weights) - gradient * mean_offset
            residuals = slopes - slope - gradient * offsets
            weights = base_weights / (1 + (residuals / _OUTLIER_SLOPE) ** 2)
        return cls(float(x), float(y), float(slope), float(gradient))

    def get_slope(self, y: float) -> float:
        """Return the slope of the row at `y`."""
        return self.slope + self.slope_gradient * (y - self.y)

    def deskew(self, x: float, y: float) -> tuple[float, float]:
        """Map a point from view coordinates to coordinates in which rows are horizontal."""
        return x + self.slope * (y - self.y), y - self.get_slope(y) * (x - self.x)

    def reskew(self, x: float, y: float) -> tuple[float, float]:
        """Invert `deskew` by fixed-point iteration."""
        point = (x, y)
        for _ in range(_INVERSION_ITERATIONS):
            deskewed_x, deskewed_y = self.deskew(*point)
            point = (point[0] + x - deskewed_x, point[1] + y - deskewed_y)
        return point
