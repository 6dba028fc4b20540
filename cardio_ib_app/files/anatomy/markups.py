"""Named points as 3D Slicer saves them: `.mrk.json`, `.fcsv`, and tables of l, p, s or r, a, s."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cardio_ib_app.anatomy.geometry.spaces import LPS, RAS, in_space
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.identifiers import Identifiers, redacted
from cardio_ib_app.core.privacy import Privacy
from cardio_ib_app.files.damage import explained
from cardio_ib_app.files.limits import check_file_size
from cardio_ib_app.files.lines import lines_of, split_cells
from cardio_ib_app.files.tables import SUMMARY_LABEL, Table, read_table, split_unit
from cardio_ib_app.files.text import read_text
from cardio_ib_app.files.units import MM_PER_UNIT

MARKUP_SUFFIXES = (".json", ".fcsv")

_MAX_MB = 5
_SPACES = {"RAS": RAS, "0": RAS, "LPS": LPS, "1": LPS}
_FCSV_COLUMNS = "id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID"
_SLICER_3_COLUMNS = "label,x,y,z,sel,vis"
_SETTING = re.compile(r'\W*#\s*([\w ]+?)\s*=\s*(.*?)[\s,;"]*')
_STATUS_APART = re.compile(r"\n(,\d,\d)$", re.MULTILINE)
"""Some files from Slicer 5 have a carriage return before the last two cells of each row."""
_NUMBERED_LABEL = re.compile(r"(.+)-\d+")
_DEFAULT_LIST = re.compile(r"F_\d+|MarkupsFiducial(_\d+)?")
_NOT_PLACED = ("undefined", "preview", "missing")
_UNPLACED = np.full(3, np.nan)


@dataclass(frozen=True, eq=False)
class Markups:
    """The points of a file that have been placed."""

    names: tuple[str, ...]
    """A name is empty if the point has no label, or only the one that Slicer gave it."""
    positions_mm: Array
    space: str | None
    """This is "LPS" or "RAS", if the file states it."""
    numbers: tuple[int, ...]
    """Each point's place in the file counts from 1, and includes those that were not placed."""
    unplaced: tuple[str, ...]
    """These are the names, or else the numbers, of the points that are undefined or skipped."""


class _Point(NamedTuple):
    label: str
    position_mm: Array
    description: str


def read_markups(path: Path, mm_per_unit: float = 1.0) -> Markups:
    """Reads the points of a file. `mm_per_unit` applies only where the file states no unit."""
    check_file_size(path, _MAX_MB, "lists of points", "Check that it is the file of points")
    if path.suffix.lower() == ".json":
        return _read_json(path, mm_per_unit)
    if path.suffix.lower() == ".fcsv":
        return _read_fcsv(path, mm_per_unit)
    if markups := table_markups(read_table(path), mm_per_unit):
        return markups
    raise InputError(
        f"{path.name} has no columns named l, p and s, or r, a and s. Export the points from "
        "3D Slicer as a table, or save them as .mrk.json."
    )


def table_markups(table: Table, mm_per_unit: float = 1.0) -> Markups | None:
    """Returns the points of a table whose columns name their space, or None for any other."""
    headings = [split_unit(cell.lower(), list(MM_PER_UNIT)) for cell in table.header or ()]
    columns = {name: column for column, (name, _) in enumerate(headings)}
    space = next((space for space in (LPS, RAS) if set(space.lower()) <= set(columns)), None)
    if space is None:
        return None

    def texts(*names: str) -> list[str]:
        found = [table.texts(columns[name]) for name in names if name in columns]
        return found[0] if found else [""] * len(table.lines)

    axes = [columns[letter] for letter in space.lower()]
    unit = next(filter(None, (headings[axis][1] for axis in axes)), None)
    scales = [_scale(headings[axis][1] or unit, mm_per_unit, table.name) for axis in axes]
    points = []
    rows = table.lines, texts("label", "name"), table.numbers(axes) * scales, texts("description")
    for (number, _), label, mm, description, defined in zip(*rows, texts("defined"), strict=True):
        is_placed = not re.fullmatch(r"0([.,]0*)?|false|no", defined, re.IGNORECASE)
        place = f"Line {number} of {table.name}"
        points.append(_Point(label, _position(mm, place) if is_placed else _UNPLACED, description))
    return _markups(points, space, table.name, table.titles)


def _read_json(path: Path, mm_per_unit: float) -> Markups:
    with explained(f"{path.name} is cut short, or is not 3D Slicer's markups", name=path.name):
        lists = [dict(markup) for markup in json.loads(read_text(path))["markups"]]
        # Lines, planes and boxes that are saved beside lists of points only measure something.
        lists = [markup for markup in lists if markup.get("type") == "Fiducial"] or lists
        spaces = [_space(markup.get("coordinateSystem", LPS), path.name) for markup in lists]
        points: list[_Point] = []
        for markup, space in zip(lists, spaces, strict=True):
            unit = markup.get("coordinateUnits")
            scale = _scale(unit[0] if isinstance(unit, list) else unit, mm_per_unit, path.name)
            for point in map(dict, markup.get("controlPoints", [])):
                position_mm = _UNPLACED
                if str(point.get("positionStatus")).strip().lower() not in _NOT_PLACED:
                    place = f"Point {len(points) + 1} of {path.name}"
                    position_mm = scale * _position(point.get("position", ()), place)
                label, description = (str(point.get(key) or "") for key in ("label", "description"))
                points.append(_Point(label, in_space(position_mm, space, spaces[0]), description))
        titles = [str(markup.get("name", "")) for markup in lists]
    return _markups(points, next(iter(spaces), None), path.name, titles)


