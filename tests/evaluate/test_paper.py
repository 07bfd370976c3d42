import json
import shutil

import pytest
from helpers import ROOT

from evaluate import paper, records
from evaluate.report.claims import Claim, check_own_claims
from evaluate.report.verdicts import Verdict
from license_ocr.models import DEFAULT_DETECTOR, DEFAULT_RECOGNIZER


def test_report_identifies_its_weights_and_uses_the_previous_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(DEFAULT_DETECTOR, "<b>|.onnx")
    arguments = ["--detector", "<b>|.onnx", "--recognizer", str(DEFAULT_RECOGNIZER), "--pages", "2"]
    paper.main(arguments)
    report_path = tmp_path / "runs/report/report.md"
    text = report_path.read_text("utf-8")
    assert r"ctpn_lite (\<b\>\|.onnx), SHA-256 " + records.compute_digest(DEFAULT_DETECTOR) in text
    assert "no earlier report" in text
    assert "| 97.8% | 91.3% | 88.7% | 82.5% |" in text.partition("### Four scenes")[2]
    plot_names = {path.stem for path in report_path.parent.glob("*.png")}
    assert plot_names == {"heat-map", "heat-map-real", "losses", "curves", "boxes", "ctpn-rpn"}
    own_section = text.partition("## Stored comparisons")[0]
    assert "a verdict needs 20 pages, got 2" in own_section
    assert "| inconclusive |" not in own_section and "| does not hold |" not in own_section
    paper.main([*arguments, "--results", str(tmp_path)])
    assert "Compared with an earlier report" in report_path.read_text("utf-8")


@pytest.mark.parametrize(
    ("option", "content", "message"),
    [
        ("--earlier", "{}", "a.json is not a report.json"),
        ("--earlier", "[]", "a.json must contain a JSON object"),
        ("--results", "{", "a.json is not valid JSON"),
    ],
)
def test_an_invalid_stored_file_is_named(option, content, message, tmp_path, capsys):
    path = tmp_path / "a.json"
    path.write_text(content)
    with pytest.raises(SystemExit, match="2"):
        paper.main([option, str(path if option == "--earlier" else tmp_path)])
    assert message in capsys.readouterr().err


def test_own_run_gets_the_verdicts_of_its_history_and_weights_from_boxes_alone(
    tmp_path, monkeypatch
):
    for module in ("evaluate.own_run", "evaluate.report.verdicts"):
        monkeypatch.setattr(f"{module}.MIN_PAGE_COUNT", 1)
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "datasets/samples/images", "data/images")
    first_row = (ROOT / "datasets/samples/Label.txt").read_bytes().splitlines()[0]
    (tmp_path / "data/Label.txt").write_bytes(first_row)
    shutil.copy(DEFAULT_DETECTOR, "model.onnx")
    losses = {"rate": 0.1, "classification": 0.01, "vertical": 0.3, "side": 0.1}
    rows = [{"step": step, "val_hit_rate": step / 10_000} for step in (0, 1000, 10_000)]
    rows += [{"step": step} | losses for step in range(1000, 10_001, 1000)]
    (tmp_path / "history.json").write_text(json.dumps(rows))
    record = {"recipe": {"settings": {"name": "ctpn_vgg16"}}, "validation_pages": 20}
    (tmp_path / "run.jsonl").write_text(json.dumps(record))
    (tmp_path / "arguments.json").write_text(json.dumps({"data": [{"path": "data"}]}))
    models = ["--detector", "model.onnx", "--recognizer", str(DEFAULT_RECOGNIZER)]
    paper.main([*models, "--data", "data", "--results", "data"])
    findings = check_own_claims(records.load_record(tmp_path / "runs/report/report.json"))
    unjudged_claims = [claim for claim in findings if findings[claim].verdict is Verdict.NONE]
    assert (len(findings), unjudged_claims) == (10, [Claim.PARAMETER_COUNT])
    assert findings[Claim.MORE_ITERATIONS].measurement.startswith("100.0% against 10.0%")
    assert findings[Claim.CLASSIFICATION_LOSS].verdict is Verdict.HOLDS
    assert findings[Claim.REGRESSION_LOSS].verdict is Verdict.FAILS
    assert "the run trained on these pages" in findings[Claim.LOWEST_HIT_RATE].caveats
