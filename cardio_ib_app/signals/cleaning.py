"""Cleaning a recording of bad leads, gaps, mains hum and spikes, to leave independent leads."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.signals.bad_leads import flat_leads, noisy_leads
from cardio_ib_app.signals.complexes import slope_envelope
from cardio_ib_app.signals.filters import remove_spikes, samples_in, upsampled
from cardio_ib_app.signals.gaps import bridge_gaps, calibration_pulses, clipping, dropouts
from cardio_ib_app.signals.lead_names import counted, lead_key, listed
from cardio_ib_app.signals.leads import LeadMatch
from cardio_ib_app.signals.mains import remove_mains
from cardio_ib_app.signals.pacing import blips, square_pulses
from cardio_ib_app.signals.preparation import Preparation
from cardio_ib_app.signals.recording import LeadSet, Recording

SWITCHED_OFF = "as asked"
MARKED = "as marked bad in the file"
MISSING = "with missing values"
FLAT = "as flat"
SATURATED = "as saturated"
NOISY = "as noisy"
UNLIKE = "as unlike the neighbouring leads"

_Faults = Mapping[str, str]
"""Each recorded lead that is left out maps to one of the reasons above."""

_SLOWEST_RATE_HZ = 250.0
_INTERPOLATED_RATE_HZ = 500.0
"""A slower recording than the first is interpolated to the second or just over, to align beats."""
_HARMLESS_GAP_MS = 4.0
"""A straight line across so short a gap is as good as the signal."""
_PACED_WITHIN_MS = 300.0
_LARGEST_GAP_SHARE = 0.3
_SAME_LEAD_MV = 0.05
"""Rounding can put this much between a limb lead and the same lead computed from two others."""


@dataclass(frozen=True, eq=False)
class CleanedEcg:
    leads: LeadSet
    signals_mv: Array
    rate_hz: float
    start_ms: float
    blank: Array
    """This marks the samples at which no lead holds an ECG."""
    in_gap: Array
    """This marks the samples at which some lead was bridged, and so cannot be trusted."""
    gaps: Mapping[str, tuple[str, Array]]
    """Each recorded lead that has such samples maps to its fault and those samples."""
    faults: _Faults
    steps: tuple[str, ...]
    warnings: tuple[str, ...]
    pacing_spikes: tuple[int, ...] = ()
    """These are the first samples of the spikes that look like pacing."""
    stride: int = 1
    """Every sample this far from the last was recorded, and those between are interpolated."""

    @cached_property
    def referenced_mv(self) -> Array:
        return self.leads.referenced(self.signals_mv)

    def time_ms(self, samples: Array) -> Array:
        return self.start_ms + samples * (1000 / self.rate_hz)


def clean_ecg(
    recording: Recording, matched: LeadMatch, preparation: Preparation, known_faults: _Faults
) -> CleanedEcg:
    """Returns the cleaned leads. `known_faults` are those that showed once the beat was found."""
    rate_hz, names = recording.rate_hz, np.array(list(matched.rows))
    raw_mv = np.asarray(recording.signals_mv[list(matched.rows.values())], dtype=float)
    missing = ~np.isfinite(raw_mv)
    steps = []

    pulses = np.zeros(raw_mv.shape[1], dtype=bool)
    if preparation.ignore_calibration:
        pulses, count = calibration_pulses(bridge_gaps(raw_mv, missing), rate_hz)
        steps += [f"Ignored {counted(count, 'calibration pulse')}."] if count else []
    blank = pulses | missing.all(axis=0)
    span = _recorded_span(blank)
    raw_mv, missing, blank = raw_mv[:, span], missing[:, span], blank[span]
    signals_mv = bridge_gaps(raw_mv, missing | blank)

    faults = {**marked_faults(recording, matched, preparation), **known_faults}
    gap_masks = {MISSING: missing & ~blank}
    if preparation.find_bad_leads:
        gap_masks[FLAT] = dropouts(signals_mv, rate_hz) & ~(missing | blank)
        gap_masks[SATURATED] = clipping(signals_mv, rate_hz) & ~(missing | blank)
    for fault, mask in gap_masks.items():
        faults = dict.fromkeys(names[mask.mean(axis=1) > _LARGEST_GAP_SHARE], fault) | faults
    any_gap = np.logical_or.reduce(list(gap_masks.values())) | blank
    unipolar = matched.lead_set.unipolar
    if preparation.find_bad_leads:
        faults = dict.fromkeys(names[flat_leads(signals_mv, rate_hz, unipolar)], FLAT) | faults
    signals_mv = bridge_gaps(raw_mv, any_gap)

    good = ~np.isin(names, list(faults))
    if preparation.remove_mains and good.any():
        signals_mv[good], mains_hz = remove_mains(signals_mv[good], rate_hz)
        steps += [f"Removed {mains_hz} Hz mains."] if mains_hz else []
    if preparation.find_bad_leads and good.any():
        noisy = noisy_leads(signals_mv[good], rate_hz, unipolar)
        faults |= dict.fromkeys(names[good][noisy], NOISY)
    faults = {name: faults[name] for name in matched.rows if name in faults}

    leads, signals_mv, notes = _independent_leads(matched, raw_mv, signals_mv, faults, preparation)
    steps += notes
    pacing_spikes: tuple[int, ...] = ()
    if preparation.remove_spikes:
        signals_mv, pacing_spikes, notes = despike(signals_mv, rate_hz)
        steps += notes

    used = [name for name in matched.source_leads(faults) if any_gap[names == name].any()]
    bridged_names = [name for name in used if (any_gap[names == name] & ~pulses[span]).any()]
    steps += [f"Bridged gaps in {listed(bridged_names)}."] if bridged_names else []
    long_gap = np.ones(int(_HARMLESS_GAP_MS * rate_hz / 1000) + 1)
    gaps, in_gap = {}, np.zeros_like(blank)
    for name in used:
        row = list(matched.rows).index(name)
        fault = next((fault for fault, mask in gap_masks.items() if mask[row].any()), MISSING)
        gaps[name] = fault, ndimage.binary_opening(any_gap[row], long_gap)
        in_gap |= gaps[name][1]
    detected = {name: fault for name, fault in faults.items() if fault != SWITCHED_OFF}
    warnings = (*matched.warnings, *matched.absence_warnings(leads), *_left_out_notes(detected))
    cleaned = CleanedEcg(
        leads=leads,
        signals_mv=signals_mv,
        rate_hz=rate_hz,
        start_ms=recording.start_ms + span.start * 1000 / rate_hz,
        blank=blank & in_gap,
        in_gap=in_gap,
        gaps=gaps,
        faults=faults,
        steps=tuple(steps),
        warnings=warnings,
        pacing_spikes=pacing_spikes,
    )
    return _interpolated(cleaned) if rate_hz < _SLOWEST_RATE_HZ else cleaned


def interpolation_stride(rate_hz: float) -> int:
    """Returns the factor that raises a rate to one at which beats can be aligned."""
    return int(np.ceil(_INTERPOLATED_RATE_HZ / rate_hz))


def _interpolated(cleaned: CleanedEcg) -> CleanedEcg:
    """Raises the rate. Gaps and spikes must be gone by now, since their edges would ring."""
    stride = interpolation_stride(cleaned.rate_hz)
    signals_mv, rate_hz = upsampled(cleaned.signals_mv, stride), stride * cleaned.rate_hz
    nearest = (np.arange(signals_mv.shape[1]) + stride // 2) // stride
    return replace(
        cleaned,
        signals_mv=signals_mv,
        rate_hz=rate_hz,
        blank=cleaned.blank[nearest],
        in_gap=cleaned.in_gap[nearest],
        gaps={name: (fault, gap[nearest]) for name, (fault, gap) in cleaned.gaps.items()},
        steps=(*cleaned.steps, f"Interpolated from {cleaned.rate_hz:g} to {rate_hz:g} Hz."),
        pacing_spikes=tuple(stride * sample for sample in cleaned.pacing_spikes),
        stride=stride,
    )


def despike(signals_mv: Array, rate_hz: float) -> tuple[Array, tuple[int, ...], list[str]]:
    """Removes every spike. They count as pacing if most show in most leads, before a QRS."""
    widened = (blips if rate_hz < _SLOWEST_RATE_HZ else square_pulses)(signals_mv, rate_hz)
    in_widened = np.zeros(signals_mv.shape, dtype=bool)
    for span in widened:
        in_widened[:, span] = True
    bridged_mv, spikes = remove_spikes(bridge_gaps(signals_mv, in_widened), rate_hz)
    if not (spikes := sorted([*spikes, *widened], key=lambda span: span.start)):
        return bridged_mv, (), []
    envelope, soon = slope_envelope(bridged_mv, rate_hz), samples_in(_PACED_WITHIN_MS, rate_hz)
    qrs_level = 0.5 * np.quantile(envelope, 0.98)
    heights_mv = [np.abs(signals_mv[:, at] - bridged_mv[:, at]).max(axis=1) for at in spikes]
    paces = [
        np.median(height_mv) > 0.04 * height_mv.max()
        and envelope[at.start :][:soon].max() > qrs_level
        for at, height_mv in zip(spikes, heights_mv, strict=True)
    ]
    is_regular = len(spikes) >= len(envelope) / rate_hz / 2
    is_paced = np.mean(paces) > 0.75 and (is_regular or sum(paces) > 2)
    kind = "pacing spike" if is_paced else "stray spike"
    pacing = tuple(int(at.start) for at in spikes if is_paced)
    return bridged_mv, pacing, [f"Ignored {counted(len(spikes), kind)}."]


def _recorded_span(blank: Array) -> slice:
    filled = np.flatnonzero(~blank)
    return slice(int(filled[0]), int(filled[-1]) + 1) if len(filled) > 5 else slice(0, None)


def marked_faults(
    recording: Recording, matched: LeadMatch, preparation: Preparation
) -> dict[str, str]:
    """Returns the leads that the user or the file marks, by their own or an electrode's name."""
    by_key = {lead_key(name): name for name in matched.rows}
    by_key |= {lead_key(recording.leads[row]): name for name, row in matched.rows.items()}
    known = {*by_key, *map(lead_key, (*recording.leads, *matched.lead_set.names))}
    if unknown := [name for name in preparation.left_out if lead_key(name) not in known]:
        raise InputError(
            f"{recording.name} has no lead named {listed(unknown)} to leave out. "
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


def _independent_leads(
    matched: LeadMatch, raw_mv: Array, signals_mv: Array, faults: _Faults, preparation: Preparation
) -> tuple[LeadSet, Array, list[str]]:
    """Returns the remaining leads, with a bad I or II rebuilt if the other limb leads allow."""
    derived_mv = matched.derive_leads(signals_mv, faults)
    unwanted = set(map(lead_key, preparation.left_out))
    # The user may switch off I or II where they are only computed from other leads.
    lost = [name for name in derived_mv if name not in matched.rows and lead_key(name) in unwanted]
    reasons = _left_out_notes({**faults, **dict.fromkeys(lost, SWITCHED_OFF)})
    notes = [*reasons]
    if bad := [name for name in ("I", "II") if name in faults]:
        rebuilt_mv = matched.derive_leads(raw_mv, faults)
        for name in (name for name in bad if name in rebuilt_mv):
            change_mv = rebuilt_mv[name] - raw_mv[list(matched.rows).index(name)]
            # Where the device computed the other limb leads from this one, they share its fault.
            if faults[name] == SWITCHED_OFF or np.ptp(change_mv) < _SAME_LEAD_MV:
                lost.append(name)
            else:
                notes.append(f"Rebuilt {name} from the other limb leads.")
    leads = matched.usable_leads([name for name in derived_mv if name not in lost], reasons)
    return leads, np.array([derived_mv[name] for name in leads.names]), notes


def _left_out_notes(faults: _Faults) -> list[str]:
    return [
        f"Left out {fault}: {listed([name for name in faults if faults[name] == fault])}."
        for fault in dict.fromkeys(faults.values())
    ]
