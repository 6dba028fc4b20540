"""The recordings from which anything may be learnt: part of PTB-XL, and LUDB."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import pandas as pd

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.ecg.recordings import read_recording
from cardio_ib_app.signals.beats import find_beat
from cardio_ib_app.signals.preparation import ECTOPIC, Preparation
from cardio_ib_app.signals.recording import Beat

PTBXL_FOLDER, LUDB_FOLDER = "ptbxl-cohort", "ludb"

_WIDE_MS = 110.0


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


@lru_cache(maxsize=1)
def learning_beats(data: Path, anatomy: Anatomy) -> list[tuple[Record, Beat]]:
    """Returns each of those records with its dominant beat."""
    return [(record, dominant_beat(record, anatomy)) for record in learning_records(data)]


def dominant_beat(record: Record, anatomy: Anatomy) -> Beat:
    return find_beat(read_recording(record.path), anatomy.electrodes)


def pvc_beat(record: Record, anatomy: Anatomy) -> Beat | None:
    """Returns the wide ectopic beat of a record that is said to have one, if it is there whole."""
    if not record.pvc_pattern and not {"PVC", "BIGU", "TRIGU"} & record.statements.keys():
        return None
    try:
        beat = find_beat(read_recording(record.path), anatomy.electrodes, Preparation(beat=ECTOPIC))
    except InputError:
        return None
    return beat if beat.qrs_end_ms - beat.qrs_onset_ms > _WIDE_MS else None


def read_table(path: Path) -> pd.DataFrame:
    """Returns one of the data sets' own tables, with every cell as text."""
    if not path.is_file():
        raise InputError(
            f"There is no {path}. Give the folder that holds {PTBXL_FOLDER} and {LUDB_FOLDER}."
        )
    return pd.read_csv(path, dtype=str, keep_default_na=False)
