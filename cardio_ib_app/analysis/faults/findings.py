"""Finding what went wrong with a recording. Without evidence, nothing is accused."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from cardio_ib_app.analysis.faults import advice
from cardio_ib_app.analysis.faults.whole_beat import WholeBeat
from cardio_ib_app.analysis.faults.wiring import (
    WIRINGS,
    Wiring,
    frames,
    potentials_mv,
    wiring_probabilities,
)
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.learnt import learnt_arrays
from cardio_ib_app.signals.beats import find_beat
from cardio_ib_app.signals.lead_names import CHEST_LEADS, INDEPENDENT_LEADS, LIMB_LEADS
from cardio_ib_app.signals.leads import (
    LIMB_FROM_I_AND_II,
    LeadMatch,
    default_lead_sets,
    match_leads,
)
from cardio_ib_app.signals.preparation import Preparation
from cardio_ib_app.signals.recording import Beat, Fault, Recording

_HEART_MAPS, _NOISE_SHARE = 4, 0.12
"""A heart's beat leaves under 2% of its variance to all but this many principal maps."""
_FLAT_SHARE, _FLAT_SHARE_OF_ALL = 0.05, 0.02
"""A flat limb lead is under the first share of the largest limb lead, or the second of any."""
_LIMB_MISFIT = 0.3
_FAST_SPREAD_MS, _FAST_T_PEAK_MS, _FAST_CYCLE_MS = 11.5, 185.0, 650.0
_SLOW_SPREAD_MS, _SLOW_T_PEAK_MS, _SLOW_CYCLE_MS = 19.0, 430.0, 1000.0
"""These lie between the usual beats and those at twice, or half, their speed."""
_ADULT_RADIUS_MM = 40.0
_MISWIRED_CHANCE = 0.25
"""A missed swap spoils the whole result, and a false alarm costs only a look at the cables."""
_MISWIRED_CHANCE_ALONE = 0.95
"""A lone beat may be ectopic, paced or simulated, and no P wave vouches for it."""
_CLEAR_SHARE = 0.5
_MIN_VEST_ELECTRODES = 24
_ROUGH_SHARE, _ROUGH_RATIO = 0.05, 2.0


def find_checked_beat(recording: Recording, anatomy: Anatomy, preparation: Preparation) -> Beat:
    """Returns the beat that `find_beat` finds, with any fault of the recording."""
    beat = find_beat(recording, anatomy.electrodes, preparation)
    judged = beat
    if preparation.qrs_ms and len(beat.groups[0].times_ms) > 1:
        # The finding is the recording's, so it must not follow the limits that a user drags.
        judged = find_beat(recording, anatomy.electrodes, replace(preparation, qrs_ms=None))
    return replace(beat, fault=find_fault(recording, judged, anatomy))


def find_fault(recording: Recording, beat: Beat, anatomy: Anatomy) -> Fault | None:
    """Returns the likeliest fault, from the dominant beat, whichever beat was chosen."""
    matched = match_leads(recording, anatomy.electrodes, beat.preparation.left_out)
    recorded = WholeBeat.of(recording, list(matched.rows.values()), beat, beat.groups[0])
    leads_mv = matched.derive_leads(recorded.signals_mv, beat.bad_leads)
    used_mv = beat.leads.referenced(np.array([leads_mv[name] for name in beat.leads.names]))
    whole = replace(recorded, signals_mv=used_mv)
    if whole.share_beyond(_HEART_MAPS) > _NOISE_SHARE:
        return advice.NOISE
    if beat.leads.unipolar:
        positions_mm = anatomy.electrodes.positions_mm[beat.leads.weights.argmax(axis=1)]
        return _rate_fault(whole, recording, anatomy) or _vest_fault(
            whole, positions_mm, recording, anatomy
        )
    has_limbs = {"I", "II"} <= leads_mv.keys()
    if has_limbs and (fault := _limb_fault(matched, recorded, beat)):
        return fault
    if {"I", "II"} <= set(beat.leads.names):
        missing = [name for name in CHEST_LEADS if name not in beat.leads.names]
        whole = electrode_beat(whole, beat.leads.names)
        return _rate_fault(whole, recording, anatomy) or _wiring_fault(
            whole, missing, recording, matched.rows
        )
    return _rate_fault(whole, recording, anatomy)


def electrode_beat(whole: WholeBeat, lead_names: tuple[str, ...]) -> WholeBeat:
    """Turns a beat of standard leads into the nine electrodes' potentials. Absent ones are zero."""
    leads_mv = np.zeros((len(INDEPENDENT_LEADS), whole.signals_mv.shape[1]))
    leads_mv[[INDEPENDENT_LEADS.index(name) for name in lead_names]] = whole.signals_mv
    return replace(whole, signals_mv=potentials_mv(leads_mv))


def likeliest_wiring(chances: Array, is_alone: bool) -> Wiring | None:
    """Returns the right wiring unless it is in doubt, and None if no wrong one stands out."""
    if not (doubt := 1 - chances[0]) > (_MISWIRED_CHANCE_ALONE if is_alone else _MISWIRED_CHANCE):
        return WIRINGS[0]
    best = 1 + int(chances[1:].argmax())
    return WIRINGS[best] if chances[best] >= _CLEAR_SHARE * doubt else None


