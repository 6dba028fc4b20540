"""A cohort's table, and the choice of the records that its figures need."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.signals.lead_names import listed
from cardio_ib_app.studies.labels import LABELS_FILE, as_label, label_rows, record_stem
from cardio_ib_app.workflows.case_folders import recordings_in

CHECK, LEARN = "check", "learn"
FEW = 10
"""A group with fewer records than this is also judged together with those of `learn`."""
GROUPS = ("normal", "infarct", "lafb", "lvh", "lbbb", "rbbb", "paced")
PVC_SIDES = {"lv": "lv", "rvot": "rv"}
"""Each pattern of PVC comes from this ventricle."""

_COLUMNS = ["record", "patient", "part", "label", "pvc_pattern", "statements"]
_QUICK_PER_GROUP = 2


def is_cohort(folder: Path) -> bool:
    """Returns whether the folder's table of labels divides its records into parts."""
    # A table that cannot be read is refused later, if its folder turns out to hold ECGs.
    with suppress(InputError):
        return (folder / LABELS_FILE).is_file() and any("part" in r for r in label_rows(folder))
    return False


def read_cohort(folder: Path) -> pd.DataFrame:
    """Returns the table, with each record's `group` and its `path`, which is empty if lost."""
    paths = {path.stem: str(path) for path in recordings_in(folder)}
    table = pd.DataFrame(label_rows(folder)).reindex(columns=_COLUMNS, fill_value="").fillna("")
    table = table[table["record"] != ""]
    table["record"] = [record_stem(name, paths) for name in table["record"]]
    if len(repeated := table["record"][table["record"].duplicated()]):
        raise InputError(
            f"{folder / LABELS_FILE} lists {listed(repeated.tolist())} more than once. Give each "
            "record one row."
        )
    for column in ("part", "label", "pvc_pattern"):
        table[column] = table[column].map(as_label)
    table["patient"] = table["patient"].mask(table["patient"] == "", table["record"])
    table["group"] = table["label"].mask(table["label"].str.endswith("infarct"), "infarct")
    return table.assign(path=[paths.get(name, "") for name in table["record"]])


def choose_records(table: pd.DataFrame, part: str, is_quick: bool) -> pd.DataFrame:
    """Returns a row for each beat to reconstruct, whose `variant` is "dominant" or "ectopic"."""
    if part not in (parts := sorted(set(table["part"]) - {""})):
        raise InputError(f"The cohort has no part '{part}'. Choose from {listed(parts)} (--part).")
    wanted = [("dominant", table[table["group"] == group]) for group in GROUPS]
    wanted += [("ectopic", table[table["pvc_pattern"] == pattern]) for pattern in PVC_SIDES]
    chosen = []
    for variant, group in wanted:
        is_few = (group["part"] == part).sum() < FEW
        for name in dict.fromkeys([part, LEARN] if is_few else [part]):
            rows = group[group["part"] == name].assign(variant=variant)
            chosen.append(_shuffled(rows).head(_QUICK_PER_GROUP) if is_quick else rows)
    records = pd.concat(chosen, ignore_index=True)
    if not (records["part"] == part).any():
        raise InputError(
            f"No record of the part '{part}' has a label that can be judged. Label them as "
            f"{listed(GROUPS, most=len(GROUPS))}."
        )
    return records


def balanced_sample(records: pd.DataFrame, count: int) -> pd.DataFrame:
    """Returns a fixed sample, of which half are infarcts if there are enough of both kinds."""
    is_infarct = records["group"] == "infarct"
    infarcts, others = _shuffled(records[is_infarct]), _shuffled(records[~is_infarct])
    infarcts = infarcts.head(max(count // 2, count - len(others)))
    return pd.concat([infarcts, others.head(count - len(infarcts))])


def _shuffled(records: pd.DataFrame) -> pd.DataFrame:
    return records.sort_values("record").sample(frac=1, random_state=0)
