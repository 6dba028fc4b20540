"""From a recording of many beats, one beat or only a QRS, to the beat that is reconstructed."""

from dataclasses import replace

import numpy as np

from cardio_ib_app.anatomy.model import Electrodes
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.signals.bad_leads import unlike_neighbours
from cardio_ib_app.signals.cleaning import UNLIKE, Cleaned, clean
from cardio_ib_app.signals.complexes import Shape, find_shapes, first_complex
from cardio_ib_app.signals.conducted import conducted_group
from cardio_ib_app.signals.cuts import AFTER_ONSET_MS, Cut, cut_dominant, cut_ectopic, cut_only_beat
from cardio_ib_app.signals.filters import samples_in, smoothed, spatial_rms, white_noise_mv
from cardio_ib_app.signals.groups import group_beats
from cardio_ib_app.signals.lead_names import counted, listed
from cardio_ib_app.signals.leads import match_leads
from cardio_ib_app.signals.limits import Limited, set_limits
from cardio_ib_app.signals.preparation import AUTOMATIC, DOMINANT, ECTOPIC, Preparation
from cardio_ib_app.signals.recording import Beat, BeatGroup, Recording

SHORTEST_STRETCH_MS = 30.0
LONGEST_STRETCH_MS = 60_000.0

_LEAST_SAMPLES = 6
_USUAL_QRS_MS = (30.0, 240.0)


def find_beat(
    recording: Recording, electrodes: Electrodes, preparation: Preparation = AUTOMATIC
) -> Beat:
    """The median of the beats of one shape, or the only beat, prepared as asked."""
    recording, warnings = _stretch(recording, preparation.window_ms)
    matched = match_leads(recording, electrodes, preparation.left_out)
    faults: dict[str, str] = {}
    # Some faults show only in the beat, which is then found again without those leads.
    while True:
        cleaned = clean(recording, matched, preparation, faults)
        _require_waves(cleaned.leads.referenced(cleaned.signals_mv), recording)
        cuts, groups, doubts = _cut_groups(cleaned, preparation)
        group = _chosen(groups, preparation.beat, recording.name)
        cut = cuts[group.number - 1]
        limited = set_limits(cut, cleaned, recording, preparation)
        if not (found := _late_faults(cleaned, cut, limited, electrodes, preparation)):
            break
        faults |= found
    if limited.qrs_ms[1] <= limited.qrs_ms[0]:
        raise _no_beat(recording)

    steps = [*cleaned.steps]
    if preparation.window_ms or recording.file_span_ms:
        steps.insert(0, f"Searched {recording.start_ms:.0f} to {recording.time_ms[-1]:.0f} ms.")
    if len(groups) > 1:
        steps.append(f"Found {len(groups)} beat shapes and chose {_described(group)}.")
    warnings += [*cleaned.warnings, *doubts]
    others = sum(len(other.times_ms) for other in groups[1:])
    is_outnumbered = others > len(groups[0].times_ms)
    if group.number == 1 and len(groups) > 1 and (cut.beats_combined > 1 or is_outnumbered):
        warnings.append(
            f"Beats of another shape were left out of the median: {others}. To reconstruct "
            "those, choose the ectopic beat (--beat ectopic)."
        )
    return Beat(
        leads=cleaned.leads,
        signals_mv=limited.signals_mv,
        time_ms=limited.time_ms,
        qrs_onset_ms=limited.qrs_ms[0],
        qrs_end_ms=limited.qrs_ms[1],
        beats_combined=cut.beats_combined,
        warnings=(*warnings, *_limit_warnings(limited, recording.name)),
        preparation=preparation,
        steps=(*steps, *cut.steps, *limited.steps),
        bad_leads=tuple(cleaned.faults),
        groups=groups,
        group=group.number,
        baseline_ms=limited.baseline_ms,
    )


