"""Fixed-width anchors, and the encoding of text proposals as offsets from them."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from ctpn_tf.config import DetectorConfig
from ocr_core.samples import Array

# Per anchor: score logit, center offset, log height ratio, and left and right side offsets.
ANCHOR_OUTPUT_COUNT = 5
# Side offsets are clipped to this many proposal widths.
MAX_SIDE_OFFSET = 3.0
# Predicted log size ratios are clipped to this magnitude.
MAX_LOG_SCALE = 2


@dataclass
class TextProposals:
    """Vertical slices of text lines, one feature cell wide, as parallel arrays in pixels."""

    column: Array
    center: Array
    height: Array
    # Distances from the proposal's center to the two ends of its line.
    left: Array
    right: Array
    score: Array

    def __getitem__(self, selection: Array) -> Self:
        return type(self)(*(getattr(self, field.name)[selection] for field in fields(self)))

    def __len__(self) -> int:
        return len(self.column)


def compute_vertical_overlap(
    center_a: Array, height_a: Array, center_b: Array, height_b: Array
) -> Array:
    """Return the length of the intersection of two intervals, elementwise."""
    overlap = (height_a + height_b) / 2 - abs(center_a - center_b)
    return np.clip(overlap, 0, np.minimum(height_a, height_b))


def compute_vertical_iou(
    center_a: Array, height_a: Array, center_b: Array, height_b: Array
) -> Array:
    """Return the intersection over union of two intervals, elementwise."""
    overlap = compute_vertical_overlap(center_a, height_a, center_b, height_b)
    return overlap / (height_a + height_b - overlap)


def get_anchor_boxes(config: DetectorConfig, row: Array, anchor: Array) -> tuple[Array, Array]:
    """Return the center y and the height, in pixels, of each `anchor` index in its grid `row`."""
    return (row + 0.5) * config.stride[0], np.array(config.anchor_heights, np.float32)[anchor]


def encode_proposals(
    config: DetectorConfig, proposals: TextProposals, row: Array, anchor: Array
) -> Array:
    """Return (n, 4) regression targets: Tian et al.'s two vertical offsets, then the side offsets."""
    center, height = get_anchor_boxes(config, row, anchor)
    side_offsets = [
        np.minimum(distance / config.stride[1], MAX_SIDE_OFFSET)
        for distance in (proposals.left, proposals.right)
    ]
    return np.stack(
        [(proposals.center - center) / height, np.log(proposals.height / height), *side_offsets], -1
    )


def select_best_anchors(grid: Array, threshold: float) -> tuple[Array, Array, Array, Array]:
    """Return the row, column, best anchor index and score of each cell above `threshold`."""
    logits = grid[..., 0]
    row, column = np.nonzero((logits > np.log(threshold / (1 - threshold))).any(-1))
    anchor = logits[row, column].argmax(-1)
    return row, column, anchor, 1 / (1 + np.exp(-logits[row, column, anchor]))


def decode_proposals(config: DetectorConfig, grid: Array, threshold: float) -> TextProposals:
    """Return the proposals above `threshold` in a (rows, columns, anchors, outputs) `grid`."""
    row, column, anchor, score = select_best_anchors(grid, threshold)
    center_offset, log_scale, left, right = grid[row, column, anchor, 1:].T
    center, height = get_anchor_boxes(config, row, anchor)
    width = config.stride[1]
    return TextProposals(
        column,
        (center + center_offset * height).astype(np.float32),
        height * np.exp(np.clip(log_scale, -MAX_LOG_SCALE, MAX_LOG_SCALE)),
        left * width,
        right * width,
        score,
    )
