"""Ready-made transfer matrices: MATLAB, NumPy and text."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from cardio_ib_app.anatomy.model import TRANSFER_KINDS, GivenTransfer
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError, require_file
from cardio_ib_app.files.anatomy.electrodes import MAX_ELECTRODES
from cardio_ib_app.files.atomic import replacing
from cardio_ib_app.files.matlab import read_matlab, walk_variables
from cardio_ib_app.files.numpy_files import read_numpy
from cardio_ib_app.files.tables import TABLE_SUFFIXES, read_table
from cardio_ib_app.signals.lead_names import lead_key, listed

TRANSFER_SUFFIXES = (".mat", ".npy", ".npz", *TABLE_SUFFIXES)
WRITTEN_SUFFIXES = (".npz", ".mat", ".csv")

_KIND_KEY = "cardio_ib_transfer_kind"
_MATRIX_NAME = re.compile(r"transfer|forward|lead_?field|(^|\.)[ah]$", re.IGNORECASE)
_LEAD_KEYS = ("leads", "lead_names", "labels", "names")


@dataclass(frozen=True, eq=False)
class _Contents:
    matrices: dict[str, Array]
    names: list[str]
    kind: str | None


def read_transfer(
    path: Path, vertex_counts: tuple[int, ...], kind: str | None = None
) -> tuple[GivenTransfer, bool]:
    """Reads a matrix for a heart of one of these sizes, and returns whether it names its leads."""
    stated = _read(path)
    matrix = _only_matrix(stated.matrices, vertex_counts, path.name)
    matrix = _oriented(matrix, vertex_counts, path.name)
    if not (np.abs(matrix) < 1e30).all() or not matrix.any():
        fault = "values that are not numbers" if matrix.any() else "only zeros"
        raise InputError(f"The matrix in {path.name} has {fault}. Export it again.")
    kind = _checked_kind(kind, stated.kind, path.name)
    is_named = len(stated.names) == len(matrix)
    names = stated.names if is_named else [str(row + 1) for row in range(len(matrix))]
    if len(set(map(lead_key, names))) < len(names):
        raise InputError(f"{path.name} gives two leads the same name. Give each a name of its own.")
    return GivenTransfer(kind, np.ascontiguousarray(matrix, np.float32), tuple(names)), is_named


def transfer_vertex_count(path: Path) -> int:
    """Returns the longer side of a file's largest matrix, for when there is no heart to go by."""
    shapes = [matrix.shape for matrix in _read(path).matrices.values()]
    return int(max(max(shapes, key=np.prod, default=(0,))))


def save_transfer(transfer: GivenTransfer, path: Path) -> None:
    suffix = check_written_suffix(path)
    with replacing(path) as scratch:
        if suffix == ".csv":
            _write_text(transfer, scratch)
            return
        variables: dict[str, Any] = {"transfer": transfer.matrix, _KIND_KEY: transfer.kind}
        with scratch.open("wb") as file:
            if suffix == ".npz":
                np.savez(file, leads=np.array(transfer.leads), **variables)
            else:
                from scipy.io import savemat

                savemat(file, {"leads": np.array(transfer.leads, object), **variables})


def check_written_suffix(path: Path) -> str:
    if path.suffix.lower() not in WRITTEN_SUFFIXES:
        raise InputError(
            f"A transfer matrix cannot be saved as {path.name}. End the name with "
            f"{', '.join(WRITTEN_SUFFIXES)}."
        )
    return path.suffix.lower()


def _write_text(transfer: GivenTransfer, path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        file.write(f"# {_KIND_KEY}: {transfer.kind}; {len(transfer.leads)} leads\n")
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["lead", *(f"vertex_{n}" for n in range(transfer.matrix.shape[1]))])
        for name, row in zip(transfer.leads, transfer.matrix, strict=True):
            # No exponents: a file cut within its last number would lose one unnoticed.
            writer.writerow([name, *(f"{value:.13f}" for value in row.tolist())])


