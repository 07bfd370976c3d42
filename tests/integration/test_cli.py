"""The command, from its arguments to its output files and exit code."""

import csv
import json
import os
import shutil
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest
from helpers import ROOT, encode_image, run_infer
from PIL import Image

from license_ocr.cli import main

RUN_WITH_NETWORK_AUDIT = """
import sys

def report_network_use(event, arguments):
    # filelock reads the host name, which is a local call.
    if event.startswith(("socket.", "urllib.", "http.")) and event != "socket.gethostname":
        print(event)

sys.addaudithook(report_network_use)
from license_ocr.cli import main
sys.exit(main(sys.argv[1:]))
"""


@pytest.fixture(autouse=True)
def working_directory(tmp_path, sample, monkeypatch):
    """The working directory holds in/, with two copies of a license and an empty file."""
    monkeypatch.chdir(tmp_path)
    Path("in/子目录").mkdir(parents=True)
    for name in ("in/a.jpg", "in/子目录/a.jpg"):
        shutil.copy(sample, name)
    Path("in/empty.png").touch()


@pytest.fixture
def spreadsheet_inputs(make_page):
    """in/, after an expired license with a numeric code and a file name like a formula."""
    values = {
        "registration_number": "110108000000017",
        "term": "2001年01月01日至2011年01月01日",
        "established": "2001年01月01日",
        "registered_capital": "1.6万元",
    }
    Path("=1+1.png").write_bytes(encode_image(make_page("old-original", **values).image))
    return ["=1+1.png", "in"]


def test_jsonl_has_a_record_for_each_page_and_each_failure(sample):
    process = run_infer(
        *("in", "missing.jpg", "-", "--format", "jsonl"),
        input=sample.read_bytes(),
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    records = [json.loads(line) for line in process.stdout.splitlines()]
    assert process.returncode == 1
    files = [record["file"] for record in records]
    assert files == ["in/a.jpg", "in/empty.png", "in/子目录/a.jpg", "missing.jpg", "-"]
    assert records[1] == {"file": "in/empty.png", "error": "the file is empty"}
    assert records[0]["fields"] == records[4]["fields"]
    assert " ".join(records[0]) == (
        "file page is_license status expired title copy rotation warnings qr_code has_seal "
        "has_emblem models fields lines"
    )
    assert " ".join(records[0]["fields"]["established"]) == "text value confidence review box"
    *errors, summary = process.stderr.decode().splitlines()
    assert errors == ["in/empty.png: the file is empty", "missing.jpg: no such file"]
    assert summary.startswith("3 pages read") and summary.endswith("2 files failed")


def test_reading_uses_no_socket(sample):
    Image.open(sample).save("a.pdf")
    command = [sys.executable, "-c", RUN_WITH_NETWORK_AUDIT, "a.pdf", sample, "--output", "a.xlsx"]
    assert subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(ROOT)}) == b""
    assert openpyxl.load_workbook("a.xlsx").active.max_row == 3


def test_the_default_format_is_a_table(samples, sample, capfd):
    assert main([str(sample)]) == 0
    assert f"  credit_code           {samples[sample]['credit_code']}\n" in capfd.readouterr().out


def test_a_file_name_that_is_not_utf8_is_escaped(sample):
    shutil.copy(sample, os.fsdecode(b"in/\xd5\xd5.jpg"))
    assert main(["in", "--output", "out.xlsx", "--draw", "drawings"]) == 1
    files = [cell.value for cell in openpyxl.load_workbook("out.xlsx").active["A"]]
    assert "in/\\xd5\\xd5.jpg" in files


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "required: PATH"),
        ("in --workers 0", "at least 1"),
        ("in --resume", "requires --output"),
        ("in --corners 1,2,3", "convex quadrilateral"),
        ("in --detector missing.onnx", "missing.onnx"),
        ("in --draw in", "also an input"),
        ("in/a.jpg --output in/a.jpg --overwrite", "also an input"),
        ("in --output missing/out.csv", "no such directory"),
        ("in --output in", "is a directory"),
        ("in --output out.xls", "use .xlsx"),
        ("in --review-fields name,owner", "unknown field 'owner' in --review-fields"),
        ("in --review-threshold 96", "--review-threshold must be a number from 0 to 1"),
        ("in --expected missing.csv", "missing.csv: No such file"),
        ("in --expected in/a.jpg --output in/a.jpg --overwrite", "also an input"),
        ("in --import-workbook a.xlsx", "takes no PATH"),
        ("--import-workbook a.xlsx --review-threshold 0", "cannot be combined"),
        ("--import-workbook in/a.jpg --output in/a.jpg --overwrite", "also an input"),
    ],
)
def test_a_usage_error_exits_with_2(arguments, message, capsys):
    with pytest.raises(SystemExit) as exit_info:
        main(arguments.split())
    assert exit_info.value.code == 2
    assert message in capsys.readouterr().err


