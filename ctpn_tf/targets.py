"""Assign classification labels and regression targets to anchors."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ctpn_tf import rpn
from ctpn_tf.anchors import TextProposals, compute_vertical_iou, encode_proposals, get_anchor_boxes
from ctpn_tf.config import DetectorConfig
from ocr_core.geometry import split_edges
from ocr_core.samples import Array

POSITIVE, NEGATIVE, IGNORED = 1, 0, -1

MIN_PROPOSAL_HEIGHT_PX = 2
# Fractions of a column's width that a line must cover: to exclude the column's overlapping anchors
# from the negatives, and to make them candidates for positives.
MIN_IGNORED_COVERAGE = 0.15
MIN_POSITIVE_COVERAGE = 0.4
# A proposal's best anchor is forced to be positive only above this IoU.
MIN_BEST_ANCHOR_IOU = 0.35
POSITIVE_IOU_RELAXATION = 0.1
# Fractional bits of the coordinates passed to cv2.fillPoly.
_SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class MatchingConfig:
    """The IoU thresholds that label anchors. Each proposal's best anchor is also positive."""

    positive_iou: float = 0.7
    negative_iou: float = 0.3
    # With fewer positives in an image, `positive_iou` is lowered by POSITIVE_IOU_RELAXATION.
    min_positive_count: int = 0


def slice_line(
    polygon: Array, proposal_width: int, column_count: int
) -> tuple[TextProposals, Array]:
    """Return a line's ground-truth proposals, and the fraction of each column that it covers."""
    top, bottom = split_edges(polygon)
    start, end = (top[0, 0] + bottom[0, 0]) / 2, (top[-1, 0] + bottom[-1, 0]) / 2
    column = np.arange(
        max(0, int(start // proposal_width)), min(column_count, int(end // proposal_width) + 1)
    )
    x = (column + 0.5) * proposal_width
    upper, lower = np.interp(x, *top.T), np.interp(x, *bottom.T)
    coverage = (
        np.minimum(x + proposal_width / 2, end) - np.maximum(x - proposal_width / 2, start)
    ) / proposal_width
    height = np.maximum(lower - upper, MIN_PROPOSAL_HEIGHT_PX)
    return TextProposals(
        column, (upper + lower) / 2, height, x - start, end - x, np.ones(len(x))
    ), coverage


def match_proposals(
    config: DetectorConfig, shape: tuple[int, int, int], line_polygons: Sequence[Array]
) -> tuple[Array, Array, Array]:
    """Match the anchors of a (rows, columns, anchors) grid to ground-truth proposals.

    Returns:
        Per anchor: its maximum IoU, its match quality (the IoU of its match, or 1 if it is that
        proposal's best anchor) and its four regression targets.
    """
    stride_y, stride_x = config.stride
    max_iou, best_priority = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    match_quality, offsets = np.zeros(shape, np.float32), np.zeros((*shape, 4), np.float32)
    for polygon in line_polygons:
        proposals, coverage = slice_line(polygon, stride_x, shape[1])
        max_distance = np.ptp(polygon[:, 1]) / 2 + stride_y
        rows = np.arange(
            max(0, int((polygon[:, 1].mean() - max_distance) // stride_y)),
            min(shape[0], int((polygon[:, 1].mean() + max_distance) // stride_y) + 1),
        )
        if not len(proposals) or not len(rows):
            continue
        centers, heights = get_anchor_boxes(config, rows[:, None, None], np.arange(shape[2]))
        iou = compute_vertical_iou(
            centers, heights, proposals.center[:, None], proposals.height[:, None]
        )
        region = np.s_[rows[0] : rows[-1] + 1, proposals.column[0] : proposals.column[-1] + 1]
        max_iou[region] = np.maximum(
            max_iou[region], iou * (coverage[:, None] > MIN_IGNORED_COVERAGE)
        )
        # An anchor that overlaps two lines is matched to the one that covers more of its column.
        priority = iou * np.where(coverage > MIN_POSITIVE_COVERAGE, 1 + coverage, 0)[:, None]
        row, column, anchor = np.nonzero(priority > best_priority[region])
        is_best = (iou == iou.max((0, 2), keepdims=True)) & (iou > MIN_BEST_ANCHOR_IOU)
        best_priority[region][row, column, anchor] = priority[row, column, anchor]
        match_quality[region][row, column, anchor] = np.where(is_best, 1, iou)[row, column, anchor]
        offsets[region][row, column, anchor] = encode_proposals(
            config, proposals[column], rows[row], anchor
        )
    return max_iou, match_quality, offsets


def assign_targets(
    config: DetectorConfig,
    matching: MatchingConfig,
    image_size: tuple[int, int],
    line_polygons: Sequence[Array],
    ignored_regions: Sequence[Array] = (),
) -> tuple[Array, Array]:
    """Return the labels (rows, columns, anchors) and the regression targets (..., 4) of an image.

    Args:
        config: The detector's stride and anchors.
        matching: The IoU thresholds.
        image_size: (height, width) in pixels.
        line_polygons: The ground-truth text lines.
        ignored_regions: Polygons in which no anchor is negative.
    """
    stride_y, stride_x = config.stride
    shape = (image_size[0] // stride_y, image_size[1] // stride_x, len(config.anchor_heights))
    match_anchors = rpn.match_boxes if config.anchor_widths else match_proposals
    max_iou, match_quality, offsets = match_anchors(config, shape, line_polygons)
    labels = np.where(max_iou < matching.negative_iou, NEGATIVE, IGNORED).astype(np.int32)
    ignore_mask = np.zeros(shape[:2], np.uint8)
    for polygon in ignored_regions:
        vertices = np.round((polygon / (stride_x, stride_y) - 0.5) * 2**_SUBPIXEL_BITS)
        cv2.fillPoly(ignore_mask, [vertices.astype(np.int32)], 1, shift=_SUBPIXEL_BITS)
    labels[ignore_mask > 0] = IGNORED
    is_relaxed = (match_quality > matching.positive_iou).sum() < matching.min_positive_count
    labels[match_quality > matching.positive_iou - POSITIVE_IOU_RELAXATION * is_relaxed] = POSITIVE
    return labels, offsets
