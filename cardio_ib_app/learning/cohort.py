"""The recordings from which anything may be learnt: part of PTB-XL, and LUDB."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cardio_ib_app.core.errors import InputError

PTBXL_FOLDER, LUDB_FOLDER = "ptbxl-cohort", "ludb"


@dataclass(frozen=True)
class Record:
    """One recording of PTB-XL, with its cardiologists' reading."""

    path: Path
    patient: str
    label: str
    """This is one group, such as "normal", "lafb" or "anterior_infarct"."""
    statements: dict[str, float]
    """Each SCP-ECG statement has a likelihood in %, which is 0 where none was given."""
    pvc_pattern: str


def learning_records(data: Path) -> Iterator[Record]:
    """Yields the records of the part `learn`. Those of `check` are kept for the final figures."""
    table = read_table(data / PTBXL_FOLDER / "labels.csv")
    for row in table[table["part"] == "learn"].to_dict("records"):
        pairs = (statement.split(":") for statement in row["statements"].split())
        yield Record(
            data / PTBXL_FOLDER / "records" / f"{row['record']}.hea",
            row["patient"],
            row["label"],
            {name: float(likelihood) for name, likelihood in pairs},
            row["pvc_pattern"],
        )


def read_table(path: Path) -> pd.DataFrame:
    """Returns one of the data sets' own tables, with every cell as text."""
    if not path.is_file():
        raise InputError(
            f"There is no {path}. Give the folder that holds {PTBXL_FOLDER} and {LUDB_FOLDER}."
        )
    return pd.read_csv(path, dtype=str, keep_default_na=False)
