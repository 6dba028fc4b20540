"""Electrodes, as coordinates or as the torso's vertex numbers."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cardio_ib_app.anatomy.model import Electrodes
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.anatomy.markups import (
    MARKUP_SUFFIXES,
    Markups,
    read_markups,
    table_markups,
)
from cardio_ib_app.files.anatomy.matlab import matlab_electrodes
from cardio_ib_app.files.anatomy.text import read_points
from cardio_ib_app.files.tables import TABLE_SUFFIXES, Table, read_table, split_unit
from cardio_ib_app.files.units import MM_PER_UNIT
from cardio_ib_app.signals.lead_names import STANDARD_ELECTRODES, aha_names, lead_key, listed

ELECTRODE_SUFFIXES = (*TABLE_SUFFIXES, *MARKUP_SUFFIXES, ".pts", ".mat")
MAX_ELECTRODES = 1024

_AXIS_WORD = r"(?:pos(?:ition)?|coord(?:inate)?)?"
_AXIS = re.compile(rf"{_AXIS_WORD}([xyz]){_AXIS_WORD}({'|'.join(MM_PER_UNIT)})?")
_NAME_HEADERS = ("name", "label", "electrode", "lead", "channel", "id", "number")
_VERTEX_HEADER = re.compile(r"vert|node|point|ind(ex|ices)|idx", re.IGNORECASE)
_TITLE_UNIT = re.compile(rf"(?:\b(?:units?|in)\W+|[(\[])({'|'.join(MM_PER_UNIT)})\b")


@dataclass(frozen=True, eq=False)
class ElectrodeFile(Electrodes):
    """Electrodes in their file's own frame."""

    space: str | None = None
    """This is "LPS" or "RAS", if the file states it."""
    unplaced: tuple[str, ...] = ()
    """The file names these electrodes, but marks them as not placed."""


def read_electrodes(
    path: str | Path,
    mm_per_unit: float = 1.0,
    torso_mm: Array | None = None,
    index_base: int | None = None,
) -> ElectrodeFile:
    """Reads electrodes. `mm_per_unit` applies only where the file states no unit.

    Vertex numbers refer to the points `torso_mm`, counting from `index_base` if it is given.
    """
    path = Path(path)
    if path.suffix.lower() in MARKUP_SUFFIXES:
        return _from_markups(read_markups(path, mm_per_unit), path.name)
    if path.suffix.lower() == ".pts":
        return _from_array(read_points(path) * mm_per_unit, path.name)
    if path.suffix.lower() == ".mat":
        values, names = matlab_electrodes(path)
        if values.ndim == 2:
            return _from_array(values * mm_per_unit, path.name, names)
        base = int(values.min() > 0) if index_base is None else index_base
        return _from_array(_at_vertices(values, torso_mm, base, path.name), path.name, names)
    table = read_table(path).without_summary()
    _check_count(len(table.lines), table.name)
    if markups := table_markups(table, mm_per_unit):
        return _from_markups(markups, table.name)
    if (column := _vertex_column(table)) is not None:
        numbers = table.numbers([column])[:, 0]
        positions_mm = _at_vertices(numbers, torso_mm, index_base, table.name)
        return ElectrodeFile(_names(table, [column]), positions_mm, table.name)
    columns, units = _axis_columns(table) if table.header else _unlabelled_axes(table)
    positions_mm = table.numbers(columns) * _mm_per_axis_unit(units, table, mm_per_unit)
    _check_positions(positions_mm, table.name, lambda row: f"Line {table.lines[row][0]}")
    return ElectrodeFile(_names(table, columns), positions_mm, table.name)


def _check_count(count: int, name: str) -> None:
    if count > MAX_ELECTRODES:
        raise InputError(
            f"{name} has {count:,} rows, and at most {MAX_ELECTRODES:,} electrodes are read. "
            "Check that it is the file of electrodes."
        )


def _check_positions(positions_mm: Array, name: str, place: Callable[[int], str]) -> None:
    if (missing := ~np.isfinite(positions_mm).all(axis=1)).any():
        raise InputError(
            f"{place(int(missing.argmax()))} of {name} lacks a coordinate. Give x, y and z, or "
            "remove that electrode."
        )


def _from_array(positions_mm: Array, name: str, names: Sequence[str] = ()) -> ElectrodeFile:
    _check_count(len(positions_mm), name)
    _check_positions(positions_mm, name, lambda row: f"Electrode {row + 1}")
    names = _distinct_names(names or [""] * len(positions_mm), name)
    return ElectrodeFile(names, positions_mm, name)


def _from_markups(markups: Markups, name: str) -> ElectrodeFile:
    # A skipped point keeps its number, so that those after it still match their leads.
    names = [own or str(number) for own, number in zip(markups.names, markups.numbers, strict=True)]
    electrodes = _from_array(markups.positions_mm, name, names)
    return replace(electrodes, space=markups.space, unplaced=markups.unplaced)


def _vertex_column(table: Table) -> int | None:
    """Returns the column of vertex numbers, if the table has no room for x, y and z."""
    words = table.text_columns()
    numeric = [column for column in range(table.width) if column not in words]
    headed = [c for c in numeric if table.header and _VERTEX_HEADER.search(table.header[c])]
    if len(numeric) > 2:
        return None
    # A first row that lacks its number looks like a header, and the header like a title.
    if table.header and not headed and _VERTEX_HEADER.search(" ".join(table.titles[-1:])):
        raise InputError(
            f"The row '{' '.join(table.header)}' of {table.name} has no vertex number. Give it "
            "one, or if it is the header, name the column vertex."
        )
    # Of two unheaded columns, the first names the electrodes.
    return next(iter(headed or ([] if table.header and len(numeric) == 2 else numeric[-1:])), None)


