"""From a recording's leads to the independent ones, freed of all that is not the heart's."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.signals.bad_leads import flat_leads, noisy_leads
from cardio_ib_app.signals.complexes import strength
from cardio_ib_app.signals.filters import samples_in, without_spikes
from cardio_ib_app.signals.gaps import bridged, calibration_pulses, clipping, dropouts
from cardio_ib_app.signals.lead_names import counted, lead_key, listed
from cardio_ib_app.signals.leads import Matched
from cardio_ib_app.signals.mains import without_mains
from cardio_ib_app.signals.preparation import Preparation
from cardio_ib_app.signals.recording import LeadSet, Recording

SWITCHED_OFF = "as asked"
MARKED = "as marked bad in the file"
MISSING = "with missing values"
FLAT = "as flat"
SATURATED = "as saturated"
NOISY = "as noisy"
UNLIKE = "as unlike the neighbouring leads"

_HARMLESS_GAP_MS = 4.0
"""A straight line across so short a gap is as good as the signal."""
_PACED_WITHIN_MS = 300.0
_LARGEST_GAP_SHARE = 0.3
_SAME_LEAD_MV = 0.05
"""What rounding can put between a limb lead and the same lead computed from two others."""


@dataclass(frozen=True, eq=False)
class Cleaned:
    leads: LeadSet
    signals_mv: Array
    rate_hz: float
    start_ms: float
    blank: Array
    """The samples at which no lead holds an ECG."""
    spoiled: Array
    """The samples at which some lead was bridged, and so cannot be trusted."""
    gaps: Mapping[str, tuple[str, Array]]
    """For each recorded lead that has such samples, the fault and the samples."""
    faults: Mapping[str, str]
    """Why each recorded lead was left out."""
    steps: tuple[str, ...]
    warnings: tuple[str, ...]

    def time_ms(self, samples: Array) -> Array:
        return self.start_ms + samples * (1000 / self.rate_hz)


def clean(
    recording: Recording, matched: Matched, preparation: Preparation, known: Mapping[str, str]
) -> Cleaned:
    """`known` holds the faults that showed only once the beat was found."""
    rate_hz, names = recording.rate_hz, np.array(list(matched.rows))
    raw_mv = np.asarray(recording.signals_mv[list(matched.rows.values())], dtype=float)
    missing = ~np.isfinite(raw_mv)
    steps = []

    pulses = np.zeros(raw_mv.shape[1], dtype=bool)
    if preparation.ignore_calibration:
        pulses, count = calibration_pulses(bridged(raw_mv, missing), rate_hz)
        steps += [f"Ignored {counted(count, 'calibration pulse')}."] if count else []
    blank = pulses | missing.all(axis=0)
    span = _without_blank_ends(blank)
    raw_mv, missing, blank = raw_mv[:, span], missing[:, span], blank[span]
    signals_mv = bridged(raw_mv, missing | blank)

    faults = {**_named_faults(recording, matched, preparation), **known}
    holes = {MISSING: missing & ~blank}
    if preparation.find_bad_leads:
        holes[FLAT] = dropouts(signals_mv, rate_hz) & ~(missing | blank)
        holes[SATURATED] = clipping(signals_mv, rate_hz) & ~(missing | blank)
    for fault, hole in holes.items():
        faults = dict.fromkeys(names[hole.mean(axis=1) > _LARGEST_GAP_SHARE], fault) | faults
    holed = np.logical_or.reduce(list(holes.values())) | blank
    unipolar = matched.lead_set.unipolar
    if preparation.find_bad_leads:
        faults = dict.fromkeys(names[flat_leads(signals_mv, rate_hz, unipolar)], FLAT) | faults
    signals_mv = bridged(raw_mv, holed)

    sound = ~np.isin(names, list(faults))
    if preparation.remove_mains and sound.any():
        signals_mv[sound], mains_hz = without_mains(signals_mv[sound], rate_hz)
        steps += [f"Removed {mains_hz} Hz mains."] if mains_hz else []
    if preparation.find_bad_leads and sound.any():
        noisy = noisy_leads(signals_mv[sound], rate_hz, unipolar)
        faults |= dict.fromkeys(names[sound][noisy], NOISY)
    faults = {name: faults[name] for name in matched.rows if name in faults}

    leads, signals_mv, notes = _independent(matched, raw_mv, signals_mv, faults, preparation)
    steps += notes
    if preparation.remove_spikes:
        signals_mv, notes = _despiked(signals_mv, rate_hz)
        steps += notes

    used = [name for name in matched.sources(faults) if holed[names == name].any()]
    patched = [name for name in used if (holed[names == name] & ~pulses[span]).any()]
    steps += [f"Bridged gaps in {listed(patched)}."] if patched else []
    longer = np.ones(int(_HARMLESS_GAP_MS * rate_hz / 1000) + 1)
    gaps, spoiled = {}, np.zeros_like(blank)
    for name in used:
        row = list(matched.rows).index(name)
        fault = next((fault for fault, hole in holes.items() if hole[row].any()), MISSING)
        gaps[name] = fault, ndimage.binary_opening(holed[row], longer)
        spoiled |= gaps[name][1]
    unasked = {name: fault for name, fault in faults.items() if fault != SWITCHED_OFF}
    warnings = (*matched.warnings, *matched.absent(leads), *_left_out(unasked))
    return Cleaned(
        leads=leads,
        signals_mv=signals_mv,
        rate_hz=rate_hz,
        start_ms=recording.start_ms + span.start * 1000 / rate_hz,
        blank=blank & spoiled,
        spoiled=spoiled,
        gaps=gaps,
        faults=faults,
        steps=tuple(steps),
        warnings=warnings,
    )


def _despiked(signals_mv: Array, rate_hz: float) -> tuple[Array, list[str]]:
    """Every spike goes. They are called pacing if most show in most leads, before a QRS."""
    bridged_mv, spikes = without_spikes(signals_mv, rate_hz)
    if not spikes:
        return bridged_mv, []
    level, soon = strength(bridged_mv, rate_hz), samples_in(_PACED_WITHIN_MS, rate_hz)
    qrs_level = 0.5 * np.quantile(level, 0.98)
    heights_mv = [np.abs(signals_mv[:, at] - bridged_mv[:, at]).max(axis=1) for at in spikes]
    paces = [
        np.median(height_mv) > 0.04 * height_mv.max() and level[at.start :][:soon].max() > qrs_level
        for at, height_mv in zip(spikes, heights_mv, strict=True)
    ]
    is_regular = len(spikes) >= len(level) / rate_hz / 2
    kind = (
        "pacing spike"
        if np.mean(paces) > 0.75 and (is_regular or sum(paces) > 2)
        else "stray spike"
    )
    return bridged_mv, [f"Ignored {counted(len(spikes), kind)}."]


def _without_blank_ends(blank: Array) -> slice:
    filled = np.flatnonzero(~blank)
    return slice(int(filled[0]), int(filled[-1]) + 1) if len(filled) > 5 else slice(0, None)


def _named_faults(
    recording: Recording, matched: Matched, preparation: Preparation
) -> dict[str, str]:
    """The leads that the user or the file names, by their own names or their electrodes'."""
    by_key = {lead_key(name): name for name in matched.rows}
    by_key |= {lead_key(recording.leads[row]): name for name, row in matched.rows.items()}
    known = {*by_key, *map(lead_key, (*recording.leads, *matched.lead_set.names))}
    if unknown := [name for name in preparation.left_out if lead_key(name) not in known]:
        raise InputError(
            f"{recording.name} has no lead named {listed(unknown)} to leave out (--leave-out). "
            f"Its leads are {listed(recording.leads, most=12)}.",
            option="leave-out",
            choices=recording.leads,
        )
    marked = recording.bad_leads if preparation.find_bad_leads else ()
    return {
        by_key[lead_key(name)]: fault
        for named, fault in ((marked, MARKED), (preparation.left_out, SWITCHED_OFF))
        for name in named
        if lead_key(name) in by_key
    }


