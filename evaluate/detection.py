"""Score a detector on annotated pages, with one forward pass per page and no recognition."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import median

import cv2
from tqdm import tqdm

from ctpn_tf.detector import Detector
from ctpn_tf.joining import DEFAULT_JOIN_RULE, PUBLISHED_JOIN_RULE, JoinRule
from evaluate.metrics import HitCounter
from evaluate.records import MetricsRecord
from license_ocr.ocr.images import load_image
from license_ocr.schema.fields import KEY_FIELDS
from ocr_core.samples import Array, PageSample, TextBox

STRICT_IOU_THRESHOLD = 0.75
# The names are keys in stored results.
JOIN_RULES = {
    "ours": DEFAULT_JOIN_RULE,
    "unrefined": replace(DEFAULT_JOIN_RULE, side_refinement=False),
    "published": PUBLISHED_JOIN_RULE,
}


def _is_in_ignored_region(polygon: Array, boxes: Sequence[TextBox]) -> bool:
    """Return True if the centroid of `polygon` is in an ignored box and in no scored box."""
    centroid = polygon.mean(0).tolist()
    enclosing = [box for box in boxes if cv2.pointPolygonTest(box.points, centroid, False) >= 0]
    return bool(enclosing) and all(box.ignore for box in enclosing)


@dataclass
class DetectionScores:
    """Hit counts at both IoU thresholds, accumulated over pages."""

    hits: HitCounter = field(default_factory=HitCounter)
    strict_hits: HitCounter = field(
        default_factory=lambda: HitCounter(iou_threshold=STRICT_IOU_THRESHOLD)
    )
    prediction_count: int = 0

    def add(self, boxes: Sequence[TextBox], polygons: Sequence[Array]) -> None:
        """Score one page's predicted `polygons` against its ground-truth `boxes`."""
        previous_hit_count = self.hits.get_counts()[0]
        self.hits.add_page(boxes, polygons)
        self.strict_hits.add_page(boxes, polygons)
        scored_count = sum(not _is_in_ignored_region(polygon, boxes) for polygon in polygons)
        self.prediction_count += max(scored_count, self.hits.get_counts()[0] - previous_hit_count)

    def to_dict(self) -> MetricsRecord:
        """Return (correct, total) counts. Recall and precision include every annotated line."""
        return {
            "hits": self.hits.get_counts_by_key(KEY_FIELDS),
            "key_lines": self.hits.get_counts(*KEY_FIELDS),
            "tight": self.strict_hits.get_counts(*KEY_FIELDS),
            "recall": self.hits.get_counts(),
            "precision": (self.hits.get_counts()[0], self.prediction_count),
            "by_page": {
                "hits": self.hits.get_page_counts_by_key(KEY_FIELDS),
                "key_lines": self.hits.get_page_counts(*KEY_FIELDS),
                "tight": self.strict_hits.get_page_counts(*KEY_FIELDS),
                "recall": self.hits.get_page_counts(),
                "tight_recall": self.strict_hits.get_page_counts(),
            },
        }


def score_joining_rules(
    detector: Detector,
    pages: Sequence[PageSample],
    rules: Mapping[str, JoinRule],
    long_side: int | None = None,
) -> dict[str, MetricsRecord]:
    """Score several line-joining rules on the same network outputs.

    Args:
        detector: The model to score.
        pages: The ground truth.
        rules: The joining rules by name.
        long_side: The input size in pixels. Defaults to the model's.

    Returns:
        By rule name, `DetectionScores.to_dict()` plus `ms`, the network's median latency.
    """
    scores, durations = {name: DetectionScores() for name in rules}, []
    for page in tqdm(pages, disable=None, leave=False):
        image, start_time = load_image(page.path), time.perf_counter()
        grid = detector.predict_grid(image, long_side and long_side / max(image.shape))
        durations.append(time.perf_counter() - start_time)
        for name, rule in rules.items():
            polygons = [line.polygon for line in detector.decode_lines(image, grid, rule)]
            scores[name].add(page.boxes, polygons)
    return {
        name: scores[name].to_dict() | {"ms": round(1000 * median(durations))} for name in rules
    }


def score_detector(
    detector: Detector, pages: Sequence[PageSample], long_side: int | None = None
) -> MetricsRecord:
    """Return the result of `score_joining_rules` for the default joining rule."""
    return score_joining_rules(detector, pages, {"default": DEFAULT_JOIN_RULE}, long_side)[
        "default"
    ]
