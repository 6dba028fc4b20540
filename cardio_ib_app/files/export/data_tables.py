"""Maps, time series and the ECG as CSV tables and as MATLAB variables."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import savemat

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.progress import Progress, Update
from cardio_ib_app.files.export.mesh_data import MeshData
from cardio_ib_app.files.export.results import ONSET, as_text

_REPORTS = 100


@dataclass(frozen=True, eq=False)
class Ecg:
    """A measured and a reprojected ECG, as leads × samples against the same reference."""

    leads: tuple[str, ...]
    time_ms: Array
    measured_mv: Array
    reprojected_mv: Array | None
    onset_ms: float
    """The times count from this instant of the recording's clock."""


@dataclass(frozen=True, eq=False)
class Table:
    header: list[str]
    rows: Iterable[Array]
    row_count: int

    def lines(self) -> Iterator[str]:
        """Yields the rows as text. Counts and a recording's times need more digits."""
        line = "%.10g" + "".join(",%.10g" if name == ONSET else ",%.6g" for name in self.header[1:])
        return ((line % tuple(row.tolist())).replace("nan", "NaN") for row in self.rows)


def maps_table(data: MeshData, time_ms: float) -> Table:
    count, maps = len(data.points_mm), data.at(time_ms)
    maps |= {name: np.full(count, value) for name, value in data.facts.items()}
    rows = np.column_stack([np.arange(count), data.points_mm, *maps.values()])
    names = [f"{name}_at_{time_ms:g}_ms" if name in data.series else name for name in maps]
    return Table([data.point_name, "x_mm", "y_mm", "z_mm", *names], rows, count)


def series_table(data: MeshData) -> Table:
    points = range(len(data.points_mm))
    header = ["time_ms", *(f"{name}_{point}" for name in data.series for point in points)]
    rows = (np.hstack([ms, *(at(ms) for at in data.series.values())]) for ms in data.time_ms)
    return Table(header, rows, len(data.time_ms))


def ecg_table(ecg: Ecg) -> Table:
    signals = {"measured_mv": ecg.measured_mv, "reprojected_mv": ecg.reprojected_mv}
    given = {name: values for name, values in signals.items() if values is not None}
    header = ["time_ms", *(f"{lead}_{name}" for name in given for lead in ecg.leads)]
    rows = np.vstack([ecg.time_ms, *given.values(), np.full(len(ecg.time_ms), ecg.onset_ms)]).T
    return Table([*header, ONSET], rows, len(rows))


def write_csv(table: Table, path: Path, progress: Progress) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerow(map(as_text, table.header))
        for index, line in enumerate(table.lines()):
            if index % (1 + table.row_count // _REPORTS) == 0:
                progress(Update("Writing the table", index / table.row_count))
            file.write(line + "\n")


def mesh_variables(data: MeshData, progress: Progress) -> dict[str, Any]:
    """Returns series as points × frames, and faces that count from 1, as `trisurf` takes them."""
    variables: dict[str, Any] = {"points_mm": data.points_mm}
    if not data.is_volume:
        variables["faces"] = (data.anatomy.heart.faces + 1).astype(float)
    variables |= data.maps
    for done, (name, values_at) in enumerate(data.series.items()):
        values = np.empty((len(data.points_mm), len(data.time_ms)), np.float32, order="F")
        for frame, time_ms in enumerate(data.time_ms):
            share = (done + frame / len(data.time_ms)) / len(data.series)
            progress(Update("Writing the variables", share))
            values[:, frame] = values_at(time_ms)
        variables |= {"time_ms": data.time_ms[None], name: values}
    return variables


def ecg_variables(ecg: Ecg) -> dict[str, Any]:
    variables = {
        "leads": np.array(ecg.leads, object),
        "ecg_time_ms": ecg.time_ms[None],
        "measured_mv": ecg.measured_mv,
        "reprojected_mv": ecg.reprojected_mv,
    }
    return {name: values for name, values in variables.items() if values is not None}


def write_mat(variables: dict[str, Any], path: Path) -> None:
    with path.open("wb") as file:
        savemat(file, variables, oned_as="column")
