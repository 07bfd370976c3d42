"""Assignment of rows to labels by dynamic programming."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import median

from license_ocr.extraction import assignment_costs as costs
from license_ocr.extraction.labels import Column, Label, LabeledPage, group_columns
from license_ocr.extraction.value_rows import Row, find_rows
from license_ocr.ocr.spans import Span, collect_row
from license_ocr.schema.fields import OTHER_LABELS

_FORM_TEXT = re.compile(
    "^(登记机关|发照机关|重要提示|须知|说明:|执照有效期|年度检验)"
    "|^.{0,12}(公示系统网址|总局监制|每年.{1,2}月.{1,2}日)"
    "|^[主兼]营:?$"  # Captions that divide the scope of an older form.
    r"|^[!-~]*\.(?i:com|cn|net)\b[!-~]*$"  # A website's watermark.
)
# Bounds the time and the recursion depth.
_MAX_ROWS_PER_COLUMN = 120
# The range of a value's first row below its label, in label heights.
_MIN_FIRST_ROW_OFFSET, _MAX_FIRST_ROW_OFFSET = -5, 2.5
_MAX_WRAP_COST = 5
_MAX_OTHER_ITEM_GAP_HEIGHTS = 3
_MAX_MISREGISTRATION_HEIGHTS = 2

# The total cost, and the row indexes of each label.
type _Solution = tuple[float, tuple[tuple[int, ...], ...]]


@dataclass(frozen=True)
class ValueAssignment:
    """The spans of each column label's value, possibly none, and the spans of no value."""

    value_spans: dict[str, tuple[Span, ...]]
    unassigned_spans: tuple[Span, ...]


def _solve_assignment(
    labels: Sequence[Label], rows: Sequence[Row], y_offset: float, left_margins: Sequence[float]
) -> tuple[float, dict[Label, list[Row]]]:
    """Return the minimum cost and its assignment, which preserves the order of both sequences."""
    skip_costs = [costs.get_skip_cost(row) for row in rows]

    @cache
    def solve_suffix(label_index: int, start: int) -> _Solution:
        """Assign `rows[start:]` to `labels[label_index:]`."""
        if label_index == len(labels):
            return sum(skip_costs[start:]), ()
        label = labels[label_index]
        cost, suffix = solve_suffix(label_index + 1, start)
        options: list[_Solution] = [(cost + costs.EMPTY_LABEL_COST, ((), *suffix))]
        if start == len(rows):
            return options[0]
        cost, suffix = solve_suffix(label_index, start + 1)
        options.append((cost + skip_costs[start], suffix))
        if (
            not _MIN_FIRST_ROW_OFFSET
            < (rows[start].y - label.y) / label.height
            < _MAX_FIRST_ROW_OFFSET
        ):
            return min(options)
        indexes: list[int] = []
        prefix_cost, spec = 0.0, label.spec
        for index in range(start, len(rows)):
            if len(indexes) == spec.max_rows:
                break
            wrap_cost = costs.get_wrap_cost(spec, rows[indexes[-1]], rows[index]) if indexes else 0
            if wrap_cost > _MAX_WRAP_COST:
                prefix_cost += skip_costs[index]
                continue
            indexes.append(index)
            prefix_cost += wrap_cost
            cost, suffix = solve_suffix(label_index + 1, index + 1)
            value_rows = [rows[i] for i in indexes]
            value_cost = costs.get_value_cost(
                label, value_rows, y_offset, left_margins[label_index]
            )
            options.append((cost + prefix_cost + value_cost, (tuple(indexes), *suffix)))
        return min(options)

    cost, row_indexes = solve_suffix(0, 0)
    return cost, {
        label: [rows[index] for index in indexes]
        for label, indexes in zip(labels, row_indexes, strict=True)
    }


def _assign_column(column: Column, rows: Sequence[Row]) -> dict[Label, list[Row]]:
    labels, height = column.labels, column.line_height
    if not rows:
        return {label: [] for label in labels}
    nearest_rows = [min(rows, key=lambda row: abs(row.y - label.y)) for label in labels]
    inset = median(row.left - column.get_edges(row.y)[1] for row in nearest_rows)
    left_margins = [column.get_edges(label.y)[1] + inset for label in labels]
    # Values are printed in one pass, so all have about the same offset from their labels.
    offsets = [row.y - label.y for row, label in zip(nearest_rows, labels, strict=True)]
    y_offset = median([offset for offset in offsets if abs(offset) < height] + [0.0])
    cost, assignment = _solve_assignment(labels, rows, y_offset, left_margins)
    options = [(cost, assignment)]
    # Print that is offset by half a row is nearer the wrong labels, which only its text reveals.
    mismatch_count = sum(
        not costs.matches_value_pattern(label.spec, value) for label, value in assignment.items()
    )
    for direction in (-1, 1) if mismatch_count > 1 else ():
        distance = median(
            min((gap for row in rows if (gap := direction * (row.y - label.y)) > 0), default=0)
            for label in labels
        )
        if distance < _MAX_MISREGISTRATION_HEIGHTS * height:
            cost, assignment = _solve_assignment(labels, rows, direction * distance, left_margins)
            options.append((cost + distance / height, assignment))
    return min(options, key=lambda option: option[0])[1]


def _find_candidates(page: LabeledPage) -> list[Span]:
    """Return the text of `page` without preprinted wording and items that are not fields."""
    other_items = {
        part
        for span in page.text_spans
        if span.text in OTHER_LABELS
        for part in collect_row(span, page.text_spans, _MAX_OTHER_ITEM_GAP_HEIGHTS)[:2]
    }
    return [
        span
        for span in page.text_spans
        if span not in other_items and not _FORM_TEXT.search(span.text)
    ]


def assign_values(page: LabeledPage, reserved_spans: Collection[Span] = ()) -> ValueAssignment:
    """Assign the text of `page`, except `reserved_spans`, to the labels in its columns."""
    candidates = _find_candidates(page)
    value_spans: dict[str, tuple[Span, ...]] = {}
    assigned = set(reserved_spans)
    # The right column is first, because long lines of the left one may extend above or below it.
    for column in reversed(group_columns(page.labels)):
        rows = find_rows(column, [span for span in candidates if span not in assigned], page.labels)
        for label, value in _assign_column(column, rows[:_MAX_ROWS_PER_COLUMN]).items():
            value_spans[label.key] = tuple(span for row in value for span in row.spans)
            assigned.update(value_spans[label.key])
    unassigned = tuple(span for span in page.text_spans if span not in assigned)
    return ValueAssignment(value_spans, unassigned)
