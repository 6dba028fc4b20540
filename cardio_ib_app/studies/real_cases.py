"""Finding the cases in a folder, and reconstructing their recordings by every method."""

import time
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from cardio_ib_app.analysis.metrics import correlation, in_qrs
from cardio_ib_app.analysis.summary import Summary
from cardio_ib_app.anatomy.heart.segments import WALL_SEGMENTS
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.device import DeviceError
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.ecg.recordings import read_recording
from cardio_ib_app.files.store.cache import digest
from cardio_ib_app.inverse.fit.solving import predict_leads
from cardio_ib_app.inverse.linear.epicardial_distance import with_distance_map
from cardio_ib_app.inverse.methods import METHODS
from cardio_ib_app.inverse.methods.fit import Fit
from cardio_ib_app.signals.lead_names import listed
from cardio_ib_app.signals.recording import LeadSet
from cardio_ib_app.studies.labels import LABELS_FILE
from cardio_ib_app.studies.runner.catalogue import DISTANCE_MAP
from cardio_ib_app.studies.vest_leads import twelve_leads_of_vest
from cardio_ib_app.workflows.anatomy import read_anatomy, template_anatomy
from cardio_ib_app.workflows.case_folders import CaseFiles, find_case_files, truth_of
from cardio_ib_app.workflows.cases import make_case, summarise_case
from cardio_ib_app.workflows.reconstruct import prepare_method, reconstruct_case
from cardio_ib_app.workflows.truth import add_truth

LEFT_OUT_EVERY = 5
FROM_VEST = "12 leads from the vest"

_RECORDS_PER_TASK = 5


@dataclass(frozen=True)
class Task:
    """Some recordings of one case."""

    case: str
    folder: str
    recordings: tuple[str, ...]
    methods: tuple[str, ...]
    reading: dict[str, Any]
    template: str | None
    """This anatomy serves a folder of labelled ECGs, which has no meshes."""
    stamps: str = ""
    """This is a digest of the sizes and times of all the case's files."""


@dataclass(frozen=True)
class Outcome:
    rows: list[dict[str, Any]]
    left_out: list[tuple[str, str]]


def find_tasks(
    data: Path,
    template: str,
    methods: tuple[str, ...],
    reading: dict[str, Any],
    rates_hz: dict[str, float],
    skipped: Collection[Path] = (),
) -> list[Task]:
    """Returns the tasks for every case in `data`, apart from the folders that are `skipped`."""
    data = data.absolute()
    cases = _find_cases(data, skipped)
    # Results are grouped by name, so cases whose folders share one are named by their paths.
    uses = Counter(folder.name for folder in cases)
    folders = {
        folder.name if uses[folder.name] == 1 else folder.relative_to(data).as_posix(): folder
        for folder in cases
    }
    if unknown := [name for name in rates_hz if name not in folders]:
        raise InputError(
            f"{data} has no case '{unknown[0]}' to give a rate to (--case-rate). Its cases are "
            f"{listed([*folders], most=12)}."
        )
    tasks = []
    for name, folder in folders.items():
        options = reading | ({"rate_hz": rates_hz[name]} if name in rates_hz else {})
        stats = [path.stat() for path in sorted(folder.rglob("*")) if path.exists()]
        stamps = digest([(stat.st_size, stat.st_mtime_ns) for stat in stats])
        paths, own = tuple(map(str, cases[folder].recordings)), _has_meshes(folder, cases[folder])
        # A case with its own anatomy trains once, so it stays together.
        size = len(paths) if own else _RECORDS_PER_TASK
        tasks += [
            Task(
                name,
                str(folder),
                paths[start : start + size],
                methods,
                options,
                None if own else template,
                stamps,
            )
            for start in range(0, len(paths), size)
        ]
    return tasks


def folders_in(data: Path) -> list[Path]:
    """Returns the folder and all those within it, each before its own subfolders."""
    if not data.is_dir():
        raise InputError(f"There is no folder {data}. Check its name.")
    data = data.absolute()
    return [data, *sorted(path for path in data.rglob("*") if path.is_dir())]


def _find_cases(data: Path, skipped: Collection[Path]) -> dict[Path, CaseFiles]:
    """Finds the folders that have a heart, a torso and ECGs, or ECGs and their labels."""
    cases: dict[Path, CaseFiles] = {}
    for folder in folders_in(data):
        if any(each in cases or each in skipped for each in (folder, *folder.parents)):
            continue
        files = find_case_files(folder)
        if files.recordings and (_has_meshes(folder, files) or (folder / LABELS_FILE).is_file()):
            cases[folder] = files
    if not cases and not skipped:
        raise InputError(
            f"{data} holds no case. Give each a folder with a heart, a torso and ECGs, or with "
            f"ECGs and a {LABELS_FILE}."
        )
    return cases


