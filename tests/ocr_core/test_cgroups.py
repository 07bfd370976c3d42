import os

import pytest

from ocr_core import cgroups
from ocr_core.runners import get_usable_core_count

V1_CGROUPS = "5:cpuset:/other\n4:cpu,cpuacct:/docker/1f\n0::/\n"


def build_v1_files(directory, quota):
    return {f"{directory}/cpu.cfs_quota_us": quota, f"{directory}/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("process_cgroups", "files", "expected"),
    [
        ("0::/\n", {"cpu.max": "150000 100000"}, 2),
        ("0::/\n", {"cpu.max": "max 100000"}, 64),
        ("0::/\n", {"cpu.max": "9900000 100000"}, 64),
        ("0::/a/b\n", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "max 100000"}, 3),
        (V1_CGROUPS, build_v1_files("cpu", "200000"), 2),
        (V1_CGROUPS, build_v1_files("cpu", "10000"), 1),
        (V1_CGROUPS, build_v1_files("cpu", "-1"), 64),
        (V1_CGROUPS, build_v1_files("cpu", "-1") | build_v1_files("cpu/docker/1f", "400000"), 4),
        (V1_CGROUPS, build_v1_files("cpu/other", "100000"), 64),
        (None, {}, 64),
    ],
)
def test_core_count_respects_cgroup_quota(tmp_path, monkeypatch, process_cgroups, files, expected):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    if process_cgroups:
        (tmp_path / "cgroup").write_text(process_cgroups)
    monkeypatch.setattr(cgroups, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(cgroups, "PROCESS_CGROUP_FILE", tmp_path / "cgroup")
    monkeypatch.setattr(os, "process_cpu_count", lambda: 64)
    assert get_usable_core_count() == expected
