"""The 12 standard leads of any case, and where each of them comes from."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from cardio_ib_app.anatomy.body.assumed import standard_electrodes
from cardio_ib_app.anatomy.model import Anatomy, Electrodes
from cardio_ib_app.case.case import Case
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.forward.epicardial_surface import inverse_distance_weights
from cardio_ib_app.render.ecg.traces import cut_like_beat
from cardio_ib_app.signals.lead_names import (
    LIMB_LEADS,
    STANDARD_ELECTRODES,
    TWELVE_LEADS,
    lead_key,
)
from cardio_ib_app.signals.leads import match_leads, standard_leads
from cardio_ib_app.signals.recording import Beat

_WEIGHTS = standard_leads(Electrodes(STANDARD_ELECTRODES, np.zeros((9, 3))))
_FARTHEST_MM = (*[250.0] * 3, *[60.0] * 6)
"""The vest must come this near each standard place. A limb has about its joint's potential."""
_NOISE_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class StandardLead:
    recorded_mv: Array
    """This is on the recording's clock."""
    beat_mv: Array
    from_beat: Array | None
    """These weights give it from the beat's leads, and so from their re-projection."""
    remark: str
    """It is empty if the lead was measured as such."""


def twelve_leads(case: Case) -> tuple[dict[str, StandardLead], str]:
    """Returns the leads that the case can give, by name, and a few words on their source."""
    recording, beat = case.recording, case.beat
    rows = match_leads(recording, case.anatomy.electrodes, beat.preparation.left_out).rows
    if not beat.leads.unipolar:
        used = {name: row for row, name in enumerate(beat.leads.names)}
        from_beat = lead_weights(used, len(used))
        return _own_leads(case, rows, from_beat), ""
    keys = {
        lead_key(name): row for row, name in enumerate(recording.leads) if row not in rows.values()
    }
    names = (*TWELVE_LEADS, *STANDARD_ELECTRODES)
    spare = {name: keys[lead_key(name)] for name in names if lead_key(name) in keys}
    nearest = _from_nearest(case.anatomy, beat.leads.weights.argmax(axis=1))
    vest_mv = recording.signals_mv[[rows[name] for name in beat.leads.names]]
    derived = {
        name: StandardLead(_summed(weights, vest_mv), weights @ beat.signals_mv, weights, "derived")
        for name, weights in nearest.items()
    }
    if not (own := _own_leads(case, spare, {})):
        return derived, "derived from the vest's nearest electrodes"
    source = "recorded beside the vest, and not given to the method"
    return derived | _through_vest(own, beat, nearest), source


def lead_weights(
    rows: Mapping[str, int], count: int, bad: Collection[str] = ()
) -> dict[str, Array]:
    """Returns weights over all `count` rows for each standard lead that these hold or imply.

    The rows are standard leads or, if RA or LA is among them and no limb lead, electrodes.
    """
    are_electrodes = bool({"RA", "LA"} & set(rows)) and not set(LIMB_LEADS) & set(rows)
    kinds, table = (STANDARD_ELECTRODES, np.eye(9)) if are_electrodes else (TWELVE_LEADS, _WEIGHTS)
    usable = [name for name in kinds if name in rows and name not in bad]
    known = table[[kinds.index(name) for name in usable]]
    sums = (_WEIGHTS @ np.linalg.pinv(known)).round(9)
    found = {}
    for name, wanted, weights in zip(TWELVE_LEADS, _WEIGHTS, sums, strict=True):
        if name in rows and not are_electrodes:
            found[name] = 1.0 * (np.arange(count) == rows[name])
        elif np.allclose(weights @ known, wanted, atol=1e-6):
            found[name] = np.bincount([rows[each] for each in usable], weights, count)
    return found


def _own_leads(
    case: Case, rows: Mapping[str, int], from_beat: Mapping[str, Array]
) -> dict[str, StandardLead]:
    recording, beat, leads = case.recording, case.beat, {}
    for name, weights in lead_weights(rows, len(recording.leads), beat.bad_leads).items():
        recorded_mv, used = _summed(weights, recording.signals_mv), from_beat.get(name)
        remark = "derived" if np.count_nonzero(weights) > 1 else ""
        leads[name] = StandardLead(
            recorded_mv,
            cut_like_beat(beat, recording, recorded_mv[None])[0]
            if used is None
            else used @ beat.signals_mv,
            used,
            "not used" if name in beat.bad_leads and used is None else remark,
        )
    return leads


def _summed(weights: Array, signals_mv: Array) -> Array:
    """Returns the weighted sum, into which a gap in a row of no weight does not spread."""
    rows = np.flatnonzero(weights)
    return np.asarray(np.einsum("r,rs->s", weights[rows], signals_mv[rows]))


@lru_cache(maxsize=1)
def standard_places_mm(anatomy: Anatomy) -> Array | None:
    """Returns where `STANDARD_ELECTRODES` lie on this torso, if that can be told."""
    electrodes = anatomy.electrodes
    if not electrodes.have_positions:
        return None
    wanted = [*map(lead_key, STANDARD_ELECTRODES)]
    if not set(wanted) <= set(map(lead_key, electrodes.names)):
        if anatomy.torso_assumed:
            return None
        centre_mm = anatomy.grid.positions_mm.mean(axis=0)
        electrodes = standard_electrodes(anatomy.torso, anatomy.body_axes, centre_mm)
    keys = [*map(lead_key, electrodes.names)]
    return electrodes.positions_mm[[keys.index(key) for key in wanted]]


def _from_nearest(anatomy: Anatomy, used: Array) -> dict[str, Array]:
    """Returns weights over these electrodes, for the leads whose standard places they are near."""
    if (places_mm := standard_places_mm(anatomy)) is None:
        return {}
    vest_mm = anatomy.electrodes.positions_mm[used]
    is_far = np.linalg.norm(places_mm[:, None] - vest_mm, axis=2).min(axis=1) > _FARTHEST_MM
    at_places = inverse_distance_weights(vest_mm, places_mm).toarray()
    return {
        name: weights @ at_places
        for name, weights in zip(TWELVE_LEADS, _WEIGHTS, strict=True)
        if not weights[is_far].any()
    }


def _through_vest(
    own: Mapping[str, StandardLead], beat: Beat, nearest: Mapping[str, Array]
) -> dict[str, StandardLead]:
    """Gives these leads the nearest electrodes' weights, changed as little as makes them fit."""
    vest_mv, leads = beat.leads.referenced(beat.signals_mv), dict(own)
    inverse = np.linalg.pinv(vest_mv, rtol=_NOISE_SHARE)
    for name in own.keys() & nearest.keys():
        if np.isfinite(misfit_mv := own[name].beat_mv - nearest[name] @ vest_mv).all():
            leads[name] = replace(own[name], from_beat=nearest[name] + misfit_mv @ inverse)
    return leads
