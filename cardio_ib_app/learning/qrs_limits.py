"""Learning where cardiologists put the QRS limits, from their marks in LUDB.

They marked each lead of each beat. The target is the median over the leads, averaged over the
beats of one shape. Each record is used as it is and at 100 Hz.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import optimize, signal

from cardio_ib_app.anatomy.model import Electrodes
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.progress import Progress, Update
from cardio_ib_app.files.ecg.recordings import read_recording
from cardio_ib_app.learning.cohort import LUDB_FOLDER, read_table
from cardio_ib_app.learning.rebuild import Learnt
from cardio_ib_app.signals.beats import find_beat
from cardio_ib_app.signals.lead_names import STANDARD_ELECTRODES
from cardio_ib_app.signals.preparation import Preparation
from cardio_ib_app.signals.recording import Recording
from cardio_ib_app.signals.visible_qrs import margin_features_ms, margins_ms

_RATES_HZ = (500, 100)
_FOLDS = 10
_SAME_BEAT_MS = 100.0
_OUTLIER_MS = 5.0
"""Errors beyond this count in proportion, and not by their square."""
_WIDE_QRS_MS = 120.0
_MARKS = ["onset_ms", "end_ms", "first_onset_ms", "last_end_ms"]
# The 12 leads are matched by name alone.
_ELECTRODES = Electrodes(STANDARD_ELECTRODES, np.zeros((len(STANDARD_ELECTRODES), 3)), "12 leads")


@dataclass(frozen=True, eq=False)
class MarkedShape:
    """One shape of beat in one record. Times count from the onset that beats are aligned on."""

    patient: int
    rate_hz: float
    is_dominant: bool
    features_ms: Array
    end_ms: float
    marks_ms: Array
    """These are the cardiologists' marks, in the order of `_MARKS`."""


def learn(data: Path, progress: Progress) -> Learnt:
    """Returns the margins' weights, and their errors on patients that a fit did not see."""
    records = read_table(data / LUDB_FOLDER / "qrs_limits.csv").groupby("record", sort=False)
    shapes: list[MarkedShape] = []
    for patient, (name, rows) in enumerate(records):
        progress(Update("Finding the beats of LUDB", patient / records.ngroups))
        recording = read_recording(data / LUDB_FOLDER / f"{name}.hea")
        for rate_hz in _RATES_HZ:
            marks_ms = rows[_MARKS].to_numpy(float)
            shapes += _marked_shapes(decimated(recording, rate_hz), marks_ms, patient)
    return Learnt({"weights": _fit_weights(shapes)}, _cross_validate(shapes))


def decimated(recording: Recording, rate_hz: int) -> Recording:
    """Returns the recording as a slower device would give it, behind an anti-alias filter."""
    signals_mv = signal.resample_poly(
        recording.signals_mv, rate_hz, round(recording.rate_hz), axis=1, padtype="edge"
    )
    return replace(recording, signals_mv=signals_mv, rate_hz=float(rate_hz))


def _marked_shapes(recording: Recording, marks_ms: Array, patient: int) -> Iterator[MarkedShape]:
    dominant = find_beat(recording, _ELECTRODES)
    for group in dominant.groups:
        asked = Preparation(beat=str(group.number))
        beat = dominant if group.number == 1 else find_beat(recording, _ELECTRODES, asked)
        onsets_ms = np.array(beat.groups[beat.group - 1].times_ms)
        onsets_ms += beat.qrs_onset_ms - beat.qrs_limits_ms[0]
        marked, member = np.nonzero(np.abs(marks_ms[:, :1] - onsets_ms) < _SAME_BEAT_MS)
        if len(marked):
            qrs_ms = beat.qrs_onset_ms, beat.qrs_end_ms
            yield MarkedShape(
                patient=patient,
                rate_hz=recording.rate_hz,
                is_dominant=group.number == 1,
                features_ms=margin_features_ms(beat.signals_mv, beat.time_ms, qrs_ms),
                end_ms=qrs_ms[1] - qrs_ms[0],
                marks_ms=(marks_ms[marked] - onsets_ms[member, None]).mean(axis=0),
            )


def _fit_weights(shapes: list[MarkedShape]) -> Array:
    features_ms = np.array([shape.features_ms for shape in shapes])
    true_ms = np.array([(-shape.marks_ms[0], shape.marks_ms[1] - shape.end_ms) for shape in shapes])

    def errors_ms(weights: Array) -> Array:
        return np.ravel((features_ms * weights.reshape(2, -1)).sum(axis=-1) - true_ms)

    # Leads that take longer to settle cannot mean a shorter QRS.
    lowest = np.full(features_ms[0].shape, -np.inf)
    lowest[:, 0] = 0
    fit = optimize.least_squares(
        errors_ms,
        np.ones(lowest.size),
        bounds=(lowest.ravel(), np.inf),
        loss="soft_l1",
        f_scale=_OUTLIER_MS,
    )
    return np.asarray(fit.x.reshape(2, -1))


def _cross_validate(shapes: list[MarkedShape]) -> dict[str, float]:
    """Returns the errors' count, mean and SD. All but the last two sets are dominant beats."""
    weights = [
        _fit_weights([shape for shape in shapes if shape.patient % _FOLDS != fold])
        for fold in range(_FOLDS)
    ]
    before_ms, after_ms = np.transpose(
        [margins_ms(shape.features_ms, weights[shape.patient % _FOLDS]) for shape in shapes]
    )
    ends_ms = np.array([shape.end_ms for shape in shapes]) + after_ms
    onset_ms, end_ms, first_ms, last_ms = np.transpose([shape.marks_ms for shape in shapes])
    error_ms = before_ms + ends_ms - (end_ms - onset_ms)
    is_dominant = np.array([shape.is_dominant for shape in shapes])
    figures = {}
    for rate_hz in _RATES_HZ:
        at_rate = np.array([shape.rate_hz == rate_hz for shape in shapes])
        for name, errors_ms, chosen in (
            ("qrs", error_ms, is_dominant),
            ("onset", -before_ms - onset_ms, is_dominant),
            ("end", ends_ms - end_ms, is_dominant),
            ("qrs_against_extremes", before_ms + ends_ms - (last_ms - first_ms), is_dominant),
            ("wide_qrs", error_ms, end_ms - onset_ms >= _WIDE_QRS_MS),
            ("ectopic_qrs", error_ms, ~is_dominant),
        ):
            if len(counted_ms := errors_ms[at_rate & chosen]) > 1:
                figures[f"{name}_{rate_hz}_hz_count"] = float(len(counted_ms))
                figures[f"{name}_{rate_hz}_hz_bias_ms"] = float(counted_ms.mean())
                figures[f"{name}_{rate_hz}_hz_sd_ms"] = float(counted_ms.std(ddof=1))
    return figures
