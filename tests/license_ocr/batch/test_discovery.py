from pathlib import Path

from license_ocr.batch.discovery import find_files


def create_files(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


def test_directories_are_searched_in_order_without_hidden_and_system_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    expected = ["in/a.jpg", "in/b.png", "in/子目录/a.jpg"]
    skipped = (".DS_Store", "Thumbs.db", "~$a.xlsx", "__MACOSX/a.jpg", ".git/a.jpg")
    create_files(*reversed(expected), *(f"in/{name}" for name in skipped))
    Path("in/loop").symlink_to(tmp_path / "in")
    assert find_files(["in", "./in/a.jpg"]) == expected


def test_excluded_paths_are_skipped_and_broken_links_are_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    create_files("in/out.csv", "in/drawings/a.jpg")
    Path("in/broken.jpg").symlink_to("missing.jpg")
    excluded_paths = [Path("in/out.csv"), Path("in/drawings")]
    assert find_files(["in", "-"], excluded_paths) == ["in/broken.jpg", "-"]
