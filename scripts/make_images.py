"""Draws the manual's pictures. It needs a display of at least 1500 × 900."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PySide6.QtCore import QEventLoop, QTimer

import cardio_ib_app as cib
from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.gui.app import open_window, prepare_process
from cardio_ib_app.gui.window import MainWindow
from cardio_ib_app.signals.lead_names import TWELVE_LEADS
from cardio_ib_app.workflows.export import export_in_process
from cardio_ib_app.workflows.export_options import Options

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
ROW_MV = 4.0
MAX_WAITS = 3000


def settle(window: MainWindow, is_ready: Callable[[], bool] = lambda: True) -> None:
    quiet_waits, loop = 0, QEventLoop()
    for _ in range(MAX_WAITS):
        QTimer.singleShot(100, loop.quit)
        loop.exec()
        quiet_waits = quiet_waits + 1 if is_ready() and not window.runner.jobs else 0
        if quiet_waits == 10:
            return
    raise TimeoutError(f"The window did not settle: {window.session.message}")


def save_screenshot(window: MainWindow, name: str) -> None:
    window.screen().grabWindow(window.winId()).save(str(IMAGES / f"{name}.png"))


def draw_pages() -> None:
    prepare_process()
    window = open_window()
    session = window.session
    settle(window)
    session.playhead.seek(session.display.mid_qrs_ms)
    settle(window)
    save_screenshot(window, "window")
    export_in_process(window.page.composition(), IMAGES / "figure.png", Options(dpi=170))

    page = window.show_page("sandbox")
    page.choose("simulate")
    sandbox = page.simulated
    settle(window, lambda: sandbox.is_settled)
    anatomy = session.case.anatomy
    scar = np.flatnonzero(np.isin(anatomy.coordinates.segment, (7, 13)))
    site_mm = segment_centre_mm(anatomy, 11)
    sandbox.edit(rhythm="paced", sites_mm=(tuple(site_mm),), scar=frozenset(scar.tolist()))
    settle(window, lambda: sandbox.is_settled)
    sandbox.playhead.seek(70.0)
    settle(window)
    save_screenshot(window, "sandbox")

    networks = window.show_page("training").networks
    networks.form.preset.setCurrentIndex(networks.form.preset.findData("short"))
    networks.form.preset.activated.emit(networks.form.preset.currentIndex())
    networks.form.start.click()
    settle(window)
    save_screenshot(window, "training")

    window.prompts.commands.open_example("lbbb")
    settle(window)
    window.show_page("sandbox").choose("plan")
    settle(window, lambda: page.patient.is_settled)
    page.patient.leads.best.click()
    settle(window, lambda: page.patient.is_settled)
    save_screenshot(window, "pacing")

    window.prompts.commands.open_example("paced")
    settle(window)
    window.show_page("compare")
    settle(window)
    save_screenshot(window, "compare")
    window.close_without_asking()


def draw_ecgs(anatomy: Anatomy) -> None:
    beats = {
        "Sinus": cib.simulate(anatomy),
        "LBBB": cib.simulate(anatomy, rhythm="lbbb"),
        "RBBB": cib.simulate(anatomy, rhythm="rbbb"),
        "LAFB": cib.simulate(anatomy, rhythm="lafb"),
        "RV apex pacing": cib.simulate(anatomy, rhythm="paced"),
        "RVOT, septal": cib.simulate(anatomy, origin_region="rvot_septal"),
        "Left cusp": cib.simulate(anatomy, origin_region="left_cusp"),
        "Posterior fascicle": cib.simulate(anatomy, origin_region="left_posterior_fascicle"),
        "Anterior infarct": cib.simulate(anatomy, scar_segments=(7, 8, 13, 14, 17)),
        "Inferior infarct": cib.simulate(anatomy, scar_segments=(4, 10, 15)),
    }
    figure = Figure(figsize=(13, 9.5), layout="constrained")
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
    with tempfile.TemporaryDirectory() as folder:
        # Or the user's own layout and models would be in the pictures.
        os.environ.update({f"XDG_{kind}_HOME": folder for kind in ("STATE", "CONFIG", "CACHE")})
        draw_pages()
        draw_ecgs(cib.template_anatomy())