def test_an_existing_output_is_replaced_only_with_overwrite():
    output_path = Path("in/out.csv")
    output_path.write_text("original")
    for options in ([], ["--resume"]):
        with pytest.raises(SystemExit):
            main(["in", "--output", str(output_path), *options])
    assert output_path.read_text() == "original"
    main(["in", "--output", str(output_path), "--overwrite"])
    assert len(output_path.read_text("utf-8").splitlines()) == 4


def test_inputs_with_the_same_name_get_separate_drawings():
    for _ in range(2):
        main(["in", "--draw", "in/drawings"])
    assert len(list(Path("in/drawings").iterdir())) == 2


def test_csv_is_safe_to_open_in_excel(spreadsheet_inputs):
    main([*spreadsheet_inputs, "--output", "out.csv", "--language", "zh"])
    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with open("out.csv", encoding="utf-8-sig", newline="") as file:
        expired, _, failed, _ = csv.DictReader(file)
    assert expired["文件"] == "'=1+1.png"
    assert (expired["注册号"], expired["注册资本金额"]) == ("110108000000017\t", "16000")
    assert (failed["状态"], failed["失败原因"]) == ("失败", "文件为空")


def test_the_workbook_has_typed_cells_marks_and_review_rows(spreadsheet_inputs):
    main([*spreadsheet_inputs, "--output", "out.xlsx"])
    main_sheet, review_sheet = openpyxl.load_workbook("out.xlsx").worksheets
    headers = [cell.value for cell in main_sheet[1]]
    expired, original, failed, duplicate = (
        dict(zip(headers, row, strict=True)) for row in main_sheet.iter_rows(2)
    )
    assert expired["File"].data_type == "s"
    assert expired["File"].value == expired["File"].hyperlink.target == "=1+1.png"
    assert expired["Registration number"].value == "110108000000017"
    assert expired["Registration number"].fill.fgColor.rgb == "FFFFE699"
    assert expired["Established"].fill.fgColor.rgb != "FFFFE699"
    assert expired["Established"].value == datetime(2001, 1, 1)
    assert expired["Capital amount"].value == 16000
    assert "expired" in expired["Marks"].value and "repeated" not in expired["Marks"].value
    assert all("repeated code" in row["Marks"].value for row in (original, duplicate))
    assert failed["Error"].value == "the file is empty"
    expected_cells = [
        "Registration number",
        "110108000000017",
        None,
        "the check digit does not match",
    ]
    assert [cell.value for cell in review_sheet[2]][2:6] == expected_cells
    assert len(review_sheet._images) == review_sheet.max_row - 1


def test_verdicts_appear_in_the_workbook_and_return_with_its_import(samples, sample, capfd):
    name = samples[sample]["name"]
    Path("in/expected.csv").write_text(f"file,name,成立日期\nin/a.jpg,{name},1999-1-1\n", "utf-8")
    main(["in", "--expected", "in/expected.csv", "--output", "out.xlsx"])
    headers, verified, _, unlisted = openpyxl.load_workbook("out.xlsx").active.values
    column = headers.index("Verification")
    assert (verified[2], verified[column]) == ("review", "Name: match; Established: mismatch")
    assert not unlisted[column] and "has no values for in/子目录/a.jpg" in capfd.readouterr().err
    assert main(["--import-workbook", "out.xlsx", "--format", "jsonl"]) == 0
    record = json.loads(capfd.readouterr().out.splitlines()[0])
    assert record["verification"] == {"name": "match", "established": "mismatch"}
