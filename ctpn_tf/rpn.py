"""The papers' baseline: Faster R-CNN's region proposal network, which predicts whole lines."""

from collections.abc import Sequence

import cv2
import numpy as np

from ctpn_tf.anchors import MAX_LOG_SCALE, compute_vertical_overlap, select_best_anchors
from ctpn_tf.config import DetectorConfig
from ctpn_tf.joining import TextLine
from ocr_core.samples import Array, build_rectangle

# In this module a box is a center (y, x) and a size (height, width), each on the last axis.

NMS_IOU_THRESHOLD = 0.3
# A line's best anchor is forced to be positive only above this IoU.
MIN_BEST_ANCHOR_IOU = 0.2
MIN_BOX_SIZE_PX = 2


def _get_anchors(config: DetectorConfig, cell: Array, anchor: Array) -> tuple[Array, Array]:
    sizes = np.stack([config.anchor_heights, config.anchor_widths], -1)
    return (cell + 0.5) * config.stride, sizes[anchor]


def match_boxes(
    config: DetectorConfig, shape: tuple[int, int, int], line_polygons: Sequence[Array]
) -> tuple[Array, Array, Array]:
    """Match anchors to whole lines, clipped to the image. Returns as `targets.match_proposals`."""
    cells = np.moveaxis(np.indices(shape)[:2], 0, -1)
    centers, anchor_sizes = _get_anchors(config, cells, np.arange(shape[2]))
    max_iou, match_quality = np.zeros((2, *shape), np.float32)
    offsets = np.zeros((*shape, 4), np.float32)
    for polygon in line_polygons:
        points = np.clip(polygon[:, ::-1], 0, np.multiply(shape[:2], config.stride))
        center, size = (
            (points.min(0) + points.max(0)) / 2,
            np.maximum(np.ptp(points, axis=0), MIN_BOX_SIZE_PX),
        )
        overlap_y = compute_vertical_overlap(
            centers[:, 0, :, 0], anchor_sizes[:, 0], center[0], size[0]
        )
        overlap_x = compute_vertical_overlap(
            centers[0, :, :, 1], anchor_sizes[:, 1], center[1], size[1]
        )
        rows = np.flatnonzero(overlap_y.any(-1))
        intersection = overlap_y[rows, None] * overlap_x
        iou = intersection / (anchor_sizes.prod(-1) + size.prod() - intersection)
        row, column, anchor = np.nonzero(iou > max_iou[rows])
        matched, iou, best_iou = (
            (rows[row], column, anchor),
            iou[row, column, anchor],
            iou.max(initial=0),
        )
        max_iou[matched] = iou
        match_quality[matched] = np.where((iou == best_iou) & (iou > MIN_BEST_ANCHOR_IOU), 1, iou)
        encoded = np.stack(
            [
                (center - centers[matched]) / anchor_sizes[anchor],
                np.log(size / anchor_sizes[anchor]),
            ],
            -1,
        )
        offsets[matched] = encoded.reshape(-1, 4)
    return max_iou, match_quality, offsets


def decode_boxes(config: DetectorConfig, grid: Array) -> list[TextLine]:
    """Return the boxes in `grid` that pass the score threshold and non-maximum suppression."""
    row, column, anchor, score = select_best_anchors(grid, config.score_threshold)
    centers, sizes = _get_anchors(config, np.stack([row, column], -1), anchor)
    encoded = grid[row, column, anchor, 1:].reshape(-1, 2, 2)
    size = sizes * np.exp(np.clip(encoded[..., 1], -MAX_LOG_SCALE, MAX_LOG_SCALE))
    top_left = centers + encoded[..., 0] * sizes - size / 2
    kept_indices = cv2.dnn.NMSBoxes(
        np.hstack([top_left, size]).tolist(), score.tolist(), 0, NMS_IOU_THRESHOLD
    )
    return [
        TextLine(
            build_rectangle(*top_left[index, ::-1], *(top_left + size)[index, ::-1]),
            float(score[index]),
        )
        for index in kept_indices
    ]
