"""A beat's baseline and QRS limits: the user's, or else the file's, or else those found."""

from dataclasses import dataclass, replace

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.signals.cleaning import CleanedEcg
from cardio_ib_app.signals.epochs import BEFORE_ONSET_MS, Epoch
from cardio_ib_app.signals.filters import samples_in
from cardio_ib_app.signals.preparation import Preparation
from cardio_ib_app.signals.recording import Recording
from cardio_ib_app.signals.visible_qrs import visible_qrs_ms
from cardio_ib_app.signals.waves import delimit_qrs, t_wave_end

_Span = tuple[float, float]

_SHORTEST_QRS_MS = 10.0
_READERS_DIFFER_MS = 10.0
"""A given limit may lie this far outside the one that was found, and still mean the same wave."""


@dataclass(frozen=True, eq=False)
class DelimitedBeat:
    """A beat that is trimmed to its own samples, with its QRS and baseline settled."""

    signals_mv: Array
    time_ms: Array
    qrs_ms: _Span
    visible_qrs_ms: _Span
    baseline_ms: _Span | None
    used: Array
    """The beat and its baseline rest on these samples of the cleaned recording."""
    starts_late: bool
    steps: tuple[str, ...]


def delimit_beat(
    epoch: Epoch, cleaned: CleanedEcg, recording: Recording, preparation: Preparation
) -> DelimitedBeat:
    """Sets the epoch's baseline to zero, settles its QRS, and trims it to the beat."""
    rate_hz, step_ms = cleaned.rate_hz, 1000 / cleaned.rate_hz
    count = epoch.signals_mv.shape[1]
    clocks_ms = cleaned.time_ms(epoch.starts[:, None] + np.arange(count))

    def nearest_member(span_ms: _Span) -> int:
        return int(np.abs(clocks_ms[:, epoch.fiducial] - np.mean(span_ms)).argmin())

    # Limits set on any member hold for the median, so they outlast a change of typical member.
    given_ms = preparation.qrs_ms or preparation.baseline_ms
    shown = nearest_member(given_ms) if given_ms else 0
    time_ms = clocks_ms[shown]

    def span_samples(asked_ms: _Span | None, marked_ms: _Span | None, option: str) -> Array | None:
        if not (span_ms := asked_ms or marked_ms):
            return None
        at = (np.array(span_ms) - clocks_ms[nearest_member(span_ms), 0]) / step_ms
        least = max(_SHORTEST_QRS_MS / step_ms, 1) if option == "qrs" else 0
        if at[0] >= -1 and at[1] <= count and at[1] - at[0] >= least:
            return np.clip(at, 0, count - 1)
        if asked_ms:
            raise _outside_beat_error(recording.name, option, asked_ms, time_ms)
        # The file marks another beat, or one outside the window.
        return None

    qrs, steps = epoch.qrs, []
    referenced_mv = cleaned.leads.referenced(epoch.signals_mv)
    marked_ms = recording.baseline_ms if preparation.remove_baseline else None
    baseline_span = span_samples(preparation.baseline_ms, marked_ms, "baseline")
    if baseline_span is not None:
        isoelectric = np.arange(round(baseline_span[0]), round(baseline_span[1]) + 1)
        qrs = delimit_qrs(referenced_mv, rate_hz, epoch.fiducial, isoelectric, epoch.cycle)
    qrs_ms = float(time_ms[0] + step_ms * qrs.onset), float(time_ms[qrs.end])
    visible_ms = visible_qrs_ms(referenced_mv, time_ms, qrs_ms)
    qrs_span = span_samples(preparation.qrs_ms, recording.qrs_ms, "qrs")
    if qrs_span is not None:
        found_ms, visible_ms = visible_ms, tuple((time_ms[0] + step_ms * qrs_span).tolist())
        qrs_ms = _aligned_within(visible_ms, qrs_ms, found_ms, is_asked=bool(preparation.qrs_ms))
        onset_at, end_at = np.round((np.array(qrs_ms) - time_ms[0]) / step_ms, 9).tolist()
        qrs = replace(qrs, onset=onset_at, end=round(end_at))

    centred_mv = epoch.signals_mv - qrs.baseline_mv(epoch.signals_mv)
    wants_centring = preparation.remove_baseline or baseline_span is not None
    is_centred = wants_centring and len(qrs.isoelectric) > 0
    baseline_ms = None
    if is_centred:
        baseline_ms = float(time_ms[qrs.isoelectric[0]]), float(time_ms[qrs.isoelectric[-1]])
        source = ", as asked" if preparation.baseline_ms else ", as the file marks it"
        source = "" if baseline_span is None else source
        steps.append(f"Set the baseline to zero at {_describe_span(baseline_ms)}{source}.")
    if qrs_span is not None:
        source = ", as asked" if preparation.qrs_ms else ", as the file marks it"
        steps.append(f"Took the QRS from {_describe_span(visible_ms)}{source}.")

    onset, before = int(qrs.onset), samples_in(BEFORE_ONSET_MS, rate_hz)
    blank = np.flatnonzero(cleaned.blank[epoch.starts[shown] :][:count])
    last = int(min(onset + epoch.own_length, blank[blank > qrs.end].min(initial=count) - 1))
    if epoch.in_rhythm:
        first = max(onset - before, 0)
        last = t_wave_end(cleaned.leads.referenced(centred_mv), rate_hz, qrs, last)
    else:
        first = onset - before if qrs.onset > 2 * before else 0
    first = int(max(first, blank[blank < onset].max(initial=-1) + 1))
    last = max(last, qrs.end)
    if qrs_span is None:
        visible_ms = tuple(np.clip(visible_ms, time_ms[first], time_ms[last]).tolist())
    else:
        first = min(first, int(qrs_span[0] + 1e-6))
        last = max(last, int(np.ceil(qrs_span[1] - 1e-6)))
    kept = np.arange(first, last + 1)
    return DelimitedBeat(
        signals_mv=(centred_mv if is_centred else epoch.signals_mv)[:, first : last + 1].copy(),
        time_ms=time_ms[kept],
        qrs_ms=qrs_ms,
        visible_qrs_ms=visible_ms,
        baseline_ms=baseline_ms,
        used=epoch.starts[shown] + np.union1d(kept, qrs.isoelectric),
        starts_late=qrs.starts_late and is_centred,
        steps=tuple(steps),
    )


