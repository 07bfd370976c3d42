"""Conversion of annotated shapes to text boxes with a canonical point order."""

from typing import Any

import cv2
import numpy as np

from ocr_core.samples import Array, TextBox, build_rectangle

# The transcription of a region that is neither text nor background.
IGNORED_TEXT = "###"
# ICDAR 2013 has an ignored rectangle of zero height.
IGNORED_RECTANGLE_PADDING_PIXELS = 0.01


def _is_curved_line(points: Array) -> bool:
    """Return True if `points` run rightward along a top edge and back along a bottom edge."""
    if len(points) <= 4 or len(points) % 2:
        return False
    top, bottom = np.split(points, 2)
    return bool(
        (np.diff(top[:, 0]) > 0).all()
        and (np.diff(bottom[:, 0]) < 0).all()
        and (top[:, 1] < bottom[::-1, 1]).all()
    )


def normalize_polygon(coordinates: Any) -> Array:
    """Return a polygon whose points run clockwise from the top left corner.

    Args:
        coordinates: Two opposite corners of a rectangle, or a polygon's points in any order. A
            polygon that is neither a quadrilateral nor a curved line becomes its minimum-area
            rectangle.

    Raises:
        ValueError: The polygon has no area, or a coordinate is not a finite number.
    """
    points = np.array(coordinates, np.float32).reshape(-1, 2)
    if not np.isfinite(points).all():
        raise ValueError("the box has a coordinate that is not a finite number")
    if len(points) < 2 or np.ptp(points, axis=0).min() <= 0:
        raise ValueError("the box has no area")
    if len(points) == 2:
        return build_rectangle(*points.min(0), *points.max(0))
    if _is_curved_line(points):
        return points
    if len(points) != 4:
        points = cv2.boxPoints(cv2.minAreaRect(points))
    offsets = points - points.mean(0)
    points = points[np.argsort(np.arctan2(offsets[:, 1], offsets[:, 0]))]
    edges = np.roll(points, -1, 0) - points
    top_edge_index = np.argmax(edges[:, 0] / (np.hypot(*edges.T) + 1e-6))
    return np.roll(points, -int(top_edge_index), 0)


def build_box(points: Any, text: Any, key: Any = None, difficult: Any = False) -> TextBox:
    """Build a text box from the values of one annotated shape.

    Args:
        points: Coordinates, as `normalize_polygon` takes them.
        text: The transcription, or None.
        key: The class name, or None.
        difficult: A boolean, or its spelling as a number or a string.

    Raises:
        ValueError: A value is invalid.
    """
    if not isinstance(text, str | None):
        raise ValueError(f"the transcription must be a string, got {type(text).__name__}")
    text = (text or "").strip()
    if text == IGNORED_TEXT and np.size(points) == 4:
        points = np.array(points, np.float32).reshape(2, 2)
        points = points + [[0, 0], [IGNORED_RECTANGLE_PADDING_PIXELS] * 2]
    flag = str(difficult or "").strip().lower()
    if flag not in ("", "0", "false", "1", "true"):
        raise ValueError(f"difficult must be true, false, 1 or 0, got {difficult!r}")
    key = str(key).strip()
    return TextBox(
        normalize_polygon(points),
        text,
        "other" if key in ("", "None") else key,
        flag in ("1", "true") or IGNORED_TEXT in (text, key),
    )
