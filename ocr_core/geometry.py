"""Geometry of text line polygons.

A polygon lists its top edge from left to right, then its bottom edge from right to left.
"""

import cv2
import numpy as np

from ocr_core.samples import Array


def split_edges[Points: (Array, list[complex])](points: Points) -> tuple[Points, Points]:
    """Return the top and the bottom edge, both ordered from left to right."""
    edge_length = len(points) // 2
    return points[:edge_length], points[: edge_length - 1 : -1]


def get_corners(points: Array) -> Array:
    """Return the four corners of a polygon, clockwise from the top left."""
    edge_length = len(points) // 2
    return points[[0, edge_length - 1, edge_length, -1]]


def measure_line(points: Array) -> tuple[float, float]:
    """Return the length and the mean height of a line, in pixels."""
    top, bottom = split_edges([complex(x, y) for x, y in points.tolist()])
    heights = [abs(lower - upper) for upper, lower in zip(top, bottom, strict=True)]
    return abs(top[-1] + bottom[-1] - top[0] - bottom[0]) / 2, sum(heights) / len(heights)


def transform_points(points: Array, matrix: Array) -> Array:
    """Apply the 3x3 homography `matrix` to (..., 2) `points`."""
    homogeneous = points @ matrix[:, :2].T + matrix[:, 2]
    return (homogeneous[..., :2] / homogeneous[..., 2:]).astype(np.float32)


def compute_polygon_iou(first: Array, second: Array) -> float:
    """Return the intersection over union of the convex hulls of two polygons."""
    hull_a, hull_b = (cv2.convexHull(np.asarray(points, np.float32)) for points in (first, second))
    intersection = max(cv2.intersectConvexConvex(hull_a, hull_b)[0], 0.0)
    union = cv2.contourArea(hull_a) + cv2.contourArea(hull_b) - intersection
    return intersection / union if union > 0 else 0.0
