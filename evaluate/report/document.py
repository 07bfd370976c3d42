"""Assemble the Markdown report from its tables and plots."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from evaluate import records
from evaluate.records import MetricsRecord, Results
from evaluate.report import claims, plots, tables
from evaluate.report.markdown import escape_markdown

_INTRODUCTION = (
    "A claim holds if its whole 95% interval is on the claimed side of the threshold, does not "
    "hold if the whole interval is on the other side, and is inconclusive otherwise or if a caveat "
    "rules that verdict out. Intervals allow for the correlation of lines on a page, but not for "
    "the variation between training runs."
)


class _Plot(NamedTuple):
    file_stem: str
    figure: Figure | None


def _build_field_sections(
    record: MetricsRecord, baseline: MetricsRecord | None, plot_name: str
) -> Iterator[str | _Plot]:
    scores = record["scores"]
    weights = " and ".join(
        f"{escape_markdown(name)}, SHA-256 {digest}" for name, digest in record["weights"].items()
    )
    page_count = scores.get("page_count", scores["whole_pages"][1])
    yield f"Weights: {weights}. There are {page_count} pages."
    yield tables.format_field_table(scores, baseline and baseline["scores"])
    yield _Plot(plot_name, plots.plot_heat_map(scores))


def _build_sections(
    current: MetricsRecord, baseline: MetricsRecord | None, results: Results
) -> Iterator[str | _Plot]:
    yield "# Comparison with the papers"
    yield _INTRODUCTION
    yield f"## Current weights, on {escape_markdown(current['pages'])}"
    yield claims.format_findings(claims.check_own_claims(current))
    yield from _build_field_sections(current, baseline, "heat-map")
    yield (
        f"Compared with an earlier report on {escape_markdown(' and '.join(baseline['weights']))}."
        if baseline
        else "There is no earlier report on these pages to compare with."
    )
    yield _Plot("losses-current", plots.plot_losses(current, ["run"]))
    yield "## Stored comparisons, on real data"
    yield (
        "These come from the runs that their result files name, not from the weights above. A "
        "detector's figure is its hit rate on key fields' lines at IoU 0.5, in one forward pass."
    )
    yield claims.format_findings(claims.check_stored_claims(results))
    if "fields-real" in results:
        yield "### Fields of real licenses"
        yield from _build_field_sections(results["fields-real"], None, "heat-map-real")
    for title, table in tables.format_comparison_tables(results).items():
        if table:
            yield f"### {title}\n\n{table}"
    yield _Plot("ctpn-rpn", plots.plot_rpn_comparison(results))
    yield _Plot("losses", plots.plot_losses(results))
    yield _Plot("curves", plots.plot_hit_rate_curves(results))
    yield _Plot("boxes", plots.plot_boxes(results))


def write_report(
    current: MetricsRecord, baseline: MetricsRecord | None, results: Results, output_directory: Path
) -> None:
    """Write report.md, report.json and the plots.

    Args:
        current: A result of `evaluate.paper.score_weights`, with any further measurements.
        baseline: An earlier result on the same labels, against which regressions are marked.
        results: The stored results of `training.compare`.
        output_directory: Created if it does not exist.
    """
    records.save_record(current, output_directory / "report.json")
    blocks = []
    for section in _build_sections(current, baseline, results):
        if isinstance(section, str):
            blocks.append(section)
        elif section.figure:
            section.figure.savefig(output_directory / f"{section.file_stem}.png")
            blocks.append(f"![{section.file_stem}]({section.file_stem}.png)")
    (output_directory / "report.md").write_text("\n\n".join(filter(None, blocks)) + "\n", "utf-8")
