"""`bench window`: starts the real window in a process of its own, and takes its figures."""

import json
import os
import subprocess
import sys
import tempfile
import time

from cardio_ib_app.gui.display import check_display


def measure_window() -> dict[str, float]:
    """In a new process, so that the interpreter's start and every import are counted."""
    check_display()
    with tempfile.TemporaryDirectory() as folder:
        # Or the user's own layout, models and unsaved work would change the run.
        own = {f"XDG_{kind}_HOME": folder for kind in ("STATE", "CONFIG", "CACHE")}
        command = [sys.executable, "-m", "cardio_ib_app.gui.bench_main", repr(time.time()), folder]
        ended = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=os.environ | own)
    return dict(json.loads(ended.stdout))
