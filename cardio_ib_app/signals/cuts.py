"""Cutting the beat that stands for a group out of the recording."""

from dataclasses import dataclass, replace

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.signals.cleaning import Cleaned
from cardio_ib_app.signals.filters import samples_in, without_wander
from cardio_ib_app.signals.preparation import Preparation
from cardio_ib_app.signals.waves import Qrs, delimit_qrs

BEFORE_ONSET_MS = 60.0
AFTER_ONSET_MS = 560.0

_BEFORE_COMPLEX_MS = 300.0
_LEAST_BEFORE_COMPLEX_MS = 180.0
"""A wide QRS may be steepest 120 ms after its onset."""
_AFTER_COMPLEX_MS = 600.0


@dataclass(frozen=True, eq=False)
class Cut:
    """A beat with room around it, not yet set to zero. Positions count from its first sample."""

    signals_mv: Array
    inside: int
    """A sample in the QRS."""
    qrs: Qrs
    reach: int
    """How many samples from the onset are this beat's own."""
    places: Array
    """Where its first sample lies in the recording, for each member from the most typical."""
    in_rhythm: bool = True
    beats_combined: int = 1
    steps: tuple[str, ...] = ()
    cycle: int | None = None
    """The usual number of samples since the beat before, if that is mostly of the same shape."""


def cut_only_beat(cleaned: Cleaned, inside: int, repeats: list[Array]) -> Cut:
    """The beat at `inside`, as it was recorded. `repeats` are the samples of each shape."""
    rate_hz = cleaned.rate_hz
    qrs = delimit_qrs(cleaned.leads.referenced(cleaned.signals_mv), rate_hz, inside)
    reach = samples_in(AFTER_ONSET_MS, rate_hz)
    for samples in repeats:
        # The file's edge cuts the next beat of this shape, or the median would have taken it.
        if len(samples) > 1 and qrs.onset <= samples[0] <= qrs.end:
            reach = min(reach, samples[1] - samples[0] - samples_in(30, rate_hz))
    return Cut(cleaned.signals_mv, inside, qrs, reach, np.zeros(1, dtype=int), in_rhythm=False)


