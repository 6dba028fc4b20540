"""What `bench window` does to the window, and what it times."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import psutil
from PySide6.QtCore import QEventLoop, Qt, QTimer

from cardio_ib_app.anatomy.heart.segments import segment_centre_mm
from cardio_ib_app.anatomy.model import RV_SECTOR
from cardio_ib_app.gui.state.jobs import Lane
from cardio_ib_app.gui.state.requests import CaseRequest
from cardio_ib_app.gui.window import MainWindow
from cardio_ib_app.inverse.methods import DEFAULT_METHOD, DEFAULT_NETWORK

_PLAY_S = 5.0
_TRAIN_S = 10.0
_TIMEOUT_S = 300.0
_UNTRAINED = "svs-deterministic"
_CASES = 50
_WARM_UP_CASES = 5


class WindowBenchmark:
    def __init__(self, window: MainWindow) -> None:
        self._window, self._session, self._runner = window, window.session, window.runner
        self._commands = window.prompts.commands
        self._frames_s: list[float] = []

    def measure(self, launched_s: float, folder: str) -> dict[str, float]:
        self._until(lambda: self._session.playhead.playing and self._is_idle())
        assert self._window.explore.views is not None
        moving = self._window.explore.views.panes[1].plotter
        moving.frameSwapped.connect(lambda: self._frames_s.append(time.time()))
        self._until(lambda: self._frames_s)
        figures = {"example_s": self._frames_s[0] - launched_s} | self._playback()
        figures |= self._jobs() | self._pacing() | self._next_beat() | self._sandbox()
        return figures | self._movie(Path(folder)) | self._memory(Path(folder))

    def _playback(self) -> dict[str, float]:
        playhead, moved_ms = self._session.playhead, list[float]()
        playhead.moved.connect(note := lambda time_ms: moved_ms.append(time_ms))
        self._frames_s.clear()
        started_s = time.time()
        self._until(lambda: time.time() - started_s > _PLAY_S)
        playhead.moved.disconnect(note)
        beat_ms = playhead.span_ms[1] - playhead.span_ms[0]
        played_ms = sum((after - before) % beat_ms for before, after in pairwise(moved_ms))
        due_ms = 1000 * (time.time() - started_s) / playhead.slowdown
        return {"playback_fps": self._fps(), "played_share_of_true_time": played_ms / due_ms}

    def _jobs(self) -> dict[str, float]:
        """Times the fit, which redraws every view as it improves, and then a training."""
        first_stall_s = self._run(DEFAULT_METHOD, playing=True)[1]
        fit_s, stall_s = self._run(DEFAULT_METHOD, playing=True)
        figures = {"first_use_stall_ms": 1000 * first_stall_s, "fit_beside_playback_s": fit_s}
        figures |= {"playback_beside_fit_fps": self._fps()}
        figures |= {"fit_alone_s": self._run(DEFAULT_METHOD, playing=False)[0]}

        self._session.choose_method(_UNTRAINED)
        self._commands.reconstruct()
        job = self._runner.active(Lane.LONG)[0]
        stall_s = max(stall_s, self._until(lambda: _steps(job.update)))
        for name, playing in (("beside_playback", True), ("alone", False)):
            self._session.playhead.set_playing(playing)
            started_s, before = time.time(), _steps(job.update)
            stall_s = max(stall_s, self._until(partial(_has_passed, started_s + _TRAIN_S)))
            figures[f"training_{name}_steps_per_s"] = (_steps(job.update) - before) / _TRAIN_S
        self._session.playhead.set_playing(True)
        started_s = time.time()
        self._window.status.cancel.click()
        self._until(lambda: job not in self._runner.jobs)
        return figures | {"longest_stall_ms": 1000 * stall_s, "cancel_s": time.time() - started_s}

    def _next_beat(self) -> dict[str, float]:
        """Times another ECG on this anatomy, from asking for it to the network's first frame."""
        case = self._session.case
        assert case is not None
        for _ in range(2):
            self._until(self._is_idle)
            started_s = time.time()
            self._commands.open_new(CaseRequest(case.anatomy, replace(case.recording)))
            self._until(lambda: not self._runner.shown)
            self._run(DEFAULT_NETWORK, playing=False)
        return {"next_beat_s": time.time() - started_s}

    def _pacing(self) -> dict[str, float]:
        """Times each job's search, and the slowest of its leads until the maps are drawn too."""
        case, figures, slowest_s = self._session.case, {}, 0.0
        assert case is not None
        sandbox: Any = self._window.show_page("sandbox")
        page = sandbox.patient
        # The first search includes the heart's preparation, and the making of the views.
        for job in ("pace-map", "plan"):
            started_s = time.time()
            sandbox.choose(job)
            self._until(lambda: page.is_settled)
            figures[f"{job.replace('-', '_')}_search_s"] = time.time() - started_s
            for segment in (5, 12, 4):
                started_s = time.time()
                page.place(tuple(segment_centre_mm(case.anatomy, segment).tolist()))
                self._until(lambda: page.is_settled)
                page.outcome.repaint()
                slowest_s = max(slowest_s, time.time() - started_s)
        self._window.show_page("explore")
        return figures | {"pacing_edit_ms": 1000 * slowest_s}

    def _sandbox(self) -> dict[str, float]:
        """Makes each kind of edit twice, and times the slowest until its ECG is painted."""
        case = self._session.case
        assert case is not None
        sandbox: Any = self._window.show_page("sandbox")
        sandbox.choose("simulate")
        page = sandbox.simulated
        self._until(lambda: page.is_settled)
        shown, slowest_s = list[bool](), 0.0
        page.ecg_shown.connect(lambda: shown.append(True))
        for size, segment in ((1, RV_SECTOR), (2, 11)):
            scar = (case.anatomy.coordinates.segment == 6 + size).nonzero()[0]
            for edit in (
                {"sites_mm": (tuple(segment_centre_mm(case.anatomy, segment).tolist()),)},
                {"scar": frozenset(scar.tolist())},
                {"speed": 1 + size / 5},
                {"snr_db": 15.0 * size},
                {"turn_deg": (0.0, 5.0 * size, 10.0 * size)},
            ):
                shown.clear()
                started_s = time.time()
                page.edit(**edit)
                self._until(lambda: shown)
                page.readout.plot.repaint()
                slowest_s = max(slowest_s, time.time() - started_s)
                self._until(lambda: page.is_settled)
        self._window.show_page("explore")
        return {"sandbox_edit_ms": 1000 * slowest_s}

    def _movie(self, folder: Path) -> dict[str, float]:
        """Times a movie of 10 s at 1080p and 30 frames a second. With a turn, every view moves."""
        from cardio_ib_app.workflows.export import export_in_process
        from cardio_ib_app.workflows.export_options import Options

        figures, composition = {}, self._window.page.composition()
        assert composition is not None
        for name, turn_deg in (("movie_s", 0.0), ("turning_movie_s", 360.0)):
            options = Options(size_px=(1920, 1080), duration_s=10.0, turn_deg=turn_deg)
            work = partial(export_in_process, composition, folder / "movie.mp4", options)
            started_s = time.time()
            self._commands.start("Exporting a movie", Lane.LONG, work, lambda _: None)
            self._until(self._is_idle)
            figures[name] = time.time() - started_s
        return figures

    def _memory(self, folder: Path) -> dict[str, float]:
        self._commands.save(folder / "case.cib")
        self._until(self._is_idle)
        held_mb = []
        for _ in range(_WARM_UP_CASES + _CASES):
            for step in (
                partial(self._commands.open_saved, folder / "case.cib"),
                self._commands.close_case,
            ):
                step()
                self._until(self._is_idle)
            held_mb.append(psutil.Process().memory_info().rss / 1e6)
        before_mb = max(held_mb[:_WARM_UP_CASES])
        growth_mb = max(held_mb[-_WARM_UP_CASES:]) - before_mb
        return {"memory_mb": before_mb, "growth_over_50_cases_mb": growth_mb}

    def _run(self, method: str, playing: bool) -> tuple[float, float]:
        """Runs a method, and returns its duration and the longest stall meanwhile, in seconds."""
        self._session.choose_method(method)
        self._session.playhead.set_playing(playing)
        self._frames_s.clear()
        started_s = time.time()
        self._commands.reconstruct()
        stall_s = self._until(self._is_idle)
        return time.time() - started_s, stall_s

    def _is_idle(self) -> bool:
        views = self._window.explore.views
        return not self._runner.shown and views is not None and views.is_settled

    def _fps(self) -> float:
        return (len(self._frames_s) - 1) / (self._frames_s[-1] - self._frames_s[0])

    def _until(self, done: Callable[[], object]) -> float:
        """Waits until `done`, and returns the longest time without an event, in seconds."""
        loop, ticks = QEventLoop(), [time.perf_counter()]
        timer = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)

        def tick() -> None:
            ticks.append(time.perf_counter())
            if done() or ticks[-1] - ticks[0] > _TIMEOUT_S:
                loop.quit()

        timer.timeout.connect(tick)
        timer.start()
        loop.exec()
        timer.stop()
        message = self._session.message
        if ticks[-1] - ticks[0] > _TIMEOUT_S or (message and message.is_error):
            raise RuntimeError(f"The window did not get there: {message}")
        return max(after - before for before, after in pairwise(ticks))


def _has_passed(moment_s: float) -> bool:
    return time.time() > moment_s


def _steps(update: Any) -> int:
    curves = getattr(update, "curves", None)
    return int(curves.loss[-1][0]) if curves and curves.loss else 0
