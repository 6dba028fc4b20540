"""Telling a patient's files apart, by their names and kinds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.anatomy.electrodes import ELECTRODE_SUFFIXES
from cardio_ib_app.files.anatomy.label_maps import is_label_map
from cardio_ib_app.files.anatomy.meshes import (
    HEART_WORDS,
    MESH_SUFFIXES,
    distinct_meshes,
    is_mesh_file,
)
from cardio_ib_app.files.anatomy.text import PAIRED_SUFFIXES
from cardio_ib_app.files.anatomy.transfer import TRANSFER_SUFFIXES
from cardio_ib_app.files.ecg.formats import cardiolab_header, format_by_content
from cardio_ib_app.files.ecg.recordings import RECORDING_SUFFIXES
from cardio_ib_app.files.truth.carto import map_stem
from cardio_ib_app.files.truth.catheter_maps import is_catheter_map
from cardio_ib_app.files.truth.reading import TRUTH_SUFFIXES

TRANSFER_WORDS = ("transfer", "forward", "leadfield", "lead_field")
TORSO_WORDS = ("torso", "thorax", "skin", "body", "tank", "chest")
_OTHER_ORGANS = ("cavity", "blood", "atri", "aorta", "liver", "bone", "rib", "scar")
_SEGMENTATION = ("seg", "label", "mask", "_gt")
_ECG = ("ecg", "ekg", "bsp", "beat", "qrs")
_ABOUT_ECGS = ("labels", "summary", "readme", "licen")
_NOT_ECG = ("truth", "reference", "activation", "sites", "landmark", *_ABOUT_ECGS)
_TRUTH = ("truth", "activation", "scar")
_SITES = ("pacing", "site")
_MAX_SITES_BYTES = 10_000
"""A paced beat is often named after its site too, but is larger than a table of sites."""
_MAX_OPENED_MATLAB = 20
_MAX_OPENED_BYTES = 20_000_000


@dataclass(frozen=True)
class CaseFiles:
    heart: tuple[Path, ...] = ()
    torso: Path | None = None
    electrodes: Path | None = None
    recordings: tuple[Path, ...] = ()
    """The ECG files, the likeliest first."""
    transfer: Path | None = None
    lungs: tuple[Path, ...] = ()
    truth: tuple[Path, ...] = ()
    """The truth of all the recordings, from which `truth_of` picks that of one."""

    @property
    def has_anatomy(self) -> bool:
        return bool(self.heart or self.torso or self.electrodes or self.transfer or self.lungs)


def recordings_in(folder: Path) -> list[Path]:
    """Returns every file that may be an ECG, in subfolders too. A pair of files counts once."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Check its name.")
    return [
        path
        for path in sorted(folder.rglob("*"))
        if _has_ecg_suffix(path)
        and not cardiolab_header(path)
        and (path.suffix.lower() == ".hea" or not path.with_suffix(".hea").exists())
    ]


def truth_of(ecg: Path, recordings: Sequence[Path], truth: Sequence[Path]) -> tuple[Path, ...]:
    """Returns the files of truth that belong to one ECG.

    A file whose name begins with an ECG's belongs to the longest such ECG, and the others to all.
    """

    def owner(path: Path) -> str:
        stems = [each.stem for each in recordings if path.stem.startswith(each.stem)]
        return max(stems, key=len, default=ecg.stem)

    return tuple(path for path in truth if owner(path) == ecg.stem)


def find_case_files(*paths: Path) -> CaseFiles:
    """Guesses the role of these files, and those in these folders, for the user to confirm.

    A folder's subfolders are searched only for what it lacks itself: the ECGs or the heart.
    """
    folders = [path for path in paths if path.is_dir()]
    given = [path for path in paths if path not in folders]
    try:
        files = [*given, *_files_in(folders)]
        found = classify_files(files, given)
        if found.heart and found.recordings:
            return found
        inner = [path for path in _entries(folders) if path.is_dir()]
        below = {folder: classify_files(_files_in([folder]), ()) for folder in inner}
    except OSError as error:
        raise InputError(
            f"{error.filename} could not be read: {error.strerror}. Check its permissions."
        ) from error
    with_heart = [folder for folder in inner if below[folder].heart]
    if not found.heart and len(with_heart) > 1:
        # Each subfolder is a different patient's.
        return found
    if not found.recordings:
        files += [path for each in below.values() for path in (*each.recordings, *each.truth)]
    if not found.heart and with_heart:
        files += [p for p in _files_in(with_heart) if p not in below[with_heart[0]].recordings]
    return classify_files(files, given)


def _entries(folders: Iterable[Path]) -> list[Path]:
    listed = (path for folder in folders for path in sorted(folder.glob("*")))
    return [path for path in listed if not path.name.startswith(".")]


def _files_in(folders: Iterable[Path]) -> list[Path]:
    return [path for path in _entries(folders) if path.is_file()]


def _named(paths: Iterable[Path], *words: str) -> list[Path]:
    return [path for path in paths if any(word in path.stem.lower() for word in words)]


def _with_suffix(paths: Iterable[Path], suffixes: Sequence[str]) -> list[Path]:
    return [path for path in paths if path.suffix.lower() in suffixes]


def _without(paths: Iterable[Path], *others: Iterable[Path]) -> list[Path]:
    taken = {path for group in others for path in group}
    return [path for path in paths if path not in taken]


