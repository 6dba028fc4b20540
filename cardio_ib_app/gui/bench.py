"""How soon the real window opens, how smoothly it plays, and how soon it shows a next beat."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from cardio_ib_app.gui.app import check_display, open_window, prepare_process
from cardio_ib_app.inverse.methods import DEFAULT_NETWORK

_PLAY_S = 5.0
_PATIENCE_S = 120.0


def measure_window() -> dict[str, float]:
    """In a new process, so that the interpreter's start and every import are counted."""
    check_display()
    command = [sys.executable, "-m", __name__, repr(time.time())]
    return dict(json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout))


def _measure(launched_s: float) -> dict[str, float]:
    prepare_process()
    # Or the user's own unsaved work would be offered, and the question would stop the run.
    state = tempfile.TemporaryDirectory()
    os.environ["XDG_STATE_HOME"] = state.name
    window = open_window()
    figures = {"window_s": time.time() - launched_s}

    from PySide6.QtCore import QEventLoop, QTimer

    from cardio_ib_app.gui.requests import CaseRequest

    def run_until(done: Callable[[], object]) -> float:
        """The longest time for which no event was handled, in seconds."""
        loop, timer, ticks = QEventLoop(), QTimer(interval=5), [time.perf_counter()]

        def tick() -> None:
            ticks.append(time.perf_counter())
            if done() or ticks[-1] - ticks[0] > _PATIENCE_S:
                loop.quit()

        timer.timeout.connect(tick)
        timer.start()
        loop.exec()
        timer.stop()
        if not done():
            raise TimeoutError(f"The window did not get there: {window.session.message}")
        return max(after - before for before, after in pairwise(ticks))

    session, commands = window.session, window.prompts.commands
    run_until(lambda: session.playhead.playing)
    assert window.views is not None
    assert session.case is not None
    frames: list[float] = []
    window.views.panes["tmp"].plotter.frameSwapped.connect(lambda: frames.append(time.time()))
    run_until(lambda: frames)
    figures["example_s"] = frames[0] - launched_s
    stall_s = run_until(lambda: frames[-1] - frames[0] > _PLAY_S)
    figures["playback_fps"] = (len(frames) - 1) / (frames[-1] - frames[0])
    figures["longest_stall_ms"] = 1000 * stall_s

    # The first run loads torch and the torso model, as a patient's first beat does.
    for _ in range(2):
        started_s, case = time.time(), session.case
        commands.open_new(CaseRequest(case.anatomy, replace(case.recording)))
        run_until(lambda: not window.runner.jobs)
        session.choose_method(DEFAULT_NETWORK)
        commands.reconstruct()
        run_until(lambda: session.unsaved)
        frames.clear()
        run_until(lambda: frames)
        figures["next_beat_s"] = frames[0] - started_s
    window.close_without_asking()
    state.cleanup()
    return figures


if __name__ == "__main__":
    print(json.dumps(_measure(float(sys.argv[1]))))
