"""The summary.csv of a folder of results, to which every run into that folder adds its rows."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cardio_ib_app.analysis.summary import (
    DYSSYNCHRONY_COLUMNS,
    ORIGIN_COLUMNS,
    STATUS_COLUMNS,
    Summary,
)
from cardio_ib_app.core.errors import InputError, require_file
from cardio_ib_app.files.atomic import check_writable
from cardio_ib_app.files.export.results import as_text, write_table

_NAME = "summary.csv"
_FIGURES = (
    "method",
    "ecg_correlation",
    "total_activation_ms",
    "scar_fraction",
    "scar_found",
    "qrs_ms",
)
_ERRORS = ("origin_error_mm", "at_r_healthy", "at_error_ms", "dice")
Row = dict[str, Any]


def summary_row(ecg: Path, folder: Path | None, summary: Summary | None, error: str | None) -> Row:
    """Returns the columns of a result, or those of an ECG that failed, which are mostly empty."""
    origin_mm = (summary and summary.origin_mm) or (None, None, None)
    return {
        "ecg": str(ecg),
        "status": "ok" if summary else "failed",
        "folder": folder and folder.name,
        "trust": summary.trust.verdict if summary and summary.trust else None,
        **{figure: getattr(summary, figure, None) for figure in _FIGURES},
        **(summary.origin_columns() if summary else dict.fromkeys(ORIGIN_COLUMNS)),
        "origin_segment": summary and summary.origin_segment,
        **{f"origin_{axis}_mm": value for axis, value in zip("xyz", origin_mm, strict=True)},
        **{name: getattr(summary and summary.errors, name, None) for name in _ERRORS},
        **(summary.status_columns() if summary else dict.fromkeys(STATUS_COLUMNS)),
        **(summary.dyssynchrony_columns() if summary else dict.fromkeys(DYSSYNCHRONY_COLUMNS)),
        "message": " ".join(summary.warnings) if summary else error,
    }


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
            "results, so it was kept. Choose another folder (--overwrite replaces it)."
        ) from None


def append_rows(folder: Path, rows: Sequence[Row]) -> bool:
    """Adds rows without reading the others, and returns whether the table could take them so.

    Rows that they outdate stay until `add_rows` is called. The caller holds the lock.
    """
    try:
        with (folder / _NAME).open("r+b") as file:
            columns = next(csv.reader([file.readline().decode("utf-8-sig")]), [])
            file.seek(-1, io.SEEK_END)
            if file.read() != b"\n" or not rows[0].keys() <= set(columns):
                return False
            text = io.StringIO()
            csv.writer(text).writerows([as_text(row.get(key)) for key in columns] for row in rows)
            file.write(text.getvalue().encode())
    except (OSError, UnicodeError, csv.Error):
        return False
    return True


def add_rows(folder: Path, rows: Sequence[Row], overwrite: bool) -> None:
    """Puts one run's rows last, in place of any that they outdate. The caller holds the lock.

    A result's row outdates that of the same folder. Any row outdates an earlier failure of the same
    file. A failure outdates no result, because that result is still there.
    """
    earlier = earlier_rows(folder, overwrite)
    folders, files = {row["folder"] for row in rows}, {row["ecg"] for row in rows}
    # A folder has several rows after `append_rows`. Columns that a user has added stay with it.
    results: dict[str, Row] = {}
    added = [key for key in (earlier[0] if earlier else ()) if key not in rows[0]]
    for row in earlier:
        if row["folder"]:
            before = results.get(row["folder"], row)
            row.update({key: row[key] or before[key] for key in added})
            results[row["folder"]] = row

    def stands(row: Row) -> bool:
        if not row["folder"]:
            return row["ecg"] not in files
        return row["folder"] not in folders and row is results[row["folder"]]

    table = [*filter(stands, earlier), *(results.get(row["folder"], {}) | row for row in rows)]
    columns = dict.fromkeys([*rows[0], *(earlier[0] if earlier else ())])
    write_table([columns | row for row in table], folder / _NAME)
