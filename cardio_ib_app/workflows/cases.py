"""Starting a case, and summing it up."""

from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from cardio_ib_app.analysis.summarise import summarise
from cardio_ib_app.analysis.summary import Summary
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.case_file import open_case
from cardio_ib_app.files.meshes import MESH_SUFFIXES
from cardio_ib_app.files.recordings import RECORDING_SUFFIXES
from cardio_ib_app.signals.preparation import AUTOMATIC, Preparation
from cardio_ib_app.signals.recording import Recording


@dataclass(frozen=True)
class CaseFiles:
    heart: tuple[Path, ...]
    torso: Path | None
    electrodes: Path | None
    recordings: tuple[Path, ...]


def make_case(recording: Recording, anatomy: Anatomy, preparation: Preparation = AUTOMATIC) -> Case:
    """Matches the leads to the electrodes and finds the beat."""
    from cardio_ib_app.signals.beats import find_beat

    return Case(anatomy, recording, find_beat(recording, anatomy.electrodes, preparation))


def summarise_case(case: Case) -> Summary:
    """The figures of the latest reconstruction, or of the truth if there is none."""
    if case.result is None:
        raise InputError("The case has no result yet. Reconstruct it first.")
    return summarise(case.anatomy, case.beat, case.result, case.truth, case.measured)


def open_example() -> Case:
    with resources.as_file(resources.files("cardio_ib_app.resources") / "example.cib") as path:
        return open_case(path)


def recordings_in(folder: Path) -> list[Path]:
    """Every file that may be an ECG, in subfolders too. A WFDB record counts once."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Check its name.")
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in RECORDING_SUFFIXES
        and (path.suffix.lower() == ".hea" or not path.with_suffix(".hea").exists())
    ]


def find_case_files(folder: Path) -> CaseFiles:
    """What the names of a folder's files suggest, for the user to confirm."""
    files = sorted(folder.glob("*"))

    def named(suffixes: tuple[str, ...], *words: str) -> list[Path]:
        return [
            path
            for path in files
            if path.suffix.lower() in suffixes and any(word in path.stem.lower() for word in words)
        ]

    electrodes = named((".csv", ".tsv", ".txt"), "electrode", "vest")
    recordings = named(RECORDING_SUFFIXES, "ecg", "bspm", "beat") or [
        path for path in sorted(folder.glob("*/*")) if path.suffix.lower() in RECORDING_SUFFIXES
    ]
    return CaseFiles(
        heart=tuple(named(MESH_SUFFIXES, "heart", "ventric", "myocard", "epi", "endo")),
        torso=next(iter(named(MESH_SUFFIXES, "torso", "thorax", "skin", "body", "tank")), None),
        electrodes=next(iter(electrodes), None),
        recordings=tuple(p for p in named((".hea",), "") or recordings if p not in electrodes),
    )
