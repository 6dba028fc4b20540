"""How much memory this process has needed, and how much there is for others."""

import sys
from contextlib import suppress
from pathlib import Path

import psutil

_CONTAINER_LIMITS = (
    Path("/sys/fs/cgroup/memory.max"),
    Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"),
)


def available_gb() -> float:
    """Returns the memory that new processes could take, within any container's limit."""
    available = psutil.virtual_memory().available
    # psutil gives the host's memory. Without a limit, the file is absent or holds "max".
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            available = min(available, int(path.read_bytes()) - psutil.Process().memory_info().rss)
    return available / 1e9


def peak_gb() -> float:
    """Returns the most memory that this process has held."""
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset / 1e9
    import resource

    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit / 1e9


class ChildrensPeak:
    """The most memory that child processes which start from now on are seen to hold together."""

    def __init__(self) -> None:
        self.gb = 0.0
        self._earlier = set(psutil.Process().children(recursive=True))

    def sample(self) -> None:
        resident = 0
        for process in set(psutil.Process().children(recursive=True)) - self._earlier:
            # It may have ended since it was listed.
            with suppress(psutil.Error):
                resident += process.memory_info().rss
        self.gb = max(self.gb, resident / 1e9)
