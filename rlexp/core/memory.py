"""How much memory this process may use."""

from contextlib import suppress
from pathlib import Path

import psutil


def usable_memory_bytes() -> int:
    """The machine's, or less under `ulimit -v` or in a container."""
    limits = [psutil.virtual_memory().total]
    with suppress(AttributeError):  # not on every system
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limit for limit in limits if limit > 0)
