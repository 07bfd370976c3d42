"""Projective views of a page image: rotated, mirrored, rectified or cropped.

A view stores only a transform. Lines are cropped from the image itself, so they are resampled once.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from license_ocr.ocr.channels import Channel
from license_ocr.ocr.images import PageImage
from license_ocr.ocr.timing import Stage, time_stage
from ocr_core.cropping import crop_line
from ocr_core.geometry import get_corners, transform_points
from ocr_core.samples import Array, build_rectangle
from ocr_core.scaling import resize_image

# Before a warp, the image is averaged down until a pixel of output covers at least this many.
_MIN_SOURCE_PIXELS_PER_OUTPUT = 0.9
# The sampling step for the mean color that fills the area outside the image.
_BORDER_SAMPLE_STEP_PX = 32
# From an image with a longer side, only the part that is needed is processed. This keeps the cost
# of a tile independent of the image's length, and within the 32767 pixels that cv2.remap accepts.
_MAX_WHOLE_IMAGE_SIDE_PX = 8192
_INTERPOLATION_MARGIN_PX = 4
# OpenCV measures from the center of the first pixel, and polygons from its corner.
_CENTER_TO_CORNER = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])


@dataclass(frozen=True, eq=False)
class View:
    """A rectangular coordinate frame over a page image.

    Attributes:
        page_image: The source of the pixels.
        to_input: The 3x3 matrix from view coordinates to the input's pixels.
        size: The width and the height in view coordinates.
    """

    page_image: PageImage
    to_input: Array
    size: Array

    @classmethod
    def from_image(cls, page_image: PageImage) -> View:
        """Return the untransformed view of the whole of `page_image`."""
        size = np.array(page_image.image.shape[1::-1], float)
        return cls(page_image, np.diag([page_image.scale, page_image.scale, 1]), size)

    @cached_property
    def _to_image(self) -> Array:
        return np.diag([1, 1, self.page_image.scale]) @ self.to_input

    @cached_property
    def _is_identity(self) -> bool:
        is_whole = (self.size == self.page_image.image.shape[1::-1]).all()
        return bool(is_whole and np.allclose(self._to_image, self.page_image.scale * np.eye(3)))

    @cached_property
    def _channel_cache(self) -> dict[Channel, Array]:
        return {}

    @property
    def bounds(self) -> Array:
        """The view's four corners, in view coordinates."""
        return build_rectangle(0, 0, *self.size)

    @property
    def resolution(self) -> float:
        """The number of image pixels per unit of view length."""
        image_area = cv2.contourArea(transform_points(self.bounds, self._to_image))
        return math.sqrt(image_area / self.size.prod())

    @property
    def rotation(self) -> int:
        """The clockwise rotation from the input to this view, rounded to a multiple of 90 degrees."""
        start, end = transform_points(self.size / 2 + [[0, 0], [0, 10]], self.to_input)
        return round(math.degrees(math.atan2(end[0] - start[0], end[1] - start[1])) / 90) % 4 * 90

    def to_input_box(self, polygon: Array) -> list[list[int]]:
        """Return the four corners of `polygon` in the input's pixels."""
        return transform_points(get_corners(polygon), self.to_input).round().astype(int).tolist()

    def map_points(self, points: Array, target: View) -> Array:
        """Return `points` of this view in the coordinates of `target`, a view of the same input."""
        return transform_points(points, np.linalg.inv(target.to_input) @ self.to_input)

    def touches_input_edge(self, polygon: Array, margin_heights: float) -> bool:
        """Return True if `polygon` is within `margin_heights` of the edge of the input."""
        points = transform_points(polygon, self.to_input)
        margin = margin_heights * float(np.hypot(*(points[0] - points[-1])))
        input_size = np.multiply(self.page_image.image.shape[1::-1], self.page_image.scale)
        return bool((points.min(0) < margin).any() or (points.max(0) > input_size - margin).any())

    @property
    def _is_image_oversized(self) -> bool:
        return max(self.page_image.image.shape) > _MAX_WHOLE_IMAGE_SIDE_PX

    def _slice_image(self, points: Array) -> tuple[Array, Array]:
        """Return the non-empty part of the image around `points`, and its top left corner."""
        image = self.page_image.image
        size = np.array(image.shape[1::-1])
        low = np.clip(points.min(0) - _INTERPOLATION_MARGIN_PX, 0, size - 1).astype(int)
        high = np.clip(points.max(0) + _INTERPOLATION_MARGIN_PX, low + 1, size).astype(int)
        return image[low[1] : high[1], low[0] : high[0]], low.astype(np.float32)

    def get_source_pixels(self) -> Array:
        """Return the part of the image that contains the view, without resampling it."""
        return self._slice_image(transform_points(self.bounds, self._to_image))[0]

    def crop_line(self, polygon: Array, height: int, channel: Channel) -> Array:
        """Return the line inside `polygon` in `channel`, straightened to `height` pixels."""
        image = self.page_image.image
        points = polygon if self._is_identity else transform_points(polygon, self._to_image)
        if self._is_image_oversized:
            image, origin = self._slice_image(points)
            return channel.convert(crop_line(image, points - origin, height))
        if not channel.is_cached:
            return channel.convert(crop_line(image, points, height))
        if channel not in self._channel_cache:
            self._channel_cache[channel] = channel.convert(image)
        return crop_line(self._channel_cache[channel], points, height)

    @time_stage(Stage.RESAMPLING)
    def render(self, size: tuple[int, int], antialias: bool = True) -> Array:
        """Return the view in RGB at `size` (width, height).

        Without `antialias` it is faster, and thin strokes may be lost.
        """
        image = self.page_image.image
        if self._is_identity and antialias:
            return resize_image(image, size)
        matrix = self._to_image @ np.diag([*(self.size / size), 1])
        if self._is_image_oversized:
            image, (left, top) = self._slice_image(transform_points(self.bounds, self._to_image))
            matrix = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]]) @ matrix
        reduction = self.resolution * self.size[0] / size[0] / _MIN_SOURCE_PIXELS_PER_OUTPUT
        if antialias and (factor := 2 ** int(math.log2(max(reduction, 1)))) > 1:
            image = resize_image(
                image, (max(1, image.shape[1] // factor), max(1, len(image) // factor))
            )
            matrix = np.diag([1, 1, factor]) @ matrix
        return cv2.warpPerspective(
            image,
            np.linalg.inv(_CENTER_TO_CORNER) @ matrix @ _CENTER_TO_CORNER,
            size,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderValue=cv2.mean(image[::_BORDER_SAMPLE_STEP_PX, ::_BORDER_SAMPLE_STEP_PX])[:3],
        )

    def render_to_fit(self, long_side: float, antialias: bool = True) -> Array:
        """Return the view in RGB with its longer side at `long_side` pixels."""
        width, height = np.maximum(self.size * long_side / self.size.max(), 1).round()
        return self.render((int(width), int(height)), antialias)

    @time_stage(Stage.DECODING)
    def load_high_resolution(self) -> View:
        """Return this view over the input decoded at a higher resolution, if it has one."""
        decode = self.page_image.decode_high_resolution
        return replace(self, page_image=decode()) if decode else self

    def _apply_transform(self, matrix: Array, size: Array) -> View:
        to_input = self.to_input @ np.linalg.inv(matrix)
        return replace(self, to_input=to_input, size=np.maximum(size, 1))

    def rotate(self, degrees: float) -> View:
        """Return the view rotated clockwise, enlarged to contain all of this one."""
        if degrees % 360 == 0:
            return self
        matrix = np.vstack([cv2.getRotationMatrix2D((0, 0), -degrees, 1), [0, 0, 1]])
        rotated_bounds = transform_points(self.bounds, matrix)
        matrix[:2, 2] = -rotated_bounds.min(0)
        return self._apply_transform(matrix, np.ptp(rotated_bounds, axis=0))

    def mirror(self) -> View:
        """Return the view flipped horizontally."""
        matrix = np.array([[-1, 0, self.size[0]], [0, 1, 0], [0, 0, 1]])
        return self._apply_transform(matrix, self.size)

    def rectify(self, quadrilateral: Array) -> View:
        """Return the view that maps the clockwise `quadrilateral` to a rectangle."""
        sides = np.hypot(*(quadrilateral - np.roll(quadrilateral, -1, 0)).T)
        size = np.array([max(sides[0], sides[2]), max(sides[1], sides[3])])
        matrix = cv2.getPerspectiveTransform(
            quadrilateral.astype(np.float32), build_rectangle(0, 0, *size)
        )
        return self._apply_transform(matrix, size)
