"""The ECG that a reconstructed heart would give."""

import numpy as np

from cardio_ib_app.analysis.metrics import in_qrs
from cardio_ib_app.core.arrays import Array, resampled
from cardio_ib_app.forward.torso_model import Transfer
from cardio_ib_app.signals.recording import Beat
from cardio_ib_app.simulation.scar import SCAR_KINDS, Scar

FRAME_MS = 2.0


def result_frames_ms(beat: Beat) -> Array:
    return np.arange(beat.time_ms[0], beat.time_ms[-1] + 1e-6, FRAME_MS)


def reprojected_mv(
    transfer: Transfer, beat: Beat, tmp_mv: Array, time_ms: Array, scar_nodes: Array | None = None
) -> Array:
    """On the beat's own times, reference and gain, through whichever kind of scar fits better."""
    measured_mv = beat.leads.referenced(beat.signals_mv)
    qrs = in_qrs(beat)

    def projected(scar: Scar | None) -> Array:
        ecg_mv = resampled(transfer.ecg_mv(tmp_mv, scar), time_ms, beat.time_ms)
        gain = np.sum(ecg_mv[:, qrs] * measured_mv[:, qrs]) / (np.sum(ecg_mv[:, qrs] ** 2) + 1e-30)
        return np.asarray(abs(gain) * ecg_mv)

    if scar_nodes is not None and scar_nodes.any() and not scar_nodes.all():
        candidates = [projected(Scar(scar_nodes, kind)) for kind in SCAR_KINDS]
    else:
        candidates = [projected(None)]
    best_mv = min(candidates, key=lambda ecg_mv: float(np.sum((ecg_mv - measured_mv) ** 2)))
    return np.asarray(best_mv + beat.signals_mv - measured_mv, np.float32)
