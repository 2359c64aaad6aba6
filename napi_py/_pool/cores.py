"""How many cores this process can keep busy."""

from __future__ import annotations

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path


def usable_cores(process: Path = Path("/proc/self")) -> int:
    """What Python counts, but no more than the CPU quota of a container or a service allows."""
    count = getattr(os, "process_cpu_count", lambda: len(os.sched_getaffinity(0)))() or 1
    with contextlib.suppress(OSError, ValueError):  # a sandbox may hide /proc
        for group in _control_groups(process):
            with contextlib.suppress(OSError):  # this group sets no quota
                count = math.ceil(min(count, _quota(group)))
    return count


def _control_groups(process: Path) -> Iterator[Path]:
    """The folders of the process's groups and of their ancestors, whose quotas bind it too."""
    groups: dict[str, Path] = {}
    for line in _lines(process / "cgroup"):
        _, controllers, path = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            groups["cgroup" if controllers else "cgroup2"] = Path(path)
    for line in _lines(process / "mountinfo"):
        _, _, _, root, mount_point, *_, kind, _, options = line.split(" ")
        has_quotas = kind == "cgroup2" or "cpu" in options.split(",")
        if kind in groups and has_quotas and groups[kind].is_relative_to(_unescape(root)):
            inner = groups[kind].relative_to(_unescape(root))
            yield from (_unescape(mount_point) / folder for folder in (inner, *inner.parents))


def _lines(file: Path) -> list[str]:
    return file.read_text("utf-8", "surrogateescape").splitlines()


def _unescape(path: str) -> Path:
    """The kernel writes spaces and backslashes in octal, as systemd's names have them."""
    return Path(path.replace("\\040", " ").replace("\\134", "\\"))


def _quota(group: Path) -> float:
    """In cores. Version 2 has one file for it, and version 1 two."""
    if (group / "cpu.max").exists():
        time, period = (group / "cpu.max").read_text().split()
    else:
        time, period = ((group / f"cpu.cfs_{part}_us").read_text() for part in ("quota", "period"))
    return math.inf if time.strip() in ("max", "-1") else int(time) / int(period)