def _has_meshes(folder: Path, files: CaseFiles) -> bool:
    return bool(files.heart and files.torso and files.heart[0].parent == folder)


def run_task(task: Task, device: str) -> Outcome:
    outcome = Outcome([], [])
    try:
        anatomy = _anatomy(task)
    except InputError as error:
        return Outcome([], [(task.case, str(error))])
    recordings = [*map(Path, task.recordings)]
    truth = () if task.template else find_case_files(Path(task.folder)).truth
    for path in recordings:
        try:
            case = make_case(read_recording(path, **task.reading), anatomy)
            case = add_truth(case, *truth_of(path, recordings, truth))
        except InputError as error:
            outcome.left_out.append((f"{task.case}/{path.name}", str(error)))
            continue
        for method in task.methods:
            names = {"case": task.case, "recording": Path(case.recording.name).stem}
            try:
                outcome.rows.extend(names | row for row in _rows(case, method, device))
            except DeviceError:
                raise
            except InputError as error:
                outcome.left_out.append((f"{task.case}/{path.name}, {method}", str(error)))
    return outcome


def left_out_correlation(case: Case, device: str) -> float:
    """Fits four fifths of a vest, and returns how well that predicts the QRS of the rest."""
    beat, names = case.beat, np.array(case.beat.leads.names)
    used = np.arange(len(names)) % LEFT_OUT_EVERY != LEFT_OUT_EVERY // 2
    fewer = LeadSet(tuple(names[used].tolist()), beat.leads.weights[used], unipolar=True)
    case = case.replace_selected(beat=replace(beat, leads=fewer, signals_mv=beat.signals_mv[used]))
    setup = prepare_method(case, Fit(), device=device).setup
    ecgs_mv = beat.signals_mv, predict_leads(setup, case.beat, beat.leads)
    measured, modelled = ((mv[~used] - mv[used].mean(axis=0))[:, in_qrs(beat)] for mv in ecgs_mv)
    return float(correlation(measured.ravel(), modelled.ravel()))


def _anatomy(task: Task) -> Anatomy:
    if task.template:
        return template_anatomy(task.template)
    files = find_case_files(Path(task.folder))
    return read_anatomy(files.heart, files.torso, files.electrodes, lungs=files.lungs)


def _rows(case: Case, method: str, device: str) -> Iterator[dict[str, Any]]:
    """Yields the method's row, and then those that are set beside it."""
    prepare_method(case, METHODS[method], device=device)
    started = time.perf_counter()
    case = reconstruct_case(case, method, device=device)
    row = {"method": method, "seconds": time.perf_counter() - started} | _figures(case)
    found = case.reconstructions[-1]
    # This costs a second fit, so it is done only where nothing better is known.
    if found.fitted and case.beat.leads.unipolar and case.measured is None:
        row["left_out_r"] = left_out_correlation(case, device)
    yield row
    has_truth = case.measured is not None or case.truth is not None
    if found.fitted and has_truth and (twelve := twelve_leads_of_vest(case)) is not None:
        yield from (each | {"leads": FROM_VEST} for each in _rows(twelve, method, device))
    if found.epicardial is not None and case.measured is not None and not found.withheld:
        mapped = case.with_reconstruction(with_distance_map(case.anatomy, case.beat, found))
        yield {"method": DISTANCE_MAP} | _figures(mapped)


def wall_values(summary: Summary, wall: str, name: str) -> list[float]:
    """Returns one figure of each segment of a wall, or of "rv"; or NaN alone if none has it."""
    segments = [wall] if wall == "rv" else map(str, WALL_SEGMENTS[wall])
    values = (getattr(summary.segments[segment], name) for segment in segments)
    return [value for value in values if value is not None] or [np.nan]


def _figures(case: Case) -> dict[str, Any]:
    summary = summarise_case(case)

    def mean(wall: str, name: str) -> float:
        return float(np.mean(wall_values(summary, wall, name)))

    return {
        "ecg_r": summary.ecg_correlation,
        "flagged": summary.trust and summary.trust.flagged,
        "withheld": summary.withheld and summary.withheld.what,
        "scar_fraction": summary.scar_fraction,
        "scar_found": summary.scar_found,
        "scar_status": summary.scar_status,
        "lv_after_rv_ms": mean("lateral", "activation_ms") - mean("rv", "activation_ms"),
        **{f"{wall}_scar": mean(wall, "scar_fraction") for wall in ("anterior", "inferior")},
        **(asdict(summary.errors) if summary.errors else {}),
    }
