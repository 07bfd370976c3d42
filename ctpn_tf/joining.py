"""Join text proposals into lines: non-maximum suppression, linking and polygon fitting."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ctpn_tf.anchors import TextProposals, compute_vertical_iou, compute_vertical_overlap
from ocr_core.samples import Array

# A proposal is compared with this many proposals on each side in sorted order.
NMS_WINDOW_RADIUS = 8
NMS_IOU_THRESHOLD = 0.3
# Proposals above this IoU with a kept proposal are averaged into it.
MIN_MERGE_IOU = 0.6
# The lower limit of the height ratio between two linked proposals.
MIN_HEIGHT_RATIO = 0.6
# The range of a refined line end from the center of its last proposal, in proposal widths.
MIN_SIDE_EXTENT, MAX_SIDE_EXTENT = -0.1, 1.6
# In proposal widths.
MIN_LINE_LENGTH = 0.25
# The distance between polygon vertices and the bandwidth of the fit at each, in line heights.
KNOT_SPACING, FIT_BANDWIDTH = 5, 4
# The ridge penalty on the slope, in squared line heights.
SLOPE_REGULARIZATION = 0.15
# A chain of at most MAX_SHORT_CHAIN_LENGTH proposals needs a mean score above MIN_SHORT_CHAIN_SCORE.
MAX_SHORT_CHAIN_LENGTH, MIN_SHORT_CHAIN_SCORE = 2, 0.7
_EPSILON = 1e-9


@dataclass(frozen=True)
class JoinRule:
    """The conditions under which two proposals belong to one line."""

    # The horizontal distance in pixels, and the vertical overlap as a fraction of the lower height.
    max_gap: int = 50
    min_overlap: float = 0.6
    # If False, proposals link across a predicted line end, which merges a label with its value.
    split_at_line_ends: bool = True
    side_refinement: bool = True


DEFAULT_JOIN_RULE = JoinRule()
PUBLISHED_JOIN_RULE = JoinRule(min_overlap=0.7, split_at_line_ends=False)


@dataclass
class TextLine:
    """A detected line: its polygon in pixels and its mean proposal score."""

    polygon: Array
    score: float


def suppress_non_maxima(
    proposals: TextProposals, iou_threshold: float = NMS_IOU_THRESHOLD
) -> TextProposals:
    """Apply NMS within each column, and average each kept proposal with those that overlap it.

    The result is sorted by column.
    """
    proposals = proposals[np.lexsort((proposals.center, proposals.column))]
    index = np.arange(len(proposals))
    # After sorting, overlapping proposals have adjacent indices.
    neighbor_indices = index[:, None] + np.arange(-NMS_WINDOW_RADIUS, NMS_WINDOW_RADIUS + 1)
    in_bounds = (neighbor_indices >= 0) & (neighbor_indices < len(proposals))
    neighbors = proposals[np.where(in_bounds, neighbor_indices, 0)]
    iou = compute_vertical_iou(
        proposals.center[:, None], proposals.height[:, None], neighbors.center, neighbors.height
    )
    iou *= in_bounds & (neighbors.column == proposals.column[:, None])
    ranks_higher = (neighbors.score > proposals.score[:, None]) | (
        (neighbors.score == proposals.score[:, None]) & (neighbor_indices < index[:, None])
    )
    is_suppressed_by = (iou > iou_threshold) & ranks_higher
    is_kept = ~is_suppressed_by.any(1)
    # As in greedy NMS, a proposal is restored if all that suppress it are themselves suppressed.
    is_restored = ~(is_suppressed_by & is_kept[np.where(in_bounds, neighbor_indices, 0)]).any(1)
    is_kept = ~(is_suppressed_by & is_restored[np.where(in_bounds, neighbor_indices, 0)]).any(1)
    neighbors = neighbors[is_kept]
    weights = (iou[is_kept] > MIN_MERGE_IOU) * neighbors.score**2
    weights /= weights.sum(1, keepdims=True)
    means = (
        (values * weights).sum(1)
        for values in (neighbors.center, neighbors.height, neighbors.left, neighbors.right)
    )
    return TextProposals(proposals.column[is_kept], *means, score=proposals.score[is_kept])  # type: ignore[misc]


def link_proposals(proposals: TextProposals, proposal_width: int, rule: JoinRule) -> list[Array]:
    """Return index chains of mutually nearest proposals. `proposals` must be sorted by column."""
    count = len(proposals)
    first = np.searchsorted(proposals.column, proposals.column + 1)
    last = np.searchsorted(
        proposals.column, proposals.column + rule.max_gap // proposal_width, side="right"
    )
    source = np.repeat(np.arange(count), last - first)
    target = np.arange(len(source)) + np.repeat(
        first - (np.cumsum(last - first) - (last - first)), last - first
    )
    is_aligned = abs(proposals.center[source] - proposals.center[target]) < proposals.height[source]
    source, target = source[is_aligned], target[is_aligned]
    sources, targets = proposals[source], proposals[target]
    min_height = np.minimum(sources.height, targets.height)
    overlap = (
        compute_vertical_overlap(sources.center, sources.height, targets.center, targets.height)
        / min_height
    )
    is_compatible = (overlap >= rule.min_overlap) & (
        min_height >= MIN_HEIGHT_RATIO * np.maximum(sources.height, targets.height)
    )
    gap = (targets.column - sources.column) * proposal_width
    order = np.flatnonzero(is_compatible)[np.argsort((gap - overlap)[is_compatible], kind="stable")]
    forward, backward = (
        order[np.unique(end[order], return_index=True)[1]] for end in (source, target)
    )
    pairs = np.intersect1d(forward, backward, assume_unique=True)
    if rule.split_at_line_ends:
        # The two predicted extents overlap by more than one proposal width only within a line.
        pairs = pairs[(sources.right + targets.left - gap)[pairs] > proposal_width]
    successors = dict(zip(source[pairs].tolist(), target[pairs].tolist(), strict=True))
    chains = []
    for start in np.setdiff1d(np.arange(count), target[pairs]).tolist():
        chain = [start]
        while chain[-1] in successors:
            chain.append(successors[chain[-1]])
        chains.append(np.array(chain))
    return chains


def fit_polygons(
    proposals: TextProposals, chains: list[Array], proposal_width: int, side_refinement: bool
) -> list[Array]:
    """Return a polygon for each chain that follows the line's skew and curvature."""
    # Vectorized over chains: each is one row, padded by repeating its last proposal.
    lengths = np.array([len(chain) for chain in chains])[:, None]
    chain_index = np.arange(lengths.max())
    chain_offsets = np.cumsum(lengths)[:, None] - lengths
    padded = proposals[np.concatenate(chains)[chain_offsets + np.minimum(chain_index, lengths - 1)]]
    is_valid, x = chain_index < lengths, (padded.column + 0.5) * proposal_width
    left_extent = right_extent = np.full(len(chains), proposal_width / 2)
    if side_refinement:
        left_extent, right_extent = np.clip(
            [padded.left[:, 0], padded.right[:, -1]],
            MIN_SIDE_EXTENT * proposal_width,
            MAX_SIDE_EXTENT * proposal_width,
        )
    start = x[:, 0] - left_extent
    line_length = np.maximum(x[:, -1] + right_extent - start, proposal_width * MIN_LINE_LENGTH)
    heights = padded.height.mean(1, where=is_valid)
    knot_counts = 2 + (line_length / (KNOT_SPACING * heights)).astype(int)
    line_index, knot_ends = np.repeat(np.arange(len(chains)), knot_counts), np.cumsum(knot_counts)
    knots = (
        start[line_index]
        + (np.arange(len(line_index)) - (knot_ends - knot_counts)[line_index])
        * (line_length / (knot_counts - 1))[line_index]
    )
    # Locally weighted linear regression at each knot, with the slope regularized towards zero.
    offset, center, height = (
        x[line_index] - knots[:, None],
        padded.center[line_index],
        heights[line_index],
    )
    proximity = np.exp(-((offset / (FIT_BANDWIDTH * height[:, None])) ** 2))
    weights = (proximity * padded.score[line_index] + _EPSILON) * is_valid[line_index]
    weights /= weights.sum(1, keepdims=True)
    mean_offset, mean_center = (weights * offset).sum(1), (weights * center).sum(1)
    offset -= mean_offset[:, None]
    slope = (weights * offset * center).sum(1) / (
        (weights * offset**2).sum(1) + SLOPE_REGULARIZATION * height**2
    )
    centerline = np.stack([knots, mean_center - slope * mean_offset], 1)
    half_normal = (
        np.stack([-slope, np.ones_like(slope)], 1) * (height / 2 / (1 + slope**2))[:, None]
    )
    top, bottom = np.array([centerline - half_normal, centerline + half_normal], np.float32)
    return [
        np.concatenate([top[begin:end], bottom[begin:end][::-1]])
        for begin, end in pairwise([0, *knot_ends])
    ]


def join_proposals(
    proposals: TextProposals, proposal_width: int, rule: JoinRule = DEFAULT_JOIN_RULE
) -> list[TextLine]:
    """Return the text lines that `proposals` form under `rule`. `proposal_width` is in pixels."""
    if not len(proposals):
        return []
    proposals = suppress_non_maxima(proposals)
    chains, scores = [], []
    for chain in link_proposals(proposals, proposal_width, rule):
        score = float(proposals.score[chain].sum()) / len(chain)
        # A short chain may be the last character of a wrapped value, but is usually a false positive.
        if len(chain) > MAX_SHORT_CHAIN_LENGTH or score > MIN_SHORT_CHAIN_SCORE:
            chains.append(chain)
            scores.append(score)
    polygons = (
        fit_polygons(proposals, chains, proposal_width, rule.side_refinement) if chains else []
    )
    return list(map(TextLine, polygons, scores, strict=True))
