"""Draws the manual's pictures. It needs a display of at least 1500 × 900."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import cardio_ib_app as cardio
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.gui.app import open_window, prepare_process
from cardio_ib_app.signals.lead_names import TWELVE_LEADS

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
ROW_MV = 4.0


def draw_window() -> None:
    from PySide6.QtTest import QTest

    prepare_process()
    window = open_window()
    while not window.session.playhead.playing:
        QTest.qWait(100)
    window.session.playhead.set_playing(False)
    window.session.playhead.seek(window.session.display.mid_qrs_ms)
    # Many short waits, since one slow first paint would use up a long one.
    for _ in range(20):
        QTest.qWait(100)
    window.screen().grabWindow(window.winId()).save(str(IMAGES / "window.png"))
    window.close_without_asking()


def draw_ecgs(anatomy: Anatomy) -> None:
    in_rv = anatomy.coordinates.lining == 2
    rv_apex_mm = anatomy.grid.positions_mm[in_rv][anatomy.coordinates.height[in_rv].argmin()]
    beats = {
        "Sinus": cardio.simulate(anatomy),
        "LBBB": cardio.simulate(anatomy, rhythm="lbbb"),
        "RBBB": cardio.simulate(anatomy, rhythm="rbbb"),
        "RV apex pacing": cardio.simulate(anatomy, rv_apex_mm),
        "Anterior infarct": cardio.simulate(anatomy, scar_segments=(7, 8, 13, 14, 17)),
        "Inferior infarct": cardio.simulate(anatomy, scar_segments=(4, 10, 15)),
    }
    figure = Figure(figsize=(13, 6), layout="constrained")
    columns = figure.subplots(1, len(TWELVE_LEADS), sharex=True, sharey=True)
    baselines_mv = -ROW_MV * np.arange(len(beats))
    for axes, lead in zip(columns, TWELVE_LEADS, strict=True):
        for case, baseline_mv in zip(beats.values(), baselines_mv, strict=True):
            ecg = case.recording
            axes.plot(ecg.time_ms, ecg.signals_mv[ecg.leads.index(lead)] + baseline_mv, "k", lw=1)
        axes.set(title=lead, frame_on=False, xlim=(0, 560))
        axes.set_xticks(np.arange(0, 560, 200), [])
        axes.set_yticks(baselines_mv, list(beats))
        axes.set_yticks(np.arange(baselines_mv[-1] - 2, 3), minor=True)
        axes.tick_params(which="both", length=0)
        axes.grid(which="both", color="#f3cfcf", lw=0.6)
    figure.supxlabel("Each box is 200 ms by 1 mV", size="medium")
    figure.savefig(IMAGES / "ecgs.png", dpi=100)


if __name__ == "__main__":
    draw_window()
    draw_ecgs(cardio.template_anatomy())
