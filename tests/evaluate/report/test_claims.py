from evaluate import records
from evaluate.report import claims
from evaluate.report.__main__ import DOCUMENT_PATH, update_tables
from evaluate.report.claims import Claim
from evaluate.report.verdicts import Finding, Verdict

# See test_scene_comparison.py.
SCENE_CLAIMS = {Claim.CRNN_LEAD, Claim.PRINT, Claim.INVOICES, Claim.SIGNS, Claim.HANDWRITING}


def test_nothing_is_claimed_without_results():
    findings = claims.check_stored_claims({})
    assert list(findings) == list(Claim)
    assert {finding.verdict for finding in findings.values()} == {Verdict.NONE}


def test_stored_results_give_each_measured_claim_a_verdict_and_an_interval():
    findings = claims.check_stored_claims(records.load_results(records.RESULTS_DIRECTORY))
    for claim in set(Claim) - SCENE_CLAIMS:
        assert findings[claim].verdict is not Verdict.NONE, claim
        assert "[" in findings[claim].measurement or claim is Claim.PARAMETER_COUNT


def test_caveats_are_in_the_row_of_their_claim():
    finding = Finding("1 [0, 2]", Verdict.HOLDS).add_caveat("a").add_caveat("b", Verdict.HOLDS)
    row = claims.format_findings({Claim.BILSTM: finding}).splitlines()[2]
    assert row == "| Tian et al. | The BiLSTM helps | 1 [0, 2] | inconclusive | a; b |"


def test_documented_tables_match_the_stored_results():
    document = DOCUMENT_PATH.read_text("utf-8")
    results = records.load_results(records.RESULTS_DIRECTORY)
    assert update_tables(document, results) == document, "run python -m evaluate.report"
    assert update_tables(document.replace("| Tian et al. |", "| stale |"), results) == document
