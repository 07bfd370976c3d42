import pytest

from evaluate.report import checks
from evaluate.report.verdicts import Verdict


def build_line_scores(hit_count, page_count=40, ms=100):
    """Return detection scores with `hit_count` of 10 lines hit on each page."""
    return {
        "key_lines": [hit_count * page_count, 10 * page_count],
        "by_page": {"key_lines": [[hit_count, 10]] * page_count},
        "ms": ms,
    }


def build_run(losses, step_count=10_000, network_name="ctpn_vgg16"):
    history = {"step": [step_count] * len(losses), "classification": losses}
    return {"history": history, "recipe": {"settings": {"name": network_name}}}


@pytest.mark.parametrize(
    ("first", "second", "page_count", "verdict"),
    [
        (9, 7, 40, Verdict.HOLDS),
        (7, 9, 40, Verdict.FAILS),
        (10, 10, 40, Verdict.INCONCLUSIVE),
        (10, 0, 20, Verdict.HOLDS),
        (10, 0, 19, Verdict.NONE),
    ],
)
def test_gain_needs_a_clear_interval_and_enough_pages(first, second, page_count, verdict):
    scores = [build_line_scores(hit_count, page_count) for hit_count in (first, second)]
    assert checks.check_gain(*scores).verdict is verdict


def test_gain_counts_all_lines_if_boxes_have_no_field_keys():
    first, second = (
        {"key_lines": [0, 0], "by_page": {"recall": [[hit_count, 10]] * 40}} for hit_count in (9, 7)
    )
    assert checks.check_gain(first, second).measurement.startswith("90.0% against 70.0%")


@pytest.mark.parametrize(
    ("address_counts", "lowest_verdict", "spread_verdict"),
    [
        ([197, 200], Verdict.HOLDS, Verdict.HOLDS),
        ([35, 39], Verdict.INCONCLUSIVE, Verdict.INCONCLUSIVE),
        ([28, 28], Verdict.INCONCLUSIVE, Verdict.HOLDS),
        ([100, 200], Verdict.FAILS, Verdict.FAILS),
    ],
)
def test_field_claims_use_the_intervals_of_key_fields(
    address_counts, lowest_verdict, spread_verdict
):
    scores = {"hits": {"name": [199, 200], "address": address_counts, "business_scope": [0, 100]}}
    assert checks.check_lowest_hit_rate(scores).verdict is lowest_verdict
    assert checks.check_hit_rate_spread(scores).verdict is spread_verdict


def test_many_lines_on_few_pages_give_no_verdict():
    scores = {"by_page": {"hits": {"name": [[0, 50]] * 3, "type": [[50, 50]] * 3}}}
    assert checks.check_lowest_hit_rate(scores).verdict is Verdict.NONE
    assert checks.check_hit_rate_spread(scores).verdict is Verdict.NONE


@pytest.mark.parametrize(
    ("run", "verdict"),
    [
        (build_run([0.7] * 20 + [0.02] * 5), Verdict.HOLDS),
        (build_run([0.02, 0.07] * 5), Verdict.INCONCLUSIVE),
        (build_run([0.2] * 5), Verdict.FAILS),
        (build_run([0.2] * 5, step_count=3000), Verdict.INCONCLUSIVE),
        (build_run([0.2] * 5, network_name="ctpn_lite"), Verdict.INCONCLUSIVE),
        (build_run([0.02] * 4), Verdict.NONE),
    ],
)
def test_loss_claim_fails_only_for_the_papers_network_and_budget(run, verdict):
    assert checks.check_loss(run, "classification").verdict is verdict


def test_iterations_prefer_the_snapshot_at_a_tenth_of_the_run():
    run = build_run([0.1]) | {"validation": [[0, 0.0], [900, 0.2], [10_000, 0.9]]}
    assert checks.check_iterations(run).verdict is Verdict.NONE
    assert checks.check_iterations(run | {"validation_pages": 2}).verdict is Verdict.NONE
    assert checks.check_iterations(run | {"validation_pages": 20}).verdict is Verdict.HOLDS
    snapshots = {"1000": build_line_scores(10), "5000": build_line_scores(1)}
    run |= {"scores": build_line_scores(5), "snapshots": snapshots}
    assert checks.check_iterations(run).verdict is Verdict.FAILS


@pytest.mark.parametrize(
    ("ms", "megabytes", "verdict"),
    [
        (50, 2.6, Verdict.HOLDS),
        (59, 2.6, Verdict.INCONCLUSIVE),
        (95, 2.6, Verdict.FAILS),
        (50, 5.0, Verdict.FAILS),
    ],
)
def test_quantization_allows_for_timing_error(ms, megabytes, verdict):
    scores = {
        "onnx float32": {"ms": 100, "megabytes": 10},
        "onnx int8": {"ms": ms, "megabytes": megabytes},
    }
    assert checks.check_quantization(scores).verdict is verdict


def test_scene_text_uses_per_page_counts_where_present():
    result = {"scores": [0.8, 0.8, 0.8]}
    assert checks.check_scene_text(result).verdict is Verdict.NONE
    assert checks.check_scene_text(result | {"page_count": 30}).verdict is Verdict.INCONCLUSIVE
    by_page = dict.fromkeys(("precision", "recall"), [[8, 10]] * 30)
    assert checks.check_scene_text(result | {"by_page": by_page}).verdict is Verdict.FAILS
