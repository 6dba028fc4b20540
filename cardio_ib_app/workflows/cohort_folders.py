"""Finding a cohort's ECGs, each with any meshes of its own patient."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, Update, silent
from cardio_ib_app.workflows.case_folders import (
    CaseFiles,
    classify_files,
    could_be_ecg_by_name,
    find_case_files,
    may_be_ecg,
)

_RESULTS = ("maps.vtp", "epicardial.csv")
"""Beside a case.cib, these are its results, and neither a heart nor an ECG."""


@dataclass(frozen=True)
class CohortFiles:
    groups: tuple[CaseFiles, ...] = ()
    """Each has the ECGs that share an anatomy. At most one has no heart."""
    passed_over: tuple[Path, ...] = ()
    """These have the form of an ECG, but their names say otherwise."""

    @cached_property
    def ecgs(self) -> tuple[Path, ...]:
        return tuple(ecg for group in self.groups for ecg in group.recordings)

    @cached_property
    def folder(self) -> Path:
        return common_folder(self.ecgs)

    @property
    def has_anatomy(self) -> bool:
        return any(group.heart for group in self.groups)

    @property
    def has_several_patients(self) -> bool:
        """Whether there are several ECGs, and no one heart to say that they are one patient's."""
        return len(self.groups) > 1 or (len(self.ecgs) > 1 and not self.has_anatomy)

    def narrowed(self, ecgs: Sequence[Path], keep_anatomies: bool) -> "CohortFiles":
        """Returns these ECGs in place of those found, or else all, with or without their meshes."""
        meshes: dict[Path, CaseFiles] = {}
        for group in self.groups if keep_anatomies else ():
            meshes |= dict.fromkeys(group.recordings, replace(group, recordings=()))
        sharing = defaultdict[CaseFiles, list[Path]](list)
        for ecg in dict.fromkeys(ecgs or self.ecgs):
            sharing[meshes.get(ecg, CaseFiles())].append(ecg)
        groups = (replace(group, recordings=tuple(own)) for group, own in sharing.items())
        return CohortFiles(tuple(groups), () if ecgs else self.passed_over)


def common_folder(files: Sequence[Path]) -> Path:
    """Returns the innermost folder that holds all these files, which may lie on several drives."""
    levels = zip(*{file.parent.parts for file in files}, strict=False)
    return Path(*(names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels)))


def find_cohort_files(paths: Sequence[Path], progress: Progress = silent) -> CohortFiles:
    """Finds the ECGs among these files, and at any depth in these folders."""
    search, given = _Search(progress), [path for path in paths if not path.is_dir()]
    try:
        groups = [search.among(given, given)]
        for folder in (path for path in paths if path.is_dir()):
            groups += search.in_folder(folder)
    except OSError as error:
        raise InputError(
            f"{error.filename} could not be read: {error.strerror}. Check its permissions."
        ) from error
    return CohortFiles(tuple(groups), tuple(search.passed_over)).narrowed((), keep_anatomies=True)


class _Search:
    def __init__(self, progress: Progress) -> None:
        self.passed_over: list[Path] = []
        self._progress, self._seen = progress, set[Path]()

    def in_folder(self, folder: Path) -> list[CaseFiles]:
        # A link may lead back to a folder above it.
        if (real := folder.resolve()) in self._seen:
            return []
        self._seen.add(real)
        self._progress(Update("Listing the folders", 0.0))
        entries = sorted(path for path in folder.glob("*") if not path.name.startswith("."))
        results = _RESULTS if (folder / "case.cib").exists() else ()
        files = [path for path in entries if path.is_file() and path.name not in results]
        own = self.among(files, ())
        if own.heart:
            return [own if own.recordings else find_case_files(folder)]
        groups = [own, *(it for path in entries if path.is_dir() for it in self.in_folder(path))]
        hearts = [group for group in groups if group.heart]
        if len(hearts) != 1 or hearts[0].recordings:
            return groups
        # A lone heart with no ECG beside it serves those in the folders around it.
        patient = find_case_files(folder)
        ecgs = CohortFiles(tuple(groups)).ecgs
        return [replace(patient, recordings=ecgs)] if patient.heart and ecgs else groups

    def among(self, files: Sequence[Path], given: Sequence[Path]) -> CaseFiles:
        found = classify_files(files, given)
        if found.heart:
            return found
        # Without a heart there is no truth, so a file such as scar-12.csv is a patient's ECG.
        named_as_truth = filter(could_be_ecg_by_name, filter(may_be_ecg, found.truth))
        ecgs = sorted({*found.recordings, *named_as_truth})
        stems = {ecg.with_suffix("") for ecg in ecgs}
        self.passed_over += [
            path for path in files if path.with_suffix("") not in stems and may_be_ecg(path)
        ]
        return CaseFiles(recordings=tuple(ecgs))
