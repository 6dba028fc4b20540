"""Writing files so that a failure leaves the earlier ones whole."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from cardio_ib_app.core.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path of the same name, which replaces `path` if the block succeeds."""
    with scratch_folder(path) as folder:
        yield folder / path.name
        _flush(folder / path.name)
        (folder / path.name).replace(path)


def replace_together(staged: Path, folder: Path, names: Sequence[str]) -> None:
    """Makes these entries of `folder` what they are in `staged`, or on failure changes none.

    An entry that `staged` lacks is removed. Old and new entries never stand side by side, and the
    last name is the first to go and the last to arrive, so its presence shows that all are there.
    """
    for name in names:
        _flush(staged / name)
    folder.mkdir(parents=True, exist_ok=True)
    if len(names) == 1:
        (staged / names[0]).replace(folder / names[0])
        return
    earlier = staged / ".earlier"
    earlier.mkdir()
    moves = [(folder / name, earlier / name) for name in reversed(names)]
    moves += [(staged / name, folder / name) for name in names]
    with ExitStack() as undoing:
        for source, target in moves:
            if source.exists():
                undoing.callback(source.rename(target).rename, source)
        undoing.pop_all()


def check_writable(path: Path) -> None:
    """Fails now, rather than after long work, if the file could not be written."""
    # A command that is then refused must leave no empty folder behind.
    nearest = next(place for place in (path, *path.absolute().parents) if place.parent.exists())
    with scratch_folder(nearest):
        if path.is_dir():
            raise IsADirectoryError("it is a folder")


@contextmanager
def scratch_folder(beside: Path) -> Iterator[Path]:
    """Yields an empty folder beside a file that is about to be written, and removes it after.

    An `OSError` in the block becomes a message that the file could not be written.
    """
    # On Windows, what is made in a tempfile folder stays private to its owner when it is moved
    # out, and tempfile retries almost for ever in a folder that denies writing.
    folder = beside.parent / f".writing-{secrets.token_hex(6)}"
    try:
        folder.mkdir(parents=True)
        yield folder
    except OSError as error:
        advice = "Free some space, or choose" if error.errno == errno.ENOSPC else "Choose"
        raise InputError(
            f"{beside} could not be written: {error.strerror or error}. {advice} another place."
        ) from error
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _flush(path: Path) -> None:
    """Puts a file on the disk, so that a power cut cannot leave its new name on an empty file."""
    if path.is_file():
        with path.open("r+b") as file:
            os.fsync(file.fileno())
