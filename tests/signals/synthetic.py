"""Seeded ECGs whose waves are known exactly."""

import numpy as np

from cardio_ib_app.anatomy.model import Electrodes
from cardio_ib_app.signals.lead_names import CHEST_LEADS, STANDARD_ELECTRODES
from cardio_ib_app.signals.recording import Recording

LEADS = ("I", "II", *CHEST_LEADS)
TEN_SECONDS_MS = np.arange(0, 10_000, 2.0)


def electrodes(*names):
    return Electrodes(names, np.zeros((len(names), 3)), "vest.csv")


STANDARD = electrodes(*STANDARD_ELECTRODES)


def recording(signals_mv, rate_hz=1000.0, leads=LEADS, start_ms=0.0):
    return Recording("patient.csv", tuple(leads), signals_mv, rate_hz, start_ms)


def hump(time_ms, start_ms, length_ms):
    return np.sin(np.pi * np.clip((time_ms - start_ms) / length_ms, 0, 1)) ** 2


def beat_mv(time_ms, seed=0, qrs_ms=90, p_mv=0.1, t_mv=0.3, t_ms=180, st_mv=0.0):
    """One beat whose QRS leaves the baseline at time 0. The seed gives each wave's direction."""
    directions = np.random.default_rng(seed).normal(size=(len(LEADS), 6))
    directions /= np.sqrt(np.mean(directions**2, axis=0))
    t_start_ms = qrs_ms + 90
    st_on = hump(np.minimum(time_ms, qrs_ms), 0.4 * qrs_ms, 1.2 * qrs_ms)
    st_off = hump(np.maximum(time_ms, t_start_ms), t_start_ms - t_ms, 2 * t_ms)
    return directions @ [
        p_mv * hump(time_ms, -170, 100),
        0.25 * hump(time_ms, 0, 0.45 * qrs_ms),
        1.0 * hump(time_ms, 0.15 * qrs_ms, 0.6 * qrs_ms),
        0.5 * hump(time_ms, 0.5 * qrs_ms, 0.5 * qrs_ms),
        st_mv * st_on * st_off,
        t_mv * hump(time_ms, t_start_ms, t_ms),
    ]


def rhythm_mv(time_ms, starts_ms, **shape):
    return sum(beat_mv(time_ms - start_ms, **shape) for start_ms in starts_ms)


def onset_band_ms(**shape):
    """When the clean beat's spatial RMS rises through 3% and 12% of its QRS's peak."""
    time_ms = np.arange(0, shape.get("qrs_ms", 90), 0.1)
    rms = np.maximum.accumulate(np.linalg.norm(beat_mv(time_ms, **shape), axis=0))
    return time_ms[np.searchsorted(rms, [0.03 * rms[-1], 0.12 * rms[-1]])]


def noise_mv(like, size_mv, seed=0):
    return np.random.default_rng(seed).normal(0, size_mv, like.shape)


def assert_onset_in_band(beat, start_ms, **shape):
    early_ms, late_ms = onset_band_ms(**shape)
    assert early_ms - 1 <= beat.qrs_onset_ms - start_ms <= late_ms + 1


def nearest(starts_ms, beat):
    return starts_ms[np.abs(starts_ms - beat.qrs_onset_ms).argmin()]


def error_mv(beat, start_ms, **shape):
    return np.abs(beat.signals_mv - beat_mv(beat.time_ms - start_ms, **shape)).max()