def _cut_groups(
    cleaned: Cleaned, preparation: Preparation
) -> tuple[list[Cut], tuple[BeatGroup, ...], list[str]]:
    """A beat for each shape, its description, and any doubt about them."""
    rate_hz, signals_mv = cleaned.rate_hz, cleaned.leads.referenced(cleaned.signals_mv)
    shapes = find_shapes(signals_mv, rate_hz)
    members = group_beats(signals_mv, rate_hz, shapes)
    # A gap changes a beat's shape too.
    near = samples_in(100, rate_hz)
    members[1:] = [
        samples
        for samples in members[1:]
        if not all(cleaned.spoiled[max(at - near, 0) : at + near].any() for at in samples)
    ]
    cuts, groups, doubts = _cut_members(cleaned, shapes, members, preparation)
    if (conducted := conducted_group(groups).number - 1) == 0:
        return cuts, groups, doubts
    members.insert(0, members.pop(conducted))
    cuts, groups, _ = _cut_members(cleaned, shapes, members, preparation)
    return cuts, groups, doubts


def _cut_members(
    cleaned: Cleaned, shapes: list[Shape], members: list[Array], preparation: Preparation
) -> tuple[list[Cut], tuple[BeatGroup, ...], list[str]]:
    """As `_cut_groups`, for the beats at the samples `members`, the first being dominant."""
    rate_hz, signals_mv = cleaned.rate_hz, cleaned.leads.referenced(cleaned.signals_mv)
    doubts = []
    dominant = cut_dominant(cleaned, members, preparation)
    if dominant is None:
        is_long = signals_mv.shape[1] > samples_in(2 * AFTER_ONSET_MS, rate_hz)
        if not is_long:
            members = [np.array([first_complex(signals_mv, rate_hz)])]
        elif len(shapes) > 2:
            doubts.append(
                "No beat shape repeats, so the sharpest complex was taken alone. Check that it "
                "is a QRS, or choose a window around one beat."
            )
        dominant = cut_only_beat(cleaned, int(members[0][0]), [shape.samples for shape in shapes])
        if len(members) == 1 and (other := _other_complex(cleaned, dominant, preparation)):
            dominant, members, doubts = cut_only_beat(cleaned, other, []), [np.array([other])], []
    cuts = [dominant]
    cuts += [
        cut_ectopic(cleaned, members, at, dominant, preparation) for at in range(1, len(members))
    ]

    step_ms = 1000 / rate_hz
    groups = tuple(
        BeatGroup(
            number=index + 1,
            label=ECTOPIC if index else DOMINANT,
            times_ms=tuple(cleaned.time_ms(samples - cut.inside + cut.qrs.onset).tolist()),
            qrs_ms=float(step_ms * (cut.qrs.end - cut.qrs.onset)),
        )
        for index, (samples, cut) in enumerate(zip(members, cuts, strict=True))
    )
    return cuts, groups, doubts


def _other_complex(cleaned: Cleaned, found: Cut, preparation: Preparation) -> int | None:
    """The middle of the user's QRS, if that is not the wave found. It needs its own baseline."""
    if preparation.qrs_ms is None:
        return None
    start, end = (np.array(preparation.qrs_ms) - cleaned.start_ms) * cleaned.rate_hz / 1000
    is_apart = end < found.qrs.onset or start > found.qrs.end
    return int(start + end) // 2 if is_apart and 0 <= start < end < len(cleaned.blank) else None


def _chosen(groups: tuple[BeatGroup, ...], asked: str, name: str) -> BeatGroup:
    for group in groups:
        if asked.strip().lower() in (group.label, str(group.number)):
            return group
    labels = dict.fromkeys(group.label for group in groups)
    choices = (*labels, *(str(group.number) for group in groups))
    raise InputError(
        f"{name} has no beat '{asked}' in the stretch searched. It has "
        f"{listed([_described(group) for group in groups])}. Choose one of those by its label or "
        "number (--beat), or another window.",
        option="beat",
        choices=choices,
    )


def _described(group: BeatGroup) -> str:
    beats = counted(len(group.times_ms), "beat")
    return f"group {group.number} ({group.label}, {beats}, QRS {group.qrs_ms:.0f} ms)"


