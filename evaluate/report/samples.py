"""The samples in stored scores, with or without per-page counts."""

from statistics import mean

from evaluate.intervals import Sample
from evaluate.records import MetricsRecord
from license_ocr.schema.fields import KEY_FIELDS

# The metrics at IoU 0.5 and 0.75 over all lines, by the metric over the lines of key fields.
_ALL_LINE_METRICS = {"key_lines": "recall", "tight": "tight_recall"}


def _estimate_page_count(scores: MetricsRecord) -> int:
    """Return the mean number of lines of a key field, which has about one on each page."""
    totals = [counts[1] for key, counts in scores["hits"].items() if key in KEY_FIELDS]
    return round(mean(totals)) if totals else 0


def get_line_sample(scores: MetricsRecord, metric: str = "key_lines") -> Sample:
    """Return `metric`, "key_lines" or "tight", of a result of `DetectionScores.to_dict`.

    If no box has the key of a key field, all lines count.
    """
    if "by_page" not in scores:
        return Sample(scores[metric], _estimate_page_count(scores))
    has_key_lines = scores[metric][1] > 0
    return Sample.from_pages(
        scores["by_page"][metric if has_key_lines else _ALL_LINE_METRICS[metric]]
    )


def get_field_samples(scores: MetricsRecord) -> dict[str, Sample]:
    """Return the hits of each key field in `scores`."""
    if "by_page" in scores:
        samples = {
            key: Sample.from_pages(pages) for key, pages in scores["by_page"]["hits"].items()
        }
    else:
        samples = {key: Sample(counts, counts[1]) for key, counts in scores["hits"].items()}
    return {key: sample for key, sample in samples.items() if key in KEY_FIELDS}


def count_boxed_pages(scores: MetricsRecord) -> int:
    """Return the number of pages in `scores` that have a box of a key field."""
    if "by_page" not in scores:
        return _estimate_page_count(scores)
    fields = [sample.page_counts or () for sample in get_field_samples(scores).values()]
    return sum(any(total for _, total in page) for page in zip(*fields, strict=True))
