"""`bench window`: starts the real window in a process of its own, and takes its figures."""

import json
import os
import subprocess
import sys
import tempfile
import time

from cardio_ib_app.gui.app import check_display, open_window, prepare_process


def measure_window() -> dict[str, float]:
    """In a new process, so that the interpreter's start and every import are counted."""
    check_display()
    with tempfile.TemporaryDirectory() as folder:
        # Or the user's own layout, models and unsaved work would change the run.
        own = {f"XDG_{kind}_HOME": folder for kind in ("STATE", "CONFIG", "CACHE")}
        command = [sys.executable, "-m", __name__, repr(time.time()), folder]
        ended = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=os.environ | own)
    return dict(json.loads(ended.stdout))


def _measure(launched_s: float, folder: str) -> dict[str, float]:
    prepare_process()
    window = open_window()
    figures = {"window_s": time.time() - launched_s}

    from cardio_ib_app.gui.bench_steps import WindowBenchmark

    try:
        return figures | WindowBenchmark(window).measure(launched_s, folder)
    finally:
        window.close_without_asking()


if __name__ == "__main__":
    print(json.dumps(_measure(float(sys.argv[1]), sys.argv[2])))