def _independent(
    matched: Matched,
    raw_mv: Array,
    signals_mv: Array,
    faults: Mapping[str, str],
    preparation: Preparation,
) -> tuple[LeadSet, Array, list[str]]:
    """The leads that remain, with a bad I or II rebuilt where the other limb leads allow."""
    derived_mv = matched.derived(signals_mv, faults)
    unwanted = set(map(lead_key, preparation.left_out))
    # The user may switch off I or II where they are only computed from other leads.
    lost = [name for name in derived_mv if name not in matched.rows and lead_key(name) in unwanted]
    reasons = _left_out({**faults, **dict.fromkeys(lost, SWITCHED_OFF)})
    notes = [*reasons]
    if bad := [name for name in ("I", "II") if name in faults]:
        rebuilt_mv = matched.derived(raw_mv, faults)
        for name in (name for name in bad if name in rebuilt_mv):
            change_mv = rebuilt_mv[name] - raw_mv[list(matched.rows).index(name)]
            # Where the device computed the other limb leads from this one, they share its fault.
            if faults[name] == SWITCHED_OFF or np.ptp(change_mv) < _SAME_LEAD_MV:
                lost.append(name)
            else:
                notes.append(f"Rebuilt {name} from the other limb leads.")
    leads = matched.usable([name for name in derived_mv if name not in lost], reasons)
    return leads, np.array([derived_mv[name] for name in leads.names]), notes


def _left_out(faults: Mapping[str, str]) -> list[str]:
    return [
        f"Left out {fault}: {listed([name for name in faults if faults[name] == fault])}."
        for fault in dict.fromkeys(faults.values())
    ]
