"""Many recordings to a folder of results."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from cardio_ib_app.analysis.summary import Summary
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.atomic import check_writable
from cardio_ib_app.files.case_file import open_case, save_case
from cardio_ib_app.files.results import write_maps, write_summary, write_table
from cardio_ib_app.workflows.cases import summarise_case

_FIGURES = ("method", "ecg_correlation", "total_activation_ms", "scar_fraction", "scar_found")


@dataclass(frozen=True)
class Outcome:
    ecg: Path
    folder: Path
    summary: Summary | None = None
    error: str | None = None


def write_results(case: Case, folder: Path) -> Summary:
    """Writes case.cib, maps.vtp and summary.json for the case's latest result."""
    summary = summarise_case(case)
    assert case.result is not None
    save_case(case, folder / "case.cib")
    write_maps(case.anatomy, case.result, folder / "maps.vtp")
    write_summary(summary, folder / "summary.json")
    return summary


def run_batch(ecgs: Sequence[Path], solve: Callable[[Path], Case], out: Path) -> Iterator[Outcome]:
    """Each ECG in turn. One that fails gets its row in summary.csv, and the rest go on."""
    check_writable(out / "summary.csv")
    rows = []
    for ecg, name in zip(ecgs, _folder_names(ecgs), strict=True):
        try:
            outcome = Outcome(ecg, out / name, summary=write_results(solve(ecg), out / name))
        except InputError as error:
            outcome = Outcome(ecg, out / name, error=str(error))
        rows.append(_row(outcome))
        write_table(rows, out / "summary.csv")
        yield outcome


def with_truth(case: Case, path: Path) -> Case:
    """The case with the truth of a simulated one on the same heart."""
    known = open_case(path)
    if known.truth is None:
        raise InputError(f"{path.name} holds no truth. Give a case.cib that `simulate` wrote.")
    ours, theirs = case.anatomy.grid.positions_mm, known.anatomy.grid.positions_mm
    if ours.shape != theirs.shape or not np.allclose(ours, theirs, atol=0.5):
        raise InputError(
            f"{path.name} is of another heart, that of '{known.anatomy.name}'. Use that anatomy."
        )
    truth_ms = known.truth.time_ms
    if case.beat.qrs_onset_ms < truth_ms[0] or case.beat.qrs_end_ms > truth_ms[-1]:
        raise InputError(
            f"{path.name} covers {truth_ms[0]:.0f} to {truth_ms[-1]:.0f} ms, but the QRS of "
            f"{case.recording.name} starts at {case.beat.qrs_onset_ms:.0f} ms. Give its own truth."
        )
    return replace(case, truth=known.truth)


def _folder_names(ecgs: Sequence[Path]) -> list[str]:
    """Each file's stem, numbered where two would share a folder."""
    names: dict[str, str] = {}
    for ecg in ecgs:
        name, copy = ecg.stem, 1
        while name.casefold() in names:
            copy += 1
            name = f"{ecg.stem}-{copy}"
        names[name.casefold()] = name
    return list(names.values())


def _row(outcome: Outcome) -> dict[str, Any]:
    summary = outcome.summary
    origin_mm = (summary and summary.origin_mm) or (None, None, None)
    return {
        "ecg": str(outcome.ecg),
        "status": "ok" if summary else "failed",
        "folder": outcome.folder.name if summary else None,
        **{figure: getattr(summary, figure, None) for figure in _FIGURES},
        **{f"origin_{axis}_mm": value for axis, value in zip("xyz", origin_mm, strict=True)},
        "message": " ".join(summary.warnings) if summary else outcome.error,
    }
