"""Read the CPU quota of a process from Linux cgroups, v1 and v2."""

import math
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

CGROUP_ROOT = Path("/sys/fs/cgroup")
PROCESS_CGROUP_FILE = Path("/proc/self/cgroup")


def _list_cgroup_directories() -> Iterator[Path]:
    """Yield the directories of this process's CPU cgroups and of their ancestors.

    In a container, the process's cgroup is usually mounted as the root of the hierarchy, and the
    deeper directories do not exist.
    """
    for line in PROCESS_CGROUP_FILE.read_text("utf-8", "surrogateescape").splitlines():
        _, controllers, group_name = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            mount_point = CGROUP_ROOT / "cpu" if controllers else CGROUP_ROOT
            group = PurePosixPath(group_name.lstrip("/"))
            yield from (mount_point / path for path in (group, *group.parents))


def _read_cpu_quota(directory: Path) -> float:
    """Return the quota of a v1 or v2 cgroup in cores, or infinity if it has none."""
    for file_names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        try:
            quota, period = " ".join((directory / name).read_text() for name in file_names).split()
        except OSError:
            continue
        if quota not in ("max", "-1"):
            return int(quota) / int(period)
    return math.inf


def get_cpu_quota() -> float:
    """Return the lowest cgroup quota that applies to this process in cores, or infinity."""
    directories = _list_cgroup_directories() if PROCESS_CGROUP_FILE.exists() else ()
    return min(map(_read_cpu_quota, directories), default=math.inf)
