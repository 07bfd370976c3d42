import numpy as np

from ctpn_tf.anchors import TextProposals
from ctpn_tf.joining import (
    DEFAULT_JOIN_RULE,
    PUBLISHED_JOIN_RULE,
    JoinRule,
    join_proposals,
    suppress_non_maxima,
)
from ctpn_tf.targets import slice_line
from ocr_core.geometry import compute_polygon_iou, split_edges
from ocr_core.samples import build_rectangle


def build_proposals(*polygons):
    parts = [
        proposals[coverage > 0.4]
        for proposals, coverage in (slice_line(polygon, 16, 1000) for polygon in polygons)
    ]
    proposals = TextProposals(
        *(
            np.concatenate(values)
            for values in zip(*(vars(part).values() for part in parts), strict=True)
        )
    )
    proposals.left, proposals.right = (
        np.minimum(proposals.left, 48),
        np.minimum(proposals.right, 48),
    )
    return proposals


def assert_lines_detected(polygons, rule=DEFAULT_JOIN_RULE, min_iou=0.9):
    lines = join_proposals(build_proposals(*polygons), 16, rule)
    assert len(lines) == len(polygons)
    assert all(
        max(compute_polygon_iou(line.polygon, polygon) for line in lines) > min_iou
        for polygon in polygons
    )


def test_only_default_rule_separates_label_from_value():
    pair = [build_rectangle(100, 50, 222, 78), build_rectangle(226, 50, 300, 78)]
    assert_lines_detected(pair)
    assert len(join_proposals(build_proposals(*pair), 16, PUBLISHED_JOIN_RULE)) == 1


def test_both_rules_separate_columns():
    for rule in (DEFAULT_JOIN_RULE, PUBLISHED_JOIN_RULE):
        assert_lines_detected(
            [build_rectangle(10, 50, 400, 78), build_rectangle(480, 50, 700, 78)], rule
        )


def test_twelve_overlapping_lines_are_detected():
    assert_lines_detected(
        [build_rectangle(10, 20 + 14 * row, 1900, 38 + 14 * row) for row in range(12)]
    )


def test_polygon_fits_skewed_line():
    assert_lines_detected(
        [np.array([[20, 20], [820, 130], [820, 154], [20, 44]], np.float32)], min_iou=0.85
    )


def test_polygon_fits_curved_line():
    x = np.linspace(0, 960, 25)
    top = np.stack([x, 60 - 25 * np.sin(x / 300)], 1)
    (line,) = join_proposals(build_proposals(np.vstack([top, top[::-1] + np.array([0, 24])])), 16)
    top_edge = split_edges(line.polygon)[0]
    assert abs(top_edge[:, 1] - np.interp(top_edge[:, 0], *top.T)).max() < 2.5


def test_missing_proposal_does_not_split_line():
    proposals = build_proposals(build_rectangle(10, 50, 400, 78))
    assert len(join_proposals(proposals[proposals.column != 9], 16)) == 1


def test_side_refinement_moves_the_ends_off_the_grid():
    proposals = build_proposals(build_rectangle(21, 50, 107, 78))
    ends = [
        join_proposals(proposals, 16, JoinRule(side_refinement=is_enabled))[0]
        .polygon[:2, 0]
        .tolist()
        for is_enabled in (True, False)
    ]
    assert ends == [[21, 107], [16, 112]]


def test_suppression_keeps_the_best_of_each_cluster():
    centers, scores = np.array([50.0, 58, 66, 50]), np.array([0.9, 0.8, 0.7, 0.6])
    proposals = TextProposals(np.array([1, 1, 1, 2]), centers, *np.full((3, 4), 20.0), scores)
    assert suppress_non_maxima(proposals).score.tolist() == [0.9, 0.7, 0.6]


def test_no_proposals_give_no_lines():
    assert (
        join_proposals(build_proposals(build_rectangle(0, 0, 50, 20))[np.array([], int)], 16) == []
    )