def cut_dominant(cleaned: Cleaned, groups: list[Array], preparation: Preparation) -> Cut | None:
    """None unless two dominant beats were recorded whole."""
    rate_hz, count = cleaned.rate_hz, cleaned.signals_mv.shape[1]
    interval = _interval(groups[0], groups, rate_hz)
    cycle = _cycle(groups[0], groups)
    before = min(samples_in(_BEFORE_COMPLEX_MS, rate_hz), interval // 2)
    before = max(before, min(samples_in(_LEAST_BEFORE_COMPLEX_MS, rate_hz), interval))
    after = min(samples_in(_AFTER_COMPLEX_MS, rate_hz), interval)
    members = groups[0][(groups[0] >= before) & (groups[0] + after <= count)]
    if len(members) < 2:
        return None
    spans = _unspoiled(members[:, None] + np.arange(-before, after), cleaned)
    signals_mv, steps = cleaned.signals_mv, []
    if preparation.remove_baseline:
        signals_mv = without_wander(signals_mv, _quiet(cleaned, groups[0], spans, before, cycle))
        steps.append("Removed baseline wander.")
    return _combined(cleaned, signals_mv, spans, before, interval, cycle, preparation, steps)


def cut_ectopic(
    cleaned: Cleaned, groups: list[Array], index: int, dominant: Cut, preparation: Preparation
) -> Cut:
    rate_hz, count = cleaned.rate_hz, cleaned.signals_mv.shape[1]
    samples = groups[index]
    interval, cycle = _interval(samples, groups, rate_hz), _cycle(samples, groups)
    before = min(samples_in(_BEFORE_COMPLEX_MS, rate_hz), int(samples[-1]))
    samples = samples[samples >= before]
    after = min(samples_in(_AFTER_COMPLEX_MS, rate_hz), interval, count - int(samples[0]))
    spans = samples[samples + after <= count, None] + np.arange(-before, after)
    spans = _unspoiled(spans, cleaned)

    signals_mv, steps = cleaned.signals_mv, []
    if preparation.remove_baseline and dominant.in_rhythm:
        usual = dominant.places[:, None] + np.arange(dominant.signals_mv.shape[1])
        quiet = _quiet(cleaned, groups[0], usual, dominant.inside, dominant.cycle)
        signals_mv = without_wander(signals_mv, quiet)
        steps.append("Removed baseline wander.")
        signals_mv, rides = _without_beats_before(signals_mv, rate_hz, groups, index, dominant)
        steps += ["Subtracted the T wave of the beat before."] if rides else []
        freed = replace(cleaned, signals_mv=signals_mv)
        own = _quiet(freed, spans[:, before], spans, before, cycle)
        # The pause after an ectopic beat is long, so the spline needs a knot in it too.
        signals_mv = without_wander(signals_mv, [*quiet, *own])
    return _combined(cleaned, signals_mv, spans, before, interval, cycle, preparation, steps)


def _combined(
    cleaned: Cleaned,
    signals_mv: Array,
    spans: Array,
    inside: int,
    interval: int,
    cycle: int | None,
    preparation: Preparation,
    steps: list[str],
) -> Cut:
    rate_hz = cleaned.rate_hz
    beats_mv = signals_mv[:, spans]
    beat_mv = np.median(beats_mv, axis=1)
    order = np.square(beats_mv - beat_mv[:, None]).sum(axis=(0, 2)).argsort(kind="stable")
    combined = len(spans) if preparation.combine_beats else 1
    if combined > 1:
        steps = [*steps, f"Took the median of {combined} beats."]
    elif len(spans) > 1:
        taken, which = order[0], "the most typical"
        if given_ms := preparation.qrs_ms or preparation.baseline_ms:
            taken = np.abs(cleaned.time_ms(spans[:, inside]) - np.mean(given_ms)).argmin()
            which = "one"
        beat_mv, order = beats_mv[:, taken], np.array([taken])
        steps = [*steps, f"Took {which} of {len(spans)} beats."]
    qrs = delimit_qrs(cleaned.leads.referenced(beat_mv), rate_hz, inside, cycle=cycle)
    # The next P wave begins 120 ms or more before its QRS; at fast rates it rides on the T wave.
    free = max(interval - samples_in(120, rate_hz), round(0.75 * interval))
    reach = min(samples_in(AFTER_ONSET_MS, rate_hz), free)
    return Cut(beat_mv, inside, qrs, reach, spans[order, 0], True, combined, tuple(steps), cycle)


def _unspoiled(spans: Array, cleaned: Cleaned) -> Array:
    """The beats without a gap, or else the one with gaps in the fewest leads."""
    whole = ~cleaned.spoiled[spans].any(axis=1)
    if whole.any():
        return np.asarray(spans[whole])
    gapped = np.sum([gap[spans].any(axis=1) for _, gap in cleaned.gaps.values()], axis=0)
    return spans[[gapped.argmin()]]


def _quiet(
    cleaned: Cleaned, samples: Array, spans: Array, inside: int, cycle: int | None
) -> list[Array]:
    """The flat stretch before each of the beats at `samples`, found on the median of `spans`."""
    rough_mv = cleaned.signals_mv[:, spans]
    rough_mv = np.median(rough_mv - rough_mv[..., :inside].mean(axis=2, keepdims=True), axis=1)
    rough = delimit_qrs(cleaned.leads.referenced(rough_mv), cleaned.rate_hz, inside, cycle=cycle)
    quiet = samples[:, None] - inside + (rough.quiet if len(rough.quiet) else np.arange(1))
    quiet = quiet[(quiet[:, 0] >= 0) & (quiet[:, -1] < len(cleaned.spoiled))]
    return [row for row in quiet if not cleaned.spoiled[row].any()] or list(quiet)


def _without_beats_before(
    signals_mv: Array, rate_hz: float, groups: list[Array], index: int, dominant: Cut
) -> tuple[Array, bool]:
    """Subtracts the dominant beat wherever one of group `index` rides on it, and says if any did.

    The dominant beat is known only up to the next beat, so in bigeminy little of it is.
    """
    first = int(dominant.qrs.onset)
    usual_mv = dominant.signals_mv - dominant.qrs.baseline_mv(dominant.signals_mv)
    every = np.sort(np.concatenate(groups))
    pauses = np.append(np.diff(every), len(signals_mv[0]))[np.isin(every, groups[0])]
    length = samples_in(AFTER_ONSET_MS, rate_hz)
    free = int(np.quantile(pauses, 0.6)) - samples_in(120, rate_hz)
    usual_mv = usual_mv[:, first : first + max(min(length, free), 1)]
    fade = np.minimum(np.arange(usual_mv.shape[1])[::-1] / samples_in(40, rate_hz), 1)

    signals_mv, rides = signals_mv.copy(), False
    for sample in groups[index]:
        earlier = every[every < sample]
        if len(earlier) and earlier[-1] in groups[0]:
            start = earlier[-1] - dominant.inside + first
            if start >= 0 and sample - start < len(fade) + samples_in(150, rate_hz):
                stretch_mv = signals_mv[:, start : start + len(fade)]
                stretch_mv -= (usual_mv * fade)[:, : stretch_mv.shape[1]]
                rides = True
    return signals_mv, rides


def _cycle(samples: Array, groups: list[Array]) -> int | None:
    """The usual number of samples between these beats, if most follow one of their own shape."""
    every = np.sort(np.concatenate(groups))
    is_own = np.isin(every, samples)
    cycles = np.diff(every)[is_own[:-1] & is_own[1:]]
    return max(int(np.median(cycles)), 2) if len(cycles) >= len(samples) / 2 else None


def _interval(samples: Array, groups: list[Array], rate_hz: float) -> int:
    """The usual number of samples from one of these beats to the next beat of any shape."""
    every = np.sort(np.concatenate(groups))
    intervals = np.diff(every)[np.isin(every[:-1], samples)]
    return max(int(np.median(intervals)), 2) if len(intervals) else samples_in(1000, rate_hz)
