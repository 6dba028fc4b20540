"""Writing a file so that a failure leaves the earlier one whole."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cardio_ib_app.core.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path of the same name, which replaces `path` if the block succeeds."""
    with _scratch_folder(path) as folder:
        yield folder / path.name
        _flush(folder / path.name)
        (folder / path.name).replace(path)


def check_writable(path: Path) -> None:
    """Fails now, rather than after long work, if the file could not be written."""
    with _scratch_folder(path):
        if path.is_dir():
            raise IsADirectoryError("it is a folder")


def _flush(path: Path) -> None:
    """Or a power cut could leave the new name on an empty file."""
    if path.is_file():
        with path.open("r+b") as file:
            os.fsync(file.fileno())


@contextmanager
def _scratch_folder(path: Path) -> Iterator[Path]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as folder:
            yield Path(folder)
    except OSError as error:
        advice = "Free some space, or choose" if error.errno == errno.ENOSPC else "Choose"
        raise InputError(
            f"{path} could not be written: {error.strerror or error}. {advice} another place."
        ) from error