def _wiring_fault(
    whole: WholeBeat, missing: list[str], recording: Recording, rows: Mapping[str, int]
) -> Fault | None:
    if not whole.has_t_wave:
        return None
    chances = wiring_probabilities(frames(whole), learnt_arrays("usual-ecgs"), missing)
    if (wiring := likeliest_wiring(chances, not whole.may_show_p_wave)) is None:
        return advice.MISWIRED
    return advice.wiring_fault(wiring, recording, rows) if wiring.cause else None


def _limb_fault(matched: LeadMatch, recorded: WholeBeat, beat: Beat) -> Fault | None:
    """Holds the limb leads to their equations, and looks for one that joins two legs."""
    qrs_mv = matched.derive_leads(recorded.qrs_mv, beat.bad_leads)
    limbs_mv = LIMB_FROM_I_AND_II @ [qrs_mv["I"], qrs_mv["II"]]
    sizes_mv = np.linalg.norm(limbs_mv[:3], axis=1)
    good = [name for name in LIMB_LEADS if name in matched.rows and name not in beat.bad_leads]
    # Some devices leave the computed leads empty.
    spare = [name for name in good[2:] if qrs_mv[name].any()]
    misfits_mv = [np.linalg.norm(qrs_mv[it] - limbs_mv[LIMB_LEADS.index(it)]) for it in spare]
    # One wrong lead among those that are not used, such as -aVR for aVR, does no harm.
    if len(misfits_mv) > 1 and np.median(misfits_mv) > _LIMB_MISFIT * sizes_mv.max():
        return advice.MISLABELLED_LEADS
    largest_mv = max(np.linalg.norm(qrs_mv[name]) for name in beat.leads.names)
    if sizes_mv.min() < max(_FLAT_SHARE * sizes_mv.max(), _FLAT_SHARE_OF_ALL * largest_mv):
        return advice.right_leg_fault(LIMB_LEADS[sizes_mv.argmin()])
    return None


def _rate_fault(whole: WholeBeat, recording: Recording, anatomy: Anatomy) -> Fault | None:
    """A disease changes the QRS or the QT interval, but a wrong rate scales both."""
    if not whole.has_t_wave:
        return None
    spread_ms, peak_ms = whole.qrs_spread_ms[1], whole.t_peak_ms
    # A small heart, such as an animal's, is quicker.
    radius_mm = float(np.linalg.norm(anatomy.grid.positions_mm.std(axis=0)))
    scale = min(radius_mm / _ADULT_RADIUS_MM, 1)
    is_fast = spread_ms < scale * _FAST_SPREAD_MS and peak_ms < scale * _FAST_T_PEAK_MS
    is_slow = spread_ms > _SLOW_SPREAD_MS and peak_ms > _SLOW_T_PEAK_MS
    if whole.cycle_ms is not None:
        is_fast &= whole.cycle_ms < _FAST_CYCLE_MS
        is_slow &= whole.cycle_ms > _SLOW_CYCLE_MS
    return advice.rate_fault(recording.rate_hz, is_slow) if is_fast or is_slow else None


def _vest_fault(
    whole: WholeBeat, positions_mm: Array, recording: Recording, anatomy: Anatomy
) -> Fault | None:
    """Checks that the map is smooth, and that the standard leads read from it are upright."""
    if not np.isfinite(positions_mm).all():
        return None
    if len(np.unique(positions_mm, axis=0)) < _MIN_VEST_ELECTRODES:
        return None
    distances_mm = cdist(positions_mm, positions_mm)
    # This is kriging with a linear variogram. Its inverse gives every leave-one-out error at once.
    sill_mm = 100 * distances_mm.max()
    inverse = np.linalg.inv(sill_mm - distances_mm + np.eye(len(positions_mm)))

    def roughness(maps: Array) -> float:
        errors = inverse @ maps / np.diag(inverse)[:, None]
        return float(np.sum(errors**2) / (np.sum((maps - maps.mean(axis=0)) ** 2) + 1e-30))

    # Dipoles on the heart show how rough a sound map is, where the electrodes are few.
    vertices_mm = anatomy.heart.vertices_mm
    offsets_mm = positions_mm[:, None] - vertices_mm[:: 1 + len(vertices_mm) // 64]
    dipoles = offsets_mm / (np.linalg.norm(offsets_mm, axis=2, keepdims=True) ** 3 + 1e-9)
    dipoles = (dipoles / np.linalg.norm(dipoles, axis=0)).reshape(len(positions_mm), -1)
    if roughness(whole.qrs_mv) > max(_ROUGH_SHARE, _ROUGH_RATIO * roughness(dipoles)):
        return advice.MISPLACED_ELECTRODES

    standard = default_lead_sets(anatomy.electrodes).get("12-lead")
    if standard is None or not whole.has_t_wave:
        return None
    used = standard.weights.any(axis=0)
    to_standard = sill_mm - cdist(anatomy.electrodes.positions_mm[used], positions_mm)
    leads_mv = standard.weights[:, used] @ to_standard @ inverse @ whole.signals_mv
    whole = electrode_beat(replace(whole, signals_mv=leads_mv), standard.names)
    chances = wiring_probabilities(frames(whole), learnt_arrays("usual-ecgs"))
    # These leads were interpolated, so no swap of their cables can be meant.
    wiring = likeliest_wiring(chances, is_alone=True)
    return advice.wiring_fault(wiring, recording, {}) if wiring and wiring.sign < 0 else None
