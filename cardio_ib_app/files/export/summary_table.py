"""The summary.csv of a folder of results, to which every run into that folder adds its rows."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cardio_ib_app.core.errors import InputError, require_file
from cardio_ib_app.files.atomic import check_writable
from cardio_ib_app.files.export.results import write_table

_NAME = "summary.csv"
Row = dict[str, Any]


def read_summaries(folder: Path) -> list[dict[str, str]]:
    """Reads the rows, as they were before being guarded for spreadsheets."""
    path = folder / _NAME
    require_file(path)
    problem = f"{path} is not the summary of a batch. Choose a folder that a batch wrote."
    try:
        with path.open(newline="", encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file, restval=""))
    except (OSError, UnicodeError, csv.Error) as error:
        raise InputError(problem) from error
    if not rows or not {"ecg", "status", "folder"} <= rows[0].keys():
        raise InputError(problem)
    return [
        {key: re.sub(r"^'(?=[=+\-@])", "", text) for key, text in row.items() if key}
        for row in rows
    ]


def earlier_rows(folder: Path, overwrite: bool) -> list[dict[str, str]]:
    """Reads the rows that a run will add to. A table that is not a batch's is refused."""
    check_writable(folder / _NAME)
    if not (folder / _NAME).exists():
        return []
    try:
        return read_summaries(folder)
    except InputError:
        if overwrite:
            return []
        raise InputError(
            f"{folder / _NAME} already exists, and is not a comma-separated table of earlier "
            "results, so it was kept. Choose another folder. To replace it, give --overwrite."
        ) from None


def add_rows(folder: Path, rows: Sequence[Row], overwrite: bool) -> None:
    """Puts one run's rows last, in place of any that they outdate. The caller holds the lock.

    A result's row outdates that of the same folder. Any row outdates an earlier failure of the same
    file. A failure outdates no result, because that result is still there.
    """
    earlier = earlier_rows(folder, overwrite)
    folders, files = {row["folder"] for row in rows}, {row["ecg"] for row in rows}
    kept = [
        row
        for row in earlier
        if (row["folder"] not in folders if row["folder"] else row["ecg"] not in files)
    ]
    # Columns that a user has added stay with their result.
    notes = {row["folder"]: row for row in earlier if row["folder"]}
    table = [*kept, *(notes.get(row["folder"], {}) | row for row in rows)]
    columns = dict.fromkeys([*rows[0], *(earlier[0] if earlier else ())])
    write_table([columns | row for row in table], folder / _NAME)
