"""Telling a text table's leads from the patient's details, by their form and not their labels."""

import re
from dataclasses import replace

from cardio_ib_app.files.ecg.clock import clock_rank
from cardio_ib_app.files.tables import Table, split_unit
from cardio_ib_app.files.units import MS_PER_UNIT, MV_PER_UNIT
from cardio_ib_app.signals.lead_names import STANDARD_ELECTRODES, TWELVE_LEADS, lead_key

_STANDARD_KEYS = frozenset(
    map(lead_key, (*TWELVE_LEADS, *STANDARD_ELECTRODES, "RL", "ECG", "-aVR"))
)
_SAMPLED_ROWS = 50


def names_signal(label: str) -> bool:
    """Whether a label is that of a time, a standard lead, or a lead with a letter or a number."""
    name, unit = split_unit(label, [*MV_PER_UNIT, *MS_PER_UNIT])
    is_numbered = re.fullmatch(r"[a-z]?|\D*\d{1,4}(\D{1,3}\d{0,3})?", name, re.IGNORECASE)
    has_unit = (unit or "").lower() in (*MV_PER_UNIT, *MS_PER_UNIT)
    return bool(
        is_numbered or has_unit or lead_key(name) in _STANDARD_KEYS or clock_rank(name, unit)
    )


def with_true_header(table: Table) -> Table:
    """A title such as "Name, Jane Doe" above two columns of signal only looks like a header."""
    if table.header is None or table.width != 2 or any(map(names_signal, table.header)):
        return table
    return replace(table, header=None, titles=(*table.titles, ",".join(table.header)))


def detail_columns(table: Table) -> list[int]:
    """The columns that repeat one value, such as a patient's number, and are not named as leads."""
    unlike = [column for column, label in enumerate(table.header or ()) if not names_signal(label)]
    count = len(table.lines)
    rows = [table.cells(row) for row in range(0, count, count // _SAMPLED_ROWS + 1) if unlike]
    return [column for column in unlike if len({row[column] for row in rows} - {""}) <= 1]
