import pytest
from report_helpers import build_scene_run

from evaluate.report.claims import Claim, check_stored_claims
from evaluate.report.scene_comparison import check_crnn_lead, format_scene_table
from evaluate.report.verdicts import Verdict


def test_table_is_empty_without_measurements():
    assert format_scene_table({}) == ""


def test_table_has_only_the_existing_records_and_the_published_figures():
    results = {"scenes-convnext-cpu": build_scene_run(0.5, options="--batch-pixels 7680")}
    measured_row, crnn_row, convnext_row = format_scene_table(results).splitlines()[2:]
    assert measured_row == (
        "| ConvNeXt-Tiny, 9.0M parameters | 2,000 steps of 7,680 pixels |" + " 50.0%, 95.0% |" * 4
    )
    assert crnn_row.startswith("| CRNN, published")
    assert crnn_row.endswith("| 97.8% | 91.3% | 88.7% | 82.5% |")
    assert convnext_row.endswith("| 96.2% | 83.5% | 76.1% | 69.4% |")


@pytest.mark.parametrize("line_accuracy", [0.1, 1.0])
def test_published_accuracies_get_no_verdict(line_accuracy):
    findings = check_stored_claims({"scenes-shipped": build_scene_run(line_accuracy)})
    for claim in (Claim.PRINT, Claim.INVOICES, Claim.SIGNS, Claim.HANDWRITING):
        assert findings[claim].measurement.startswith(f"{line_accuracy:.1%} of 400 lines")
        assert findings[claim].verdict is Verdict.NONE


@pytest.mark.parametrize(
    ("sign_accuracy", "expected_verdict"),
    [(0.8, Verdict.HOLDS), (0.52, Verdict.INCONCLUSIVE), (0.2, Verdict.FAILS)],
)
def test_crnn_must_lead_in_every_scene(sign_accuracy, expected_verdict):
    crnn_run = build_scene_run(0.8)
    crnn_run["scores"]["signs"] = build_scene_run(sign_accuracy)["scores"]["signs"]
    finding = check_crnn_lead({"scenes-crnn": crnn_run, "scenes-convnext": build_scene_run(0.5)})
    assert finding.verdict is expected_verdict
    assert finding.measurement.startswith("print +30.0 [")


@pytest.mark.parametrize(
    "baseline_results",
    [
        {},
        {"scenes-convnext-cpu": build_scene_run(0.5)},
        {"scenes-convnext": build_scene_run(0.5, step_count=1000)},
        {"scenes-convnext": build_scene_run(0.5, options="--batch-pixels 7680")},
    ],
)
def test_lead_needs_a_baseline_with_the_same_budget(baseline_results):
    finding = check_crnn_lead({"scenes-crnn": build_scene_run(0.9), **baseline_results})
    assert finding.verdict is Verdict.NONE
