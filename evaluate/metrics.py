"""Field normalization, edit distance, box matching and accuracy counting."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from rapidfuzz.distance import Levenshtein

from ocr_core.geometry import compute_polygon_iou
from ocr_core.samples import Array, TextBox

HIT_IOU_THRESHOLD = 0.5
# (correct count, total count). Stored results hold it as a list.
type Counts = Sequence[float]

_PUNCTUATION_MAP = str.maketrans("【[〔】]〕—–―−‐", "((()))-----")
_ZERO_MAP = str.maketrans("〇○O零", "0000")
_TRAILING_FILLERS = "*※#〓■。"


def normalize_field_text(key: str, text: str) -> str:
    """Normalize the `text` of the field `key` for exact-match scoring.

    Applies NFKC, removes whitespace and trailing fillers, and unifies brackets and dashes.
    In dates it also unifies zeros and removes an empty end date.
    """
    text = "".join(unicodedata.normalize("NFKC", text).split())
    text = text.translate(_PUNCTUATION_MAP).rstrip(_TRAILING_FILLERS)
    if key in ("established", "term"):
        text = re.sub("至(年月日)?$", "", text.translate(_ZERO_MAP).removeprefix("/"))
    return text


def remove_punctuation(text: str) -> str:
    """Return the alphanumeric characters of `text`, after NFKC."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text)))


def count_character_errors(expected: str, predicted: str) -> int:
    """Return the Levenshtein distance between `expected` and `predicted`."""
    return Levenshtein.distance(expected, predicted)


def compute_line_accuracy(expected: Sequence[str], predicted: Sequence[str]) -> dict[str, float]:
    """Compare pairs of lines.

    Returns:
        `lines`, the fraction of exact matches, and `characters`, 1 - character error rate.
    """
    error_counts = [count_character_errors(*pair) for pair in zip(expected, predicted, strict=True)]
    return {
        "lines": error_counts.count(0) / len(expected),
        "characters": 1 - sum(error_counts) / max(sum(map(len, expected)), 1),
    }


def compute_rate(counts: Counts) -> float:
    """Return correct / total, or 0 if the total is 0."""
    correct_count, total_count = counts
    return correct_count / max(total_count, 1)


def compute_bounds(polygons: Sequence[Array]) -> Array:
    """Return an (N, 4) array with the left, top, right and bottom of each polygon."""
    bounds = [[*points.min(0), *points.max(0)] for points in polygons]
    return np.array(bounds, float).reshape(-1, 4)


def compute_intersection_areas(row_bounds: Array, column_bounds: Array) -> Array:
    """Return the (N, M) pairwise intersection areas of two results of `compute_bounds`."""
    top_left = np.maximum(row_bounds[:, None, :2], column_bounds[:, :2])
    bottom_right = np.minimum(row_bounds[:, None, 2:], column_bounds[:, 2:])
    return np.maximum(bottom_right - top_left, 0).prod(-1)


def match_boxes(
    expected: Sequence[Array], predicted: Sequence[Array], iou_threshold: float = HIT_IOU_THRESHOLD
) -> set[int]:
    """Match polygons one to one, greedily by descending IoU above `iou_threshold`.

    Returns:
        The indices of the matched polygons in `expected`.
    """
    areas = compute_intersection_areas(compute_bounds(expected), compute_bounds(predicted))
    candidates = [
        (compute_polygon_iou(expected[row], predicted[column]), row, column)
        for row, column in np.argwhere(areas > 0).tolist()
    ]
    matches: dict[int, int] = {}
    for iou, row, column in sorted(candidates, reverse=True):
        if iou > iou_threshold and row not in matches and column not in matches.values():
            matches[row] = column
    return set(matches)


@dataclass
class AccuracyCounter:
    """Correct and total counts by key."""

    correct_counts: Counter[str] = field(default_factory=Counter)
    total_counts: Counter[str] = field(default_factory=Counter)

    def add(self, key: str, is_correct: bool) -> None:
        """Count one sample under `key`."""
        self.correct_counts[key] += is_correct
        self.total_counts[key] += 1

    def add_hits(
        self,
        boxes: Sequence[TextBox],
        polygons: Sequence[Array],
        iou_threshold: float = HIT_IOU_THRESHOLD,
    ) -> None:
        """Count each ground-truth box under its key, as correct if one of `polygons` matches it.

        Ignored boxes are skipped, and `registration_number` is counted as `credit_code`.
        """
        boxes = [box for box in boxes if not box.ignore]
        matched_indices = match_boxes([box.points for box in boxes], polygons, iou_threshold)
        for index, box in enumerate(boxes):
            key = "credit_code" if box.key == "registration_number" else box.key
            self.add(key, index in matched_indices)

    def update(self, other: AccuracyCounter) -> None:
        """Add the counts of `other`."""
        self.correct_counts.update(other.correct_counts)
        self.total_counts.update(other.total_counts)

    def get_counts(self, *keys: str) -> tuple[int, int]:
        """Return the correct and total counts summed over `keys`, or over all keys by default."""
        keys = keys or tuple(self.total_counts)
        return (
            sum(self.correct_counts[key] for key in keys),
            sum(self.total_counts[key] for key in keys),
        )

    def get_counts_by_key(self, keys: Sequence[str]) -> dict[str, tuple[int, int]]:
        """Return the counts of each of `keys` that has samples."""
        return {key: self.get_counts(key) for key in keys if self.total_counts[key]}

    def get_accuracy(self, *keys: str) -> float:
        """Return the accuracy over `keys`, or over all keys by default."""
        return compute_rate(self.get_counts(*keys))


@dataclass
class HitCounter(AccuracyCounter):
    """Hit counts by key, with the counts of each page, from which intervals are computed."""

    iou_threshold: float = HIT_IOU_THRESHOLD
    pages: list[AccuracyCounter] = field(default_factory=list)

    def add_page(self, boxes: Sequence[TextBox], polygons: Sequence[Array]) -> None:
        """Score one page as `add_hits` does. A page without `boxes` is skipped."""
        if boxes:
            page = AccuracyCounter()
            page.add_hits(boxes, polygons, self.iou_threshold)
            self.pages.append(page)
            self.update(page)

    def get_page_counts(self, *keys: str) -> list[tuple[int, int]]:
        """Return `get_counts(*keys)` of each page."""
        return [page.get_counts(*keys) for page in self.pages]

    def get_page_counts_by_key(self, keys: Sequence[str]) -> dict[str, list[tuple[int, int]]]:
        """Return the per-page counts of each of `keys` that has samples."""
        return {key: self.get_page_counts(key) for key in self.get_counts_by_key(keys)}
