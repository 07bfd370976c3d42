import copy

import pytest

from evaluate import records
from evaluate.report.rpn_comparison import check_ctpn_lead, format_rpn_comparison
from evaluate.report.verdicts import Verdict


def build_scores(key_lines, tight):
    return {"hits": {"name": [0, 40]}, "key_lines": [key_lines, 300], "tight": [tight, 300]}


@pytest.fixture
def results():
    """Return the stored short pair, and a full pair in which CTPN leads only at IoU 0.75."""
    stored = records.load_results(records.RESULTS_DIRECTORY)
    run = stored["short-ctpn"] | {"command": "train_ctpn.py", "history": {"step": [10_000.0]}}
    return {name: stored[name] for name in ("short-ctpn", "short-rpn")} | {
        "ctpn_vgg16": run
        | {
            "scores": build_scores(285, 240),
            "snapshots": {"1000": build_scores(90, 3), "2000": build_scores(0, 0)},
        },
        "rpn-cpu": copy.deepcopy(run)
        | {"scores": build_scores(282, 120), "snapshots": {"1000": build_scores(150, 30)}},
    }


def test_full_pair_decides_at_each_threshold(results):
    assert check_ctpn_lead("key_lines", results).verdict is Verdict.INCONCLUSIVE
    finding = check_ctpn_lead("tight", results)
    assert finding.verdict is Verdict.HOLDS
    assert "one run each of 10,000 iterations on whole pages at batch 4" in finding.caveats


def test_short_pair_is_inconclusive_and_states_its_budget(results):
    del results["rpn-cpu"]
    finding = check_ctpn_lead("key_lines", results)
    assert finding.verdict is Verdict.INCONCLUSIVE
    assert "one run each of 3,000 iterations on 192×640 crops at batch 1" in finding.caveats


@pytest.mark.parametrize(
    ("change", "caveat"),
    [
        ({"command": "train_ctpn.py --batch-size 1"}, "unequal budgets"),
        ({"command": "train_ctpn.py --crop 16 32"}, "unequal budgets"),
        ({"history": {"step": [9000]}}, "unequal budgets"),
        ({"data": {"DEV": "other"}}, "the test pages differ"),
    ],
)
def test_unequal_runs_are_inconclusive(results, change, caveat):
    results["rpn-cpu"] |= change
    finding = check_ctpn_lead("tight", results)
    assert finding.verdict is Verdict.INCONCLUSIVE and caveat in finding.caveats[-1]


def test_table_has_the_iterations_that_both_runs_scored(results):
    rows = [row.split(" | ") for row in format_rpn_comparison(results).splitlines()[2:]]
    assert [row[1] for row in rows] == ["1,000", "10,000", "3,000"]
    assert rows[0][2:4] + rows[0][5:7] == ["30.0%", "50.0%", "1.0%", "10.0%"]
    assert rows[0][4].startswith("-20.0 [")
