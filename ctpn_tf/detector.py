"""Detect text lines with a trained CTPN, in any model format."""

import math
from pathlib import Path

import cv2
import numpy as np

from ctpn_tf.anchors import ANCHOR_OUTPUT_COUNT, decode_proposals
from ctpn_tf.config import DetectorConfig
from ctpn_tf.joining import DEFAULT_JOIN_RULE, JoinRule, TextLine, join_proposals
from ctpn_tf.rpn import decode_boxes
from ocr_core.config import Tensor
from ocr_core.runners import Runner, open_model
from ocr_core.samples import Array
from ocr_core.scaling import resize_image

# Exceeds the receptive field of every detector above and below a cell.
TILE_OVERLAP_PX = 128


def load_inference_model(config: DetectorConfig, path: Path) -> Tensor:
    """Return the exportable network with the weights of the .keras file at `path`."""
    from ctpn_tf.network import build_network

    network = build_network(config, portable=True)
    network.load_weights(path)
    return network


class Detector:
    """Preprocessing, a model runner and the decoding of its output into text lines."""

    def __init__(self, config: DetectorConfig, runner: Runner) -> None:
        self.config, self.runner = config, runner

    @classmethod
    def open(cls, path: Path, thread_count: int | None = None) -> Detector:
        """Load a detector in any format.

        Raises:
            ModelError: `path` is not a usable detector.
        """
        return cls(*open_model(path, DetectorConfig, load_inference_model, thread_count))

    def get_input_size(self, width: float, height: float, scale: float | None) -> tuple[int, int]:
        """Return the network input's (width, height), rounded to multiples of the stride.

        If `scale` is None, the image's long side is resized to the configured `long_side`.
        """
        default_scale = self.config.long_side / max(height, width)
        scale = min(scale or default_scale, default_scale if self.config.fixed_size else math.inf)
        stride_y, stride_x = self.config.stride
        column_count, row_count = (
            max(1, round(width * scale / stride_x)),
            max(1, round(height * scale / stride_y)),
        )
        return column_count * stride_x, row_count * stride_y

    def _predict_tile(self, image: Array) -> Array:
        row_count, column_count = np.floor_divide(image.shape[:2], self.config.stride)
        if self.config.fixed_size:
            pad_bottom, pad_right = (self.config.square_side - side for side in image.shape[:2])
            image = cv2.copyMakeBorder(image, 0, pad_bottom, 0, pad_right, cv2.BORDER_REPLICATE)
        return self.runner(image[None])[0][0, :row_count, :column_count].reshape(
            row_count, column_count, -1, ANCHOR_OUTPUT_COUNT
        )

    def predict_grid(self, image: Array, scale: float | None = None) -> Array:
        """Return the (rows, columns, anchors, outputs) grid of an RGB `image` resized by `scale`.

        A large image is processed in overlapping full-width tiles, so that no line is split.
        """
        image = resize_image(image, self.get_input_size(image.shape[1], len(image), scale))
        stride_y, max_pixel_count = self.config.stride[0], self.config.square_side**2
        if len(image) * image.shape[1] <= max_pixel_count:
            return self._predict_tile(image)
        tile_height = (
            max(max_pixel_count // image.shape[1] - 2 * TILE_OVERLAP_PX, TILE_OVERLAP_PX)
            // stride_y
            * stride_y
        )
        grids = []
        for top in range(0, len(image), tile_height):
            grid = self._predict_tile(
                image[max(top - TILE_OVERLAP_PX, 0) : top + tile_height + TILE_OVERLAP_PX]
            )
            first_row = min(top, TILE_OVERLAP_PX) // stride_y
            grids.append(grid[first_row : first_row + tile_height // stride_y])
        return np.concatenate(grids)

    def decode_lines(
        self, image: Array, grid: Array, rule: JoinRule = DEFAULT_JOIN_RULE
    ) -> list[TextLine]:
        """Decode the `grid` of `image` into text lines, in the pixel coordinates of `image`."""
        config = self.config
        if config.anchor_widths:
            lines = decode_boxes(config, grid)
        else:
            lines = join_proposals(
                decode_proposals(config, grid, config.score_threshold), config.stride[1], rule
            )
        scale_factors = (np.divide(image.shape[:2], grid.shape[:2]) / config.stride)[::-1]
        for line in lines:
            line.polygon *= scale_factors
        return lines

    def detect_lines(self, image: Array, scale: float | None = None) -> list[TextLine]:
        """Return the text lines of an RGB `image`, in its pixel coordinates."""
        return self.decode_lines(image, self.predict_grid(image, scale))
