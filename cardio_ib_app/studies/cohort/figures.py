"""A cohort's figures for one method, each with its count and its 95% interval.

A record that was refused, or whose scar was not assessed, stays in every count but the verdict's.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cardio_ib_app.analysis.metrics import auc
from cardio_ib_app.analysis.summary import NOT_ASSESSED
from cardio_ib_app.anatomy.heart.segments import WALL_SEGMENTS
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.signals.lead_names import counted
from cardio_ib_app.studies.cohort.records import LEARN, PVC_SIDES
from cardio_ib_app.studies.cohort.variants import LOW_RATE_HZ
from cardio_ib_app.studies.intervals import bootstrap_interval, wilson_interval

RHYTHMS = {
    "normal": ("sinus",),
    "lbbb": ("lbbb",),
    "rbbb": ("rbbb", "rbbb_lafb"),
    "paced": ("paced", "biventricular"),
    "lafb": ("lafb",),
}
"""These rhythms are right for each group."""
_NAMES = {"normal": "normals", "infarct": "infarcts", "paced": "paced"}


@dataclass(frozen=True)
class Score:
    figure: str
    value: float
    low: float
    high: float
    hits: int | None
    """It is None for an AUC or a median, which is no share of the records."""
    count: int
    remark: str


def scores(rows: pd.DataFrame, part: str) -> list[Score]:
    """Returns the figures of the part. One to which `learn` adds records is then given again."""
    own = {score.figure: score for score in _scores(rows[rows["part"] == part])}
    found = []
    for score in _scores(rows):
        alone = own.get(score.figure)
        found += [alone] if alone else []
        if alone is None or alone.count < score.count:
            found.append(replace(score, figure=f"{score.figure}, with {LEARN} added"))
    return found


def is_rhythm_right(rows: pd.DataFrame) -> pd.Series:
    pairs = zip(rows["group"], rows["rhythm"], strict=True)
    return pd.Series([rhythm in RHYTHMS[group] for group, rhythm in pairs], rows.index, bool)


def _scores(rows: pd.DataFrame) -> Iterator[Score]:
    """Yields every figure that has records, and that the method gives."""
    dominant, ectopic = (rows[rows["variant"] == name] for name in ("dominant", "ectopic"))
    has_scar, has_rhythm = (rows[name].notna().any() for name in ("scar_status", "rhythm"))
    if has_scar:
        yield from _scar(dominant)
        yield from _walls(dominant)
    if has_rhythm:
        yield from _rhythms(dominant)
        yield from _pvc_sides(ectopic)
    yield from _dyssynchrony(dominant)
    for name, own in (
        ("normals", _of(dominant, "normal")),
        ("infarcts", _of(dominant, "infarct")),
        ("PVCs", ectopic),
    ):
        verdicts = own["verdict"].dropna()
        left_out = len(own) - len(verdicts)
        remark = f"{left_out} more with no result" if left_out else ""
        yield from _share(f"Flagged: {name}", verdicts == "unreliable", remark)
    for name, own in (
        ("Swapped arms named", rows[rows["variant"] == "swapped_arms"]),
        ("Swapped arms named in the records as they are", dominant),
    ):
        yield from _share(name, own["cause"] == "swapped_arms", _remark(own))
    for name, variants in (
        ("the two halves", ("first_half", "second_half")),
        (f"its own rate and {LOW_RATE_HZ:g} Hz", ("dominant", "low_rate")),
    ):
        if has_scar:
            yield from _agreement(f"Same scar call: {name}", rows, variants, "scar_status")
        yield from _agreement(f"Same verdict: {name}", rows, variants, "verdict")


def _scar(rows: pd.DataFrame) -> Iterator[Score]:
    infarcts, normals = _of(rows, "infarct"), _of(rows, "normal")
    both = _of(rows, "infarct", "normal")
    for column, name in (("scar_fraction", "scar fraction"), ("scar_chance", "chance of scar")):
        if len(infarcts) and len(normals) and both[column].notna().any():
            samples = [own[column].fillna(0).to_numpy() for own in (infarcts, normals)]
            sizes = f"{counted(len(infarcts), 'infarct')} and {counted(len(normals), 'normal')}"
            yield Score(
                f"Infarct against normal: AUC of the {name}",
                auc(*samples),
                *bootstrap_interval(auc, *samples),
                None,
                len(both),
                "; ".join(filter(None, [sizes, _remark(both, of_scar=True)])),
            )
    for groups in (["infarct"], ["normal"], ["lafb", "lvh"], ["lafb"], ["lvh"]):
        own, name = _of(rows, *groups), " and ".join(map(_name, groups))
        found = own["scar_status"] == "found"
        yield from _share(f"Scar found: {name}", found, _remark(own, of_scar=True))


def _walls(rows: pd.DataFrame) -> Iterator[Score]:
    """Yields how often the labelled wall has more scar than the other. A tie is wrong."""
    own = rows[rows["label"].isin(["anterior_infarct", "inferior_infarct"])]
    sign = np.where(own["label"] == "anterior_infarct", 1, -1)
    name, remark = "Anterior against inferior wall", _remark(own, of_scar=True)
    by_scar = sign * (own["anterior_scar"] - own["inferior_scar"]) > 0
    yield from _share(f"{name}: by the scar fraction", by_scar, remark)
    yield from _share(f"{name}: where scar was found", by_scar[own["scar_status"] == "found"], "")
    if own["anterior_chance"].notna().any():
        by_chance = sign * (own["anterior_chance"] - own["inferior_chance"]) > 0
        yield from _share(f"{name}: by the likeliest segment", by_chance, remark)


def _rhythms(rows: pd.DataFrame) -> Iterator[Score]:
    pooled = _of(rows, "normal", "lbbb", "rbbb", "paced")
    name = "Rhythm: sinus, LBBB, RBBB and paced"
    yield from _share(name, is_rhythm_right(pooled), _remark(pooled))
    for group in RHYTHMS:
        own, name = _of(rows, group), "sinus, in normals" if group == "normal" else _name(group)
        yield from _share(f"Rhythm: {name}", is_rhythm_right(own), _remark(own))


def _pvc_sides(rows: pd.DataFrame) -> Iterator[Score]:
    is_right = rows["origin_ventricle"] == rows["pvc_pattern"].map(PVC_SIDES)
    yield from _share("A PVC's side", is_right, _remark(rows))
    for pattern in PVC_SIDES:
        own = rows["pvc_pattern"] == pattern
        name = f"A PVC's side: {pattern.upper()} pattern"
        yield from _share(name, is_right[own], _remark(rows[own]))


def _dyssynchrony(rows: pd.DataFrame) -> Iterator[Score]:
    for group in ("normal", "lbbb", "rbbb"):
        own = _of(rows, group)
        if len(veu_ms := own["veu_ms"].dropna().to_numpy()):
            figures = _median(veu_ms), *bootstrap_interval(_median, veu_ms)
            yield Score(
                f"Median VEU, ms: {_name(group)}", *figures, None, len(veu_ms), _remark(own)
            )
    if (own := _of(rows, "lbbb"))["best_site_segment"].notna().any():
        is_lateral = own["best_site_segment"].isin(WALL_SEGMENTS["lateral"])
        shortening_ms = own["lvtat_shortening_ms"]
        remark = "; ".join(filter(None, [f"median {shortening_ms.median():.0f} ms", _remark(own)]))
        name = "Best site is lateral and shortens LVTAT: LBBB"
        yield from _share(name, is_lateral & (shortening_ms > 0), remark)


def _median(values: Array) -> float:
    return float(np.median(values))


def _agreement(
    name: str, rows: pd.DataFrame, variants: tuple[str, str], column: str
) -> Iterator[Score]:
    """Yields how often two variants of a record agree. One with no result agrees with nothing."""
    first, second = (rows[rows["variant"] == each].set_index("record") for each in variants)
    first = first.reindex(second.index)
    agrees = first[column].notna() & (first[column] == second[column])
    failed = (first["error"].notna() | second["error"].notna()).sum()
    remark = f"with {counted(int((second['group'] == 'infarct').sum()), 'infarct')}"
    yield from _share(name, agrees, remark + (f"; {failed} with no result" if failed else ""))


def _share(name: str, is_hit: pd.Series, remark: str) -> Iterator[Score]:
    if count := len(is_hit):
        hits = int(is_hit.sum())
        yield Score(name, hits / count, *wilson_interval(hits, count), hits, count, remark)


def _remark(rows: pd.DataFrame, of_scar: bool = False) -> str:
    counts = {
        NOT_ASSESSED: (rows["scar_status"] == NOT_ASSESSED).sum() if of_scar else 0,
        "with no result": rows["error"].notna().sum(),
    }
    return "; ".join(f"{count} {what}" for what, count in counts.items() if count)


def _of(rows: pd.DataFrame, *groups: str) -> pd.DataFrame:
    return rows[rows["group"].isin(groups)]


def _name(group: str) -> str:
    return _NAMES.get(group, group.upper())
