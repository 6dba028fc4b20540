"""Private folders for the patients' data that a window keeps while it runs.

A window holds each folder's lock. The system frees the lock however the process ends, so a folder
whose lock can be taken belongs to no one.
"""

import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock


class HeldFolder:
    """A folder with its lock. Any thread may use it, but one at a time."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock: FileLock | None = None

    def claim(self) -> None:
        """Takes the folder's lock, or raises OSError if a running window holds it."""
        if self._lock is None:
            self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = FileLock(self.folder.with_suffix(".lock"), timeout=0, thread_local=False)
            lock.acquire()
            self._lock = lock
        self.folder.mkdir(exist_ok=True)

    def release(self) -> None:
        """Frees the lock, and leaves the folder for a later start to find."""
        if self._lock is not None:
            self._lock.release()
            self._lock = None

    def discard(self) -> None:
        if self._lock is not None:
            shutil.rmtree(self.folder, ignore_errors=True)
            self.release()
            with suppress(OSError):
                self.folder.with_suffix(".lock").unlink()


def discard_abandoned(parent: Path) -> None:
    """Removes the folders here that no running window holds."""
    for held in map(HeldFolder, parent.glob("*/")):
        with suppress(OSError):
            held.claim()
            held.discard()
