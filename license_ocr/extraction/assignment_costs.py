"""The costs that `value_assignment` minimizes. Distances are in line heights."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from license_ocr.extraction.labels import Label
from license_ocr.extraction.value_rows import Row
from license_ocr.schema.fields import DATE_FRAGMENT, FieldKind, FieldSpec


@dataclass(frozen=True)
class _Hinge:
    """A cost that is zero up to `tolerance` and then grows by `weight` per unit."""

    weight: float
    tolerance: float

    def get_cost(self, value: float) -> float:
        return self.weight * max(value - self.tolerance, 0)


EMPTY_LABEL_COST = 2.5
# For a row that no label takes. It is scaled by the cube of the row's confidence.
_SKIPPED_ROW_COST = 2.2

# Between the consecutive rows of one value.
_MIN_LINE_SPACING_HEIGHTS = 0.35
_LINE_SPACING = _Hinge(weight=3, tolerance=1.4)
_PARAGRAPH_LINE_SPACING = _Hinge(weight=3, tolerance=1.65)
_INDENTATION = _Hinge(weight=0.8, tolerance=1)
_LOG_HEIGHT_RATIO = _Hinge(weight=3, tolerance=0.3)
_COMPLETE_TERM = re.compile("^(?!自[^至]*$).*(日|长期|久|止|限|[*])$")
_INCOMPLETE_TERM_COST, _COMPLETE_TERM_COST = -0.5, 4
_SCOPE_START = re.compile("(许可|一般)(经营)?项目|[主兼]营:")
# A value wraps only when its row is full.
_MIN_FULL_ROW_LENGTH, _SHORT_ROW_COST = 7, 3
_MAX_OVERHANG_HEIGHTS, _OVERHANG_COST = 1.5, 2

# Between a label and its value.
_VERTICAL_OFFSET_WEIGHT = 2.5
# Added to the offset of a value that is centered on its label, since top alignment is commoner.
_CENTERED_OFFSET_HEIGHTS = 0.1
_LEFT_MARGIN = _Hinge(weight=0.5, tolerance=1.5)
_PATTERN_COST = 0.7
_MAX_DATE_LENGTH, _MISPLACED_DATE_COST = 12, 1.5


def get_skip_cost(row: Row) -> float:
    """Return the cost of assigning `row` to no label."""
    return _SKIPPED_ROW_COST * min(span.confidence for span in row.spans) ** 3


def get_wrap_cost(spec: FieldSpec, previous: Row, row: Row) -> float:
    """Return the cost of `row` as the continuation of `previous` in a value of `spec`."""
    height = max(previous.height, row.height)
    spacing = (row.y - previous.y) / height
    if spacing < _MIN_LINE_SPACING_HEIGHTS:
        return math.inf
    is_paragraph = spec.kind is FieldKind.PARAGRAPH
    cost = (
        (_PARAGRAPH_LINE_SPACING if is_paragraph else _LINE_SPACING).get_cost(spacing)
        + _INDENTATION.get_cost(abs(row.left - previous.left) / height)
        + _LOG_HEIGHT_RATIO.get_cost(abs(math.log(row.height / previous.height)))
    )
    if spec.kind is FieldKind.TERM:
        is_incomplete = row.text.startswith("至") or not _COMPLETE_TERM.search(previous.text)
        return cost + (_INCOMPLETE_TERM_COST if is_incomplete else _COMPLETE_TERM_COST)
    if not is_paragraph:
        if _SCOPE_START.match(row.text):
            return math.inf
        is_short = len(previous.text) < _MIN_FULL_ROW_LENGTH
        overhangs = row.right > previous.right + _MAX_OVERHANG_HEIGHTS * height
        cost += _SHORT_ROW_COST * is_short + _OVERHANG_COST * overhangs
    return cost


def matches_value_pattern(spec: FieldSpec, rows: Sequence[Row]) -> bool:
    """Return True if the text of `rows` contains `spec.value_pattern`, or there is none."""
    pattern = spec.value_pattern
    return not pattern or bool(pattern.search("".join(row.text for row in rows)))


def get_value_cost(label: Label, rows: Sequence[Row], y_offset: float, left_margin: float) -> float:
    """Return the cost of `rows` as the value of `label`.

    The value is expected `y_offset` below the label, starting at `left_margin`.
    """
    spec, first = label.spec, rows[0]
    height = max(label.height, first.height)
    top_offset, center_offset = (
        abs(y - label.y - y_offset) / height for y in (first.y, (first.y + rows[-1].y) / 2)
    )
    offset = min(top_offset, center_offset + _CENTERED_OFFSET_HEIGHTS)
    cost = _VERTICAL_OFFSET_WEIGHT * offset**2
    cost += _LEFT_MARGIN.get_cost(abs(first.left - left_margin) / height)
    if spec.value_pattern:
        cost += -_PATTERN_COST if matches_value_pattern(spec, rows) else _PATTERN_COST
    if (
        spec.kind not in (FieldKind.DATE, FieldKind.TERM)
        and len(first.text) <= _MAX_DATE_LENGTH
        and DATE_FRAGMENT.search(first.text)
    ):
        cost += _MISPLACED_DATE_COST
    return cost
