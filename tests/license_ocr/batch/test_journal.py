"""A resumed run equals a fresh run on the current inputs."""

import json
import os
import shutil
from pathlib import Path

import pytest

from license_ocr.batch.journal import Journal, JournalError
from license_ocr.output.file_result import FileResult

FORMAT_1_JOURNAL = Path(__file__).with_name("data") / "format_1.progress"
OUTPUT = ("--output", "out.jsonl")


@pytest.fixture
def resume_and_compare(run_command):
    """Resume, assert that the output equals a fresh run's, and return the paths read on resume."""

    def resume(*arguments):
        exit_code, read_paths = run_command(*arguments, *OUTPUT, "--resume")
        assert run_command(*arguments, "--output", "fresh.jsonl")[0] == exit_code
        assert Path("out.jsonl").read_bytes() == Path("fresh.jsonl").read_bytes()
        assert not Path("out.jsonl.progress").exists()
        return read_paths

    return resume


def test_a_replaced_file_is_read_again(small_directory, interrupt_run, resume_and_compare):
    path = small_directory / "a.jpg"
    original, replacement = path.read_bytes(), (small_directory / "c.jpg").read_bytes()
    size = max(len(original), len(replacement))
    path.write_bytes(original.ljust(size, b"\0"))
    file_status = path.stat()
    interrupt_run("in", *OUTPUT)
    # Neither the size nor the modification time reveals the change.
    path.write_bytes(replacement.ljust(size, b"\0"))
    os.utime(path, ns=(file_status.st_atime_ns, file_status.st_mtime_ns))
    assert resume_and_compare("in") == ["in/a.jpg", "in/c.jpg"]


def test_completed_deleted_and_added_files(small_directory, interrupt_run, resume_and_compare):
    content = (small_directory / "a.jpg").read_bytes()
    (small_directory / "a.jpg").write_bytes(content[:9000])
    interrupt_run("in", *OUTPUT)
    (small_directory / "a.jpg").write_bytes(content)
    (small_directory / "b.jpg").unlink()
    (small_directory / "0.jpg").touch()
    assert resume_and_compare("in") == ["in/0.jpg", "in/a.jpg", "in/c.jpg"]


def test_renamed_inputs_are_reused(small_directory, interrupt_run, resume_and_compare, tmp_path):
    interrupt_run("in", *OUTPUT)
    (small_directory / "a.jpg").rename(small_directory / "z.jpg")
    small_directory.parent.rename(tmp_path / "renamed")
    assert resume_and_compare("in") == ["in/c.jpg"]


def test_a_replaced_model_invalidates_the_entries(small_directory, interrupt_run, run_command):
    model_path = Path("detector.onnx")
    shutil.copy(Path(__file__).parents[3] / "license_ocr/data/ctpn_lite.onnx", model_path)
    arguments = ("in", *OUTPUT, "--detector", model_path)
    interrupt_run(*arguments)
    with model_path.open("ab") as file:
        file.write(b"\x32\x02v2")  # The protobuf field `doc_string`.
    assert run_command(*arguments, "--resume") == (0, ["in/a.jpg", "in/b.jpg", "in/c.jpg"])


def test_a_new_calibration_invalidates_the_entries(small_directory, interrupt_run, run_command):
    data_directory = Path(__file__).parents[3] / "license_ocr/data"
    shutil.copy(data_directory / "crnn_lite.onnx", "model.onnx")
    arguments = ("in", *OUTPUT, "--recognizer", "model.onnx")
    interrupt_run(*arguments)
    shutil.copy(data_directory / "calibration.json", "model.calibration.json")
    assert run_command(*arguments, "--resume") == (0, ["in/a.jpg", "in/b.jpg", "in/c.jpg"])


def test_missing_drawings_are_made_on_resume(small_directory, interrupt_run, run_command):
    arguments = ("in", *OUTPUT, "--draw", "drawings")
    interrupt_run(*arguments)
    next(Path("drawings").glob("a.*")).unlink()
    assert run_command(*arguments, "--resume") == (0, ["in/a.jpg", "in/c.jpg"])
    assert sorted(path.name[0] for path in Path("drawings").iterdir()) == ["a", "b", "c"]


def test_a_format_1_journal_resumes_and_is_not_trusted(small_directory, resume_and_compare):
    # Release 0.1.0 wrote it for a blank a.jpg and a truncated b.jpg.
    directory = json.dumps(f"{small_directory}{os.sep}")[:-1]
    Path("out.jsonl.progress").write_text(
        FORMAT_1_JOURNAL.read_text().replace('"/inputs/', directory)
    )
    assert resume_and_compare("in") == ["in/a.jpg", "in/b.jpg", "in/c.jpg"]


def test_deleting_the_journal_during_a_run_loses_no_rows(small_directory, run_command):
    def delete_journal(path):
        Path("out.jsonl.progress").unlink(missing_ok=True)

    assert run_command("in", *OUTPUT, before_job=delete_journal)[0] == 0
    assert len(Path("out.jsonl").read_bytes().splitlines()) == 3


def test_every_truncation_keeps_exactly_the_complete_entries(tmp_path):
    path = tmp_path / "out.progress"
    journal = Journal(path, {}, "reader", resume=False)
    for name in "ab":
        journal.add_result(FileResult(name, [{"file": name}], [{}], content_digest=name))
    journal.close()
    content = path.read_bytes()
    for size in range(len(content) + 1):
        path.write_bytes(content[:size])
        journal = Journal(path, {}, "reader", resume=True)
        found = [name for name in "ab" if journal.find_result(name, name)]
        journal.close()
        assert found == ["a", "b"][: max(0, content[:size].count(b"\n") - 1)]


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ('{"format": 2, "output": "csv"}', "output was 'csv', and is now 'xlsx'"),
        ('{"format": 3, "output": "xlsx"}', "not a journal"),
        ("my notes", "not a journal"),
    ],
)
def test_a_mismatched_journal_is_refused_and_kept(tmp_path, header, message):
    path = tmp_path / "out.progress"
    path.write_text(header + "\n")
    with pytest.raises(JournalError, match=message):
        Journal(path, {"output": "xlsx"}, "reader", resume=True)
    assert path.read_text() == header + "\n"


@pytest.mark.parametrize(
    ("options", "expected_paths"),
    [
        (("--review-fields", "term"), ["in/a.jpg", "in/c.jpg"]),
        (("--review-threshold", "0.5"), ["in/a.jpg", "in/b.jpg", "in/c.jpg"]),
    ],
)
def test_changed_expected_values_and_review_options_apply_on_resume(
    small_directory, interrupt_run, resume_and_compare, options, expected_paths
):
    arguments = ("in", "--expected", "expected.csv", "--review-threshold", "1")
    Path("expected.csv").write_text("file,name\na.jpg,甲公司\n", "utf-8")
    interrupt_run(*arguments, *OUTPUT)
    Path("expected.csv").write_text("file,address\na.jpg,乙路1号\n", "utf-8")
    assert resume_and_compare(*arguments, *options) == expected_paths