def _read(path: Path) -> _Contents:
    suffix = path.suffix.lower()
    require_file(path)
    if suffix not in TRANSFER_SUFFIXES:
        raise InputError(
            f"{path.name} is not a transfer matrix that can be read. Save it as "
            f"{', '.join(TRANSFER_SUFFIXES)}."
        )
    if suffix in TABLE_SUFFIXES:
        return _read_text(path)
    variables = dict(walk_variables(read_matlab(path))) if suffix == ".mat" else read_numpy(path)
    arrays = {
        name: value.toarray() if sparse.issparse(value) else value
        for name, value in variables.items()
        if sparse.issparse(value) or isinstance(value, np.ndarray)
    }
    names = [variables[name] for name in variables if name.rpartition(".")[2] in _LEAD_KEYS]
    return _Contents(
        {name: a for name, a in arrays.items() if a.ndim == 2 and a.dtype.kind in "iuf"},
        [str(name).strip() for name in np.ravel(np.array(names[0], object))] if names else [],
        str(variables[_KIND_KEY]) if _KIND_KEY in variables else None,
    )


def _read_text(path: Path) -> _Contents:
    table = read_table(path, numbered_header=True)
    words = table.text_columns()
    if table.header and table.header[0].lower() in ("", "lead", "name", "vertex", "node"):
        words = sorted({0, *words})
    columns = [column for column in range(table.width) if column not in words]
    rows_are_leads = words and (table.header or ("",))[words[0]].lower() not in ("vertex", "node")
    header_names = [table.header[column] for column in columns] if table.header else []
    mark = re.search(rf"{_KIND_KEY}: (\w+)\W+(\d+) leads", " ".join(table.titles))
    if mark and int(mark[2]) != len(table.lines):
        raise InputError(
            f"{path.name} announces {mark[2]} leads, but has {len(table.lines)}. It may have been "
            "cut short; export it again."
        )
    names = table.texts(words[0]) if rows_are_leads else []
    # pandas numbers its rows from 0, and these are no names.
    names = header_names if not names or names[0] == "0" else names
    return _Contents({path.stem: table.numbers(columns)}, names, mark[1] if mark else None)


def _only_matrix(matrices: dict[str, Array], vertex_counts: tuple[int, ...], name: str) -> Array:
    sizes = {key: matrix.shape for key, matrix in matrices.items()}
    fitting = [key for key, shape in sizes.items() if set(shape) & set(vertex_counts)]
    shapes = [f"{key} ({rows} × {columns})" for key, (rows, columns) in sizes.items()]
    if not fitting:
        raise InputError(
            f"{name} holds {listed(shapes) or 'no matrix'}, but the heart has {vertex_counts[0]} "
            "vertices. Give the heart that the matrix was made for, with a column per vertex."
        )
    named = [key for key in fitting if key == "transfer"]
    named = named or [key for key in fitting if _MATRIX_NAME.search(key)]
    if len(fitting) > 1 and len(named) != 1:
        raise InputError(
            f"{name} holds {listed(shapes)}, and more than one fits the heart. Name the right one "
            "`transfer`, or save it alone."
        )
    return matrices[(named or fitting)[0]]


def _oriented(matrix: Array, vertex_counts: tuple[int, ...], name: str) -> Array:
    """Returns the matrix as leads × vertices. A square one is taken to be so already."""
    matrix = matrix if matrix.shape[1] in vertex_counts else matrix.T
    if not 1 < len(matrix) <= MAX_ELECTRODES:
        raise InputError(
            f"The matrix in {name} has {len(matrix):,} leads. Give 2 to {MAX_ELECTRODES:,}: the "
            "rows of the torso's vertices that carry electrodes."
        )
    return matrix


def _checked_kind(given: str | None, stated: str | None, name: str) -> str:
    kind = given.lower() if given else stated
    if kind not in TRANSFER_KINDS or kind is None:
        fault = f"There is no transfer kind '{kind}'." if kind else f"{name} does not say its kind."
        raise InputError(
            f"{fault} Say whether the matrix takes transmembrane potentials or those on the "
            "epicardium (--transfer-kind tmp or potentials).",
            "transfer-kind",
            TRANSFER_KINDS,
        )
    if stated not in (None, kind):
        raise InputError(
            f"{name} says that it is for {stated}, not {kind}. Give no kind (--transfer-kind).",
            "transfer-kind",
            TRANSFER_KINDS,
        )
    return kind