def _aligned_within(given_ms: _Span, aligned_ms: _Span, found_ms: _Span, is_asked: bool) -> _Span:
    """Moves the limits that beats are aligned on no further than the given ones require.

    `found_ms` are the visible limits that were found around `aligned_ms`.
    """
    before_ms, after_ms = np.abs(np.subtract(found_ms, aligned_ms)) + _READERS_DIFFER_MS
    # A file's marks may be far wider than the QRS, so its onset holds anywhere within them.
    latest_ms = given_ms[0] + before_ms if is_asked else given_ms[1]
    onset_ms = np.clip(aligned_ms[0], given_ms[0], latest_ms)
    end_ms = np.clip(aligned_ms[1], given_ms[1] - after_ms, given_ms[1])
    is_same_wave = aligned_ms[0] < given_ms[1] and aligned_ms[1] > given_ms[0]
    if is_same_wave and end_ms - onset_ms >= _SHORTEST_QRS_MS:
        return float(onset_ms), float(end_ms)
    return given_ms


def _describe_span(span_ms: _Span) -> str:
    return f"{span_ms[0]:.0f} to {span_ms[1]:.0f} ms"


def _outside_beat_error(name: str, option: str, asked_ms: _Span, time_ms: Array) -> InputError:
    what = "QRS" if option == "qrs" else option
    apart = f" by {_SHORTEST_QRS_MS:g} ms or more" if option == "qrs" else ""
    return InputError(
        f"The {what} from {asked_ms[0]:g} to {asked_ms[1]:g} ms does not fit the chosen beat of "
        f"{name}, which runs from {time_ms[0]:g} to {time_ms[-1]:g} ms. Give limits within that "
        f"(--{option}), the start before the end{apart}.",
        option=option,
    )
