from evaluate.detection import DetectionScores
from ocr_core.samples import TextBox, build_rectangle


def test_hit_rates_recall_and_precision():
    rows = [build_rectangle(0, top, 100, top + 10) for top in range(0, 100, 20)]
    boxes = [
        TextBox(rows[0], key="name"),
        TextBox(rows[1], key="type"),
        TextBox(rows[2], key="label"),
        TextBox(rows[3], ignore=True),
    ]
    scores = DetectionScores()
    # An exact match, a match at IoU 0.6, an ignored box and a false positive.
    scores.add(boxes, [rows[0], build_rectangle(0, 20, 60, 30), rows[3], rows[4]])
    assert scores.to_dict() == {
        "hits": {"name": (1, 1), "type": (1, 1)},
        "key_lines": (2, 2),
        "tight": (1, 2),
        "recall": (2, 3),
        "precision": (2, 3),
        "by_page": {
            "hits": {"name": [(1, 1)], "type": [(1, 1)]},
            "key_lines": [(2, 2)],
            "tight": [(1, 2)],
            "recall": [(2, 3)],
            "tight_recall": [(1, 3)],
        },
    }
