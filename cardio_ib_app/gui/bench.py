"""The `bench window` benchmark, which times the real window in a process of its own."""

import json
import os
import subprocess
import sys
import tempfile
import time

from cardio_ib_app.gui.display import check_display


def measure_window() -> dict[str, float]:
    """Times the window in a new process, so that Python's start and every import are counted."""
    check_display()
    with tempfile.TemporaryDirectory() as folder:
        # The user's own layout, models and unsaved work must not change the run.
        own = {f"XDG_{kind}_HOME": folder for kind in ("STATE", "CONFIG", "CACHE")}
        command = [sys.executable, "-m", "cardio_ib_app.gui.bench_main", repr(time.time()), folder]
        ended = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=os.environ | own)
    return dict(json.loads(ended.stdout))
