"""Estimation of a page's corners and of its text direction."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from license_ocr.ocr.channels import Channel
from license_ocr.ocr.skew import SkewModel
from license_ocr.ocr.spans import Span
from license_ocr.ocr.views import View
from ocr_core.geometry import transform_points
from ocr_core.samples import Array, build_rectangle

# Page edges.
_EDGE_IMAGE_SIDE_PX = 480
_BLUR_KERNEL_PX = (5, 5)
_CANNY_THRESHOLDS = (25, 70)
_CLOSING_KERNEL = np.ones((3, 3), np.uint8)
_MAX_CONTOUR_COUNT = 5
_APPROXIMATION_PERIMETER_FRACTION = 0.02
_MIN_HULL_COVERAGE = 0.92
_MIN_PAGE_AREA_FRACTION = 0.01

# Agreement of the edges with the text, measured on the page mapped to a square.
_SQUARE_SIDE_PX = 1000
_MIN_INSIDE_FRACTION = 0.95
_MAX_RESIDUAL_SLOPE = 0.025
_MAX_RESIDUAL_SLOPE_GRADIENT = 6e-5
_PAGE_EXPANSION_RATIO = 1.04
# Beyond this product of `slope_gradient` and width, rows nearly meet, which means a bad fit.
_MAX_ROW_CONVERGENCE = 0.7

# Text direction, by projection profiles.
_PROFILE_IMAGE_SIDE_PX = 800
_STROKE_KERNEL = np.ones((7, 7), np.uint8)
_MIN_STROKE_CONTRAST = 8
_MIN_STROKE_PIXEL_COUNT, _MAX_STROKE_PIXEL_COUNT = 50, 6000
_ANGLE_STEP_DEGREES = 1.5
_PROFILE_BIN_PX = 4
# More than the image's diagonal, so that every projection is positive.
_PROFILE_OFFSET_PX = 1200
_PROFILE_BIN_COUNT = 2 * _PROFILE_OFFSET_PX // _PROFILE_BIN_PX


def find_page_corners(view: View) -> Array | None:
    """Return the largest quadrilateral contour, clockwise from its top left, or None."""
    image = cv2.GaussianBlur(view.render_to_fit(_EDGE_IMAGE_SIDE_PX), _BLUR_KERNEL_PX, 0)
    edges = cv2.morphologyEx(cv2.Canny(image, *_CANNY_THRESHOLDS), cv2.MORPH_CLOSE, _CLOSING_KERNEL)
    hulls = map(cv2.convexHull, cv2.findContours(edges, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0])
    for hull in sorted(hulls, key=cv2.contourArea, reverse=True)[:_MAX_CONTOUR_COUNT]:
        tolerance = _APPROXIMATION_PERIMETER_FRACTION * cv2.arcLength(hull, True)
        points = cv2.approxPolyDP(hull, tolerance, True)[:, 0]
        area = cv2.contourArea(points, oriented=True)
        min_area = max(
            _MIN_HULL_COVERAGE * cv2.contourArea(hull), _MIN_PAGE_AREA_FRACTION * edges.size
        )
        if len(points) == 4 and abs(area) > min_area:
            points = points if area > 0 else points[::-1]
            sides = np.roll(points, -1, 0) - points
            top_side_index = np.argmax(sides[:, 0] / np.hypot(*sides.T))
            return (np.roll(points, -top_side_index, 0) + 0.5) * view.size / image.shape[1::-1]
    return None


def _corners_agree_with_text(corners: Array, spans: Sequence[Span]) -> bool:
    """Return True if `spans` are inside `corners`, and horizontal after rectification."""
    square, center = build_rectangle(0, 0, _SQUARE_SIDE_PX, _SQUARE_SIDE_PX), _SQUARE_SIDE_PX / 2
    matrix = cv2.getPerspectiveTransform(corners.astype(np.float32), square)
    polygons = [transform_points(span.polygon, matrix) for span in spans]
    is_inside = [(abs(polygon.mean(0) - center) < center).all() for polygon in polygons]
    skew = SkewModel.fit(polygons)
    return bool(
        np.mean(is_inside) > _MIN_INSIDE_FRACTION
        and abs(skew.slope) < _MAX_RESIDUAL_SLOPE
        and abs(skew.slope_gradient) < _MAX_RESIDUAL_SLOPE_GRADIENT
    )


def estimate_page_region(view: View, spans: Sequence[Span], margin: float) -> Array:
    """Return the page's corners: from its edges if they agree with `spans`, else from the rows.

    In the second case the region extends `margin` beyond the text.
    """
    corners = find_page_corners(view)
    if corners is not None and _corners_agree_with_text(corners, spans):
        return corners.mean(0) + (corners - corners.mean(0)) * _PAGE_EXPANSION_RATIO
    skew = spans[0].skew
    text_points = np.array([(x, span.y) for span in spans for x in (span.left, span.right)])
    view_points = np.array([skew.deskew(x, y) for x, y in view.bounds])
    low = np.maximum(text_points.min(0) - margin, view_points.min(0))
    high = np.minimum(text_points.max(0) + margin, view_points.max(0))
    if abs(skew.slope_gradient) * (high - low)[0] > _MAX_ROW_CONVERGENCE:
        skew = replace(skew, slope_gradient=0.0)
    return np.array([skew.reskew(x, y) for x, y in build_rectangle(*low, *high)])


def estimate_text_angle(view: View, channel: Channel) -> float:
    """Return the clockwise rotation, from -90 to 90 degrees, that aligns dark strokes in rows."""
    image = channel.convert(view.render_to_fit(min(_PROFILE_IMAGE_SIDE_PX, view.size.max())))
    strokes = cv2.morphologyEx(image, cv2.MORPH_BLACKHAT, _STROKE_KERNEL)
    threshold = max(cv2.threshold(strokes, 0, 1, cv2.THRESH_OTSU)[0], _MIN_STROKE_CONTRAST)
    y, x = np.nonzero(strokes > threshold)
    if len(x) < _MIN_STROKE_PIXEL_COUNT:
        return 0.0
    step = len(x) // _MAX_STROKE_PIXEL_COUNT + 1
    # Without jitter, the pixel grid aligns even noise in rows at 45 degrees.
    x, y = np.stack([x, y])[:, ::step] + np.random.default_rng(0).random((2, len(x[::step])))
    angles = np.arange(-90, 90, _ANGLE_STEP_DEGREES)
    radians = np.radians(angles, dtype=np.float32)[:, None]
    projections = np.sin(radians) * x + np.cos(radians) * y + _PROFILE_OFFSET_PX
    bins = (projections / _PROFILE_BIN_PX).astype(np.int32)
    profiles = np.bincount(
        (bins + _PROFILE_BIN_COUNT * np.arange(len(angles))[:, None]).ravel(),
        minlength=_PROFILE_BIN_COUNT * len(angles),
    ).reshape(-1, _PROFILE_BIN_COUNT)
    return float(angles[(np.diff(profiles.astype(np.float32)) ** 2).sum(1).argmax()])
