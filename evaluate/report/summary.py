"""The text that `evaluate.score` prints, and its table of template matches."""

import os
from collections.abc import Mapping
from pathlib import Path

from evaluate.intervals import Sample, estimate_rate
from evaluate.metrics import HIT_IOU_THRESHOLD, Counts
from evaluate.records import MetricsRecord
from evaluate.report.markdown import escape_markdown, format_table
from license_ocr.schema.fields import FIELD_KEYS

_TITLE_WIDTH = 26
_RATE_WIDTH = 16


def _format_rate(counts: Counts | None) -> str:
    if not counts or not counts[1]:
        return " " * _RATE_WIDTH
    return f"{counts[0] / counts[1]:6.1%} {counts[0]:4}/{counts[1]:<4}"


def _format_field_totals(scores: MetricsRecord) -> dict[str, str]:
    estimate = estimate_rate(Sample.from_pages(scores["by_page"]["key_fields"]))
    interval = f"95% interval {estimate.lower:.1%} to {estimate.upper:.1%}"
    return {
        "key fields": f"{_format_rate(scores['key_fields'])}  {interval}",
        "  not flagged": _format_rate((scores["unflagged"][1], scores["key_fields"][1])),
        "  correct among those": _format_rate(scores["unflagged"]),
        "  wrong and unflagged": f"{scores['wrong_unflagged']:6}",
        "  missing from the result": f"{scores['missing']:6}",
        "pages fully correct": _format_rate(scores["whole_pages"]),
        "legible pages unflagged": _format_rate(scores["unflagged_pages"]),
        "scope character errors": _format_rate(scores["scope_errors"]),
        "spurious fields": f"{scores['invented']:6}",
        "  unflagged key fields": f"{scores['spurious_unflagged']:6}",
    }


def format_summary(scores: MetricsRecord) -> str:
    """Return the result of `Scores.to_dict` as a plain-text table."""
    rows = [("field", f"{'exact match':{_RATE_WIDTH}}  hit rate at IoU {HIT_IOU_THRESHOLD}")]
    for key in FIELD_KEYS:
        field_counts, hit_counts = scores["fields"].get(key), scores["hits"].get(key)
        if field_counts or hit_counts:
            rows.append((key, f"{_format_rate(field_counts)}  {_format_rate(hit_counts)}"))
    if scores["recall"][1]:
        rows.append(("all lines", f"{_format_rate(None)}  {_format_rate(scores['recall'])}"))
    if scores["whole_pages"][1]:
        rows += [("", ""), *_format_field_totals(scores).items()]
    if scores["template_pages"]:
        counts = scores["template_pages"], scores["page_count"]
        rows += [("", ""), ("pages scored by template", _format_rate(counts))]
    return "\n".join(f"{title:{_TITLE_WIDTH}}{cells}".rstrip() for title, cells in rows)


def format_hit_matrix(ious: Mapping[Path, Mapping[str, float]], directory: Path) -> str:
    """Return a Markdown table of `ious` by image in `directory` and field, with misses marked."""

    def format_cell(iou: float | None) -> str:
        if iou is None:
            return ""
        return f"{iou:.2f}" if iou > HIT_IOU_THRESHOLD else f"**{iou:.2f} miss**"

    keys = [key for key in FIELD_KEYS if any(key in row for row in ious.values())]
    return format_table(
        ("Image", *(f"`{key}`" for key in keys)),
        (
            (
                escape_markdown(os.path.relpath(path, directory)),
                *(format_cell(row.get(key)) for key in keys),
            )
            for path, row in ious.items()
        ),
    )
