from pathlib import Path

import pytest

from license_ocr.batch.output_lock import OutputConflictError, lock_output
from license_ocr.cli import main


@pytest.mark.parametrize("options", [[], ["--resume"], ["--overwrite"]])
def test_a_second_run_is_refused_while_the_first_is_live(
    small_directory, run_command, capsys, options
):
    def start_second_run(path):
        with pytest.raises(SystemExit) as exit_info:
            main(["in/c.jpg", "--output", str(Path("out.jsonl").absolute()), *options])
        assert exit_info.value.code == 2
        assert "another run is writing" in capsys.readouterr().err

    arguments = ("in/a.jpg", "in/b.jpg", "--output", "out.jsonl")
    assert run_command(*arguments, before_job=start_second_run)[0] == 0
    assert len(Path("out.jsonl").read_bytes().splitlines()) == 2
    assert sorted(path.name for path in Path().iterdir()) == ["in", "out.jsonl"]


def test_a_symbolic_link_shares_the_lock_of_its_target(tmp_path):
    (tmp_path / "link.csv").symlink_to("out.csv")
    with (
        lock_output(tmp_path / "out.csv", resume=False, overwrite=True),
        pytest.raises(OutputConflictError, match="another run"),
        lock_output(tmp_path / "link.csv", resume=False, overwrite=True),
    ):
        pass


@pytest.mark.parametrize(
    ("existing_name", "resume", "message"),
    [
        ("out.csv.progress", False, "was interrupted"),
        ("out.csv", False, "exists"),
        ("out.csv", True, "nothing to resume"),
    ],
)
def test_the_files_of_an_earlier_run_are_protected(tmp_path, existing_name, resume, message):
    (tmp_path / existing_name).touch()
    with (
        pytest.raises(OutputConflictError, match=message),
        lock_output(tmp_path / "out.csv", resume, overwrite=False),
    ):
        pass
    assert [path.name for path in tmp_path.iterdir()] == [existing_name]
