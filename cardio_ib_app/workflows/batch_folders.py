"""Choosing a folder for each result of a batch, so that none replaces another's."""

import os
import re
import secrets
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock

from cardio_ib_app.case.case import Case
from cardio_ib_app.files.ecg.recordings import public_path
from cardio_ib_app.files.export.outputs import Output, checksum
from cardio_ib_app.files.store.cache import digest
from cardio_ib_app.workflows.result_folders import RESULT_FILES, source_of

_SHAPE = "-beat"
"""A further shape's folder is named as its dominant beat's, with this and its number."""


def folder_lock(out: Path) -> FileLock:
    """Returns the lock under which runs into one folder choose names and add to its summary."""
    return FileLock(out / ".cardio-ib.lock")


@dataclass(frozen=True)
class BatchEcg:
    """One of a batch's ECG files, with the names that its results may take."""

    number: int
    ecg: Path
    """This is the path as the user gave it, from `working_folder`."""
    out: Path
    folder_name: str
    """This is the file's stem, numbered where an earlier file of the run has it too."""
    sha256: str | None
    copy: int
    """This many earlier files of the run have the same stem and content."""
    run: str
    """This tells the run from any other into the same folder."""
    working_folder: Path = Path()
    shown: Path = Path()
    """Outputs may show this path. It is set where the file is read."""
    like_shapes: frozenset[str] = frozenset()
    """These folders belong to files of the run, though a further shape could be named so too."""

    @property
    def path(self) -> Path:
        return self.working_folder / self.ecg

    def with_public_name(self, reading: Mapping[str, Any]) -> "BatchEcg":
        """Reads the file's header, and renames a file that may be named after its patient."""
        shown = Path(*public_path(self.path, **reading).parts[-len(self.ecg.parts) :])
        if shown.name == self.ecg.name:
            return replace(self, shown=shown)
        return replace(self, shown=shown, folder_name=_numbered(shown.stem, self.copy + 1))


def name_ecgs(ecgs: Sequence[Path], out: Path) -> list[BatchEcg]:
    """Gives each ECG of a run a folder's name that no other of them has."""
    named, names, copies = [], set[str](), Counter[tuple[str, str | None]]()
    run, last_numbers = secrets.token_hex(8), dict[str, int]()
    for number, ecg in enumerate(ecgs, 1):
        last_numbers[ecg.stem] = _unused_number(ecg.stem, names, last_numbers.get(ecg.stem, 1))
        names.add((name := _numbered(ecg.stem, last_numbers[ecg.stem])).casefold())
        sha256 = checksum(ecg) if ecg.is_file() and os.access(ecg, os.R_OK) else None
        named.append(BatchEcg(number, ecg, out, name, sha256, copies[ecg.stem, sha256], run))
        copies[ecg.stem, sha256] += 1
    # Each is given only the names that its own shapes could take.
    like_shapes = defaultdict[str, set[str]](set)
    for name in (name for name in names if _SHAPE in name):
        for stem in _stems_of(name.rpartition(_SHAPE)[0]):
            like_shapes[stem].add(name)
    shared = {stem: frozenset(own) for stem, own in like_shapes.items()}
    return [
        replace(each, like_shapes=shared.get(each.ecg.stem.casefold(), frozenset()))
        for each in named
    ]


def choose_output(
    case: Case, ecg: BatchEcg, overwrite: bool, dominant: Path | None = None
) -> Output:
    """Chooses the selected beat's folder. The caller holds the lock.

    A further shape is named after its `dominant` beat's folder.
    """
    out, stem, name = ecg.working_folder / ecg.out, ecg.shown.stem, ecg.folder_name
    # A folder stays its ECG's own, whichever of the patient's other ECGs were fitted with it.
    source = source_of(Case.from_beat(case.anatomy, case.recording, case.beat))
    source = digest(source, ecg.copy) if ecg.copy else source
    if dominant is not None:
        stem = f"{dominant.name}{_SHAPE}{case.beat.group}"
        source = digest(source, _SHAPE, case.beat.group)
        name = _numbered(stem, _unused_number(stem, ecg.like_shapes))
    if overwrite:
        return Output.of_folder(out / name, RESULT_FILES, source, overwrite=True)
    return _result_folders(out, ecg.run).choose(stem, name, source)


class ResultFolders:
    """Chooses folders for one run's results. It lists the earlier ones once, not for each ECG."""

    def __init__(self, out: Path) -> None:
        self._out = out
        self._unread = defaultdict[str, list[str]](list)
        self._written = defaultdict[tuple[str, str | None], list[str]](list)
        self._next_number: dict[str, int] = {}
        for name in sorted(entry.name for entry in out.iterdir()):
            for stem in _stems_of(name):
                self._unread[stem].append(name)

    def choose(self, stem: str, wished: str, source: str) -> Output:
        """Finds the folder of this input's earlier result, or else the first that loses nothing.

        The names tried are `wished` and then `<stem>-2`, `<stem>-3` and so on. The caller holds the
        lock.
        """

        def output(name: str) -> Output:
            return Output.of_folder(self._out / name, RESULT_FILES, source)

        for name in self._unread.pop(stem, ()):
            self._written[stem, output(name).written_from].append(name)
        own = self._written[stem, source]
        for earlier in map(output, own):
            if earlier.written_from == source and not earlier.in_the_way():
                return earlier
        free, numbers = output(wished), count(self._next_number.get(stem, 2))
        while free.folder.is_file() or free.in_the_way():
            self._next_number[stem] = number = next(numbers)
            free = output(_numbered(stem, number))
        own.append(free.folder.name)
        return free


@lru_cache(maxsize=2)
def _result_folders(out: Path, run: str) -> ResultFolders:
    """Returns the same chooser for all the ECGs of a run that this process is given."""
    return ResultFolders(out)


def _numbered(stem: str, number: int) -> str:
    return stem if number == 1 else f"{stem}-{number}"


def _unused_number(stem: str, taken: Set[str], number: int = 1) -> int:
    while _numbered(stem, number).casefold() in taken:
        number += 1
    return number


def _stems_of(name: str) -> set[str]:
    """Returns the stems that a folder may be named after: its name, with or without a number."""
    return {name, re.sub(r"-\d+$", "", name)}
