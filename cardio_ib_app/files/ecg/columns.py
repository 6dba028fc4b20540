"""Telling a text table's leads from the patient's details, by their form and not their labels."""

import re
from dataclasses import replace

from cardio_ib_app.files.ecg.time_column import time_rank
from cardio_ib_app.files.tables import Table, split_unit
from cardio_ib_app.files.units import MS_PER_UNIT, MV_PER_UNIT
from cardio_ib_app.signals.lead_names import STANDARD_ELECTRODES, TWELVE_LEADS, lead_key

_STANDARD_KEYS = frozenset(
    map(lead_key, (*TWELVE_LEADS, *STANDARD_ELECTRODES, "RL", "ECG", "-aVR"))
)
_SAMPLED_ROWS = 50


def is_signal_label(label: str) -> bool:
    """Returns whether a label is that of a time, a standard lead or a numbered lead."""
    name, unit = split_unit(label, [*MV_PER_UNIT, *MS_PER_UNIT])
    is_numbered = re.fullmatch(r"[a-z]?|\D*\d{1,4}(\D{1,3}\d{0,3})?", name, re.IGNORECASE)
    has_unit = (unit or "").lower() in (*MV_PER_UNIT, *MS_PER_UNIT)
    return bool(
        is_numbered or has_unit or lead_key(name) in _STANDARD_KEYS or time_rank(name, unit)
    )


def without_false_header(table: Table) -> Table:
    """Makes a title of a header such as "Name, Jane Doe", which two columns only seem to have."""
    if table.header is None or table.width != 2 or any(map(is_signal_label, table.header)):
        return table
    return replace(table, header=None, titles=(*table.titles, ",".join(table.header)))


def detail_columns(table: Table) -> list[int]:
    """Returns the columns that repeat one value, such as a patient's number, and are no leads."""
    unlike = [
        column for column, label in enumerate(table.header or ()) if not is_signal_label(label)
    ]
    count = len(table.lines)
    rows = [table.cells(row) for row in range(0, count, count // _SAMPLED_ROWS + 1) if unlike]
    return [column for column in unlike if len({row[column] for row in rows} - {""}) <= 1]
