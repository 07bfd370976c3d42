import pytest

from evaluate.deteval import DetEval
from ocr_core.samples import TextBox, build_rectangle


def build_polygons(intervals):
    return [build_rectangle(left, 0, right, 10) for left, right in intervals]


@pytest.mark.parametrize(
    ("scored", "ignored", "predicted", "precision", "recall"),
    [
        ([(0, 100)], [], [(10, 110)], 1, 1),
        ([(0, 100)], [], [(30, 100)], 0, 0),  # covers 70%
        ([(0, 100)], [], [(0, 300)], 0, 0),  # a third is text
        ([(0, 100)], [], [(0, 45), (55, 100)], 0.8, 0.8),  # one to many
        ([(0, 40), (60, 100), (200, 240)], [], [(0, 100)], 1, 2 / 3),  # many to one
        ([(0, 100)], [(200, 300)], [(0, 100), (210, 290), (400, 500)], 0.5, 1),  # ignored region
        ([(0, 100)], [], [], 0, 0),
        ([], [], [(0, 100)], 0, 0),
    ],
)
def test_precision_and_recall(scored, ignored, predicted, precision, recall):
    boxes = [TextBox(polygon) for polygon in build_polygons(scored)]
    boxes += [TextBox(polygon, ignore=True) for polygon in build_polygons(ignored)]
    evaluation = DetEval()
    evaluation.add(boxes, build_polygons(predicted))
    assert evaluation.compute_scores()[:2] == pytest.approx((precision, recall))
