"""Electrode positions as a text table: a name and x, y and z in each row."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from cardio_ib_app.anatomy.model import Electrodes
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.tables import Table, read_table, split_unit
from cardio_ib_app.signals.lead_names import lead_key, listed

MAX_ELECTRODES = 1024

_MM_PER_UNIT = {
    **dict.fromkeys(["mm", "millimetres", "millimeters"], 1.0),
    **dict.fromkeys(["cm", "centimetres", "centimeters"], 10.0),
    **dict.fromkeys(["m", "metres", "meters"], 1000.0),
}
_AXIS_WORD = r"(?:pos(?:ition)?|coord(?:inate)?)?"
_AXIS = re.compile(rf"{_AXIS_WORD}([xyz]){_AXIS_WORD}({'|'.join(_MM_PER_UNIT)})?")
_NAME_HEADERS = ("name", "label", "electrode", "lead", "channel", "id", "number")
_TITLE_UNIT = re.compile(rf"(?:\b(?:units?|in)\W+|[(\[])({'|'.join(_MM_PER_UNIT)})\b")


def read_electrodes(path: str | Path, mm_per_unit: float = 1.0) -> Electrodes:
    """`mm_per_unit` applies only where the file states no unit."""
    table = read_table(Path(path))
    if len(table.lines) > MAX_ELECTRODES:
        raise InputError(
            f"{table.name} has {len(table.lines):,} rows, and at most {MAX_ELECTRODES:,} "
            "electrodes are read. Check that it is the file of electrodes."
        )
    columns, units = _axis_columns(table) if table.header else _unlabelled_axes(table)
    positions_mm = table.numbers(columns) * _scales(units, table, mm_per_unit)
    missing = ~np.isfinite(positions_mm).all(axis=1)
    if missing.any():
        raise InputError(
            f"Line {table.lines[missing.argmax()][0]} of {table.name} lacks a coordinate. Give "
            "x, y and z, or remove that electrode."
        )
    return Electrodes(_names(table, columns), positions_mm, table.name)


def _axis_columns(table: Table) -> tuple[list[int], list[str | None]]:
    axes: list[tuple[str, int, str | None]] = []
    for column, label in enumerate(table.header or ()):
        name, unit = split_unit(label.lower(), list(_MM_PER_UNIT))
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
            "cannot be told. Add a header such as name, x_mm, y_mm, z_mm."
        )
    return columns, [None] * 3


def _scales(units: list[str | None], table: Table, mm_per_unit: float) -> list[float]:
    """An axis with no unit takes the one that the rest of the file states."""
    if unknown := [unit for unit in units if unit and unit not in _MM_PER_UNIT]:
        raise InputError(f"{table.name} gives positions in '{unknown[0]}'. Use mm, cm or m.")
    stated = [unit for unit in units if unit] or _TITLE_UNIT.findall(" ".join(table.titles).lower())
    scales = {_MM_PER_UNIT[unit] for unit in stated}
    if len(scales) > 1 and None in units:
        raise InputError(
            f"{table.name} mentions both {listed(sorted(set(stated)))}. Give each axis its unit, "
            "as in x_mm."
        )
    default = scales.pop() if scales else mm_per_unit
    return [_MM_PER_UNIT[unit] if unit else default for unit in units]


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
    names = [name or str(number) for number, name in enumerate(names, 1)]
    counts = Counter(map(lead_key, names))
    if repeated := sorted({name for name in names if counts[lead_key(name)] > 1}):
        raise InputError(
            f"{table.name} has more than one electrode named {listed(repeated)}. Give each a "
            "name of its own."
        )
    return tuple(names)
