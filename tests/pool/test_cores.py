"""The default size of a pool."""

import os

import pytest

from napi_py import TaskPool
from napi_py._pool.cores import usable_cores


def test_a_pool_counts_the_cores_as_python_does(monkeypatch):
    assert 1 <= TaskPool().max_workers <= len(os.sched_getaffinity(0))
    monkeypatch.setattr(os, "process_cpu_count", lambda: 1, raising=False)
    assert TaskPool().max_workers == 1


def version_1(time):
    return {"cpu.cfs_quota_us": f"{time}\n", "cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("group", "root", "files", "cores"),
    [
        ("0::/", "/", {"cpu.max": "max 100000\n"}, 64),
        ("0::/", "/", {"cpu.max": "150000 100000\n"}, 2),
        ("0::/", "/", {"cpu.max": "1000 100000\n"}, 1),
        ("0::/", "/", {"cpu.max": "100 1\n"}, 64),
        ("0::/a/b", "/", {"a/cpu.max": "3 1\n", "a/b/cpu.max": "5 1\n", "c/cpu.max": "1 1\n"}, 3),
        ("0::/a\\x2db/c", "/a\\134x2db", {"c/cpu.max": "4 1\n"}, 4),
        ("0::/elsewhere", "/a", {"cpu.max": "4 1\n"}, 64),
        ("3:cpu,cpuacct:/docker/a", "/docker/a", version_1(250000), 3),
        ("3:cpu,cpuacct:/", "/", version_1(-1), 64),
        ("3:cpuset:/", "/", version_1(100000), 64),
    ],
)
def test_a_quota_limits_the_cores(monkeypatch, tmp_path, group, root, files, cores):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 64, raising=False)
    assert usable_cores(tmp_path) == 64
    controllers = group.split(":")[1]
    kind = f"cgroup cgroup rw,{controllers}" if controllers else "cgroup2 cgroup2 rw"
    (tmp_path / "cgroup").write_text(f"4:memory:/other\n{group}\n")
    (tmp_path / "mountinfo").write_text(
        "20 1 8:1 / / rw - ext4  rw\n"
        f"37 20 0:33 {root} {tmp_path}/my\\040groups rw,relatime shared:9 - {kind}\n"
    )
    for name, text in files.items():
        file = tmp_path / "my groups" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    assert usable_cores(tmp_path) == cores