def _late_faults(
    cleaned: Cleaned, cut: Cut, limited: Limited, electrodes: Electrodes, preparation: Preparation
) -> dict[str, str]:
    """The leads with a gap in the chosen beat, or else those unlike their neighbours in it."""
    gapped = {name: fault for name, (fault, gap) in cleaned.gaps.items() if gap[limited.used].any()}
    leads = cleaned.leads
    if gapped or not (preparation.find_bad_leads and leads.unipolar):
        return gapped
    if UNLIKE in cleaned.faults.values():
        return {}
    positions_mm = electrodes.positions_mm[leads.weights.argmax(axis=1)]
    # Against the baseline found, so that offsets which the user keeps are not taken for faults.
    centred_mv = cut.signals_mv - cut.qrs.baseline_mv(cut.signals_mv)
    onset = int(cut.qrs.onset)
    rows = unlike_neighbours(
        centred_mv[:, onset : max(onset + cut.reach, cut.qrs.end + 1)], positions_mm
    )
    return {leads.names[row]: UNLIKE for row in rows}


def _limit_warnings(limited: Limited, name: str) -> list[str]:
    warnings = []
    if limited.starts_late:
        warnings.append(
            f"{name} has no flat stretch before the QRS, so its first samples were taken as the "
            "baseline. Include 20 ms or more before the QRS."
        )
    qrs_ms = limited.qrs_ms[1] - limited.qrs_ms[0]
    if not _USUAL_QRS_MS[0] <= qrs_ms <= _USUAL_QRS_MS[1]:
        warnings.append(
            f"The QRS found in {name} lasts {qrs_ms:.0f} ms. Check the sampling rate, or choose a "
            "window around one beat."
        )
    return warnings


def _stretch(
    recording: Recording, window_ms: tuple[float, float] | None
) -> tuple[Recording, list[str]]:
    time_ms = recording.time_ms
    from_ms, to_ms = window_ms or (-np.inf, np.inf)
    inside = np.flatnonzero((time_ms >= from_ms - 1e-6) & (time_ms <= to_ms + 1e-6))
    if len(inside) < max(samples_in(SHORTEST_STRETCH_MS, recording.rate_hz), _LEAST_SAMPLES):
        if window_ms is None:
            raise InputError(
                f"{recording.name} lasts {len(time_ms) * 1000 / recording.rate_hz:g} ms in "
                f"{len(time_ms)} samples, too little to hold a QRS. Check its sampling rate."
            )
        read = "whose part that was read" if recording.file_span_ms else "which"
        raise InputError(
            f"The window from {from_ms:g} to {to_ms:g} ms holds too little of {recording.name}, "
            f"{read} runs from {time_ms[0]:g} to {time_ms[-1]:g} ms. Choose a window within "
            "that, around at least one QRS.",
            option="window",
        )
    used = inside[: samples_in(LONGEST_STRETCH_MS, recording.rate_hz) + 1]
    warnings = []
    # A reader that took only a stretch of its file has said so already.
    if len(used) < len(inside) and (window_ms or not recording.file_span_ms):
        warnings.append(
            f"Only {time_ms[used[0]] / 1000:g} to {time_ms[used[-1]] / 1000:g} s of "
            f"{recording.name} was searched for beats. Choose a window to use another part."
        )
    signals_mv = recording.signals_mv[:, used[0] : used[-1] + 1]
    return replace(recording, signals_mv=signals_mv, start_ms=float(time_ms[used[0]])), warnings


def _no_beat(recording: Recording) -> InputError:
    return InputError(
        f"No QRS stands out from the noise in {recording.name} between {recording.start_ms:g} and "
        f"{recording.time_ms[-1]:g} ms. Check that it is an ECG, or choose another window."
    )


def _require_waves(signals_mv: Array, recording: Recording) -> None:
    smooth_mv = smoothed(signals_mv, recording.rate_hz, 4.0)
    peak_mv = spatial_rms(smooth_mv - np.median(smooth_mv, axis=1, keepdims=True)).max()
    if peak_mv <= max(2 * white_noise_mv(signals_mv), 1e-9):
        raise _no_beat(recording)