def _read_fcsv(path: Path, mm_per_unit: float) -> Markups:
    lines = lines_of(_STATUS_APART.sub(r"\1", read_text(path)), path.name)
    found = filter(None, (_SETTING.fullmatch(line) for _, line in lines))
    settings = {setting[1].lower(): setting[2] for setting in found}
    rows = [(number, line) for number, line in lines if not line.lstrip(' "').startswith("#")]
    separator = max("\t;,", key=lambda mark: rows[0][1].count(mark) if rows else 0)
    while len(rows) > 1 and SUMMARY_LABEL.fullmatch(split_cells(rows[-1][1], separator)[0]):
        rows.pop()
    first_width = len(split_cells(rows[0][1], separator)) if rows else 0
    header = settings.get("columns", _SLICER_3_COLUMNS if first_width <= 6 else _FCSV_COLUMNS)
    columns = re.findall(r"\w+", header.lower())
    # The last row of a file that was cut short has fewer cells than the others, or than its header.
    widths = [len(split_cells(line, separator)) for _, line in rows[:-1]]
    whole_width = min(widths, default=len(columns) if "columns" in settings else 0)
    points = []
    for number, line in rows:
        cells, place = split_cells(line, separator), f"Line {number} of {path.name}"
        row = dict(zip(columns, cells, strict=False))
        is_cut = number == rows[-1][0] and len(cells) < whole_width
        if is_cut or not {"x", "y", "z", "label"} <= set(row):
            raise InputError(
                f"{place} lacks some of a point's columns. Save the file again from 3D Slicer."
            )
        # Slicer 5 adds a status that the header does not name. It is 2 for a placed point.
        is_placed = cells[len(columns) :][:1] not in (["0"], ["1"], ["3"])
        numbers = [row[axis].replace(",", ".") for axis in "xyz"]
        position = _position(numbers, place) if is_placed and any(numbers) else _UNPLACED
        points.append(_Point(row["label"], mm_per_unit * position, row.get("desc", "")))
    # Slicer 3, whose rows begin with the label, had no space but RAS.
    stated = settings.get("coordinatesystem", RAS if columns[:1] == ["label"] else None)
    space = None if stated is None else _space(stated, path.name)
    return _markups(points, space, path.name, [settings.get("name", "")])


def _space(stated: object, name: str) -> str:
    if (space := _SPACES.get(str(stated).upper())) is None:
        raise InputError(
            f"The coordinate system of {name} is neither LPS nor RAS. Save the points in one of "
            "those, and not as voxel indices."
        )
    return space


def _scale(unit: str | None, default: float, name: str) -> float:
    if unit and unit.lower() not in MM_PER_UNIT:
        raise InputError(f"{name} gives positions in an unknown unit. Use mm, cm, m or um.")
    return MM_PER_UNIT[unit.lower()] if unit else default


def _position(values: Any, place: str) -> Array:
    problem, advice = f"{place} lacks a coordinate", "Give it three numbers, or remove that point"
    with explained(problem, advice):
        return np.asarray_chkfinite(values, float).reshape(3)


def _markups(points: list[_Point], space: str | None, name: str, titles: Sequence[str]) -> Markups:
    placed = [at for at, point in enumerate(points) if np.isfinite(point.position_mm).all()]
    if not placed:
        raise InputError(f"{name} has no point that is placed. Place them, and save it again.")
    names = _names(points, name, titles)
    unplaced = sorted(set(range(len(points))) - set(placed))
    return Markups(
        tuple(names[at] for at in placed),
        np.array([points[at].position_mm for at in placed]),
        space,
        tuple(at + 1 for at in placed),
        tuple(names[at] or str(at + 1) for at in unplaced),
    )


def _names(points: list[_Point], file_name: str, titles: Sequence[str]) -> list[str]:
    """Returns the labels that the user gave, without what the file's other text says of a patient.

    Slicer labels a point with its list's name and a number. That name is F, or often the patient's.
    """
    labels = [point.label.strip() for point in points]
    lists = [found[1] if (found := _NUMBERED_LABEL.fullmatch(label)) else "" for label in labels]
    named = {name for name in set(lists) if name and not _DEFAULT_LIST.fullmatch(name)}
    # A short name is meant, as in V-1, and so are several plain ones, which are a vest's strips.
    meant = {"", *(name for name in named if len(name) < 3 and name != "F")}
    meant |= {name for name in named if len(named) > 1 and redacted(name) == name}
    labels = [label if name in meant else "" for label, name in zip(labels, lists, strict=True)]
    # A description that repeats its own label does not make that label private.
    descriptions = [
        re.sub(re.escape(point.label), " ", point.description, flags=re.IGNORECASE)
        if point.label
        else point.description
        for point in points
    ]
    identifiers = Identifiers.of([*titles, *descriptions])
    return Privacy(file_name, file_name, identifiers, identifiers).labels(labels)