def _at_vertices(numbers: Array, torso_mm: Array | None, base: int | None, name: str) -> Array:
    if not (np.isfinite(numbers).all() and (numbers == numbers.round()).all()):
        raise InputError(
            f"{name} holds neither x, y and z nor a whole vertex number for every electrode. "
            "Give one or the other."
        )
    if torso_mm is None:
        raise InputError(f"{name} lists vertex numbers. Give the torso that they refer to.")
    low, high, count = int(numbers.min()), int(numbers.max()), len(torso_mm)
    bases = [first for first in (0, 1) if base in (None, first) and first <= low]
    bases = [first for first in bases if high < count + first]
    if not bases:
        counting = "" if base is None else f", counting from {base}"
        raise InputError(
            f"{name} lists vertices {low} to {high}, but the torso has {count}{counting}. Give "
            "the torso that they refer to."
        )
    if len(bases) > 1:
        raise InputError(
            f"{name} lists the torso's vertices {low} to {high}, which may count from 0 (Python, "
            "ParaView) or from 1 (MATLAB, map3d). Say which (--index-base).",
            "index-base",
            ("0", "1"),
        )
    return np.asarray(torso_mm[numbers.astype(int) - bases[0]])


def _axis_columns(table: Table) -> tuple[list[int], list[str | None]]:
    axes: list[tuple[str, int, str | None]] = []
    for column, label in enumerate(table.header or ()):
        name, unit = split_unit(label.lower(), list(MM_PER_UNIT))
        if found := _AXIS.fullmatch(re.sub(r"[\W_]", "", name)):
            axes.append((found[1], column, unit or found[2]))
    axes.sort()
    if [axis for axis, _, _ in axes] != ["x", "y", "z"]:
        raise InputError(
            f"{table.name} has the columns {listed(table.header or ())}, but needs one each "
            "named x, y and z. Head them name, x_mm, y_mm and z_mm."
        )
    return [column for _, column, _ in axes], [unit for _, _, unit in axes]


def _unlabelled_axes(table: Table) -> tuple[list[int], list[str | None]]:
    words = table.text_columns()
    columns = [column for column in range(table.width) if column not in words]
    if len(columns) == 4:
        # Electrodes named by number: the one column of whole numbers that rise.
        values = table.numbers(columns)
        counts = (values == values.round()).all(axis=0) & (np.diff(values, axis=0) > 0).all(axis=0)
        if counts.sum() > 1:
            counts &= (np.diff(values, axis=0) == 1).all(axis=0)
        if counts.sum() == 1:
            del columns[counts.argmax()]
    if len(columns) != 3:
        raise InputError(
            f"{table.name} has {len(columns)} columns of numbers and no header, so x, y and z "
            "cannot be found. Add a header such as name, x_mm, y_mm, z_mm."
        )
    return columns, [None] * 3


def _mm_per_axis_unit(units: list[str | None], table: Table, mm_per_unit: float) -> list[float]:
    """Returns each axis's scale. One with no unit takes that of the rest of the file."""
    if unknown := [unit for unit in units if unit and unit not in MM_PER_UNIT]:
        raise InputError(f"{table.name} gives positions in '{unknown[0]}'. Use mm, cm, m or um.")
    stated = [unit for unit in units if unit] or _TITLE_UNIT.findall(" ".join(table.titles).lower())
    scales = {MM_PER_UNIT[unit] for unit in stated}
    if len(scales) > 1 and None in units:
        raise InputError(
            f"{table.name} mentions both {listed(sorted(set(stated)))}. Give each axis its unit, "
            "as in x_mm."
        )
    default = scales.pop() if scales else mm_per_unit
    return [MM_PER_UNIT[unit] if unit else default for unit in units]


def _names(table: Table, axes: list[int]) -> tuple[str, ...]:
    others = [column for column in range(table.width) if column not in axes]
    header = table.header or ("",) * table.width
    headed = [
        column
        for word in _NAME_HEADERS
        for column in others
        if re.search(rf"(?<![a-z]){word}|{word}s?$", header[column].lower())
    ]
    candidates = headed or table.text_columns() or ([] if table.header else others)
    names = table.texts(candidates[0]) if candidates else [""] * len(table.lines)
    return _distinct_names(names, table.name)


def _distinct_names(given: Sequence[str], file_name: str) -> tuple[str, ...]:
    names = [name or str(number) for number, name in enumerate(given, 1)]
    counts = Counter(map(lead_key, names))
    if repeated := sorted({name for name in names if counts[lead_key(name)] > 1}):
        raise InputError(
            f"{file_name} has more than one electrode named {listed(repeated)}. Give each a "
            "name of its own."
        )
    # Only a whole set of IEC names is a standard ECG's electrodes; C1 alone may be a vest's.
    standard = aha_names(names)
    is_whole = set(map(lead_key, STANDARD_ELECTRODES)) <= set(map(lead_key, standard))
    return standard if is_whole else tuple(names)
