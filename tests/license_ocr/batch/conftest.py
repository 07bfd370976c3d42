import shutil

import pytest

from license_ocr.batch import runner
from license_ocr.batch.jobs import run_job
from license_ocr.cli import main


@pytest.fixture(scope="module")
def large_directory(tmp_path_factory, samples):
    """Enough inputs for a run to start worker processes. One of them is empty."""
    directory = tmp_path_factory.mktemp("batch") / "in"
    directory.mkdir()
    for index, path in enumerate(list(samples) * 4):
        # The trailing bytes give each file its own journal entry.
        (directory / f"{index:02}.jpg").write_bytes(path.read_bytes() + bytes(index))
    (directory / "03.jpg").write_bytes(b"")
    return directory


@pytest.fixture
def small_directory(tmp_path, samples, monkeypatch):
    """in/a.jpg, in/b.jpg and in/c.jpg, three different licenses, under the working directory."""
    directory = tmp_path / "project/in"
    directory.mkdir(parents=True)
    for name, path in zip("abc", samples, strict=False):
        shutil.copy(path, directory / f"{name}.jpg")
    monkeypatch.chdir(directory.parent)
    return directory


@pytest.fixture
def run_command(monkeypatch):
    """Run the command in this process, and return its exit code and the paths that it read.

    `before_job` is called with each path just before that file is read.
    """

    def run(*arguments, before_job=lambda path: None):
        read_paths = []

        def record_job(options, job):
            before_job(job.path)
            read_paths.append(job.path)
            return run_job(options, job)

        monkeypatch.setattr(runner, "run_job", record_job)
        return main(list(map(str, arguments))), read_paths

    return run


@pytest.fixture
def interrupt_run(run_command):
    """Run the command, and press Ctrl-C when it reaches c.jpg."""

    def interrupt_at_last_file(path):
        if path.endswith("c.jpg"):
            raise KeyboardInterrupt

    def run(*arguments):
        assert run_command(*arguments, before_job=interrupt_at_last_file)[0] == 130

    return run
