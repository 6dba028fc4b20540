"""Measurement noise."""

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError


def with_noise(ecg_mv: Array, snr_db: float, seed: int) -> Array:
    """Adds white noise, of one size in all leads, this far below the ECG's mean power."""
    if not snr_db >= -20:
        raise InputError(f"An SNR of {snr_db:g} dB leaves no ECG. Give -20 dB or more.")
    noise_mv = np.sqrt(np.mean(ecg_mv**2)) * 10 ** (-snr_db / 20)
    return ecg_mv + np.random.default_rng(seed).normal(0, noise_mv, ecg_mv.shape)