def classify_files(files: Sequence[Path], given: Sequence[Path]) -> CaseFiles:
    """Gives each file its role. One that the user has `given` may be an ECG whatever its name."""
    files = list(dict.fromkeys(map(_record_header, files)))
    like_ecg = _named(files, *_ECG)
    points = [path for path in _with_suffix(files, [".pts"]) if not _has_cells(path)]
    meshes = _meshes(_without(files, points))
    lungs = _named(meshes, "lung")
    torsos = _named(_without(meshes, lungs), *TORSO_WORDS)
    rest = _without(meshes, lungs, torsos, _without(_named(meshes, *_OTHER_ORGANS), given))
    images = list(filter(is_label_map, files))
    torsos += _named(images, *TORSO_WORDS) if len(images) > 1 or rest else []
    heart = _named(rest, *HEART_WORDS) or _segmentation(_without(images, torsos)) or rest

    tables = _with_suffix(_without(files, _with_suffix(meshes, [".mat"])), ELECTRODE_SUFFIXES)
    electrodes = _named(tables, "electrode") + _without(_named(tables, "vest"), like_ecg)
    electrodes += points + _named(_with_suffix(tables, [".pts"]), "lead")
    markups = [path for path in tables if path.name.lower().endswith((".mrk.json", ".fcsv"))]
    electrodes += _without(markups, _named(markups, "landmark"))
    matrices = _with_suffix(_without(files, meshes), TRANSFER_SUFFIXES)
    transfers = _named(matrices, *TRANSFER_WORDS)
    if heart and not torsos:
        transfers += _without(_named(matrices, "matrix"), like_ecg)

    others = _without(files, heart, torsos, lungs, electrodes, transfers)
    catheter_maps = list(filter(is_catheter_map, others)) if heart else []
    others = _without(others, catheter_maps)
    sites = [path for path in _named(others, *_SITES) if _is_small(path)]
    truth = _with_suffix(sorted({*_named(others, *_TRUTH), *sites}), TRUTH_SUFFIXES)
    unlikely = _without(_named(files, *_NOT_ECG), given)
    possible = list(filter(may_be_ecg, _without(others, meshes, unlikely)))
    left = _without(possible, truth) or [p for p in _without(possible, sites) if p in given]
    return CaseFiles(
        heart=tuple(heart),
        torso=next(iter(torsos), None),
        electrodes=next(iter(electrodes), None),
        recordings=tuple(sorted(left, key=lambda path: not _named([path], *_ECG))),
        transfer=None if torsos else next(iter(transfers), None),
        lungs=tuple(lungs),
        truth=(*_without(truth, left), *_only_map(catheter_maps)),
    )


def _segmentation(images: Sequence[Path]) -> list[Path]:
    """Returns the heart's label map, or its file for each part, and never the scan beside it."""
    if named := _named(images, *_SEGMENTATION):
        return (_named(named, *HEART_WORDS) or named)[:1]
    # A label map compresses far better than its scan.
    smallest = sorted(images, key=lambda path: path.stat().st_size)[:1]
    return _named(images, *HEART_WORDS) or smallest


def _only_map(files: Sequence[Path]) -> Sequence[Path]:
    """Returns one file of a lone catheter map. Of several maps, the user must choose."""
    return files[:1] if len({map_stem(path) or path for path in files}) == 1 else ()


def could_be_ecg_by_name(path: Path) -> bool:
    """Returns False for a file whose name says that it describes recordings, as labels.csv does."""
    return not _named([path], *_NOT_ECG)


def _is_small(path: Path) -> bool:
    return path.is_file() and path.stat().st_size < _MAX_SITES_BYTES


def _record_header(path: Path) -> Path:
    """Returns the header for a WFDB or CardioLab signal file, and any other path unchanged."""
    if header := cardiolab_header(path):
        return header
    is_signal = path.suffix.lower() in (".dat", ".mat")
    return path.with_suffix(".hea") if is_signal and path.with_suffix(".hea").is_file() else path


def _has_cells(points: Path) -> bool:
    return any(points.with_suffix(suffix).is_file() for suffix in PAIRED_SUFFIXES[1:])


def _meshes(files: Sequence[Path]) -> list[Path]:
    """Returns one file for each mesh. A MATLAB file must be opened to tell, so only a few are."""
    matlab = [path for path in _with_suffix(files, [".mat"]) if path.is_file()]
    named = _named(matlab, *HEART_WORDS, *TORSO_WORDS, "lung", "mesh", "geom")
    small = [path for path in matlab if path.stat().st_size < _MAX_OPENED_BYTES]
    opened = list(dict.fromkeys(named + small))[:_MAX_OPENED_MATLAB]
    meshes = [*distinct_meshes(_with_suffix(files, MESH_SUFFIXES)), *filter(is_mesh_file, opened)]
    by_stem: dict[Path, Path] = {}
    for path in meshes:
        by_stem.setdefault(path.with_suffix(""), path)
    return list(by_stem.values())


def _has_ecg_suffix(path: Path) -> bool:
    """Passes over the lock of an open workbook, and a .inf that is Windows' own."""
    if path.suffix.lower() == ".inf":
        return path.is_file() and format_by_content(path) == "CardioLab"
    return path.suffix.lower() in RECORDING_SUFFIXES and not path.name.startswith("~$")


def may_be_ecg(path: Path) -> bool:
    if _has_ecg_suffix(path):
        return True
    # DICOM files are often named by a number alone.
    is_bare = not path.suffix.strip(".0123456789")
    return is_bare and path.is_file() and format_by_content(path) == "DICOM"
